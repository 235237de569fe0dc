// The counters behind idgen_stats, and the log of clock events.
#pragma once

#include "pg/shmem/shared.hpp"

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

// The end of a format's time is reported from this long before.
inline constexpr std::int64_t kEndNoticeMs = std::int64_t{365} * 86'400'000;

// Anyone can make up a layout, so a custom one counts only in this database, and only while it is in use.
void note_end_in_use(FormatIndex format, UnixMs end);
std::optional<UnixMs> near_end_of_custom_layouts();

// Likewise, a preset counts as one that the node does not fit for a while after a call was refused for that.
void note_node_too_wide(const Layout& layout);
bool node_was_too_wide(FormatIndex format);

// Counts a call that found the clock behind, and logs it unless another was logged a moment ago.
[[gnu::cold]] void note_clock_behind(FormatIndex format, std::int64_t behind_ms);

}  // namespace idgen::pg
