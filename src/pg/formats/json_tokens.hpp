// Pasted JSON, read by PostgreSQL's parser.
#pragma once

#include "core/inspect/pasted.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

// The tokens of a JSON value, in the current memory context; none if `text` is not one.
JsonTokens json_tokens(std::string_view text);

}  // namespace idgen::pg
