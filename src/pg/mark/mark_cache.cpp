#include "pg/mark/mark_cache.hpp"

#include <span>

#include "pg/shmem/shared.hpp"

extern "C" {
#include <catalog/pg_extension.h>
#include <catalog/pg_sequence.h>
#include <storage/lock.h>
#include <storage/proc.h>
}

namespace idgen::pg {
namespace {

constexpr std::int64_t kSuspensionUs = 60 * USECS_PER_SEC;

// For these three, the caller holds the cache's lock.
MarkCache::Entry* find_entry(MarkCache& cache, const MarkStore& store) {
    for (MarkCache::Entry& entry : std::span{cache.entries.data(), cache.size}) {
        if (entry.database == MyDatabaseId && entry.sequence == store.kept) {
            return &entry;
        }
    }
    return nullptr;
}

Annex::MarkWrites& writes_of(const MarkCache::Entry& entry) {
    return annex().mark_writes[static_cast<std::size_t>(&entry - shared().marks.entries.data())];
}

LoggedMark logged_mark(const MarkCache::Entry& entry) {
    const Annex::MarkWrites& writes = writes_of(entry);
    return writes.copy == entry ? LoggedMark{entry.mark, writes.writes} : LoggedMark{entry.mark};
}

void publish(const MarkStore& store, const LoggedMark& logged) {
    MarkCache& cache = shared().marks;
    LWLockAcquire(&cache.lock, LW_EXCLUSIVE);
    MarkCache::Entry* entry = find_entry(cache, store);
    bool copies_hold = false;
    if (entry != nullptr) {
        copies_hold = logged.extends(logged_mark(*entry));
        if (writes_of(*entry).copy != *entry) {
            annex().no_renewals_until_us = monotonic_us() + kSuspensionUs;
        }
    } else if (cache.size < cache.entries.size()) {
        entry = &cache.entries[cache.size++];
        copies_hold = true;
    } else {
        entry = std::min_element(
            cache.entries.begin(), cache.entries.end(),
            [](const auto& a, const auto& b) { return a.mark.window.ceiling < b.mark.window.ceiling; });
    }
    *entry = {MyDatabaseId, store.kept, logged.mark};
    writes_of(*entry) = {*entry, logged.writes};
    if (!copies_hold) {
        ++shared().generation;
    }
    LWLockRelease(&cache.lock);
}

struct Locks {
    LOCKTAG server{}, database{};
    LOCKMODE server_mode;

    Locks(const MarkStore& store, MarkLock lock)
        : server_mode(lock == MarkLock::server ? ExclusiveLock : ShareLock) {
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

    void release() const {
        LockRelease(&database, ExclusiveLock, false);
        LockRelease(&server, server_mode, false);
    }
};

}  // namespace

std::optional<LoggedMark> recall_mark(const MarkStore& store) {
    MarkCache& cache = shared().marks;
    LWLockAcquire(&cache.lock, LW_SHARED);
    const MarkCache::Entry* entry = find_entry(cache, store);
    const std::optional<LoggedMark> logged =
        entry != nullptr ? std::optional{logged_mark(*entry)} : std::nullopt;
    LWLockRelease(&cache.lock);
    return logged;
}

void forget_marks() {
    MarkCache& cache = shared().marks;
    LWLockAcquire(&cache.lock, LW_EXCLUSIVE);
    cache.size = 0;
    ++shared().generation;
    LWLockRelease(&cache.lock);
}

bool renewals_are_suspended() {
    return monotonic_us() < annex().no_renewals_until_us;
}

bool lock_mark(const MarkStore& store, MarkLock lock) {
    const Locks locks{store, lock};
    if (lock == MarkLock::database_if_free) {
        return locks.acquire(true);
    }
    locks.await();
    return true;
}

void publish_and_unlock(const MarkStore& store, MarkLock lock, const LoggedMark& logged) {
    publish(store, logged);
    Locks{store, lock}.release();
}

}  // namespace idgen::pg
