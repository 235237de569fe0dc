// The problems that lie between servers.
#include <algorithm>

#include "report.hpp"

namespace idgen::cli {
namespace {

// Beyond the second, polling and time filters notice it. Beyond the minute, inserts fail after a failover.
constexpr std::int64_t kClockWarningMs = 1'000, kClockFailureMs = 60'000;

std::string names_of(const std::vector<const Server*>& servers) {
    std::string names;
    for (const Server* server : servers) {
        names += (names.empty() ? "" : "; ") + server->name;
    }
    return names;
}

// A standby may have its primary's node, since it gives no IDs.
void compare_nodes(const std::vector<const Server*>& servers, std::vector<Finding>& findings) {
    std::map<std::pair<std::string, std::string>, std::vector<const Server*>> users;
    for (const Server* server : servers) {
        for (const auto& [format, node] : server->facts->nodes) {
            if (!server->facts->is_standby) {
                users[{format, node.id}].push_back(server);
            }
        }
    }
    for (const auto& [node, sharers] : users) {
        const std::string& first = sharers.front()->facts->generator;
        if (std::ranges::any_of(sharers,
                                [&](const Server* other) { return other->facts->generator != first; })) {
            findings.push_back({"node_shared", "failure", names_of(sharers),
                                "these databases all have node " + node.second + " in format " + node.first +
                                    ", so they can give the same IDs",
                                "Set a different node on each, or lease nodes from a registry."});
        }
    }
}

void compare_clocks(const std::vector<const Server*>& servers, std::vector<Finding>& findings) {
    const auto latest = [](const Server* s) { return s->facts->clock_offset_ms + s->facts->clock_doubt_ms; };
    const auto earliest = [](const Server* s) {
        return s->facts->clock_offset_ms - s->facts->clock_doubt_ms;
    };
    const Server* behind = std::ranges::min(servers, {}, latest);
    const Server* ahead = std::ranges::max(servers, {}, earliest);
    if (const std::int64_t gap_ms = earliest(ahead) - latest(behind); gap_ms > kClockWarningMs) {
        findings.push_back(
            {"clocks_differ", gap_ms > kClockFailureMs ? "failure" : "warning", names_of({behind, ahead}),
             "the first server's clock is at least " + std::to_string(gap_ms) + " ms behind the second's",
             "Check the time service of both."});
    }
}

void compare_releases(const std::vector<const Server*>& servers, std::vector<Finding>& findings) {
    const std::string& first = servers.front()->facts->release;
    const auto other =
        std::ranges::find_if(servers, [&](const Server* s) { return s->facts->release != first; });
    if (other != servers.end()) {
        findings.push_back({"releases_differ", "warning", names_of({servers.front(), *other}),
                            "these servers run idgen " + first + " and " + (*other)->facts->release,
                            "Update the older one."});
    }
}

}  // namespace

std::vector<Finding> compare(const std::vector<Server>& servers) {
    std::vector<const Server*> known;
    for (const Server& server : servers) {
        if (server.facts) {
            known.push_back(&server);
        }
    }
    std::vector<Finding> findings;
    if (!known.empty()) {
        compare_nodes(known, findings);
        compare_clocks(known, findings);
        compare_releases(known, findings);
    }
    return findings;
}

}  // namespace idgen::cli
