// IDs made in this process by the library, under a leased node or a fixed one.
#pragma once

#include <memory>

#include "gateway/id_source.hpp"

namespace idgen::gateway {

// Needs a registry, or a node and a mark file.
struct LocalOptions {
    std::optional<std::string> registry;
    std::optional<int> node_id;
    std::string mark_file;
    int lease_seconds = 600;
    int node_bits = 10;
    // Not left to requests, since shards of different counts lie on the same bits.
    int shard_count = 1;
    bool sole_generator = false;
};

// Waits a moment for the first lease, and goes on without it. The source returns its lease when it ends.
// Throws std::runtime_error.
std::unique_ptr<IdSource> open_local_source(const LocalOptions& options);

}  // namespace idgen::gateway
