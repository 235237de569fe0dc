// A program's node lease, and the thread that takes, renews and returns it.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "../core/sequencing/lease_holder.hpp"
#include "node_source.hpp"

namespace idgen::library {

std::uint32_t checked_node(std::int64_t node_id);

// A NodeGrant that generators read without a lock. Another node or floor makes another one.
struct SharedGrant {
    explicit SharedGrant(const NodeGrant& grant)
        : node(grant.node), floor(grant.window.floor), ceiling(grant.window.ceiling) {}

    const std::uint32_t node;
    const UnixMs floor;
    std::atomic<UnixMs> ceiling;
};

class LeaseKeeper {
public:
    struct Report {
        std::optional<NodeGrant> lease;
        bool failing = false;
        std::string problem{};
    };

    LeaseKeeper(std::string conninfo, const LeaseOptions& options);
    LeaseKeeper(const LeaseKeeper&) = delete;
    LeaseKeeper& operator=(const LeaseKeeper&) = delete;
    ~LeaseKeeper();

    // Never null. While no lease is held, it allows no time at all.
    const std::atomic<SharedGrant*>& grant() const { return grant_; }

    // Returns whether a lease is held, once one is or the time is up.
    bool await_grant(std::chrono::milliseconds limit);
    // Throws LeaseError if the lease does not reach `time`. It does not wait for the registry.
    void extend_grant(UnixMs time);

    Report report() const;
    void stop();

private:
    using Lock = std::unique_lock<std::mutex>;

    class Host;

    void run();
    // These need the lock.
    bool publish(std::optional<UnixMs> needed);
    std::string obstacle(UnixMs needed) const;

    const std::string conninfo_;
    const NodeWish wish_;
    const std::int64_t term_ms_;
    const std::function<void(std::string_view)> log_;
    std::string key_, name_;

    mutable std::mutex mutex_;
    std::condition_variable changed_;
    LeaseHolder holder_;
    std::string problem_;  // why the last request failed; empty if it did not
    SharedGrant none_{{0, {kDistantPast, kDistantPast}}};
    std::deque<SharedGrant> grants_;  // all that were ever shown, since a generator may still be reading any
    std::atomic<SharedGrant*> grant_ = &none_;
    UnixMs earlier_grants_end_ = kDistantPast;
    std::atomic<bool> stopping_ = false;

    std::once_flag stopped_;
    std::thread thread_;
};

}  // namespace idgen::library
