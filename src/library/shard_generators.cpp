#include "shard_generators.hpp"

#include <unordered_map>

#include "../core/formats/smalltimeid.hpp"
#include "process_sequencer.hpp"
#include "random.hpp"

namespace idgen {
namespace {

using library::of_this_process;
using library::ProcessSequencer;

constexpr Layout kWhole = SmallTimeId::layout();

struct RandomNode {
    std::uint64_t node =
        (library::random_bits() & low_bits(SnowCrystal::kNodeBits)) | SnowCrystal::kMulticastBit;
};

// How many IDs id_at() has made, by the first that their instant and shard allow.
struct BackdatedCounts {
    std::mutex mutex;
    std::unordered_map<std::int64_t, std::uint32_t> counts;
    // Where counting starts, so that two runs seldom give the same ID for the same instant.
    std::uint64_t start = library::random_bits();
};

UnixMs smalltimeid_time(Instant time) {
    const UnixMs unix_ms = time.time_since_epoch().count();
    if (!kWhole.time().contains(unix_ms)) {
        throw TimeRangeError{std::clamp(unix_ms, kDistantPast, kDistantFuture), kWhole.time()};
    }
    return unix_ms;
}

NodeSource source_of(SnowflakeOptions& options) {
    return NodeSource::fixed(0, std::move(options.mark));
}

ClockPolicy policy_of(const SnowflakeOptions& options) {
    return library::clock_policy(options.clock_tolerance, options.on_clock_regression);
}

}  // namespace

SmallTimeIdGenerator::SmallTimeIdGenerator(std::int64_t shard, std::int64_t shard_count,
                                           SnowflakeOptions options)
    : sequencer_(new ProcessSequencer{
          ProcessSequencer::of_smalltimeid(source_of(options), shard, shard_count, policy_of(options))}),
      layout_(library::smalltimeid_layout(shard_count)),
      shard_(static_cast<std::uint32_t>(shard)) {}

std::int64_t SmallTimeIdGenerator::next_id() {
    return sequencer_->next_id(layout_);
}

std::int64_t SmallTimeIdGenerator::id_at(Instant time) {
    sequencer_->refuse_in_child();
    const UnixMs unix_ms = smalltimeid_time(time);
    const std::uint32_t half = SmallTimeId::first_backdated_counter(layout_);
    const std::int64_t first = layout_.make(unix_ms, shard_, half);
    auto& backdated = of_this_process<BackdatedCounts>();
    const std::lock_guard lock{backdated.mutex};
    std::uint32_t& count = backdated.counts[first];
    if (count >= half) {
        throw InvalidArgumentError{"all " + std::to_string(half) + " backdated IDs for " +
                                   to_iso_time(unix_ms) + " are used up"};
    }
    return first + static_cast<std::int64_t>((backdated.start + count++) % half);
}

std::int64_t SmallTimeIdGenerator::hashed(Instant time, std::string_view utf8) {
    return kWhole.make(smalltimeid_time(time), 0, SmallTimeId::hash(utf8));
}

std::int64_t SmallTimeIdGenerator::random(Instant time) {
    return kWhole.make(smalltimeid_time(time), 0, library::random_bits() & kWhole.max_sequence());
}

std::uint64_t library::snowcrystal_node(std::optional<std::uint64_t> chosen) {
    if (chosen > low_bits(SnowCrystal::kNodeBits)) {
        throw InvalidArgumentError{"a SnowCrystal's node has at most 48 bits"};
    }
    return chosen ? *chosen : of_this_process<RandomNode>().node;
}

SnowCrystalGenerator::SnowCrystalGenerator(std::optional<std::uint64_t> node, SnowflakeOptions options)
    : node_(library::snowcrystal_node(node)),
      sequencer_(
          new ProcessSequencer{ProcessSequencer::of_snowcrystal(source_of(options), policy_of(options))}) {}

SnowCrystal::Value SnowCrystalGenerator::next_id() {
    const Slot slot = sequencer_->next().slot;
    return SnowCrystal::make(slot.tick, slot.sequence, node_);
}

}  // namespace idgen
