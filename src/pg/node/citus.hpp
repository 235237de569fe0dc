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

// Asks the other servers, and names one whose idgen_generator_id() is `id`, or is null if there is none. One
// that does not answer is taken to have its group as its node. If it has another, it asks in its turn.
const char* server_with_node(const Cluster& cluster, std::uint32_t node, const char* id);

// Raises an error on a worker. `what` names IDs with nothing in them that would keep two servers apart.
void require_coordinator(const char* what);

}  // namespace idgen::pg
