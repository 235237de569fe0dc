// The core's sequencer over the process's lanes, under a NodeSource. Every generator whose IDs have a
// sequence draws from one.
#pragma once

#include "../core/clock.hpp"
#include "errors.hpp"
#include "node_lanes.hpp"
#include "node_state.hpp"

namespace idgen::library {

ClockPolicy clock_policy(std::chrono::milliseconds tolerance, OnClockRegression on_regression);

Layout smalltimeid_layout(std::int64_t shard_count);

class ProcessSequencer {
public:
    struct Result {
        Slot slot;
        std::uint32_t node;
    };

    // For IDs that carry the source's node. `alone` vouches that no other process makes them.
    static ProcessSequencer of_node(const NodeSource& source, const Layout& layout, ClockPolicy policy,
                                    bool alone = false);
    // These take only the source's mark.
    static ProcessSequencer of_shard(const NodeSource& source, const Layout& layout, std::int64_t shard,
                                     ClockPolicy policy);
    static ProcessSequencer of_smalltimeid(const NodeSource& source, std::int64_t shard,
                                           std::int64_t shard_count, ClockPolicy policy);
    static ProcessSequencer of_snowcrystal(const NodeSource& source, ClockPolicy policy);

    void refuse_in_child() const {
        if (source_->inherited()) [[unlikely]] {
            throw ForkError{};
        }
    }

    // A fixed node is a grant that never ends, so it takes the same steps as a leased one.
    Result next() {
        refuse_in_child();
        const SharedGrant& grant = *grant_.load(std::memory_order_acquire);
        if (NodeLane* lane = lane_.load(std::memory_order_acquire);
            lane != nullptr && (plan_.node || lane->node == grant.node)) [[likely]] {
            const Terms<> now = terms(grant, *lane);
            const TickSpan ticks = TickSpan::of(now.shape, now.range, now.window);
            const std::uint64_t last = now.lane->load(std::memory_order_acquire);
            if (const auto slot =
                    try_draw(*now.lane, last, wall_clock_ms(), now.shape, now.sequences, ticks)) {
                return {*slot, grant.node};
            }
        }
        return next_slowly();
    }

    // `layout` must be the one that the sequencer was made for.
    std::int64_t next_id(const Layout& layout) {
        const Result drawn = next();
        return layout.pack(static_cast<std::uint64_t>(drawn.slot.tick - first_tick_), drawn.node,
                           drawn.slot.sequence);
    }

    const DrawCounters& counters() const { return counters_; }

private:
    class Draw;

    struct Plan {
        // These two find the lane. Without a node here, it is that of the node in the IDs.
        Layout lane_layout;
        std::optional<std::uint32_t> lane_node{};
        LaneShape shape;
        std::uint32_t last_sequence;
        std::uint32_t spread = 1;
        TimeRange range;
        std::optional<std::uint32_t> node;  // empty if it is leased
        std::uint32_t max_node;
    };

    static Plan plan_of(const Layout& layout, std::optional<std::uint32_t> node);

    ProcessSequencer(const NodeSource& source, const Plan& plan, ClockPolicy policy);

    Terms<> terms(const SharedGrant& grant, NodeLane& lane) const {
        return {
            .lane = &lane.lane,
            .shape = plan_.shape,
            // Node 0 leaves out sequence 0, so that no ID is a time boundary.
            .sequences = {grant.node == 0 ? 1U : 0U, plan_.last_sequence, plan_.spread, grant.node,
                          source_->secret},
            .range = plan_.range,
            .window = source_->window().within({grant.floor, grant.ceiling.load(std::memory_order_acquire)}),
            .policy = policy_};
    }

    Result next_slowly();

    const std::shared_ptr<NodeState> source_;
    const Plan plan_;
    const ClockPolicy policy_;
    const std::int64_t first_tick_;
    SharedGrant fixed_;
    const std::atomic<SharedGrant*> fixed_grant_ = &fixed_;
    const std::atomic<SharedGrant*>& grant_;
    std::atomic<NodeLane*> lane_ = nullptr;  // of the last node that was found to fit
    alignas(kCacheLine) DrawCounters counters_;
};

}  // namespace idgen::library
