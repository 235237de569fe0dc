// What the catalog says about the times in a table, alone or with its partitions and other descendants.
#pragma once

#include "pg/planner/nodes.hpp"

namespace idgen::pg {

// The expressions are simplified, and have the table's own column numbers and range table index 1.
struct TableFacts {
    // These hold for every one of the tables, and each table's own catalog rows say so.

    // The conditions that are false for no row, from validated constraints.
    List* checks = NIL;
    // A TargetEntry for each column of a time's type that equals an expression: it is generated, or a
    // constraint says so. One that is `resjunk` can have any value where the expression is NULL.
    List* time_columns = NIL;

    // These hold for at least one of them.

    List* index_keys = NIL;  // the times and the expressions among them
    List* partition_keys = NIL;
    // The times that a partial index or a descendant's own CHECK constraint has a condition on.
    List* restricted_times = NIL;
    // The numbers of the columns that it is partitioned by, in ranges with a default.
    List* keys_with_default = NIL;

    List* descendants = NIL;
};

// The facts last until the end of the transaction, and must not be changed. Reading them opens and locks no
// descendant, since pruning may spare it. A cached plan is made again when one of them changes.
const TableFacts& facts_of(PlannerInfo* root, const RangeTblEntry* table);
const TableFacts& own_facts_of(Oid table);

// Whether a constraint or a generated column of a locked table could tell of an ID's time. Every table of
// every query is asked this, so it reads no catalog unless one of those calls a function of an extension.
bool may_tell_of_time(Oid table);

// The validated constraints of a column's domain, if it has one, as conditions on that column.
List* domain_checks(PlannerInfo* root, const Var* column);

// An expression over one table of a query, as TableFacts would have it.
Node* as_stored(Node* expression);

}  // namespace idgen::pg
