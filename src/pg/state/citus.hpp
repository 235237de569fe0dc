// This server's place in a Citus cluster. Any server of one can evaluate a column's default.
#pragma once

#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

struct Cluster {
    std::uint32_t group;    // this server's: 0 on the coordinator, and never given to a second worker
    std::uint64_t members;  // a hash of who the other servers are
};

// Empty unless this database has Citus and other servers. A change raises the backend's generation.
std::optional<Cluster> citus_cluster();

// Raises an error on a worker. `what` names IDs with nothing in them that would keep two servers apart.
void require_coordinator(const char* what);

}  // namespace idgen::pg
