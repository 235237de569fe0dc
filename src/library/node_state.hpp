// What the copies of a NodeSource share.
#pragma once

#include <mutex>

#include "../core/sequencing/automatic_node.hpp"
#include "../core/sequencing/logged_mark.hpp"
#include "lease_keeper.hpp"
#include "process.hpp"

namespace idgen::library {

struct DrawCounters {
    std::atomic<std::uint64_t> sequence_overflows{0};
    std::atomic<std::uint64_t> clock_drift_events{0};
};

class NodeState {
public:
    explicit NodeState(std::optional<DurableMark> mark);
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

    // Empty if the node is leased.
    std::optional<std::uint32_t> node_in(const Layout& layout) const;

    // A source has exactly one of these three.
    std::optional<std::uint32_t> fixed_node;
    std::optional<AutomaticNode> automatic_node;
    std::unique_ptr<LeaseKeeper> lease;

    // Decides where each tick's sequence starts.
    const std::uint64_t secret;

private:
    class MarkHost;

    const ProcessToken process_ = process_token();
    std::atomic<UnixMs> ceiling_;
    const UnixMs floor_;
    const std::function<void(UnixMs)> store_;
    std::atomic<std::int64_t> tolerance_ms_{-1};  // of the most lenient generator, once there is one
    std::atomic<UnixMs> refused_until_{0};
    std::atomic<std::int64_t> store_failed_us_{0};  // zero unless the last attempt failed
    std::mutex store_mutex_;
    std::optional<LoggedMark> logged_;  // under that mutex

public:
    alignas(kCacheLine) DrawCounters counters;
};

}  // namespace idgen::library
