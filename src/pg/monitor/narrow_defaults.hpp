// Finds a default that calls a generator whose layout has no room for the server's node.
#pragma once

#include "core/formats/layout.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

struct NarrowDefault {
    const char* object;     // the column, or else the domain or the function
    const char* generator;  // as in "js53_nextval()"
    Layout layout;
};

// It reads catalogs alone, and at most `most_defaults` defaults for each generator.
std::optional<NarrowDefault> find_narrow_default(std::uint32_t node, int most_defaults);

}  // namespace idgen::pg
