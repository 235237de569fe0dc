// The planner replaces F_from_timestamp('2025-01-01') with a constant before any hook runs, and that call may
// be what loads the library. So the function itself tells the checks (time_checks.hpp) where it came from.
#pragma once

#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

// Every F_from_timestamp returns its result through this.
Datum noted_boundary(FunctionCallInfo fcinfo, Datum value);

}  // namespace idgen::pg
