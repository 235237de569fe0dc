// idgen_advance_clock() and idgen_reset_clock().
#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/mark/mark_cache.hpp"
#include "pg/shmem/shared.hpp"

namespace idgen::pg {
namespace {

// Not left to GRANT, since a grant on all the functions of a schema would include these.
void check_may_move_mark(const char* function) {
    if (!superuser()) {
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("must be superuser to call %s", function),
                errhint("A superuser can wrap the call in a SECURITY DEFINER function for another role."));
    }
    PreventCommandIfReadOnly(function);
}

}  // namespace

IDGEN_FUNCTION(advance_clock) {
    check_may_move_mark("idgen_advance_clock()");
    const UnixMs time = time_argument(fcinfo, 0);
    if (time >= kTimestampEndMs) {
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
                errmsg("the mark cannot be raised to infinity"),
                errhint("Pass the time of the newest ID that arrived."));
    }
    const LoggedMark logged = change_mark(MarkLock::database, [&](const Mark& current, auto&& write) {
        return current.advance(time, wall_clock_ms(), write);
    });
    return time_datum(logged.mark.window.ceiling);
}

IDGEN_FUNCTION(reset_clock) {
    check_may_move_mark("idgen_reset_clock()");
    UnixMs forgotten = 0;
    bool rewound = false;
    change_mark(MarkLock::server, [&](const Mark& current, auto&& write) {
        Shared& server = shared();
        const UnixMs newest_usual = server.lanes.newest();
        const UnixMs newest_ahead = server.lanes_ahead.newest();
        const UnixMs now = wall_clock_ms();
        const Mark mark = current.ahead || Mark::far_ahead(current.window.ceiling, now) ? Mark::reset(now, write) : current;
        rewound = std::max(newest_usual, newest_ahead) > now;
        if (rewound) {
            forget_marks();
            server.lanes.rewind(wall_clock_ms);
            server.lanes_ahead.rewind(wall_clock_ms);
        }
        if (mark != current || (newest_usual > now && current.window.ceiling > now)) {
            forgotten = current.window.ceiling;
        }
        return mark;
    });
    if (forgotten == 0 && rewound) {
        ereport(NOTICE, errmsg("this database gave no IDs that lie in the future, but another one did"),
                errdetail("This database generates by the clock. The other keeps its mark."),
                errhint("To forget that mark, call idgen_reset_clock() in the database that has it."));
    } else if (forgotten == 0) {
        ereport(NOTICE, errmsg("the clock is not behind, so nothing was reset"));
    } else {
        ereport(
            WARNING,
            errmsg("idgen forgot the IDs that this database gave up to %s", time_for_message(forgotten)),
            errdetail(
                "New IDs can be smaller than those, and can be duplicates of them when the clock passes "
                "their times again."),
            errhint(
                "Give this server a node ID that it has not used before, or replace the IDs that lie in the "
                "future. Other databases keep their marks until they are reset too."));
    }
    PG_RETURN_VOID();
}

}  // namespace idgen::pg
