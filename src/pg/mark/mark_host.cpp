#include "pg/mark/mark_host.hpp"

#include <span>

extern "C" {
#include <access/xact.h>
#include <catalog/pg_extension.h>
#include <catalog/pg_sequence.h>
#include <storage/lock.h>
#include <storage/proc.h>
}

namespace idgen::pg {
namespace {

// The caller holds the cache's lock. The result is the cache's size if the mark is not in it.
std::size_t place_of(const MarkCache& cache, const MarkStore& store) {
    const std::span entries{cache.entries.data(), cache.size};
    const auto found = std::find_if(entries.begin(), entries.end(), [&](const MarkCache::Entry& entry) {
        return entry.database == MyDatabaseId && entry.sequence == store.kept;
    });
    return static_cast<std::size_t>(found - entries.begin());
}

struct Locks {
    LOCKTAG server{}, database{};
    LOCKMODE server_mode;

    Locks(const MarkStore& store, MarkLock lock)
        : server_mode(lock == MarkLock::all ? ExclusiveLock : ShareLock) {
        SET_LOCKTAG_OBJECT(server, InvalidOid, ExtensionRelationId, InvalidOid, 0);
        SET_LOCKTAG_OBJECT(database, MyDatabaseId, SequenceRelationId, store.kept, 0);
    }

    bool acquire(bool if_free) const {
        if (LockAcquire(&server, server_mode, false, if_free) == LOCKACQUIRE_NOT_AVAIL) {
            return false;
        }
        if (LockAcquire(&database, ExclusiveLock, false, if_free) == LOCKACQUIRE_NOT_AVAIL) {
            LockRelease(&server, server_mode, false);
            return false;
        }
        return true;
    }

    // A wait for these is a wait for the disk, not for a transaction, so lock_timeout is not meant for it.
    void await() const {
        const int timeout = std::exchange(LockTimeout, 0);
        PG_TRY();
        { acquire(false); }
        PG_FINALLY();
        { LockTimeout = timeout; }
        PG_END_TRY();
    }
};

}  // namespace

// A session that commits asynchronously leaves its renewals to the WAL writer, which can take several of its
// rounds.
std::int64_t MarkHost::reservation_ms() {
    return synchronous_commit == SYNCHRONOUS_COMMIT_OFF ? kLongReservationMs : kReservationMs;
}

// A database is started anew with its server, and when it is created from a template.
std::uint64_t MarkHost::start() {
    return scramble(server_start() + MyDatabaseId);
}

std::optional<LoggedMark> MarkHost::recall() const {
    MarkCache& cache = shared().marks;
    std::optional<LoggedMark> logged;
    LWLockAcquire(&cache.lock, LW_SHARED);
    if (const std::size_t place = place_of(cache, *this); place < cache.size) {
        const Annex::MarkWrites& writes = annex().mark_writes[place];
        logged = {.mark = cache.entries[place].mark, .node = annex().mark_nodes[place]};
        if (writes.copy == cache.entries[place]) {
            logged->writes = writes.writes;
        }
    }
    LWLockRelease(&cache.lock);
    return logged;
}

void MarkHost::publish(const LoggedMark& logged, bool outdates) const {
    MarkCache& cache = shared().marks;
    LWLockAcquire(&cache.lock, LW_EXCLUSIVE);
    std::size_t place = place_of(cache, *this);
    if (place == cache.entries.size()) {
        const auto is_lower = [](const MarkCache::Entry& a, const MarkCache::Entry& b) {
            return a.mark.window.ceiling < b.mark.window.ceiling;
        };
        place = static_cast<std::size_t>(
            std::min_element(cache.entries.begin(), cache.entries.end(), is_lower) - cache.entries.begin());
        outdates = true;
    }
    cache.size = std::max(cache.size, place + 1);
    cache.entries[place] = {MyDatabaseId, kept, logged.mark};
    annex().mark_writes[place] = {cache.entries[place], logged.writes};
    annex().mark_nodes[place] = logged.node;
    if (outdates) {
        ++shared().generation;
    }
    LWLockRelease(&cache.lock);
}

void MarkHost::forget_marks() {
    MarkCache& cache = shared().marks;
    LWLockAcquire(&cache.lock, LW_EXCLUSIVE);
    cache.size = 0;
    ++shared().generation;
    LWLockRelease(&cache.lock);
}

bool MarkHost::acquire(MarkLock lock) {
    CHECK_FOR_INTERRUPTS();
    static_cast<MarkStore&>(*this) = open();
    if (const Oid sequence = unlogged(); sequence != InvalidOid) {
        const char* name = DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(sequence)));
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("idgen's sequence %s is unlogged", name),
                errdetail("A crash would empty it, and IDs could then be given again."),
                errhint("Run ALTER SEQUENCE %s SET LOGGED.", name));
    }
    const Locks locks{*this, lock};
    if (lock == MarkLock::own_if_free) {
        return locks.acquire(true);
    }
    locks.await();
    return true;
}

void MarkHost::release(MarkLock lock) const {
    const Locks locks{*this, lock};
    LockRelease(&locks.database, ExclusiveLock, false);
    LockRelease(&locks.server, locks.server_mode, false);
}

}  // namespace idgen::pg
