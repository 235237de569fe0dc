// A server's side of a node lease (see lease.hpp).
//
// The registry knows a holder by a random token, which is kept in memory beside this and nowhere else. So no
// copy of a data directory, no standby and no restarted server can continue a span.
//
// Generators get the span a piece at a time. The end of the last piece is then beyond every ID, whatever its
// lane and even if it is still being drawn, and the lease can be returned there without waiting for anyone.
#pragma once

#include "lease.hpp"

namespace idgen {

// Callers let one thread at a time use it.
class LeaseHolder {
public:
    constexpr const std::optional<NodeGrant>& lease() const { return lease_; }

    // The part of the lease that generators may use, which is made to reach `needed` if the lease does.
    constexpr std::optional<NodeGrant> lend(std::optional<UnixMs> needed, UnixMs now) {
        if (!lease_ || premature(now)) {
            return std::nullopt;
        }
        const Window& span = lease_->window;
        if (needed && *needed > span.ceiling) {
            wanted_ = *needed;
        } else if (needed && *needed > lent_) {
            lent_ = std::min(*needed + kReservationMs, span.ceiling);
        }
        return NodeGrant{lease_->node, {span.floor, std::min(lent_, span.ceiling)}};
    }

    constexpr LeaseRequest request(const NodeWish& wish, std::int64_t term_ms, UnixMs now) const {
        return {wish, lease_ ? std::optional{lease_->node} : std::nullopt, now, reach(now), term_ms};
    }

    // Whether a renewal is overdue, as it is at once when the clock jumps ahead.
    constexpr bool runs_low(std::int64_t term_ms, UnixMs now) const {
        return !lease_ || lease_->window.ceiling - std::max(now, lease_->window.floor) < term_ms / 2 ||
               lease_->window.ceiling < reach(now);
    }

    // Takes the registry's answer. Returns whether what was lent before must be called in.
    constexpr bool accept(NodeGrant grant, UnixMs now) {
        const bool same_node = lease_ && lease_->node == grant.node;
        // A new node may be lower than the last, so its IDs start in a later tick.
        grant.window.floor = std::max(
            grant.window.floor, same_node ? lease_->window.floor : std::min(lent_, now + kReservationMs));
        const bool grew = same_node && lease_->window.within(grant.window) == lease_->window;
        lease_ = grant;
        wanted_ = 0;
        return !grew;
    }

    // The registry has no lease for this token. Returns whether what was lent must be called in.
    constexpr bool lose() { return std::exchange(lease_, std::nullopt).has_value(); }

    // Whether the lease is of no use, so that it should be returned for another.
    constexpr bool unwanted(const NodeWish& wish, UnixMs now) const {
        return lease_ && (!wish.accepts(lease_->node) || premature(now));
    }

    // Ends the lease, and gives the time at which to return it. The token must never be used to ask again,
    // because the return can arrive at any later time.
    constexpr UnixMs retire(UnixMs now) {
        lease_.reset();
        return std::exchange(lent_, std::min(lent_, now + kReservationMs));
    }

private:
    // The lease was taken under a clock that has since been set back. Counting on from its floor would carry
    // the lanes ahead for nothing.
    constexpr bool premature(UnixMs now) const {
        return lease_ && lent_ <= lease_->window.floor && lease_->window.floor > now + 2 * kReservationMs;
    }

    constexpr UnixMs reach(UnixMs now) const {
        return std::max({now, lent_, wanted_ <= now + kMaxLeaseLeadMs ? wanted_ : now});
    }

    std::optional<NodeGrant> lease_;
    UnixMs lent_ = 0;    // no generator has a window beyond this
    UnixMs wanted_ = 0;  // a time beyond the lease that a generator asked for
};

}  // namespace idgen
