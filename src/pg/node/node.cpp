#include "pg/node/node.hpp"

#include "core/clock.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/lease/worker.hpp"
#include "pg/mark/mark_host.hpp"
#include "pg/monitor/stats.hpp"
#include "pg/node/citus.hpp"
#include "pg/settings/settings.hpp"
#include "pg/shmem/shared.hpp"

namespace idgen::pg {
namespace {

struct Obstacle {
    const char* message;
    const char* hint;
};

constexpr const char* kResumesHint =
    "Generation resumes by itself once the registry grants a lease. There, the view idgen_leases shows who "
    "holds what, and idgen_lease_release() frees the node of a server that has stopped.";

// Adds why the worker's last request failed.
const char* with_cause(const char* message) {
    const auto problem = shared().lease.locked([](LeaseState& lease) { return lease.problem; });
    return psprintf(
        "%s: %s", message,
        problem[0] != '\0' ? problem.data() : "the lease worker has no answer from the registry yet");
}

Obstacle lease_over(const NodeGrant& lease, UnixMs needed) {
    return {with_cause(psprintf("the lease of node ID %u ends at %s, " INT64_FORMAT " ms before the next ID",
                                lease.node, time_for_message(lease.window.ceiling),
                                needed - lease.window.ceiling)),
            kResumesHint};
}

Obstacle no_lease() {
    if (lease_worker_status() == LeaseWorker::no_slot) {
        return {"no node lease is held: the lease worker got no slot",
                "Raise max_worker_processes and restart the server."};
    }
    if (!lease_worker_is_registered()) {
        return {"no node lease is held: idgen.registry is set, but idgen is not preloaded",
                "Add idgen to shared_preload_libraries and restart the server."};
    }
    return {with_cause("no node lease is held"), kResumesHint};
}

// The worker sees only the configuration files, but a role, a database or a session can name a node too.
std::optional<Obstacle> node_conflict(const NodeGrant& lease) {
    if (!node_is_configured() || configured_node() == lease.node) {
        return std::nullopt;
    }
    return Obstacle{psprintf("this session is set to node ID %u, but the server's lease is for node ID %u",
                             configured_node(), lease.node),
                    "With idgen.registry set, a node ID can be chosen only in the configuration file."};
}

[[noreturn]] void report(const Obstacle& obstacle) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", obstacle.message),
            errhint("%s", obstacle.hint));
}

NodeGrant leased_node(std::optional<UnixMs> needed) {
    const std::optional<NodeGrant> grant =
        shared().lease.locked([&](LeaseState& lease) { return lease.holder.lend(needed, wall_clock_ms()); });
    if (!grant) {
        report(no_lease());
    }
    if (const std::optional<Obstacle> conflict = node_conflict(*grant)) {
        report(*conflict);
    }
    return *grant;
}

[[noreturn]] void report_too_wide(const Layout& layout, std::uint32_t node, NodeSource source) {
    note_node_too_wide(layout);
    const char* hint =
        "This server's node is too wide for the layout. It is idgen.node_id, or else idgen.datacenter_id * "
        "32 + "
        "idgen.worker_id. Without those settings, idgen draws a node that fits.";
    if (source == NodeSource::leased) {
        hint = psprintf(
            "The layout's highest node is for backdated IDs. To lease one below it, set "
            "idgen.registry_node_bits to %d or lower idgen.node_id, and reload.",
            layout.node_bits);
    } else if (citus_cluster()) {
        hint =
            "On Citus a server's node is its group ID, and the layout's highest is for backdated IDs. Use a "
            "wider layout, or give each server its own idgen.node_id in its configuration file.";
    }
    report_out_of_range(source == NodeSource::leased ? "leased node ID" : "node ID", node, 0,
                        highest_node(layout), hint);
}

// The others are asked once for each node and each state of the cluster, by whichever backend comes first.
void check_node_is_unshared(const Cluster& cluster, std::uint32_t node) {
    const std::uint64_t question = cluster.members + node + 1;
    if ((!node_is_configured() && !settings.has_registry()) ||
        with_notes([&](const DatabaseNotes& notes) { return notes.checked_node == question; })) {
        return;
    }
    if (const char* clash = node_clash(node)) {
        report({clash, kNodeClashHint});
    }
    with_notes([&](DatabaseNotes& notes) { return notes.checked_node = question; });
}

}  // namespace

std::uint32_t configured_node() {
    return static_cast<std::uint32_t>(settings.node_id != Settings::kUnset
                                          ? settings.node_id
                                          : settings.datacenter_id << kTwitter.worker_bits |
                                                settings.worker_id);
}

NodeSource node_source() {
    if (settings.has_registry()) {
        return NodeSource::leased;
    }
    if (citus_cluster() && !node_is_configured_for_server()) {
        return NodeSource::citus;
    }
    return node_is_configured() ? NodeSource::set : NodeSource::automatic;
}

AutomaticNode automatic_node() {
    MarkHost host{MarkStore::open()};
    return MarkKeeper{host}.inspect_node();
}

std::optional<std::uint32_t> present_node(const Layout& layout) {
    switch (node_source()) {
        case NodeSource::automatic:
            return automatic_node().node_in(layout);
        case NodeSource::set:
            return configured_node();
        case NodeSource::citus:
            return citus_cluster().value_or(Cluster{}).group;
        case NodeSource::leased:
            break;
    }
    const std::optional<NodeGrant> lease = shared().lease.copy_of_holder().lease();
    return lease ? std::optional{lease->node} : std::nullopt;
}

// Where there are other servers, one of them may make backdated IDs.
std::uint32_t highest_node(const Layout& layout) {
    return layout.max_node() - (settings.has_registry() || citus_cluster() ? 1 : 0);
}

const char* generator_id(std::optional<std::uint32_t> node) {
    if (!node) {
        return "unassigned";
    }
    if (*node > kTwitter.max_node()) {
        return psprintf("node%u", *node);
    }
    const std::int64_t id = kTwitter.pack(0, *node, 0);
    return psprintf("dc%u-worker%u", kTwitter.datacenter_of(id), kTwitter.worker_of(id));
}

const char* node_clash(std::uint32_t node) {
    const std::optional<Cluster> cluster = citus_cluster();
    if (!cluster || (!node_is_configured() && !settings.has_registry())) {
        return nullptr;
    }
    const char* other = server_with_node(*cluster, node, generator_id(node));
    return other != nullptr ? psprintf("node ID %u is also that of the Citus server %s", node, other)
                            : nullptr;
}

std::optional<NodeGrant> assigned_node(const Layout& layout, std::optional<UnixMs> needed) {
    if (layout.node_bits == 0) {
        return std::nullopt;
    }
    check_settings(Identity::node);
    const NodeSource source = node_source();
    if (source == NodeSource::automatic) {
        return std::nullopt;
    }
    const NodeGrant grant =
        source == NodeSource::leased ? leased_node(needed) : NodeGrant{present_node(layout).value_or(0), {}};
    if (grant.node > highest_node(layout)) {
        report_too_wide(layout, grant.node, source);
    }
    if (const std::optional<Cluster> cluster = citus_cluster()) {
        check_node_is_unshared(*cluster, grant.node);
    }
    if (source == NodeSource::set && !needed) {
        MarkStore::open().note_home(grant.node);
    }
    return grant;
}

void report_lease_over(UnixMs needed) {
    const std::optional<NodeGrant> lease = shared().lease.copy_of_holder().lease();
    report(lease ? lease_over(*lease, needed) : no_lease());
}

LeaseReport inspect_lease(UnixMs time) {
    const LeaseHolder holder = shared().lease.copy_of_holder();
    const std::optional<NodeGrant>& lease = holder.lease();
    if (!lease) {
        const Obstacle obstacle = no_lease();
        return {obstacle.message, obstacle.hint};
    }
    LeaseReport result;
    if (const std::optional<Obstacle> conflict = node_conflict(*lease)) {
        result.failure = conflict->message;
        result.hint = conflict->hint;
    } else if (time > lease->window.ceiling) {
        result.failure = lease_over(*lease, time).message;
        result.hint = kResumesHint;
        // Has the worker ask for that time, even if no client tries a server that is failing.
        shared().lease.locked([&](LeaseState& state) { return state.holder.lend(time, wall_clock_ms()); });
    } else if (holder.runs_low(settings.registry_lease_ms, wall_clock_ms()) ||
               shared().lease.locked([](LeaseState& state) { return state.problem[0] != '\0'; })) {
        result.warning = with_cause(psprintf("the lease of node ID %u is not being renewed, and ends at %s",
                                             lease->node, time_for_message(lease->window.ceiling)));
    }
    return result;
}

}  // namespace idgen::pg
