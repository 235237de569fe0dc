// A process's lanes: one for each layout and node that it has used.
#pragma once

#include "../core/formats/layout.hpp"
#include "../core/sequencing/sequencer.hpp"
#include "generator.hpp"

namespace idgen::library {

// Instagram's layout has a lane for each shard, which its nodes use too. This is the first.
inline Lane* shard_lanes() {
    static constinit std::array<Lane, kInstagram.max_node() + 1> lanes{};
    return lanes.data();
}

// The lane lasts as long as the process, so a generator also goes on from those that were destroyed. The list
// only grows, and so needs no lock that a forked child could inherit.
inline Lane& lane_of(Layout layout, std::uint32_t node) {
    // Layouts that can give the same bits at once must share a lane. Those with an epoch of no preset do too,
    // so that the list stays short whatever layouts a program is sent.
    const bool known_epoch = std::ranges::any_of(
        kPresets, [&](const Preset& preset) { return preset.layout.epoch_ms == layout.epoch_ms; });
    layout = {.epoch_ms = known_epoch ? layout.epoch_ms : -1,
              .tick_ms = layout.tick_ms,
              .sequence_bits = layout.sequence_bits};

    struct alignas(kCacheLine) Entry {
        Lane lane;
        Layout layout;
        std::uint32_t node;
        Entry* next;
    };
    static constinit std::atomic<Entry*> newest{nullptr};

    for (;;) {
        Entry* first = newest.load();
        for (Entry* entry = first; entry != nullptr; entry = entry->next) {
            if (entry->layout == layout && entry->node == node) {
                return entry->lane;
            }
        }
        auto* added = new Entry{{0}, layout, node, first};
        if (!newest.compare_exchange_strong(first, added)) {
            delete added;
        }
    }
}

}  // namespace idgen::library
