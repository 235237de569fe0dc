// Node leases: what a holder (lease_holder.hpp) and the registry (lease_registry.hpp) say to each other.
//
// A lease is a node and a span of ID time. A holder makes IDs only inside its span, and the spans of one node
// never overlap. So uniqueness depends on no clock; clocks decide only how soon a node can be used again.
#pragma once

#include "../formats/layout.hpp"
#include "sequencer.hpp"

namespace idgen {

// A node ID, and the ID time in which it is ours.
struct NodeGrant {
    std::uint32_t node = 0;
    Window window;
};

// How far a holder's time may be ahead of the registry's clock. Its node is of no use to others until their
// clocks get there, so this bounds the harm that one wrong clock does.
inline constexpr std::int64_t kMaxLeaseLeadMs = 3'600'000;

inline constexpr std::int64_t kShortestLeaseMs = 1000;
inline constexpr std::int64_t kLongestLeaseMs = 86'400'000;

constexpr std::int64_t lease_renewal_interval(std::int64_t term_ms) {
    return std::min<std::int64_t>(term_ms / 4, 30'000);
}

// Which node a server wants: exactly one, or any from the pool that fits a number of bits.
struct NodeWish {
    static constexpr unsigned kMaxBits = kSonyflake.node_bits;

    std::optional<std::uint32_t> exactly;
    unsigned bits = kTwitter.node_bits;

    constexpr std::uint32_t pool_end() const { return static_cast<std::uint32_t>(low_bits(bits)); }

    // The pool leaves out each layout's highest node, which is for backdated IDs.
    constexpr bool accepts(std::uint32_t node) const {
        if (exactly) {
            return node == *exactly;
        }
        for (const Preset& preset : kPresets) {
            if (node > 0 && node == preset.layout.max_node() && preset.layout.can_generate()) {
                return false;
            }
        }
        return node < pool_end();
    }
};

// 32 hex digits, or empty.
using LeaseToken = std::array<char, 33>;

// Why a request failed, as a C string.
using LeaseProblem = std::array<char, 400>;

// That a token's lease ended at a time. It stays true whoever tells the registry, and however often.
struct LeaseEnd {
    LeaseToken token{};
    UnixMs time = 0;
};

// Asks for a lease, or for more of the one that the sender has. It can be lost, delayed or repeated.
struct LeaseRequest {
    NodeWish wish;
    // The node that the sender is using. A registry that has lost its records gives that one again.
    std::optional<std::uint32_t> current;
    UnixMs clock = 0;  // the sender's
    UnixMs reach = 0;  // the ID time that it has got to or needs, which can be ahead of its clock
    std::int64_t term_ms = 0;
};

// It has no destructor, so the extension may keep one across calls into PostgreSQL.
struct RegistryAnswer {
    LeaseProblem problem{};  // empty if the request succeeded
    bool no_lease = false;   // whether the registry said that the token has no lease
    NodeGrant grant{};

    constexpr bool succeeded() const { return problem[0] == '\0'; }
};

// A holder that is stopping waits only briefly for the registry.
enum class Urgency { usual, at_exit };

}  // namespace idgen
