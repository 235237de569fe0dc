#include "node_source.hpp"

#include "../core/clock.hpp"
#include "../core/sequencing/mark_keeper.hpp"
#include "errors.hpp"
#include "node_state.hpp"
#include "random.hpp"

namespace idgen {
namespace library {
namespace {

// Only a request can find that the mark is writable again, and a load balancer sends none to what is failing.
constexpr std::int64_t kStoreFailureLastsUs = 5'000'000;

UnixMs stored_mark(const DurableMark& mark) {
    if (!mark.store) {
        throw InvalidArgumentError{"a durable mark needs a store function"};
    }
    return in_range("the stored mark", mark.stored, 0, kDistantFuture);
}

void add_problem(NodeStatus& status, bool failing, const std::string& problem) {
    status.health =
        std::max(status.health, failing ? NodeStatus::Health::failing : NodeStatus::Health::warning);
    status.problem += (status.problem.empty() ? "" : "; ") + problem;
}

// A forked child never has the node that its parent had when it forked.
AutomaticNode node_of_this_process() {
    struct Start {
        std::uint64_t bits = random_bits();
    };
    static constinit std::atomic<AutomaticNode> last_drawn{};
    const std::uint64_t start = of_this_process<Start>().bits;
    for (AutomaticNode node = last_drawn;; node = last_drawn) {
        if (node.is_of(start)) {
            return node;
        }
        last_drawn.compare_exchange_strong(node, AutomaticNode::draw(start, node));
    }
}

}  // namespace

NodeState::NodeState(std::optional<DurableMark> mark)
    : secret(random_bits()),
      ceiling_(mark ? stored_mark(*mark) : kDistantFuture),
      // A process that has just ended may have used the current tick.
      floor_(std::max(wall_clock_ms(), mark ? mark->stored : kDistantPast)),
      store_(mark ? std::move(mark->store) : nullptr) {}

// In a forked child the lease is still the parent's, and the thread that keeps it does not exist.
NodeState::~NodeState() {
    if (inherited()) {
        [[maybe_unused]] const LeaseKeeper* abandoned = lease.release();
    }
}

// What MarkKeeper needs. A write is durable when it returns, so the log has one position, which is flushed.
class NodeState::MarkHost : public SoleMarkHost {
public:
    explicit MarkHost(NodeState& state) : state_(state), only_writer_(state.store_mutex_) {}

    static UnixMs now() { return wall_clock_ms(); }
    template <class Work>
    static void exclusively(MarkLock /*held already*/, Work&& work) {
        work();
    }

    StoredMark read() const { return {state_.ceiling_, state_.ceiling_}; }
    std::optional<LoggedMark> recall() const { return state_.logged_; }
    void publish(const LoggedMark& logged, bool /*outdates*/) {
        state_.logged_ = logged;
        state_.ceiling_ = logged.mark.window.ceiling;
    }

    LogPosition write(UnixMs mark) const {
        state_.store_(mark);
        return flushed();
    }
    static void flush(LogPosition /*position*/) {}
    static LogPosition flushed() { return 0; }

private:
    NodeState& state_;
    const std::lock_guard<std::mutex> only_writer_;
};

void NodeState::reserve(UnixMs time) {
    if (time <= ceiling_) {
        return;
    }
    MarkHost host{*this};
    try {
        if (time > ceiling_) {
            MarkKeeper{host}.reserve(time, MarkHost::generation());
        }
        store_failed_us_ = 0;
    } catch (...) {
        store_failed_us_ = monotonic_us();
        throw;
    }
}

void NodeState::tolerate(const ClockPolicy& policy) {
    const std::int64_t wanted = policy.allowed_lag_ms();
    for (std::int64_t seen = tolerance_ms_;
         seen < wanted && !tolerance_ms_.compare_exchange_weak(seen, wanted);) {
    }
}

std::optional<std::uint32_t> NodeState::node_in(const Layout& layout) const {
    return automatic_node ? automatic_node->node_in(layout) : fixed_node;
}

NodeStatus NodeState::status() const {
    NodeStatus status{.leased = lease != nullptr,
                      .sequence_overflows = counters.sequence_overflows,
                      .clock_drift_events = counters.clock_drift_events};
    if (inherited()) {
        add_problem(status, true, ForkError{}.what());
        return status;
    }
    // A ceiling lies at most one reservation beyond the ID that moved it.
    UnixMs reserved = store_ ? ceiling_.load() : floor_;
    if (lease) {
        const LeaseKeeper::Report report = lease->report();
        if (report.lease) {
            status.node_id = report.lease->node;
            status.ids_until = instant(report.lease->window.ceiling);
        }
        if (!report.problem.empty()) {
            add_problem(status, report.failing, report.problem);
        }
        reserved = std::max(reserved, lease->grant().load()->ceiling.load());
    } else {
        status.node_id = node_in(kTwitter);
    }
    const UnixMs now = wall_clock_ms();
    const std::int64_t behind_ms = std::max(reserved - kReservationMs, refused_until_.load()) - now;
    if (behind_ms > ClockPolicy{}.tolerance_ms) {
        const std::int64_t tolerated = tolerance_ms_;
        add_problem(status, behind_ms > (tolerated < 0 ? ClockPolicy::kAutoLimitMs : tolerated),
                    "the clock is at least " + std::to_string(behind_ms) + " ms behind the newest ID");
    }
    if (const std::int64_t failed_us = store_failed_us_; failed_us != 0) {
        add_problem(status, monotonic_us() - failed_us < kStoreFailureLastsUs,
                    "the last attempt to store the mark failed");
    }
    return status;
}

}  // namespace library

NodeSource NodeSource::automatic(std::optional<DurableMark> mark) {
    auto state = std::make_shared<library::NodeState>(std::move(mark));
    state->automatic_node = library::node_of_this_process();
    return NodeSource{std::move(state)};
}

NodeSource NodeSource::fixed(std::int64_t node_id, std::optional<DurableMark> mark) {
    auto state = std::make_shared<library::NodeState>(std::move(mark));
    state->fixed_node = library::checked_node(node_id);
    return NodeSource{std::move(state)};
}

NodeSource NodeSource::lease(std::string conninfo, LeaseOptions options) {
    auto state = std::make_shared<library::NodeState>(std::move(options.mark));
    state->lease = std::make_unique<library::LeaseKeeper>(std::move(conninfo), options);
    if (options.wait.count() > 0 && !state->lease->await_grant(options.wait)) {
        throw LeaseError{state->lease->report().problem};
    }
    return NodeSource{std::move(state)};
}

bool NodeSource::await_node(std::chrono::milliseconds limit) const {
    return !state_->inherited() && (!state_->lease || state_->lease->await_grant(limit));
}

NodeStatus NodeSource::status() const {
    return state_->status();
}

void NodeSource::release() const {
    if (state_->lease && !state_->inherited()) {
        state_->lease->stop();
    }
}

}  // namespace idgen
