// Turns a bound on an ID's time into a bound on the ID.
#pragma once

#include "core/formats/formats.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

// Whether values of a type hold IDs of the format, and sort by their time. Text does so only in the
// canonical form and byte order. `schema` is the extension's.
bool type_holds(Oid type, const Format& format, Oid schema);

// The format's smallest or largest ID, in a type that holds it. Only a TypeID has a prefix.
Datum outermost_id(Oid type, const Format& format, std::string_view prefix, bool is_last);

}  // namespace idgen::pg
