// The table of formats (core/formats/formats.hpp), as SQL sees it.
#pragma once

#include "core/formats/formats.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

// Reads a text argument that names a format or describes a layout.
Format format_argument(FunctionCallInfo fcinfo, int index,
                       Parsed<Format> (*find)(std::string_view) = find_format);

}  // namespace idgen::pg
