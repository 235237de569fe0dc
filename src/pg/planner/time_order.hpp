// Lets an index on an ID give rows in the order of their times, for ORDER BY, min() and max().
#pragma once

#include "pg/planner/nodes.hpp"

namespace idgen::pg {

// Adds such scans to the paths of a table or a partition.
void add_time_ordered_scans(PlannerInfo* root, RelOptInfo* rel);

// Where a path merges partitions by time and they are ranges of IDs, reads them one after another instead.
void read_partitions_in_order(PlannerInfo* root, RelOptInfo* rel);

}  // namespace idgen::pg
