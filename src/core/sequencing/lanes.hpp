// All the lanes of a server. They are keyed by bounded things, so no user can use them up, and any two calls
// that can produce the same bits share one.
#pragma once

#include <array>

#include "../formats/layout.hpp"
#include "../formats/smalltimeid.hpp"
#include "../formats/snowcrystal.hpp"
#include "sequencer.hpp"

namespace idgen {

// Where a generator's lane is: `index`, plus the node for a layout that has a lane for each.
struct LaneKey {
    std::size_t index;
    std::uint32_t node_mask;
    LaneShape shape;
};

class LaneSet {
    // Lanes other than the shards' lie a cache line apart.
    static constexpr std::size_t kStride = 8;
    static constexpr std::size_t kWidths = Layout::kMaxSequenceBits;
    static constexpr std::size_t kFirstShard = (2 * kWidths + 2) * kStride;

public:
    static constexpr LaneKey kShards{kFirstShard, kInstagram.max_node(), {1, kInstagram.sequence_bits}};
    static constexpr LaneKey kSnowCrystal{2 * kWidths * kStride, 0, {1, SnowCrystal::kSequenceBits}};
    static constexpr LaneKey kSmallTimeId{
        (2 * kWidths + 1) * kStride, 0, {1, SmallTimeId::kDistinguishingBits}};

    static constexpr LaneKey key(const Layout& layout) {
        if (layout.tick_ms == 1 && layout.node_bits == kInstagram.node_bits &&
            layout.sequence_bits == kInstagram.sequence_bits) {
            return kShards;
        }
        return key(LaneShape{layout.tick_ms, layout.sequence_bits});
    }

    Lane* first(const LaneKey& key) { return &lanes_[key.index]; }

    // The start of the latest tick in which any lane gave an ID.
    UnixMs newest() {
        UnixMs newest = 0;
        for_each([&](Lane& lane, const LaneShape& shape) {
            newest = std::max(newest, shape.tick_of(lane.load()) * shape.tick_ms);
        });
        return newest;
    }

    // Takes every lane that is ahead of the clock back to the end of the clock's tick. This forgets IDs that
    // were given: whoever must not repeat them needs a floor above them first.
    template <class Clock>
    void rewind(Clock&& clock) {
        for_each([&](Lane& lane, const LaneShape& shape) {
            for (std::uint64_t last = lane.load(); last != 0;) {
                const std::int64_t tick = shape.tick_at(clock());
                if (shape.tick_of(last) <= tick ||
                    lane.compare_exchange_strong(last, shape.word(tick, low_bits(shape.sequence_bits)))) {
                    break;
                }
            }
        });
    }

private:
    static constexpr LaneKey key(const LaneShape& shape) {
        return {((shape.tick_ms == 1 ? 0 : kWidths) + shape.sequence_bits - 1) * kStride, 0, shape};
    }

    template <class Visit>
    void for_each(Visit&& visit) {
        const auto visit_all = [&](const LaneKey& key) {
            for (std::size_t node = 0; node <= key.node_mask; ++node) {
                visit(lanes_[key.index + node], key.shape);
            }
        };
        for (unsigned bits = 1; bits <= kWidths; ++bits) {
            visit_all(key(LaneShape{1, bits}));
            visit_all(key(LaneShape{10, bits}));
        }
        visit_all(kSnowCrystal);
        visit_all(kSmallTimeId);
        visit_all(kShards);
    }

    alignas(64) std::array<Lane, kFirstShard + kInstagram.max_node() + 1> lanes_{};
};

}  // namespace idgen
