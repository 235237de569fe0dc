// Which node this database is in the Snowflake layouts: the one that it is set to, the one that its server
// leases, its group in a Citus cluster, or else the automatic one.
#pragma once

#include "core/sequencing/automatic_node.hpp"
#include "core/sequencing/lease.hpp"

namespace idgen::pg {

// The node that the settings name, whether or not it fits a layout.
std::uint32_t configured_node();

enum class NodeSource { automatic, set, leased, citus };

// In a Citus cluster a server's node is its group, unless its own configuration names another: the settings
// of a database, a role or a session can reach every server.
NodeSource node_source();

// The automatic node, whether or not it is in use or stored yet. It is zero until a database that was updated
// from 1.1 has been started anew.
AutomaticNode automatic_node();

// The node that the next ID would have, whether or not it fits. Empty while no lease is held. It changes
// nothing, so it works on a standby.
std::optional<std::uint32_t> present_node(const Layout& layout);

// The highest node that the server may have in a layout.
std::uint32_t highest_node(const Layout& layout);

// How idgen_generator_id() writes a node.
const char* generator_id(std::optional<std::uint32_t> node);

// Asks the other servers of a Citus cluster, if the node is not simply the group. Null if none has it too.
const char* node_clash(std::uint32_t node);
inline constexpr const char* kNodeClashHint =
    "Remove the node's settings on all servers, and each takes its Citus group ID. Or give each its own node "
    "in "
    "its configuration file.";

// Empty for the automatic node. Raises an error if the settings are unsound, no lease is held, or the node
// does not fit. The window reaches `needed` unless the lease ends before that.
std::optional<NodeGrant> assigned_node(const Layout& layout, std::optional<UnixMs> needed);

[[noreturn]] void report_lease_over(UnixMs needed);

// How the lease stands, on a server that has a registry set.
struct LeaseReport {
    const char* failure = nullptr;  // why this session could make no ID at the time that was asked about
    const char* hint = nullptr;
    const char* warning = nullptr;
};
LeaseReport inspect_lease(UnixMs time);

}  // namespace idgen::pg
