// Offers the planner the index scans of a table that its conditions and columns do not show.
#pragma once

#include "pg/planner/nodes.hpp"

namespace idgen::pg {

// Call it for a table or a partition, once that has its paths.
void add_key_scans(PlannerInfo* root, RelOptInfo* rel);

// The paths that the planner makes of these indexes alone, with these conditions and join clauses.
List* paths_of(PlannerInfo* root, RelOptInfo* rel, List* indexes, List* conditions, List* joins,
               bool has_equivalences);

}  // namespace idgen::pg
