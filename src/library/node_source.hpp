// Where generators get their node, and the times at which they may use it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "../core/sequencing/lease.hpp"
#include "generator.hpp"

namespace idgen {

// A time that none of a node's IDs has passed, kept by the caller where it survives a crash.
struct DurableMark {
    // The last value that `store` was given, or 0 on the first run.
    UnixMs stored = 0;
    // Returns once the value is durable, or throws. One thread at a time calls it, with growing values. It
    // must not ask the generator for an ID.
    std::function<void(UnixMs)> store{};
};

// What to do when the clock steps back by more than the tolerance.
enum class OnClockRegression {
    error,      // throw ClockRegressionError
    count_on,   // go on from the last ID
    automatic,  // go on while the clock is up to a minute behind, and throw beyond that
};

struct LeaseOptions {
    std::chrono::milliseconds term = std::chrono::minutes{10};
    unsigned node_bits = NodeWish{}.bits;
    std::optional<std::int64_t> node_id{};  // to claim exactly this one
    std::string name{};                     // for idgen_leases.holder
    // How long NodeSource::lease() waits for the first grant. With zero it neither waits nor fails.
    std::chrono::milliseconds wait = std::chrono::seconds{10};
    // Called from the thread that renews the lease. It must not destroy or release the source.
    std::function<void(std::string_view message)> log{};
    // A lease covers only its node. This keeps IDs of shards from repeating after a restart.
    std::optional<DurableMark> mark{};
};

struct NodeStatus {
    enum class Health {
        healthy,
        warning,  // IDs are still made
        failing,
    };
    Health health = Health::healthy;
    bool leased = false;
    std::optional<std::uint32_t>
        node_id{};                       // empty while no lease is held; an automatic one is that in kTwitter
    std::optional<Instant> ids_until{};  // the end of the lease
    std::string problem{};
    std::uint64_t sequence_overflows = 0;
    std::uint64_t clock_drift_events = 0;
};

namespace library {
class ProcessSequencer;
class NodeState;
}  // namespace library

// A thread-safe handle. Generators hold copies, and the last copy to go returns the lease.
class NodeSource {
public:
    // A node that is drawn once for each process, from the upper half of each layout's field.
    static NodeSource automatic(std::optional<DurableMark> mark = {});

    static NodeSource fixed(std::int64_t node_id, std::optional<DurableMark> mark = {});

    // `conninfo` is a libpq connection string. A thread renews the lease.
    static NodeSource lease(std::string conninfo, LeaseOptions options = {});

    // Waits until a lease is held, for at most `limit`. Returns whether the source has a node.
    bool await_node(std::chrono::milliseconds limit) const;

    // It waits for neither the network nor the disk.
    NodeStatus status() const;

    // Returns the lease now, and for good. Any other node is not affected.
    void release() const;

private:
    friend class library::ProcessSequencer;

    explicit NodeSource(std::shared_ptr<library::NodeState> state) : state_(std::move(state)) {}

    std::shared_ptr<library::NodeState> state_;
};

}  // namespace idgen
