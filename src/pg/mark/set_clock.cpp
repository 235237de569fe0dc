// The SQL functions that read and move the mark.
#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/mark/mark_host.hpp"
#include "pg/node/node.hpp"
#include "pg/settings/settings.hpp"

extern "C" {
#include <access/xact.h>
}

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
    MarkHost host;
    const UnixMs mark = MarkKeeper{host}.advance(time);
    // Whoever takes a set node over passes the present time. idgen_catch_up() passes a key's, and vouches for
    // nothing.
    if (time >= to_unix_ms(GetCurrentTransactionStartTimestamp())) {
        host.forget_home();
        ++shared().generation;  // Backends that are generating then note the new one.
    }
    return time_datum(std::min(mark, kTimestampEndMs - 1));
}

IDGEN_FUNCTION(reset_clock) {
    check_may_move_mark("idgen_reset_clock()");
    MarkHost host;
    const auto [forgotten, rewound] = MarkKeeper{host}.reset();
    if (!forgotten && rewound) {
        ereport(NOTICE, errmsg("this database gave no IDs that lie in the future, but another one did"),
                errdetail("This database generates by the clock. The other keeps its mark."),
                errhint("To forget that mark, call idgen_reset_clock() in the database that has it."));
    } else if (!forgotten) {
        ereport(NOTICE, errmsg("the clock is not behind, so nothing was reset"));
    } else {
        const bool is_automatic = node_source() == NodeSource::automatic && host.read_node();
        ereport(WARNING,
                errmsg("idgen forgot the IDs that this database gave up to %s", time_for_message(*forgotten)),
                errdetail("New IDs can be smaller than those. %s can be duplicates of them when the clock "
                          "passes their times again.",
                          is_automatic ? "The database has a new node, so only IDs without one" : "They"),
                errhint("%s the IDs that lie in the future. Other databases keep their marks until they are "
                        "reset too.",
                        is_automatic ? "If it has such IDs, replace"
                                     : "Give this server a node ID that it has not used before, or replace"));
    }
    PG_RETURN_VOID();
}

IDGEN_FUNCTION(clock_state) {
    constexpr int32 kEndlessDays = 3'652'425;  // ten thousand years, which a timestamp can still be moved by
    MarkHost host{MarkStore::open()};
    const UnixMs mark = MarkKeeper{host}.inspect().window.ceiling;
    const std::int64_t lead_ms = settings.clock_policy().allowed_lag_ms();
    const Interval lead =
        lead_ms < kDistantFuture ? Interval{lead_ms * 1000, 0, 0} : Interval{0, kEndlessDays, 0};
    return row_datum(fcinfo, {time_datum(std::min(mark, kTimestampEndMs - 1)), fixed_datum(lead)});
}

// For the install script, and with `true` for the update from a release that drew no node.
IDGEN_FUNCTION(first_node) {
    const std::uint64_t start = MarkHost::start();
    return UInt64GetDatum(
        (PG_GETARG_BOOL(0) ? AutomaticNode::zero(start) : AutomaticNode::draw(start)).number);
}

}  // namespace idgen::pg
