// The sequencer of the node-based formats: it hands out each (tick, sequence) pair at most once.
//
// The last pair is one atomic word, a lane, which every user advances by compare-and-swap. Ticks count from
// the Unix epoch. A lane lives in memory, so what must hold across a restart comes from outside, as a Window.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <utility>

#include "../bytes.hpp"
#include "../formats/layout.hpp"
#include "../time.hpp"

namespace idgen {

using Lane = std::atomic<std::uint64_t>;
static_assert(Lane::is_always_lock_free, "lanes are shared between processes");

struct LaneShape {
    std::int64_t tick_ms;  // 1 or 10
    unsigned sequence_bits;

    constexpr std::int64_t tick_at(UnixMs time) const { return tick_ms == 1 ? time : floor_div(time, 10); }
    constexpr std::int64_t tick_of(std::uint64_t word) const {
        return static_cast<std::int64_t>(word >> sequence_bits);
    }
    constexpr std::int64_t last_tick() const { return tick_of(~std::uint64_t{0}) - 1; }
    constexpr std::uint64_t word(std::int64_t tick, std::uint64_t sequence) const {
        return static_cast<std::uint64_t>(tick) << sequence_bits | sequence;
    }
};

// The ID time in which generation is allowed: ticks that start after `floor` and no later than `ceiling`.
struct Window {
    UnixMs floor = kDistantPast;
    UnixMs ceiling = kDistantFuture;

    constexpr bool operator==(const Window&) const = default;
    constexpr Window within(const Window& other) const {
        return {std::max(floor, other.floor), std::min(ceiling, other.ceiling)};
    }
};

// How far ahead of the newest ID a window's ceiling is put. A floor this near is no sign of a wrong clock.
inline constexpr std::int64_t kReservationMs = 1000;

struct ClockPolicy {
    static constexpr std::int64_t kAutoLimitMs = 60'000;

    std::int64_t tolerance_ms = 5;  // a step back of up to this is waited out
    bool count_on = false;          // after a larger one, go on from the last ID instead of failing
    std::int64_t reservation_ms = kReservationMs;  // the longest that the floor can have come from
    std::int64_t limit_ms = kDistantFuture;        // a step beyond this fails even while counting on

    // The policy `auto`.
    static constexpr ClockPolicy automatic(std::int64_t tolerance_ms,
                                           std::int64_t reservation_ms = kReservationMs) {
        return {tolerance_ms, true, reservation_ms, kAutoLimitMs};
    }

    // How far the clock can be behind the newest ID before a draw fails.
    constexpr std::int64_t allowed_lag_ms() const { return std::max(tolerance_ms, count_on ? limit_ms : 0); }

    // A reading of the clock from which draws succeed again, after IDs that reached `newest`.
    constexpr UnixMs resumes_at(UnixMs newest) const { return newest - (count_on ? allowed_lag_ms() : 0); }

    // How far the clock is behind what is known to have been given. A floor is written ahead of the IDs that
    // it covers, and IDs that count on from a floor have that lead too.
    constexpr std::int64_t lag_ms(UnixMs newest, UnixMs floor, UnixMs now) const {
        return std::max(newest, floor) - now - (floor >= now ? reservation_ms : 0);
    }
};

// The mixing steps of SplitMix64.
constexpr std::uint64_t scramble(std::uint64_t bits) {
    bits *= 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

// The sequence numbers that a caller takes in each tick. Callers that share a lane may differ in this.
struct SequenceSpan {
    std::uint32_t first;
    std::uint32_t last;
    // A tick opens at one of this many numbers from `first` on, so that `id % n` is even at any rate. It is a
    // power of two. A counter that ran on from tick to tick would skew two tables that take IDs in turn.
    std::uint32_t spread = 1;
    std::uint32_t salt = 0;  // makes the lanes of different nodes open differently
    // Random for each start, so that two generators which share a node, or have none, rarely meet.
    std::uint64_t secret = 0;

    // The lowest quarter of the field, so that quiet ticks stay far from its upper half, which backfills use.
    static constexpr std::uint32_t spread_of(const Layout& layout) {
        return std::max((layout.max_sequence() + 1) / 4, 1U);
    }

    // The whole field. Node 0 leaves out sequence 0, so that no ID equals a time boundary.
    static constexpr SequenceSpan of(const Layout& layout, std::uint32_t node, std::uint64_t secret = 0) {
        return {node == 0 ? 1U : 0U, layout.max_sequence(), spread_of(layout), node, secret};
    }

    // The first sequence of `tick`, on a lane that holds `word`. After a busy tick, all the room is needed.
    constexpr std::uint32_t opening(const LaneShape& shape, std::uint64_t word, std::int64_t tick) const {
        if (word >= shape.word(tick - 1, last - last / 4)) {
            return first;
        }
        const std::uint64_t bits =
            scramble(static_cast<std::uint64_t>(tick) + (std::uint64_t{salt} << 44) + secret);
        return first + (static_cast<std::uint32_t>(bits >> 32) & (spread - 1));
    }
};

struct Slot {
    std::int64_t tick;
    std::uint32_t sequence;
};

// A window and a format's time range, as the ticks that lie in both.
struct TickSpan {
    std::int64_t first = 1;
    std::int64_t last = 0;

    static constexpr TickSpan of(const LaneShape& shape, const TimeRange& range, const Window& window = {}) {
        return {std::max(shape.tick_at(window.floor) + 1, shape.tick_at(range.first_ms)),
                std::min({shape.tick_at(window.ceiling), shape.tick_at(range.last_ms()), shape.last_tick()})};
    }
    constexpr bool contains(std::int64_t tick) const { return tick >= first && tick <= last; }
};

// The usual case: the clock is sound and the tick has room. Otherwise nothing changes, and draw() takes over.
// `last` must have been loaded from the lane before `now` was read from the clock.
template <class L>
[[gnu::always_inline]] inline std::optional<Slot> try_draw(L& lane, std::uint64_t last, UnixMs now,
                                                           const LaneShape& shape, SequenceSpan sequences,
                                                           const TickSpan& ticks) {
    const std::int64_t tick = shape.tick_at(now);
    const std::uint64_t start = shape.word(tick, 0);
    std::uint64_t next = last + 1;
    if (next <= start + sequences.first) [[unlikely]] {
        next = start + sequences.opening(shape, last, tick);
    }
    if (ticks.contains(tick) && next - start <= sequences.last &&
        lane.compare_exchange_strong(last, next, std::memory_order_acq_rel)) [[likely]] {
        return Slot{tick, static_cast<std::uint32_t>(next - start)};
    }
    return std::nullopt;
}

// Makes the next ID of the lane lie in a later tick than the last.
template <class L>
void use_up_tick(L& lane, const LaneShape& shape) {
    lane.fetch_or(low_bits(shape.sequence_bits), std::memory_order_acq_rel);
}

// What a draw needs to know. It can change between one attempt and the next.
template <class L = Lane>
struct Terms {
    L* lane;
    LaneShape shape;
    SequenceSpan sequences;
    TimeRange range;
    Window window;
    ClockPolicy policy;
};

// Told to the host at most once in each draw.
enum class Event {
    sequence_used_up,
    clock_behind,
};

struct Drawn {
    enum class Status {
        ok,
        clock_behind,   // by more than the policy allows; the clock must reach `time`
        out_of_range,   // the format cannot hold `time`
        window_closed,  // the host could not extend the window to `time`
    };
    Status status;
    Slot slot{};
    UnixMs time = 0;
    UnixMs now = 0;
};

// Takes the next slot, waiting as long as that needs. A draw that fails leaves the lane as it was. The host
// has:
//
//   Terms<L> terms()                  the current terms
//   bool terms_hold()                 whether those are still current
//   bool extend(UnixMs time)          try to get a window that reaches `time`; false if there is none
//   std::int64_t now_us()             the wall clock, in Unix microseconds
//   std::int64_t monotonic_us()       a clock that never steps
//   void pause(std::int64_t us)       sleep for up to that long
//   void note(Event, std::int64_t ms) for counters and logs; `ms` is how far the clock is behind
template <class Host>
Drawn draw(Host& host) {
    std::array<bool, 2> noted{};
    const auto note = [&](Event event, std::int64_t ms) {
        if (!std::exchange(noted[static_cast<std::size_t>(event)], true)) {
            host.note(event, ms);
        }
    };
    // While counting on: the tick that was found used up, and the monotonic time at which it may be left.
    std::int64_t paced_tick = -1, paced_until_us = 0;
    UnixMs extended_to = kDistantFuture;

    for (;;) {
        const auto terms = host.terms();
        const LaneShape& shape = terms.shape;
        // The lane comes first. A time read before it could be older than the lane with no step at all, and
        // terms checked before it could be older than a rewind.
        std::uint64_t last = terms.lane->load(std::memory_order_acquire);
        if (!host.terms_hold()) {
            continue;
        }
        const std::int64_t now_us = host.now_us();
        const UnixMs now = floor_div(now_us, 1000);
        const std::int64_t clock_tick = shape.tick_at(now);
        const std::int64_t lane_tick = shape.tick_of(last);
        const std::int64_t floor_tick = shape.tick_at(terms.window.floor) + 1;
        std::int64_t tick = std::max({clock_tick, lane_tick, floor_tick});
        const auto pause_until = [&](std::int64_t later_tick) {
            host.pause(later_tick * shape.tick_ms * 1000 - now_us);
        };

        if (tick > clock_tick) {
            const std::int64_t lane_lead = lane_tick * shape.tick_ms - now;
            const std::int64_t floor_lead = terms.window.floor - terms.policy.reservation_ms - now;
            const std::int64_t lead = std::max(lane_lead, floor_lead);
            if (lead > 0) {
                note(Event::clock_behind, tick * shape.tick_ms - now);
            }
            if (lead <= terms.policy.tolerance_ms) {
                pause_until(tick);
                continue;
            }
            if (!terms.policy.count_on || terms.policy.lag_ms(lane_tick * shape.tick_ms, terms.window.floor,
                                                              now) > terms.policy.allowed_lag_ms()) {
                return {.status = Drawn::Status::clock_behind, .time = tick * shape.tick_ms, .now = now};
            }
        }

        std::uint64_t sequence = terms.sequences.opening(shape, last, tick);
        if (tick == lane_tick) {
            sequence = std::max(sequence, (last & low_bits(shape.sequence_bits)) + 1);
        }
        if (sequence > terms.sequences.last) {
            note(Event::sequence_used_up, 0);
            // A caller with a wider span has passed this one's. In a tight loop it would do that at the start
            // of every tick, so it must wait for the next one too.
            if (sequence > terms.sequences.last + 1) {
                use_up_tick(*terms.lane, shape);
            }
            if (tick == clock_tick) {
                pause_until(tick + 1);
                continue;
            }
            // Counting on, a tick lasts at least its length in real time. So IDs do not run away from the
            // clock, and the clock catches up whenever they are not being made at full speed.
            const std::int64_t monotonic_us = host.monotonic_us();
            if (std::exchange(paced_tick, tick) != tick) {
                paced_until_us = monotonic_us + shape.tick_ms * 1000;
            }
            if (monotonic_us < paced_until_us) {
                host.pause(paced_until_us - monotonic_us);
                continue;
            }
            ++tick;
            sequence = terms.sequences.first;
        }

        const UnixMs time = tick * shape.tick_ms;
        if (!TickSpan::of(shape, terms.range).contains(tick)) {
            return {.status = Drawn::Status::out_of_range, .time = time, .now = now};
        }
        if (time > terms.window.ceiling) {
            // If extending takes longer than it gains, as on a stalled disk, the clock is past the ceiling
            // after every attempt. The window's last tick then lies within this draw, so it will do.
            if (extended_to <= terms.window.ceiling) {
                if (const auto slot =
                        try_draw(*terms.lane, last, terms.window.ceiling, shape, terms.sequences,
                                 TickSpan::of(shape, terms.range, terms.window))) {
                    return {.status = Drawn::Status::ok, .slot = *slot};
                }
            }
            if (!host.extend(time)) {
                return {.status = Drawn::Status::window_closed, .time = time, .now = now};
            }
            extended_to = time;
            continue;
        }
        if (terms.lane->compare_exchange_strong(last, shape.word(tick, sequence),
                                                std::memory_order_acq_rel)) {
            return {.status = Drawn::Status::ok, .slot = {tick, static_cast<std::uint32_t>(sequence)}};
        }
    }
}

}  // namespace idgen
