// A process's lanes: one for each layout and node that it has used.
#pragma once

#include "../core/formats/layout.hpp"
#include "../core/sequencing/sequencer.hpp"
#include "generator.hpp"

namespace idgen::library {

// The lane lasts as long as the process, so a generator also goes on from those that were destroyed. The list
// only grows, and so needs no lock that a forked child could inherit.
inline Lane& lane_of(const Layout& layout, std::uint32_t node) {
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
