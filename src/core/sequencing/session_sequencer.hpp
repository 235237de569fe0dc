// One session's handle on the sequencer (sequencer.hpp), for one format, in a server whose sessions share
// lanes and marks. It keeps a copy of what the mark and the node allow, which is good for one generation.
//
// Its host is that of mark_keeper.hpp, and also has now_us(), monotonic_us(), pause() and note() as for
// draw(), and:
//
//   L* first_lane(bool ahead, LaneKey)
//   ClockPolicy policy()
//   std::optional<NodeGrant> grant(std::optional<UnixMs> needed)
//       the node that is set or leased, with a window that reaches `needed` if it can; empty for none
#pragma once

#include "lanes.hpp"
#include "lease.hpp"
#include "mark_keeper.hpp"

namespace idgen {

struct SequencerSpec {
    LaneKey lane;
    TimeRange range;
    std::uint32_t spread;  // see SequenceSpan
    bool skip_zero;        // on node 0, so that no ID equals a time boundary
    // If set, the node is the server's in that layout. Otherwise each call names a shard.
    const Layout* node_layout = nullptr;
};

template <class L = Lane>
class SessionSequencer {
public:
    struct Result {
        Drawn drawn;
        std::uint32_t node;
    };

    constexpr explicit SessionSequencer(const SequencerSpec& spec) : spec_(spec) {}

    const SequencerSpec& spec() const { return spec_; }

    // Both are as of the last look at the mark. The secret is random for each start and each reset.
    std::uint32_t node() const { return node_; }
    std::uint64_t secret() const { return secret_; }

    // The usual case, which needs only the host's static members. `key` is the spec's; a caller that has it
    // as a constant saves the arithmetic.
    template <class Host>
    [[gnu::always_inline]] std::optional<Slot> try_next(const LaneKey& key, std::uint32_t node,
                                                        std::uint32_t last_sequence) {
        if (lanes_ == nullptr) [[unlikely]] {
            return std::nullopt;
        }
        L& lane = lanes_[node & key.node_mask];
        std::uint64_t last = lane.load(std::memory_order_acquire);
        if (generation_ != Host::generation()) [[unlikely]] {
            return std::nullopt;
        }
        const UnixMs now = Host::now();
        const std::int64_t tick = key.shape.tick_at(now);
        const std::uint64_t sequence = last - key.shape.word(tick, 0);
        if (sequence >= last_sequence) [[unlikely]] {
            return try_new_tick(last, now, node, last_sequence);
        }
        if (fast_ticks_.contains(tick) &&
            lane.compare_exchange_strong(last, last + 1, std::memory_order_acq_rel)) [[likely]] {
            return Slot{tick, static_cast<std::uint32_t>(sequence + 1)};
        }
        return std::nullopt;
    }

    template <class Host>
    Result next(Host& host, std::uint32_t shard, std::uint32_t last_sequence) {
        Call<Host> call{*this, host, shard, last_sequence};
        const Drawn drawn = draw(call);
        const Result result{drawn, call.node()};
        // Only an ID that was given renews the mark, so that a call which fails leaves no trace.
        if (const UnixMs time = drawn.slot.tick * spec_.lane.shape.tick_ms;
            drawn.status == Drawn::Status::ok && time >= review_at_) {
            refresh(host, time);
        } else if (drawn.status == Drawn::Status::clock_behind) {
            generation_ = 0;  // The next call looks at the mark again.
        }
        return result;
    }

private:
    // The host of draw().
    template <class Host>
    struct Call {
        SessionSequencer& self;
        Host& host;
        std::uint32_t shard, last_sequence;

        std::uint32_t node() const { return self.spec_.node_layout != nullptr ? self.node_ : shard; }

        Terms<L> terms() {
            if (!terms_hold()) {
                self.refresh(host, std::nullopt);
            } else if (self.receipt_ != host.receipt()) {
                self.refresh(host, 0);  // Every mark covers that time, so this only takes another look.
            }
            return {&self.lane_of(node()), self.spec_.lane.shape, self.sequences(node(), last_sequence),
                    self.spec_.range,      self.window_,          host.policy()};
        }
        bool terms_hold() const { return self.generation_ == host.generation(); }
        bool extend(UnixMs time) {
            return MarkKeeper{host}.leave_foreign_time(time) || self.refresh(host, time);
        }
        std::int64_t now_us() { return host.now_us(); }
        std::int64_t monotonic_us() { return host.monotonic_us(); }
        void pause(std::int64_t us) { host.pause(us); }
        void note(Event event, std::int64_t ms) { host.note(event, ms); }
    };

    L& lane_of(std::uint32_t node) const { return lanes_[node & spec_.lane.node_mask]; }

    SequenceSpan sequences(std::uint32_t node, std::uint32_t last) const {
        return {spec_.skip_zero && node == 0 ? 1U : 0U, last, std::clamp((last + 1) / 2, 1U, spec_.spread),
                node, secret_};
    }

    [[gnu::noinline]] std::optional<Slot> try_new_tick(std::uint64_t last, UnixMs now, std::uint32_t node,
                                                       std::uint32_t last_sequence) {
        return try_draw(lane_of(node), last, now, spec_.lane.shape, sequences(node, last_sequence),
                        fast_ticks_);
    }

    // Fails if the node's lease ends before `needed`.
    template <class Host>
    bool refresh(Host& host, std::optional<UnixMs> needed) {
        // Taken first: a change that comes while the rest is read then makes the copy stale. A time that is
        // needed was worked out from the old copy, and is only as current as that.
        const std::uint64_t generation = needed ? generation_ : host.generation();
        generation_ = 0;

        const std::optional<NodeGrant> grant = host.grant(needed);
        // The lease comes first, so that a clock which leaps beyond it does not take the mark along.
        if (grant && needed && *needed > grant->window.ceiling) {
            return false;
        }
        const MarkKeeper keeper{host};
        const MarkView view = needed ? keeper.reserve(*needed, generation) : keeper.open();
        const bool had_node = lanes_ != nullptr;
        lanes_ = host.first_lane(view.mark.ahead, spec_.lane);
        secret_ = scramble(host.start() + view.node.number);
        if (spec_.node_layout != nullptr) {
            const std::uint32_t node = grant ? grant->node : view.node.node_in(*spec_.node_layout);
            // The mark keeps the order when a node is drawn. This does it for a session that is given
            // another.
            if (std::exchange(node_, node) > node && had_node) {
                use_up_tick(lane_of(node), spec_.lane.shape);
            }
        }
        window_ = grant ? view.mark.window.within(grant->window) : view.mark.window;
        fast_ticks_ =
            TickSpan::of(spec_.lane.shape, spec_.range, window_.within({.ceiling = view.fast_path_until}));
        receipt_ = view.receipt;
        review_at_ = view.review_at;
        generation_ = generation;
        return true;
    }

    SequencerSpec spec_;
    std::uint64_t generation_ = 0;  // no host's is 0
    L* lanes_ = nullptr;
    std::uint32_t node_ = 0;
    TickSpan fast_ticks_;  // those of the window that need no more than try_next()
    std::uint64_t secret_ = 0;
    Window window_;
    Receipt receipt_ = Receipt::none;  // by which the window is safe
    UnixMs review_at_ = 0;
};

}  // namespace idgen
