// Rewrites a condition on a UNION ALL for each of its branches, where each has a time of its own.
#pragma once

#include "pg/planner/nodes.hpp"

namespace idgen::pg {

// Call it for a table that is a branch, before that is handed the union's conditions.
void mark_for_branch(PlannerInfo* root, const RelOptInfo* branch);

// Call it for the union, once its branches are planned.
void unmark_union(PlannerInfo* root, RelOptInfo* rel);

}  // namespace idgen::pg
