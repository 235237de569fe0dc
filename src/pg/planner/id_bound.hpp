// Turns a bound on an ID's time into a bound on the ID.
#pragma once

#include "core/formats/formats.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

// Whether values of a type hold IDs of the format, and sort by their time. `schema` is the extension's.
bool type_holds(Oid type, const Format& format, Oid schema);

}  // namespace idgen::pg
