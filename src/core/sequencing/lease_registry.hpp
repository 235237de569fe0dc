// The registry's side of node leases (see lease.hpp). Its host stores the records, finds a holder's by its
// token, lets one change at a time reach each, and answers only once the change is durable.
#pragma once

#include <span>
#include <tuple>

#include "lease.hpp"

namespace idgen {

// The latest lease of a node. Every earlier one ended at or before its floor. `now` is the registry's clock.
struct LeaseRecord {
    std::uint32_t node = 0;
    // In ID time.
    Window span{0, 0};
    UnixMs reach = 0;  // where the holder was when it last spoke
    // On the registry's clock.
    UnixMs renewed = 0;
    UnixMs expires = 0;
    std::int64_t term_ms = 0;
    bool returned = false;

    static constexpr bool too_far_ahead(const LeaseRequest& request, UnixMs now) {
        return request.clock > now + kMaxLeaseLeadMs;
    }

    constexpr bool held(UnixMs now) const { return !returned && expires > now; }

    // Nobody is given a span that its clock is not about to reach.
    constexpr bool available(const LeaseRequest& request, UnixMs now) const {
        return !held(now) && span.ceiling <= request.clock + kReservationMs;
    }

    // For the holder, also after expiry, as long as it has not returned the lease. The span never shrinks, so
    // a request that comes late takes nothing back.
    constexpr void renew(const LeaseRequest& request, UnixMs now) {
        reach = std::max(request.reach, span.floor);
        term_ms = request.term_ms;
        span.ceiling = std::max(span.ceiling, std::min(reach, now + kMaxLeaseLeadMs) + term_ms);
        renewed = now;
        expires = now + term_ms;
    }

    // For a new holder, to which the node must be available.
    constexpr void grant(const LeaseRequest& request, UnixMs now) {
        span.floor = span.ceiling;
        returned = false;
        renew(request, now);
    }

    // The holder vouches that none of its IDs lies beyond `end`, or ever will.
    constexpr void take_back(UnixMs end, UnixMs now) {
        reach = span.ceiling = std::max(span.floor, end);
        renewed = expires = now;
        returned = true;
    }

    // An operator vouches that the holder has stopped. Unless forced, that counts only once the holder has
    // missed a renewal, so that one which is alive and in touch keeps its lease. The span is cut where the
    // holder's time will be by then.
    //
    // Only a wrong clock at the registry can have left a span far in the future. Force forgets that, along
    // with the IDs that may lie in it, and the result says so.
    constexpr bool release(bool force, UnixMs now) {
        const UnixMs overdue = renewed + lease_renewal_interval(term_ms) * 3 / 2;
        const UnixMs end = force || returned ? now : std::max(now, overdue);
        if (end >= renewed) {
            span.ceiling = std::min(span.ceiling, reach + (end - renewed) + kReservationMs);
        }
        expires = std::min(expires, end);
        const bool forget = force && span.ceiling > now + kMaxLeaseLeadMs + term_ms;
        if (forget) {
            span = {std::min(span.floor, now), now};
        }
        return forget;
    }
};

struct NodeCandidate {
    LeaseRecord record;
    // How much its last holder looks like the server that asks; 0 if not at all. It decides only who gets
    // which of the available nodes, so a clone that looks just like its original does no harm.
    int likeness = 0;
};

// For this long after a lease ends, other servers get its node only for want of a better one.
inline constexpr std::int64_t kNodeKeptMs = 86'400'000;

// The best available node of the pool. `known` holds every node that has a record, in ascending order.
constexpr std::optional<std::uint32_t> choose_node(std::span<const NodeCandidate> known,
                                                   const LeaseRequest& request, UnixMs now) {
    const auto rank = [&](const NodeCandidate& candidate) {
        const LeaseRecord& record = candidate.record;
        const bool recent = record.expires > now - kNodeKeptMs;
        return std::tuple{record.node != request.current,
                          -candidate.likeness,
                          candidate.likeness > 0 ? -record.renewed : 0,
                          record.node == 0,  // Every server that was never configured is on it.
                          recent && record.returned,
                          record.node > kJs53.max_node(),
                          recent,
                          record.node};
    };
    std::optional<NodeCandidate> best;
    auto next = known.begin();
    for (std::uint32_t node = 0; node < request.wish.pool_end(); ++node) {
        const bool is_known = next != known.end() && next->record.node == node;
        const NodeCandidate candidate = is_known ? *next++ : NodeCandidate{{.node = node}};
        if (candidate.record.available(request, now) && request.wish.accepts(node) &&
            (!best || rank(candidate) < rank(*best))) {
            best = candidate;
        }
    }
    return best ? std::optional{best->record.node} : std::nullopt;
}

}  // namespace idgen
