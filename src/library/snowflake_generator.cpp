#include "snowflake_generator.hpp"

#include <mutex>
#include <thread>

#include "../core/clock.hpp"
#include "../core/sequencing/mark.hpp"
#include "node_lanes.hpp"
#include "process.hpp"

namespace idgen {
namespace {

template <class Failure = InvalidArgumentError>
std::int64_t in_range(const char* what, std::int64_t value, std::int64_t max) {
    if (value < 0 || value > max) {
        throw Failure{std::string{what} + ' ' + std::to_string(value) + " is outside the range 0 to " +
                      std::to_string(max)};
    }
    return value;
}

const Layout& usable(const Layout& layout) {
    if (const char* flaw = layout.flaw()) {
        throw InvalidArgumentError{std::string{"invalid layout: expected "} + flaw};
    }
    return layout;
}

NodeId node_of(std::int64_t datacenter_id, std::int64_t worker_id, const Layout& layout) {
    const unsigned worker_bits = usable(layout).splits_node() ? layout.worker_bits : kTwitter.worker_bits;
    const std::int64_t max_node = layout.max_node();
    in_range("datacenter ID", datacenter_id, max_node >> worker_bits);
    in_range("worker ID", worker_id, max_node & static_cast<std::int64_t>(low_bits(worker_bits)));
    return NodeId{datacenter_id << worker_bits | worker_id};
}

UnixMs stored_mark(const DurableMark& mark) {
    if (!mark.store) {
        throw InvalidArgumentError{"a durable mark needs a store function"};
    }
    return in_range("the stored mark", mark.stored, kDistantFuture);
}

}  // namespace

// The generator's state, with what draw() needs of it.
class SnowflakeGenerator::Host {
public:
    Host(const Layout& layout, NodeId node, SnowflakeOptions options)
        : layout_(usable(layout)),
          node_(static_cast<std::uint32_t>(in_range("node ID", node.value, layout.max_node()))),
          first_tick_(layout.epoch_ms / layout.tick_ms),
          policy_{in_range("the clock tolerance", options.clock_tolerance.count(), kDistantFuture),
                  options.on_clock_regression == OnClockRegression::count_on},
          ceiling_(options.mark ? stored_mark(*options.mark) : kDistantFuture),
          // A process that has just ended may have used the current tick.
          floor_(std::max(wall_clock_ms(), options.mark ? options.mark->stored : kDistantPast)),
          store_(options.mark ? std::move(options.mark->store) : nullptr),
          lane_(library::lane_of(layout, node_)) {}

    std::int64_t next_id() {
        if (library::process_token() != process_) [[unlikely]] {
            throw ForkError{};
        }
        const Terms<> current = terms();
        const TickSpan ticks = TickSpan::of(current.shape, current.range, current.window);
        const std::uint64_t last = lane_.load(std::memory_order_acquire);
        const auto usual = try_draw(lane_, last, wall_clock_ms(), current.shape, current.sequences, ticks);
        const Slot slot = usual ? *usual : draw_slowly();
        ids_generated_.fetch_add(1, std::memory_order_relaxed);
        return layout_.pack(static_cast<std::uint64_t>(slot.tick - first_tick_), node_, slot.sequence);
    }

    const Layout& layout() const { return layout_; }

    SnowflakeStats stats() const {
        return {ids_generated_, sequence_overflows_, clock_drift_events_,
                std::chrono::milliseconds{(monotonic_us() - started_us_) / 1000}};
    }

    Terms<> terms() const {
        return {.lane = &lane_,
                .shape = {layout_.tick_ms, layout_.sequence_bits},
                .sequences = {node_ == 0 ? 1U : 0U, layout_.max_sequence()},  // No ID is a time boundary.
                .range = layout_.time(),
                .window = {floor_, ceiling_},
                .policy = policy_};
    }

    // The window only ever grows, so older terms are still safe.
    static bool terms_hold() { return true; }

    bool extend(UnixMs time) {
        const std::lock_guard one_writer{store_mutex_};
        ceiling_ = Mark{{floor_, ceiling_}}.reserve(time, store_).window.ceiling;
        return true;
    }

    static std::int64_t now_us() { return wall_clock_us(); }
    static std::int64_t monotonic_us() { return idgen::monotonic_us(); }

    // A long wait is cut into pieces, in case the clock is corrected meanwhile.
    static void pause(std::int64_t us) {
        std::this_thread::sleep_for(std::chrono::microseconds{std::min<std::int64_t>(us, 50'000)});
    }

    void note(Event event, std::int64_t /*behind_ms*/) {
        ++(event == Event::clock_behind ? clock_drift_events_ : sequence_overflows_);
    }

private:
    [[gnu::noinline]] Slot draw_slowly() {
        const Drawn drawn = draw(*this);
        if (drawn.status == Drawn::Status::clock_behind) {
            throw ClockRegressionError{drawn.now, drawn.time};
        }
        // extend() succeeds or throws, so the window is never closed.
        if (drawn.status != Drawn::Status::ok) {
            throw TimeRangeError{drawn.time, layout_.time()};
        }
        return drawn.slot;
    }

    const Layout layout_;
    const std::uint32_t node_;
    const std::int64_t first_tick_;
    const ClockPolicy policy_;
    std::atomic<UnixMs> ceiling_;
    const UnixMs floor_;
    const std::function<void(UnixMs)> store_;
    Lane& lane_;
    const library::ProcessToken process_ = library::process_token();
    const std::int64_t started_us_ = monotonic_us();

    alignas(library::kCacheLine) std::atomic<std::uint64_t> ids_generated_{0};
    std::atomic<std::uint64_t> sequence_overflows_{0};
    std::atomic<std::uint64_t> clock_drift_events_{0};
    std::mutex store_mutex_;
};

SnowflakeGenerator::SnowflakeGenerator(std::int64_t datacenter_id, std::int64_t worker_id,
                                       const Layout& layout, SnowflakeOptions options)
    : SnowflakeGenerator(node_of(datacenter_id, worker_id, layout), layout, std::move(options)) {}

SnowflakeGenerator::SnowflakeGenerator(NodeId node, const Layout& layout, SnowflakeOptions options)
    : host_(std::make_unique<Host>(layout, node, std::move(options))) {}

SnowflakeGenerator::SnowflakeGenerator(SnowflakeGenerator&&) noexcept = default;
SnowflakeGenerator& SnowflakeGenerator::operator=(SnowflakeGenerator&&) noexcept = default;
SnowflakeGenerator::~SnowflakeGenerator() = default;

std::int64_t SnowflakeGenerator::next_id() {
    return host_->next_id();
}

std::vector<std::int64_t> SnowflakeGenerator::next_ids(std::size_t count) {
    return library::next_ids(*host_, count);
}

SnowflakeParts SnowflakeGenerator::parse(std::int64_t id) const {
    const Layout& fields = layout();
    const UnixMs time = fields.time_of(in_range<InvalidIdError>("ID", id, fields.max_id()));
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
    return host_->stats();
}

const Layout& SnowflakeGenerator::layout() const {
    return host_->layout();
}

}  // namespace idgen
