// The marks in shared memory, and the locks that let one backend at a time change one.
#pragma once

#include "core/clock.hpp"
#include "pg/mark/mark_store.hpp"

namespace idgen::pg {

std::optional<LoggedMark> recall_mark(const MarkStore& store);

// Every database then finds its mark anew, as after a restart, and so resumes beyond all the IDs it gave. The
// caller holds MarkLock::server.
void forget_marks();

// Whether release 1.0 has changed a mark lately. It takes a renewal that it finds for a restore, and makes
// everyone wait for the clock to pass it.
bool renewals_are_suspended();

// These are heavyweight locks, shared with release 1.0. A wait for them can be cancelled, an error releases
// them, and they are not held beyond the change.
enum class MarkLock {
    database,
    database_if_free,
    server,  // no other database's mark is being changed either
};
bool lock_mark(const MarkStore& store, MarkLock lock);
void publish_and_unlock(const MarkStore& store, MarkLock lock, const LoggedMark& logged);

// Applies `change(logged, store)` as the only writer of this database's mark. Empty if the lock was not free.
template <class Change>
std::optional<LoggedMark> try_change_mark(MarkLock lock, Change&& change) {
    CHECK_FOR_INTERRUPTS();
    const MarkStore store = MarkStore::open();
    if (!lock_mark(store, lock)) {
        return std::nullopt;
    }
    const StoredMark stored = store.read();
    LoggedMark logged = LoggedMark::take_up(recall_mark(store), stored, wall_clock_ms(), store);
    change(logged, store);
    publish_and_unlock(store, lock, logged);
    return logged;
}

// The same for one of Mark's own changes, `step(mark, write)`, which wait for the disk.
template <class Step>
LoggedMark change_mark(MarkLock lock, Step&& step) {
    return *try_change_mark(lock,
                            [&](LoggedMark& logged, const MarkStore& store) { logged.change(store, step); });
}

}  // namespace idgen::pg
