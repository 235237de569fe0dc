#include "node_source.hpp"

#include "../core/clock.hpp"
#include "../core/sequencing/mark.hpp"
#include "errors.hpp"
#include "node_state.hpp"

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

}  // namespace

NodeState::NodeState(std::uint32_t node, std::optional<DurableMark> mark)
    : fixed_node(node),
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

void NodeState::reserve(UnixMs time) {
    if (time <= ceiling_) {
        return;
    }
    const std::lock_guard one_writer{store_mutex_};
    try {
        ceiling_ = Mark{window()}.reserve(time, store_).window.ceiling;
        store_failed_us_ = 0;
    } catch (...) {
        store_failed_us_ = monotonic_us();
        throw;
    }
}

void NodeState::tolerate(const ClockPolicy& policy) {
    const std::int64_t wanted = policy.count_on ? kDistantFuture : policy.tolerance_ms;
    for (std::int64_t seen = tolerance_ms_;
         seen < wanted && !tolerance_ms_.compare_exchange_weak(seen, wanted);) {
    }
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
        status.node_id = fixed_node;
    }
    const UnixMs now = wall_clock_ms();
    const std::int64_t behind_ms = std::max(reserved - kReservationMs, refused_until_.load()) - now;
    if (behind_ms > ClockPolicy{}.tolerance_ms) {
        add_problem(status, behind_ms > tolerance_ms_,
                    "the clock is at least " + std::to_string(behind_ms) + " ms behind the newest ID");
    }
    if (const std::int64_t failed_us = store_failed_us_; failed_us != 0) {
        add_problem(status, monotonic_us() - failed_us < kStoreFailureLastsUs,
                    "the last attempt to store the mark failed");
    }
    return status;
}

}  // namespace library

NodeSource NodeSource::fixed(std::int64_t node_id, std::optional<DurableMark> mark) {
    return NodeSource{std::make_shared<library::NodeState>(library::checked_node(node_id), std::move(mark))};
}

NodeSource NodeSource::lease(std::string conninfo, LeaseOptions options) {
    auto state = std::make_shared<library::NodeState>(0, std::move(options.mark));
    state->lease = std::make_unique<library::LeaseKeeper>(std::move(conninfo), options);
    if (options.wait.count() > 0) {
        state->lease->await_grant(options.wait);
    }
    return NodeSource{std::move(state)};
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
