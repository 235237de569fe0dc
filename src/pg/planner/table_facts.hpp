// What the catalog says about the times in a table and in its partitions or other descendants.
#pragma once

#include "pg/planner/nodes.hpp"

namespace idgen::pg {

// The expressions are simplified, and have the table's own column numbers and range table index 1.
struct TableFacts {
    // What an index or a partition key, of the table or of a descendant, is defined on.
    List* keys = NIL;
    // The times that a partial index or a descendant's own CHECK constraint has a condition on.
    List* restricted_times = NIL;
    // The conditions that are false for no row, from validated constraints.
    List* checks = NIL;
    // A TargetEntry for each stored timestamptz column that all these tables generate in the same way.
    List* generated = NIL;
    List* descendants = NIL;
    // The numbers of the columns that the table or a descendant is partitioned by, in ranges with a default.
    List* keys_with_default = NIL;
};

// The facts last until the end of the transaction, and must not be changed. Reading them opens and locks no
// descendant, since pruning may spare it. A cached plan is made again when one of them changes.
const TableFacts& facts_of(PlannerInfo* root, Oid table);

// The validated constraints of a column's domain, if it has one, as conditions on that column.
List* domain_checks(PlannerInfo* root, const Var* column);

// An expression over one table of a query, as TableFacts would have it.
Node* as_stored(Node* expression);

}  // namespace idgen::pg
