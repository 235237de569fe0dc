// The durable mark: a time that no ID has passed, kept where it survives a crash.
//
// Before an ID is given, the mark is at or beyond its time. After a restart the lanes are empty, and
// generation resumes beyond the mark. To keep writes few, each moves the mark kReservationMs further than
// needed.
#pragma once

#include <optional>

#include "sequencer.hpp"

namespace idgen {

// For a writer that has to allow for a slow log.
inline constexpr std::int64_t kLongReservationMs = 2 * kReservationMs;

// What is known in memory about one mark. Callers let one writer at a time change it.
struct Mark {
    // The floor is the mark as it was found, and the ceiling is what is safely stored now.
    Window window;
    // The floor is far ahead of the clock. IDs that count on from it use a second set of lanes, since in the
    // usual ones they would look like a clock error to everyone who has another mark.
    bool ahead = false;

    constexpr bool operator==(const Mark&) const = default;

    static constexpr bool far_ahead(UnixMs time, UnixMs now) { return time > now + kLongReservationMs; }

    // Whether copies of `earlier` may stay in use. One with a lower ceiling only asks for more a little
    // sooner.
    constexpr bool extends(const Mark& earlier) const {
        return window.floor == earlier.window.floor && window.ceiling >= earlier.window.ceiling &&
               ahead == earlier.ahead;
    }

    // Brings what was `known`, if anything, up to date with the stored value, which a restore can raise.
    static constexpr Mark reconcile(const std::optional<Mark>& known, UnixMs stored, UnixMs now) {
        if (!known || stored > known->window.ceiling) {
            return {{stored, stored}, far_ahead(stored, now)};
        }
        if (known->ahead && now > known->window.ceiling) {
            return {{known->window.ceiling, known->window.ceiling}, false};
        }
        return *known;
    }

    // Makes the window reach `time`. `store(value)` returns once the value is durable, and only then may
    // anyone be shown the result.
    template <class Store>
    constexpr Mark reserve(UnixMs time, Store&& store, std::int64_t reservation_ms = kReservationMs) const {
        if (time <= window.ceiling) {
            return *this;
        }
        store(time + reservation_ms);
        return {{window.floor, time + reservation_ms}, ahead};
    }

    // Makes every later ID lie beyond `time`.
    template <class Store>
    constexpr Mark advance(UnixMs time, UnixMs now, Store&& store) const {
        if (time <= window.floor) {
            return *this;
        }
        const UnixMs ceiling = std::max(time, window.ceiling);
        store(ceiling);
        // The other lanes know nothing of the IDs given so far, so a change of lanes must start beyond them
        // all.
        const bool change_lanes = !ahead && far_ahead(time, now);
        return {{change_lanes ? ceiling : time, ceiling}, ahead || change_lanes};
    }

    // Forgets whatever lies beyond a reservation made `now`. The lanes must be rewound along with it.
    template <class Store>
    static constexpr Mark reset(UnixMs now, Store&& store) {
        store(now + kReservationMs);
        return {{now, now + kReservationMs}, false};
    }
};

}  // namespace idgen
