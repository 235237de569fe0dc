#include "process_sequencer.hpp"

#include "../core/formats/smalltimeid.hpp"
#include "../core/formats/snowcrystal.hpp"

namespace idgen::library {

ClockPolicy clock_policy(std::chrono::milliseconds tolerance, OnClockRegression on_regression) {
    const std::int64_t tolerance_ms = in_range("the clock tolerance", tolerance.count(), 0, kDistantFuture);
    return on_regression == OnClockRegression::automatic
               ? ClockPolicy::automatic(tolerance_ms)
               : ClockPolicy{tolerance_ms, on_regression == OnClockRegression::count_on};
}

ProcessSequencer::ProcessSequencer(const NodeSource& source, const Plan& plan, ClockPolicy policy)
    : source_(source.state_),
      plan_(plan),
      policy_(policy),
      first_tick_(plan.shape.tick_at(plan.range.first_ms)),
      fixed_({plan.node.value_or(0), {}}),
      grant_(plan.node ? fixed_grant_ : source_->lease->grant()) {
    source_->tolerate(policy);
}

ProcessSequencer::Plan ProcessSequencer::plan_of(const Layout& layout, std::optional<std::uint32_t> node) {
    return {.lane_layout = layout,
            .shape = {layout.tick_ms, layout.sequence_bits},
            .last_sequence = layout.max_sequence(),
            .spread = SequenceSpan::spread_of(layout),
            .range = layout.time(),
            .node = node,
            // The servers of a registry put backdated IDs on a layout's highest node.
            .max_node = node ? layout.max_node() : layout.max_node() - 1};
}

ProcessSequencer ProcessSequencer::of_node(const NodeSource& source, const Layout& layout, ClockPolicy policy,
                                           bool alone) {
    const std::optional<std::uint32_t> node = source.state_->node_in(layout);
    if (node) {
        in_range("node ID", *node, 0, layout.max_node());
    } else if (layout.node_bits == 0) {
        throw InvalidArgumentError{"the layout has no node field, so a lease cannot make its IDs unique"};
    }
    if (source.state_->automatic_node && !alone && (layout.node_bits < 3 || layout == kInstagram)) {
        throw InvalidArgumentError{
            "the layout has no room for an automatic node, so give each process a node or a shard"};
    }
    return {source, plan_of(layout, node), policy};
}

ProcessSequencer ProcessSequencer::of_shard(const NodeSource& source, const Layout& layout,
                                            std::int64_t shard, ClockPolicy policy) {
    in_range("shard", shard, 0, layout.max_node());
    return {source, plan_of(layout, static_cast<std::uint32_t>(shard)), policy};
}

// One lane serves all shards, since other shard counts put other shards on the same bits.
ProcessSequencer ProcessSequencer::of_smalltimeid(const NodeSource& source, std::int64_t shard,
                                                  std::int64_t shard_count, ClockPolicy policy) {
    const Layout layout = smalltimeid_layout(shard_count);
    Plan plan = plan_of(SmallTimeId::layout(), 0);
    plan.lane_node = 0;
    plan.node = plan.max_node = static_cast<std::uint32_t>(in_range("shard", shard, 0, shard_count - 1));
    plan.last_sequence = SmallTimeId::first_backdated_counter(layout) - 1;
    plan.spread = SequenceSpan::spread_of(layout);
    return {source, plan, policy};
}

ProcessSequencer ProcessSequencer::of_snowcrystal(const NodeSource& source, ClockPolicy policy) {
    // The node is not in the sequencer. Any but 0 lets every sequence be used.
    Plan plan = plan_of({.epoch_ms = 0, .sequence_bits = SnowCrystal::kSequenceBits}, 1);
    plan.range = SnowCrystal::kTime;
    plan.lane_node = ~std::uint32_t{0};  // No layout has this node.
    return {source, plan, policy};
}

Layout smalltimeid_layout(std::int64_t shard_count) {
    return SmallTimeId::layout(
        static_cast<std::uint32_t>(in_range("shard count", shard_count, 1, SmallTimeId::kMaxShardCount)));
}

// What draw() needs, for one call.
class ProcessSequencer::Draw {
public:
    explicit Draw(ProcessSequencer& sequencer) : sequencer_(sequencer), source_(*sequencer.source_) {}

    // The node of the latest terms.
    std::uint32_t node() const { return node_; }

    Terms<> terms() {
        const SharedGrant& grant = *sequencer_.grant_.load(std::memory_order_acquire);
        node_ = grant.node;
        if (node_ > sequencer_.plan_.max_node) {
            throw InvalidArgumentError{"the leased node ID " + std::to_string(node_) +
                                       " is too wide for the layout, which takes 0 to " +
                                       std::to_string(sequencer_.plan_.max_node) +
                                       "; lease a node with fewer node bits"};
        }
        // When a lease moves to another node, the grant's floor keeps the order.
        NodeLane& lane = lane_of(sequencer_.plan_.lane_layout, sequencer_.plan_.lane_node.value_or(node_));
        sequencer_.lane_.store(&lane, std::memory_order_release);
        return sequencer_.terms(grant, lane);
    }

    // No lane is ever rewound, and a lease is returned beyond all that was lent, so older terms are still
    // safe.
    static bool terms_hold() { return true; }

    bool extend(UnixMs time) {
        if (!sequencer_.plan_.node) {
            source_.lease->extend_grant(time);
        }
        source_.reserve(time);
        return true;
    }

    static std::int64_t now_us() { return wall_clock_us(); }
    static std::int64_t monotonic_us() { return idgen::monotonic_us(); }

    // A long wait is cut into pieces, in case the clock is corrected meanwhile.
    static void pause(std::int64_t us) {
        std::this_thread::sleep_for(std::chrono::microseconds{std::min<std::int64_t>(us, 50'000)});
    }

    void note(Event event, std::int64_t /*behind_ms*/) {
        for (DrawCounters* counters : {&sequencer_.counters_, &source_.counters}) {
            ++(event == Event::clock_behind ? counters->clock_drift_events : counters->sequence_overflows);
        }
    }

private:
    ProcessSequencer& sequencer_;
    NodeState& source_;
    std::uint32_t node_ = 0;
};

ProcessSequencer::Result ProcessSequencer::next_slowly() {
    Draw host{*this};
    const Drawn drawn = draw(host);
    if (drawn.status == Drawn::Status::clock_behind) {
        source_->refuse_until(drawn.time);
        throw ClockRegressionError{drawn.now, drawn.time};
    }
    // extend() succeeds or throws, so the window is never closed.
    if (drawn.status != Drawn::Status::ok) {
        throw TimeRangeError{drawn.time, plan_.range};
    }
    return {drawn.slot, host.node()};
}

}  // namespace idgen::library
