// IDs from the extension, with a statement for each request.
#pragma once

#include "gateway/id_source.hpp"
#include "gateway/session.hpp"

namespace idgen::gateway {

// Connects only when it is asked for something. Throws std::runtime_error for a bad connection string.
std::unique_ptr<IdSource> open_database_source(const DatabaseOptions& options);

}  // namespace idgen::gateway
