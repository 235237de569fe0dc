#include "pg/state/mark.hpp"

#include <span>

#include "core/clock.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/state/mark_store.hpp"
#include "pg/state/shared.hpp"

extern "C" {
#include <catalog/pg_extension.h>
#include <catalog/pg_sequence.h>
#include <storage/lmgr.h>
}

namespace idgen::pg {
namespace {

// The caller holds the cache's lock.
MarkCache::Entry* find_entry(MarkCache& cache, const MarkStore& store) {
    for (MarkCache::Entry& entry : std::span{cache.entries.data(), cache.size}) {
        if (entry.database == MyDatabaseId && entry.sequence == store.kept) {
            return &entry;
        }
    }
    return nullptr;
}

std::optional<Mark> recall(const MarkStore& store) {
    MarkCache& cache = shared().marks;
    LWLockAcquire(&cache.lock, LW_SHARED);
    const MarkCache::Entry* entry = find_entry(cache, store);
    const std::optional<Mark> mark = entry != nullptr ? std::optional{entry->mark} : std::nullopt;
    LWLockRelease(&cache.lock);
    return mark;
}

void publish(const MarkStore& store, const Mark& mark) {
    MarkCache& cache = shared().marks;
    LWLockAcquire(&cache.lock, LW_EXCLUSIVE);
    MarkCache::Entry* entry = find_entry(cache, store);
    bool copies_hold = entry != nullptr && mark.extends(entry->mark);
    if (entry == nullptr && cache.size < cache.entries.size()) {
        entry = &cache.entries[cache.size++];
        copies_hold = true;
    } else if (entry == nullptr) {
        entry = std::min_element(
            cache.entries.begin(), cache.entries.end(),
            [](const auto& a, const auto& b) { return a.mark.window.ceiling < b.mark.window.ceiling; });
    }
    *entry = {MyDatabaseId, store.kept, mark};
    if (!copies_hold) {
        ++shared().generation;
    }
    LWLockRelease(&cache.lock);
}

// The two sequences agree with each other and with memory unless one was set from outside, as by a restore.
// Then later IDs must lie beyond what arrived, and neither sequence may stay below the IDs that were given.
Mark take_up(const MarkStore& store) {
    const MarkStore::Values stored = store.read();
    const UnixMs now = wall_clock_ms();
    Mark mark = Mark::reconcile(recall(store), stored.highest(), now);
    if (stored.dumped != stored.kept) {
        mark = mark.advance(stored.dumped, now, [](UnixMs /*stored below*/) {});
    }
    if (std::min(stored.kept, stored.dumped) < mark.window.ceiling) {
        store.write(mark.window.ceiling);
    }
    return mark;
}

// Applies `change(mark, write)` as the only writer of this database's mark. With `server_mode` ExclusiveLock,
// no other database's is being changed either. These are heavyweight locks, so that a wait for them can be
// cancelled and an error releases them; they are not held beyond the change.
template <class Change>
Mark change_mark(LOCKMODE server_mode, Change&& change) {
    CHECK_FOR_INTERRUPTS();
    const MarkStore store = MarkStore::of_this_database();
    store.lock_relations();
    LockSharedObject(ExtensionRelationId, InvalidOid, 0, server_mode);
    LockDatabaseObject(SequenceRelationId, store.kept, 0, ExclusiveLock);
    const Mark mark = change(take_up(store), [&](UnixMs value) { store.write(value); });
    publish(store, mark);
    UnlockDatabaseObject(SequenceRelationId, store.kept, 0, ExclusiveLock);
    UnlockSharedObject(ExtensionRelationId, InvalidOid, 0, server_mode);
    return mark;
}

// Every database then finds its mark anew, as after a restart, and so resumes beyond all the IDs it gave.
void forget_marks() {
    MarkCache& cache = shared().marks;
    LWLockAcquire(&cache.lock, LW_EXCLUSIVE);
    cache.size = 0;
    ++shared().generation;
    LWLockRelease(&cache.lock);
}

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

Mark inspect_mark() {
    const MarkStore store = MarkStore::of_this_database();
    // A reservation that is being written would look like a restore for a moment, which is near enough.
    const UnixMs stored = store.read().highest();
    return Mark::reconcile(recall(store), stored, wall_clock_ms());
}

Mark open_mark() {
    return change_mark(ShareLock, [](const Mark& mark, auto&& /*write*/) { return mark; });
}

Mark reserve_mark(UnixMs time) {
    const std::optional<Mark> known = recall(MarkStore::of_this_database());
    if (known && !known->ahead && time <= known->window.ceiling) {
        return *known;
    }
    return change_mark(ShareLock, [&](const Mark& mark, auto&& write) { return mark.reserve(time, write); });
}

IDGEN_FUNCTION(advance_clock) {
    check_may_move_mark("idgen_advance_clock()");
    const UnixMs time = time_argument(fcinfo, 0);
    if (time >= kTimestampEndMs) {
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
                errmsg("the mark cannot be raised to infinity"),
                errhint("Pass the time of the newest ID that arrived."));
    }
    const Mark mark = change_mark(ShareLock, [&](const Mark& current, auto&& write) {
        return current.advance(time, wall_clock_ms(), write);
    });
    return time_datum(mark.window.ceiling);
}

IDGEN_FUNCTION(reset_clock) {
    check_may_move_mark("idgen_reset_clock()");
    UnixMs forgotten = 0;
    bool rewound = false;
    change_mark(ExclusiveLock, [&](const Mark& current, auto&& write) {
        Shared& server = shared();
        const UnixMs newest_usual = server.lanes.newest();
        const UnixMs newest_ahead = server.lanes_ahead.newest();
        const UnixMs now = wall_clock_ms();
        const Mark mark = current.reset(now, write);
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
