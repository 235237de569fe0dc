#include "pg/mark/mark_store.hpp"

#include "pg/boundary/catalog.hpp"
#include "pg/boundary/version.hpp"
#include "pg/shmem/shared.hpp"

extern "C" {
#include <access/xlog.h>
#include <catalog/dependency.h>
#include <catalog/namespace.h>
#include <catalog/pg_class.h>
#include <commands/extension.h>
#include <storage/lmgr.h>
#include <utils/fmgrprotos.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
}

namespace idgen::pg {
namespace {

constexpr const char* kKeptName = "idgen_mark";
constexpr const char* kDumpedName = "idgen_dumped_mark";

MarkStore cached;

// The extension can be dropped and made again, with a new mark that covers nobody's window.
void forget_if_changed(Datum /*argument*/, Oid relation) {
    if (relation == InvalidOid || relation == cached.kept || relation == cached.dumped ||
        relation == cached.node) {
        cached = {};
        ++backend.generation;
    }
}

// Finding the extension's schema is a quarter of the work of a connection's first ID. This takes the schema
// of the sequence that shared memory names, if that still stands.
MarkStore open_as_others_did() {
    MarkCache& cache = shared().marks;
    Oid known = InvalidOid;
    LWLockAcquire(&cache.lock, LW_SHARED);
    for (const MarkCache::Entry& entry : std::span{cache.entries.data(), cache.size}) {
        known = entry.database == MyDatabaseId ? entry.sequence : known;
    }
    LWLockRelease(&cache.lock);
    const Oid schema = get_rel_namespace(known);
    const Oid dumped = get_relname_relid(kDumpedName, schema);
    if (dumped == InvalidOid) {
        return {};
    }
    LockRelationOid(dumped, RowExclusiveLock);
    LockRelationOid(known, RowExclusiveLock);
    const bool stands =
        get_relname_relid(kKeptName, schema) == known && get_relname_relid(kDumpedName, schema) == dumped;
    return stands ? MarkStore{known, dumped} : MarkStore{};
}

// A hash of the system identifier, above the node plus one. No home is 0.
constexpr unsigned kHomeNodeBits = Layout::kMaxNodeBits + 1;

std::uint64_t home_here(std::uint32_t node) {
    return scramble(GetSystemIdentifier()) >> 32 << kHomeNodeBits | (node + 1);
}

bool is_home_of(std::uint64_t home, std::uint32_t node) {
    return (home & low_bits(kHomeNodeBits)) == node + 1;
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
    MarkStore store = cached;
    if (store.kept == InvalidOid) {
        store = open_as_others_did();
    }
    if (store.kept == InvalidOid) {
        store.dumped = locked_extension_relation(kDumpedName, RowExclusiveLock);
        store.kept = locked_extension_relation(kKeptName, RowExclusiveLock);
    }
    if (store.node == InvalidOid) {
        store.node = store.internal_sequence("node");
    }
    if (store.node != InvalidOid) {
        LockRelationOid(store.node, RowExclusiveLock);
    }
    return cached = store;
}

MarkStore MarkStore::remembered() {
    return cached;
}

Oid MarkStore::unlogged() const {
    for (const Oid sequence : {kept, dumped, node}) {
        if (sequence != InvalidOid && get_rel_persistence(sequence) != RELPERSISTENCE_PERMANENT) {
            return sequence;
        }
    }
    return InvalidOid;
}

StoredMark MarkStore::read() const {
    const auto time_in = [&](Oid sequence) {
        return static_cast<UnixMs>(std::min<std::uint64_t>(value_of(sequence), kDistantFuture));
    };
    return {time_in(kept), time_in(dumped)};
}

LogPosition MarkStore::write(UnixMs mark) const {
    set(kept, static_cast<std::uint64_t>(mark));
    set(dumped, static_cast<std::uint64_t>(mark));
    XLogSetAsyncXactLSN(XactLastRecEnd);  // The WAL writer flushes it, if no commit does so first.
    return XactLastRecEnd;
}

void MarkStore::flush(LogPosition position) {
    XLogFlush(position);
}

LogPosition MarkStore::flushed() {
    return flushed_wal_position();
}

std::optional<AutomaticNode> MarkStore::read_node() const {
    return node != InvalidOid ? std::optional{AutomaticNode{value_of(node)}} : std::nullopt;
}

void MarkStore::write_node(AutomaticNode value) const {
    set(node, value.number);
}

AutomaticNode MarkStore::read_previous_node() const {
    return {value_of(internal_sequence("previous_node"))};
}

void MarkStore::write_previous_node(AutomaticNode value) const {
    set(internal_sequence("previous_node"), value.number);
}

void MarkStore::note_home(std::uint32_t set_node) const {
    if (const Oid home = internal_sequence("node_home"); !is_home_of(value_of(home), set_node)) {
        set(home, home_here(set_node));
    }
}

bool MarkStore::has_left_home(std::uint32_t set_node) const {
    const std::uint64_t home = value_of(internal_sequence("node_home"));
    return is_home_of(home, set_node) && home != home_here(set_node);
}

void MarkStore::forget_home() const {
    if (const Oid home = internal_sequence("node_home"); value_of(home) != 0) {
        set(home, 0);
    }
}

// An older catalog lacks these, and someone else may then have a schema of that name.
Oid MarkStore::internal_sequence(const char* name) const {
    const auto is_ours = [&](Oid sequence) {
        return relation_owner(sequence) == relation_owner(kept) ||
               getExtensionOfObject(RelationRelationId, sequence) == get_extension_oid("idgen", false);
    };
    const Oid sequence = get_relname_relid(name, get_namespace_oid("idgen_internal", true));
    return sequence != InvalidOid && is_ours(sequence) ? sequence : InvalidOid;
}

std::uint64_t MarkStore::value_of(Oid sequence) {
    int64 value = 0;
    if (sequence != InvalidOid) {
        as_owner_of(sequence, [&] {
            LOCAL_FCINFO(call, 1);
            InitFunctionCallInfoData(*call, nullptr, 1, InvalidOid, nullptr, nullptr);
            call->args[0] = {ObjectIdGetDatum(sequence), false};
            const Datum last = pg_sequence_last_value(call);
            value = call->isnull ? 0 : DatumGetInt64(last);
        });
    }
    return static_cast<std::uint64_t>(std::max<int64>(value, 0));
}

// setval logs every call, ignores CACHE and INCREMENT, and leaves the caller's lastval() alone.
void MarkStore::set(Oid sequence, std::uint64_t value) {
    if (sequence != InvalidOid) {
        as_owner_of(sequence, [&] {
            DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), UInt64GetDatum(value));
        });
    }
}

}  // namespace idgen::pg
