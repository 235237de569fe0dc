// Lets an index on an ID give rows in the order of their times, for ORDER BY, min(), max() and merge joins.
#pragma once

#include "pg/planner/nodes.hpp"

namespace idgen::pg {

// Such scans of a table or a partition, by some of its indexes.
List* time_ordered_scans(PlannerInfo* root, RelOptInfo* rel, const List* indexes);

// Where a path merges partitions by time and they are ranges of IDs, reads them one after another instead.
void read_partitions_in_order(PlannerInfo* root, RelOptInfo* rel);

}  // namespace idgen::pg
