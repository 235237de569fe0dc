// The counters behind idgen_stats, and the log of clock events.
#pragma once

#include "pg/state/shared.hpp"

namespace idgen::pg {

// The backend must be attached. A stripe that has one writer needs no locked instruction.
inline void count_id(FormatIndex format) {
    Counter& ids = *backend.ids[format];
    if (backend.stripe_is_private) [[likely]] {
        ids.store(ids.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    } else {
        ids.fetch_add(1, std::memory_order_relaxed);
    }
}

// The same, for IDs whose making may not have needed shared memory.
template <class Id>
Id counted(FormatIndex format, const Id& id) {
    shared();
    count_id(format);
    return id;
}

std::uint64_t ids_since_start(FormatIndex format);

// Counts a call that found the clock behind, and logs it unless another was logged a moment ago.
[[gnu::cold]] void note_clock_behind(FormatIndex format, std::int64_t behind_ms);

}  // namespace idgen::pg
