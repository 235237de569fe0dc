// A process's lanes: one for each layout and node that it has used, wherever the node came from.
#pragma once

#include "../core/formats/layout.hpp"
#include "../core/sequencing/sequencer.hpp"
#include "generator.hpp"

namespace idgen::library {

struct NodeLane {
    alignas(kCacheLine) Lane lane{0};
    alignas(kCacheLine) std::uint32_t node = 0;
    Layout layout{};
    NodeLane* next = nullptr;
};

// The lane lasts as long as the process, so a generator also goes on from those that were destroyed. The
// lists only grow, and so need no lock that a forked child could inherit.
inline NodeLane& lane_of(Layout layout, std::uint32_t node) {
    // Layouts that can give the same bits at once must share a lane. Those with an epoch of no preset do too,
    // so that the lists stay short whatever layouts a program is sent.
    const bool known_epoch = std::ranges::any_of(
        kPresets, [&](const Preset& preset) { return preset.layout.epoch_ms == layout.epoch_ms; });
    layout = {.epoch_ms = known_epoch ? layout.epoch_ms : -1,
              .tick_ms = layout.tick_ms,
              .sequence_bits = layout.sequence_bits};

    static constinit std::array<std::atomic<NodeLane*>, 1024> lists{};
    std::atomic<NodeLane*>& newest = lists[node % lists.size()];
    for (;;) {
        NodeLane* first = newest.load();
        for (NodeLane* entry = first; entry != nullptr; entry = entry->next) {
            if (entry->layout == layout && entry->node == node) {
                return *entry;
            }
        }
        auto* added = new NodeLane{.node = node, .layout = layout, .next = first};
        if (!newest.compare_exchange_strong(first, added)) {
            delete added;
        }
    }
}

}  // namespace idgen::library
