// The sequencer of the random-tailed formats. Randomness makes them unique; the lane only keeps their order,
// so a draw never waits (RFC 9562, section 6.2, method 1).
#pragma once

#include <algorithm>
#include <atomic>
#include <optional>

#include "../bytes.hpp"
#include "../time.hpp"

namespace idgen {

// A clock that steps back by more than this is followed, and order is given up.
inline constexpr std::int64_t kTailOrderMs = 10'000;

struct TailShape {
    unsigned counter_bits;
    // Each tick's counter starts at a random value of this width, which leaves the rest as headroom.
    unsigned seed_bits;
};

struct TailSlot {
    std::uint64_t word;      // the tick, counted from the format's first, above the counter
    std::int64_t behind_ms;  // how far the clock was behind the lane, if at all
};

// Takes the next word of a lane for format F. `clock()` gives UnixMs and `random()` 64 bits.
// `before_rewind()` runs before the lane follows the clock backwards. There is no slot once the format's time
// has run out.
template <class F, class Lane, class Clock, class Random, class Hook>
[[gnu::always_inline]] inline std::optional<TailSlot> draw_tail(Lane& lane, Clock&& clock, Random&& random,
                                                                Hook&& before_rewind) {
    constexpr TailShape shape = F::kTail;
    const auto tick_in = [](std::uint64_t word) { return word >> shape.counter_bits; };
    for (;;) {
        // The lane comes first: a time read before it could be older than the lane with no step at all.
        // Unlike a compare-and-swap, an addition cannot fail under contention. A full counter carries into
        // the next tick.
        const std::uint64_t last = lane.fetch_add(1, std::memory_order_acq_rel);
        const std::uint64_t word = last + 1;
        const UnixMs now = std::max(clock(), F::kTime.first_ms);
        const std::uint64_t tick = F::kTime.tick_of(now);
        if (tick == tick_in(last)) [[likely]] {
            return TailSlot{word, 0};
        }
        if (now >= F::kTime.end_ms()) {
            return std::nullopt;
        }
        const std::int64_t behind_ms = tick < tick_in(last) ? F::kTime.start_of(tick_in(last)) - now : 0;
        if (behind_ms > kTailOrderMs) {
            before_rewind();
        } else if (tick <= tick_in(word)) {
            return TailSlot{word, behind_ms};
        }
        // Moves the lane to the clock's tick, unless someone else moves it first.
        const std::uint64_t seeded = tick << shape.counter_bits | (random() & low_bits(shape.seed_bits));
        for (std::uint64_t seen = word; tick_in(seen) == tick_in(word);) {
            if (lane.compare_exchange_strong(seen, seeded, std::memory_order_acq_rel)) {
                return TailSlot{seeded, behind_ms};
            }
        }
    }
}

}  // namespace idgen
