// Fairness on SmallTimeId's lane, whose callers have counters of different widths. A wide one in a tight loop
// passes a narrow one's last number within microseconds of each tick's start. So a caller that was passed
// asks for a turn, and wider ones hold back until it has its ID. Uniqueness does not depend on this.
#pragma once

#include "pg/shmem/shared.hpp"

namespace idgen::pg {

// In each, `last` is the caller's highest sequence number.
void ask_for_turn(std::uint32_t last);
void end_turn(std::uint32_t last);
[[gnu::cold]] void give_way(std::uint32_t last);

inline void await_turn(std::uint32_t last) {
    if (backend.annex != nullptr && backend.annex->turn.load(std::memory_order_relaxed) != 0) [[unlikely]] {
        give_way(last);
    }
}

}  // namespace idgen::pg
