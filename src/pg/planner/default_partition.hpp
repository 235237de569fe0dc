// Some releases of PostgreSQL skip a default partition when they prune by `key IS NOT NULL` and by a range of
// the key together, if either stands under an OR. A time filter must not lose rows by bringing that range.
#pragma once

#include "pg/planner/nodes.hpp"

namespace idgen::pg {

// Returns the conditions with each such test under an OR, on a column of `source`, put in a form that
// PostgreSQL does not prune by, or the same list if there is none. The range may come from another clause or
// another level of the query, so it is enough that the statement has got one on a key of the column's type.
List* hide_null_tests(PlannerInfo* root, Index source, List* conditions);

}  // namespace idgen::pg
