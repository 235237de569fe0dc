#include "snowflake_generator.hpp"

#include "process_sequencer.hpp"

namespace idgen {
namespace {

using library::in_range;

const Layout& usable(const Layout& layout) {
    if (const char* flaw = layout.flaw()) {
        throw InvalidArgumentError{std::string{"invalid layout: expected "} + flaw};
    }
    if (!layout.can_generate()) {
        throw InvalidArgumentError{"IDs of the layout " + library::quote(layout.to_text()) +
                                   " can only be read"};
    }
    return layout;
}

NodeId node_of(std::int64_t datacenter_id, std::int64_t worker_id, const Layout& layout) {
    const unsigned worker_bits = usable(layout).splits_node() ? layout.worker_bits : kTwitter.worker_bits;
    const std::int64_t max_node = layout.max_node();
    in_range("datacenter ID", datacenter_id, 0, max_node >> worker_bits);
    in_range("worker ID", worker_id, 0, max_node & static_cast<std::int64_t>(low_bits(worker_bits)));
    return NodeId{datacenter_id << worker_bits | worker_id};
}

const SnowflakeOptions& without_mark(const SnowflakeOptions& options) {
    if (options.mark) {
        throw InvalidArgumentError{"with a NodeSource, the mark is given to the source"};
    }
    return options;
}

}  // namespace

Layout library::twitter_from(UnixMs epoch_ms) {
    if (epoch_ms >= 10'000'000 && epoch_ms < 10'000'000'000) {
        throw InvalidArgumentError{"the epoch " + std::to_string(epoch_ms) +
                                   " looks like Unix seconds or a date, but must be in Unix milliseconds; to "
                                   "keep it, use parse_layout(\"epoch=" +
                                   to_iso_time(epoch_ms) + "\")"};
    }
    return {.epoch_ms = epoch_ms, .worker_bits = kTwitter.worker_bits};
}

struct SnowflakeGenerator::State {
    State(const NodeSource& node, const Layout& fields, const SnowflakeOptions& options)
        : layout(usable(fields)),
          sequencer(library::ProcessSequencer::of_node(
              node, layout, library::clock_policy(options.clock_tolerance, options.on_clock_regression))) {}

    const Layout layout;
    library::ProcessSequencer sequencer;
    const std::int64_t started_us = monotonic_us();
    alignas(library::kCacheLine) std::atomic<std::uint64_t> ids_generated{0};
};

SnowflakeGenerator::SnowflakeGenerator(const Layout& layout, SnowflakeOptions options)
    : state_(std::make_unique<State>(NodeSource::automatic(std::move(options.mark)), layout, options)) {}

SnowflakeGenerator::SnowflakeGenerator(std::int64_t datacenter_id, std::int64_t worker_id,
                                       const Layout& layout, SnowflakeOptions options)
    : SnowflakeGenerator(node_of(datacenter_id, worker_id, layout), layout, std::move(options)) {}

SnowflakeGenerator::SnowflakeGenerator(NodeId node, const Layout& layout, SnowflakeOptions options)
    : state_(
          std::make_unique<State>(NodeSource::fixed(node.value, std::move(options.mark)), layout, options)) {}

SnowflakeGenerator::SnowflakeGenerator(const NodeSource& node, const Layout& layout,
                                       const SnowflakeOptions& options)
    : state_(std::make_unique<State>(node, layout, without_mark(options))) {}

SnowflakeGenerator::SnowflakeGenerator(SnowflakeGenerator&&) noexcept = default;
SnowflakeGenerator& SnowflakeGenerator::operator=(SnowflakeGenerator&&) noexcept = default;
SnowflakeGenerator::~SnowflakeGenerator() = default;

std::int64_t SnowflakeGenerator::next_id() {
    const std::int64_t id = state_->sequencer.next_id(state_->layout);
    state_->ids_generated.fetch_add(1, std::memory_order_relaxed);
    return id;
}

std::vector<std::int64_t> SnowflakeGenerator::next_ids(std::size_t count) {
    return library::next_ids(*this, count);
}

SnowflakeParts SnowflakeGenerator::parse(std::int64_t id) const {
    const Layout& fields = layout();
    const UnixMs time = fields.time_of(in_range<InvalidIdError>("ID", id, 0, fields.max_id()));
    const bool split = fields.splits_node();
    return {.created_at = library::instant(time),
            .unix_ms = time,
            .datacenter_id = split ? std::optional{fields.datacenter_of(id)} : std::nullopt,
            .worker_id = split ? std::optional{fields.worker_of(id)} : std::nullopt,
            .node_id = fields.node_of(id),
            .sequence = fields.sequence_of(id)};
}

Instant SnowflakeGenerator::created_at(std::int64_t id) const {
    return parse(id).created_at;
}

SnowflakeStats SnowflakeGenerator::stats() const {
    const library::DrawCounters& counters = state_->sequencer.counters();
    return {state_->ids_generated, counters.sequence_overflows, counters.clock_drift_events,
            std::chrono::milliseconds{(monotonic_us() - state_->started_us) / 1000}};
}

const Layout& SnowflakeGenerator::layout() const {
    return state_->layout;
}

}  // namespace idgen
