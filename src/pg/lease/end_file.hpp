// A lease's end that the registry has not been told of, kept in the data directory until the next start. The
// registry may be down when a server stops, and always is if it lives in that same server.
#pragma once

#include "pg/lease/state.hpp"

namespace idgen::pg {

// These log a failure and go on: a lease that is never returned only lasts until it expires.
void save_lease_end(const std::optional<LeaseEnd>& end);  // None removes the file.
std::optional<LeaseEnd> load_lease_end();

}  // namespace idgen::pg
