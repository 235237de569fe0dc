// Rewrites conditions on an ID's time as conditions on the ID.
#pragma once

#include "pg/planner/nodes.hpp"

namespace idgen::pg {

// Takes a simplified list of conditions that must all hold, and returns one that lets the same rows pass. It
// rewrites those on the columns of one range table entry, and returns the same list if there are none.
List* rewrite_time_filters(PlannerInfo* root, Index source, List* conditions);

// The same conditions of a table in the form that the rewrite did not choose, for the indexes that need it:
// ranges for the filters that it deferred, and the filters that it had kept only as rechecks.
List* other_form(PlannerInfo* root, const RelOptInfo* rel, List* conditions);

}  // namespace idgen::pg
