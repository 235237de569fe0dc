#include "pg/state/mark_store.hpp"

#include "pg/boundary/catalog.hpp"
#include "pg/state/shared.hpp"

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

MarkStore MarkStore::of_this_database() {
    static bool watching = false;
    if (!std::exchange(watching, true)) {
        CacheRegisterRelcacheCallback(forget_if_changed, 0);
    }
    // The second lookup can bring the news that the first one's result is gone.
    while (cached.kept == InvalidOid || cached.dumped == InvalidOid) {
        cached.kept = extension_relation("idgen_mark");
        cached.dumped = extension_relation("idgen_dumped_mark");
    }
    return cached;
}

void MarkStore::lock_relations() const {
    LockRelationOid(kept, RowExclusiveLock);
    LockRelationOid(dumped, RowExclusiveLock);
}

MarkStore::Values MarkStore::read() const {
    Values values;
    as_owner_of(kept, [&] { values = {last_value(kept), last_value(dumped)}; });
    return values;
}

// setval logs every call and leaves the caller's lastval() alone; nextval does neither.
void MarkStore::write(UnixMs mark) const {
    as_owner_of(kept, [&] {
        for (const Oid sequence : {kept, dumped}) {
            DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum(mark));
        }
    });
    XLogFlush(XactLastRecEnd);
}

}  // namespace idgen::pg
