// What the copies of a NodeSource share.
#pragma once

#include <mutex>

#include "lease_keeper.hpp"
#include "process.hpp"

namespace idgen::library {

struct DrawCounters {
    std::atomic<std::uint64_t> sequence_overflows{0};
    std::atomic<std::uint64_t> clock_drift_events{0};
};

class NodeState {
public:
    NodeState(std::uint32_t node, std::optional<DurableMark> mark);
    NodeState(const NodeState&) = delete;
    NodeState& operator=(const NodeState&) = delete;
    ~NodeState();

    bool inherited() const { return process_token() != process_; }

    // What the mark allows. It only ever grows.
    Window window() const { return {floor_, ceiling_.load(std::memory_order_acquire)}; }

    // Makes the window reach `time`, or throws what the mark's store throws.
    void reserve(UnixMs time);

    // Tells status() how far behind the clock may be before a generator fails.
    void tolerate(const ClockPolicy& policy);
    // Tells status() that a generator fails until the clock reaches `time`.
    void refuse_until(UnixMs time) { refused_until_ = time; }

    NodeStatus status() const;

    const std::uint32_t fixed_node;
    std::unique_ptr<LeaseKeeper> lease;  // null if the node is fixed

private:
    const ProcessToken process_ = process_token();
    std::atomic<UnixMs> ceiling_;
    const UnixMs floor_;
    const std::function<void(UnixMs)> store_;
    std::atomic<std::int64_t> tolerance_ms_{ClockPolicy{}.tolerance_ms};
    std::atomic<UnixMs> refused_until_{0};
    std::atomic<std::int64_t> store_failed_us_{0};  // zero unless the last attempt failed
    std::mutex store_mutex_;

public:
    alignas(kCacheLine) DrawCounters counters;
};

}  // namespace idgen::library
