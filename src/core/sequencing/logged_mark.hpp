// A mark (mark.hpp) that is kept in a write-ahead log, and renewed before anyone needs it.
//
// A renewal only appends to the log. It counts for a caller once the log is safe as far as its record, where
// safe means flushed for some callers and replicated for others. So each works out its own ceiling, from the
// latest writes and a position in the log. The log has:
//
//   LogPosition write(UnixMs mark)   appends a record, and returns its end
//   void flush(LogPosition)          returns once the log is on disk that far
//   LogPosition flushed()
#pragma once

#include "automatic_node.hpp"
#include "mark.hpp"

namespace idgen {

using LogPosition = std::uint64_t;

// There are two copies, of which dumps carry one. So restoring an old dump cannot lower the mark.
struct StoredMark {
    UnixMs kept = 0;
    UnixMs dumped = 0;
};

// Callers let one writer at a time change it, and show others only the result.
struct LoggedMark {
    // A reservation is renewed this often in its course, so an older write than these has run out.
    static constexpr std::int64_t kRenewals = 4;

    struct Write {
        UnixMs value = 0;
        LogPosition end = 0;
    };

    Mark mark;                              // its ceiling is flushed
    std::array<Write, kRenewals> writes{};  // oldest first
    AutomaticNode node{};                   // see mark_keeper.hpp

    constexpr UnixMs written() const { return std::max(mark.window.ceiling, writes.back().value); }

    // What a copy of the log up to `position` is known to cover.
    constexpr UnixMs covered_by(LogPosition position) const {
        UnixMs covered = 0;
        for (const Write& write : writes) {
            covered = write.end <= position ? std::max(covered, write.value) : covered;
        }
        return covered;
    }

    constexpr UnixMs flushed_ceiling(LogPosition flushed) const {
        return std::max(mark.window.ceiling, covered_by(flushed));
    }

    // How much of the log a copy needs to cover `time`. Empty if no write is known to.
    constexpr std::optional<LogPosition> position_for(UnixMs time) const {
        for (const Write& write : writes) {
            if (write.value >= time) {
                return write.end;
            }
        }
        return std::nullopt;
    }

    // Whether an ID of that time can do without a change of the mark.
    constexpr bool covers(UnixMs time, LogPosition flushed) const {
        return !mark.ahead && time <= flushed_ceiling(flushed) && position_for(time);
    }

    // The ID time from which a reservation of this length is renewed.
    constexpr UnixMs renewal_due(std::int64_t reservation_ms) const {
        return written() - reservation_ms + reservation_ms / kRenewals;
    }

    constexpr bool extends(const LoggedMark& earlier) const {
        return mark.extends(earlier.mark) && written() >= earlier.written() && node == earlier.node;
    }

    // Whether the lanes are at `time` only because another database ran on a clock that was ahead.
    constexpr bool is_foreign(UnixMs time, UnixMs now) const {
        return !mark.ahead && !Mark::far_ahead(written(), now) && Mark::far_ahead(time, now) &&
               time > written() + kReservationMs;
    }

    // The copies agree with each other and with memory unless one was set from outside, as by a restore. Then
    // later IDs must lie beyond what arrived, and neither copy may stay below the IDs that were given.
    template <class Log>
    static LoggedMark take_up(const std::optional<LoggedMark>& known, StoredMark stored, UnixMs now,
                              Log& log) {
        LoggedMark self = known.value_or(LoggedMark{});
        if (known && !self.mark.ahead && stored.kept == self.written() && stored.dumped == stored.kept) {
            self.mark.window.ceiling = self.flushed_ceiling(log.flushed());
        } else {
            self.change(log, [&](const Mark& current, auto&& store) {
                Mark found = Mark::reconcile(known ? std::optional{current} : std::nullopt,
                                             std::max(stored.kept, stored.dumped), now);
                if (stored.dumped != stored.kept) {
                    found = found.advance(stored.dumped, now, [](UnixMs /*stored below*/) {});
                }
                if (std::min(stored.kept, stored.dumped) < found.window.ceiling) {
                    store(found.window.ceiling);
                }
                return found;
            });
        }
        // Someone else wrote this ceiling. Either it is flushed by now, or it is the floor too.
        if (self.writes.back().value < self.mark.window.ceiling) {
            self.note({self.mark.window.ceiling, log.flushed()});
        }
        return self;
    }

    // Applies one of Mark's changes, as `step(mark, store)`. They reason from the ceiling, so every renewal
    // that anyone may be using is made part of it first.
    template <class Log, class Step>
    void change(Log& log, Step&& step) {
        if (written() > mark.window.ceiling) {
            log.flush(writes.back().end);
            mark.window.ceiling = written();
        }
        mark = step(mark, [&](UnixMs value) {
            note({value, log.write(value)});
            log.flush(writes.back().end);
        });
    }

    // For a caller that has given an ID of that time. It does not wait for the log.
    template <class Log>
    void renew(UnixMs time, std::int64_t reservation_ms, Log& log) {
        if (!mark.ahead && time >= renewal_due(reservation_ms)) {
            note({time + reservation_ms, log.write(time + reservation_ms)});
        }
    }

private:
    constexpr void note(const Write& write) {
        if (write.value < writes.back().value) {
            writes = {};  // A reset takes back what the earlier ones promised.
        }
        std::copy(writes.begin() + 1, writes.end(), writes.begin());
        writes.back() = write;
    }
};

}  // namespace idgen
