#include "pg/mark/mark.hpp"

#include "pg/mark/mark_cache.hpp"
#include "pg/shmem/shared.hpp"

extern "C" {
#include <access/xact.h>
}

namespace idgen::pg {
namespace {

// A backend looks at the mark at least this often, and so learns of standbys that were newly named.
constexpr std::int64_t kReviewMs = kReservationMs / LoggedMark::kRenewals;

// A session that commits asynchronously leaves its renewals to the WAL writer, which can take several of its
// rounds. Release 1.0 would take a long reservation for a clock that is behind.
std::int64_t reservation_ms() {
    return synchronous_commit == SYNCHRONOUS_COMMIT_OFF && runs_alone() && !renewals_are_suspended()
               ? kLongReservationMs
               : kReservationMs;
}

MarkView view_of(const LoggedMark& logged, UnixMs review_at) {
    const LogPosition flushed = MarkStore::flushed();
    const auto ceiling = [&](Receipt receipt) {
        return receipt == Receipt::none ? logged.flushed_ceiling(flushed)
                                        : logged.covered_by(std::min(flushed, standby_position(receipt)));
    };
    const Receipt receipt = session_receipt();
    const Mark mark{{logged.mark.window.floor, ceiling(receipt)}, logged.mark.ahead};
    return {mark, receipt, std::min(ceiling(strictest_receipt()), review_at - 1), review_at};
}

}  // namespace

Mark inspect_mark() {
    const MarkStore store = MarkStore::open();
    // A reservation that is being written would look like a restore for a moment, which is near enough.
    const StoredMark stored = store.read();
    std::optional<Mark> known;
    if (const std::optional<LoggedMark> logged = recall_mark(store)) {
        known = Mark{{logged->mark.window.floor, logged->written()}, logged->mark.ahead};
    }
    return Mark::reconcile(known, std::max(stored.kept, stored.dumped), wall_clock_ms());
}

MarkView open_mark() {
    const LoggedMark logged = *try_change_mark(MarkLock::database, [](LoggedMark&, const MarkStore&) {});
    return view_of(logged, std::min(logged.renewal_due(reservation_ms()), wall_clock_ms() + kReviewMs));
}

MarkView reserve_mark(UnixMs time, std::uint64_t generation) {
    const std::int64_t reservation = reservation_ms();
    std::optional<LoggedMark> logged = recall_mark(MarkStore::remembered());
    if (!logged || !logged->covers(time, MarkStore::flushed())) {
        logged = change_mark(MarkLock::database, [&](const Mark& mark, auto&& write) {
            return generation == current_generation() ? mark.reserve(time, write, reservation) : mark;
        });
    } else if (time >= logged->renewal_due(reservation) && !renewals_are_suspended()) {
        const auto renew = [&](LoggedMark& current, const MarkStore& store) {
            if (generation == current_generation()) {
                current.renew(time, reservation, store);
            }
        };
        logged = try_change_mark(MarkLock::database_if_free, renew).value_or(*logged);
    }
    wait_for_standbys(logged->position_for(time).value_or(0));
    const UnixMs due = logged->renewal_due(reservation);
    return view_of(*logged, due > time ? std::min(due, time + kReviewMs) : time + kReviewMs);
}

bool leave_foreign_time(UnixMs time) {
    const std::optional<LoggedMark> known = recall_mark(MarkStore::remembered());
    if (!known || !known->is_foreign(time, wall_clock_ms())) {
        return false;
    }
    change_mark(MarkLock::server, [](const Mark& mark, auto&& /*write*/) {
        forget_marks();
        shared().lanes.rewind(wall_clock_ms);
        return Mark::reconcile(std::nullopt, mark.window.ceiling, wall_clock_ms());
    });
    return true;
}

}  // namespace idgen::pg
