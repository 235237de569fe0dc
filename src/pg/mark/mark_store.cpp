#include "pg/mark/mark_store.hpp"

#include "pg/boundary/catalog.hpp"
#include "pg/boundary/version.hpp"
#include "pg/shmem/shared.hpp"

extern "C" {
#include <access/xlog.h>
#include <storage/lmgr.h>
#include <utils/fmgrprotos.h>
#include <utils/inval.h>
}

namespace idgen::pg {
namespace {

MarkStore cached;

// The extension can be dropped and made again, with a new mark that covers nobody's window.
void forget_if_changed(Datum /*argument*/, Oid relation) {
    if (relation == InvalidOid || relation == cached.kept || relation == cached.dumped) {
        cached = {};
        ++backend.generation;
    }
}

UnixMs last_value(Oid sequence) {
    LOCAL_FCINFO(call, 1);
    InitFunctionCallInfoData(*call, nullptr, 1, InvalidOid, nullptr, nullptr);
    call->args[0] = {ObjectIdGetDatum(sequence), false};
    const Datum value = pg_sequence_last_value(call);
    return call->isnull ? 0 : std::min<UnixMs>(DatumGetInt64(value), kDistantFuture);
}

}  // namespace

MarkStore MarkStore::open() {
    static bool watching = false;
    if (!std::exchange(watching, true)) {
        CacheRegisterRelcacheCallback(forget_if_changed, 0);
    }
    // The locks are taken in the order of DROP EXTENSION, and can bring the news that it has happened.
    if (const MarkStore store = cached; store.kept != InvalidOid) {
        LockRelationOid(store.dumped, RowExclusiveLock);
        LockRelationOid(store.kept, RowExclusiveLock);
    }
    if (cached.kept == InvalidOid) {
        const Oid dumped = locked_extension_relation("idgen_dumped_mark", RowExclusiveLock);
        cached = {locked_extension_relation("idgen_mark", RowExclusiveLock), dumped};
    }
    return cached;
}

MarkStore MarkStore::remembered() {
    return cached;
}

StoredMark MarkStore::read() const {
    StoredMark stored;
    as_owner_of(kept, [&] { stored = {last_value(kept), last_value(dumped)}; });
    return stored;
}

// setval logs every call and leaves the caller's lastval() alone; nextval does neither.
LogPosition MarkStore::write(UnixMs mark) const {
    as_owner_of(kept, [&] {
        for (const Oid sequence : {kept, dumped}) {
            DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum(mark));
        }
    });
    XLogSetAsyncXactLSN(XactLastRecEnd);  // The WAL writer flushes it, if no commit does so first.
    return XactLastRecEnd;
}

void MarkStore::flush(LogPosition position) {
    XLogFlush(position);
}

LogPosition MarkStore::flushed() {
    return flushed_wal_position();
}

}  // namespace idgen::pg
