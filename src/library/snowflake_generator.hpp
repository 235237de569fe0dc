// The embedded generator of 64-bit IDs. docs/library.md says what it promises, and what it cannot.
#pragma once

#include <concepts>
#include <memory>
#include <optional>

#include "../core/formats/layout.hpp"
#include "errors.hpp"
#include "generator.hpp"
#include "node_source.hpp"

namespace idgen {

// The whole node field of a layout.
struct NodeId {
    constexpr explicit NodeId(std::int64_t node) : value(node) {}
    std::int64_t value;
};

struct SnowflakeOptions {
    std::chrono::milliseconds clock_tolerance{ClockPolicy{}.tolerance_ms};
    OnClockRegression on_clock_regression = OnClockRegression::automatic;
    std::optional<DurableMark> mark{};
};

struct SnowflakeParts {
    Instant created_at;
    UnixMs unix_ms;
    std::optional<std::uint32_t> datacenter_id;  // These two are empty unless the layout splits the node.
    std::optional<std::uint32_t> worker_id;
    std::uint32_t node_id;
    std::uint32_t sequence;
};

struct SnowflakeStats {
    std::uint64_t ids_generated;
    std::uint64_t sequence_overflows;  // calls that found their tick used up
    std::uint64_t clock_drift_events;  // calls that found the clock behind
    std::chrono::milliseconds uptime;
};

namespace library {

// Twitter's layout from another epoch, which must not look like Unix seconds.
Layout twitter_from(UnixMs epoch_ms);

}  // namespace library

// Thread-safe, and lock-free except about once a second under a mark or a lease. A process's generators of
// one layout and node share a lane, so they do not repeat each other. In a forked child, next_id() throws
// ForkError.
class SnowflakeGenerator {
public:
    // With the automatic node. Two processes have the same one by chance: once in 511 times in kTwitter.
    SnowflakeGenerator() : SnowflakeGenerator(kTwitter) {}
    explicit SnowflakeGenerator(const Layout& layout, SnowflakeOptions options = {});

    // In a layout that does not split its node, the node is datacenter_id * 32 + worker_id.
    SnowflakeGenerator(std::int64_t datacenter_id, std::int64_t worker_id, const Layout& layout = kTwitter,
                       SnowflakeOptions options = {});

    // Twitter's layout from another epoch. As a template, it does not take {} for the epoch 0.
    template <std::integral Integer>
    SnowflakeGenerator(std::int64_t datacenter_id, std::int64_t worker_id, Integer epoch_ms,
                       SnowflakeOptions options = {})
        : SnowflakeGenerator(datacenter_id, worker_id, library::twitter_from(static_cast<UnixMs>(epoch_ms)),
                             std::move(options)) {}

    explicit SnowflakeGenerator(NodeId node, const Layout& layout = kTwitter, SnowflakeOptions options = {});

    // The mark, if any, belongs to the source and not among the options.
    explicit SnowflakeGenerator(const NodeSource& node, const Layout& layout = kTwitter,
                                const SnowflakeOptions& options = {});

    // A generator that was moved from can only be assigned to or destroyed.
    SnowflakeGenerator(SnowflakeGenerator&&) noexcept;
    SnowflakeGenerator& operator=(SnowflakeGenerator&&) noexcept;
    ~SnowflakeGenerator();

    std::int64_t next_id();
    std::vector<std::int64_t> next_ids(std::size_t count);

    // These read any ID of the generator's layout, whichever node made it.
    SnowflakeParts parse(std::int64_t id) const;
    Instant created_at(std::int64_t id) const;

    SnowflakeStats stats() const;
    const Layout& layout() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace idgen
