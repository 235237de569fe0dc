// Which node this server is in the Snowflake layouts: the one that it is set to, the one that it leases, or
// its group in a Citus cluster.
#pragma once

#include "core/sequencing/lease.hpp"

namespace idgen::pg {

// The node that the settings name, whether or not it fits a layout.
std::uint32_t configured_node();

// The server's node where it leases none. In a Citus cluster that is its group, unless its own configuration
// names another: the settings of a database, a role or a session can reach every server.
std::uint32_t unleased_node();

// How idgen_generator_id() writes a node.
const char* generator_id(std::optional<std::uint32_t> node);

// Asks the other servers of a Citus cluster, if the node is not simply the group. Null if none has it too.
const char* node_clash(std::uint32_t node);

// Raises an error if the settings are unsound, no lease is held, or the node does not fit. The window reaches
// `needed` unless the lease ends before that.
NodeGrant node_for(const Layout& layout, std::optional<UnixMs> needed = std::nullopt);

[[noreturn]] void report_lease_over(UnixMs needed);

// How the lease stands, on a server that has a registry set.
struct LeaseReport {
    std::optional<std::uint32_t> node;
    const char* failure = nullptr;  // why this session could make no ID at the time that was asked about
    const char* warning = nullptr;
};
LeaseReport inspect_lease(UnixMs time);

}  // namespace idgen::pg
