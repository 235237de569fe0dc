// Refuses the time filters that would silently match the wrong rows, unless idgen.check_time_filters is off.
#pragma once

#include "pg/planner/nodes.hpp"

namespace idgen::pg {

// Raises an error if the query level reads the time of one of this entry's columns, anywhere outside its
// conditions, in a format that contradicts the column's default.
void check_output(PlannerInfo* root, Index source);

// Does the same for a simplified list of conditions. In a statement that changes rows, it also returns the
// conditions that raise an error for a row that passes only by a time that its key does not hold. They are
// true of any other row, and belong at the end of the list.
//
// If the list decides which rows of the statement's own table are changed, those go to the statement's output
// instead, where they see no other rows and cannot affect the plan.
List* check_conditions(PlannerInfo* root, Index source, List* conditions, bool may_use_output);

}  // namespace idgen::pg
