#include "pg/formats/backdated.hpp"

#include "pg/boundary/catalog.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/monitor/stats.hpp"
#include "pg/node/citus.hpp"
#include "pg/node/node.hpp"
#include "pg/settings/settings.hpp"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <access/tableam.h>
#include <access/xact.h>
#include <catalog/index.h>
#include <catalog/indexing.h>
#include <common/hashfn.h>
#include <storage/lmgr.h>
#include <tcop/utility.h>
#include <utils/fmgroids.h>
#include <utils/memutils.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
}

namespace idgen::pg {
namespace {

// How many IDs claim_many takes before it lets other callers in.
constexpr std::size_t kIdsPerLock = 1000;

// Where this backend's next search starts. It may be of any tick or layout, and may have been rolled back.
constinit std::int64_t last_claimed = 0;

// The sequence of that ID, if it is of this tick and space.
std::optional<std::uint32_t> last_sequence(const BackdatedSpace& space, UnixMs time) {
    const std::uint32_t sequence = space.layout.sequence_of(last_claimed);
    return sequence >= space.first_sequence && space.id(time, sequence) == last_claimed
               ? std::optional{sequence}
               : std::nullopt;
}

// The sequence at which the tick of times[first] is opened. It leaves room for all of that tick's times, so
// that their IDs rise.
std::uint32_t opening(const BackdatedSpace& space, std::uint32_t own_start, const BackdatedBatch& batch,
                      std::size_t first, UnixMs next_tick) {
    std::size_t last = first;
    while (last < batch.times.size() && batch.times[last] < next_tick) {
        ++last;
    }
    const std::size_t count = last - first + (last == batch.times.size() ? batch.followers : 0);
    return std::min(own_start,
                    space.end() - static_cast<std::uint32_t>(std::min<std::size_t>(count, space.size())));
}

}  // namespace

// The node's bits in reverse, as a fraction of the space. So the first 2, 4 or 8 nodes are as far apart as
// can be. An automatic node differs from layout to layout, and the layout's own bits count most.
// sql/plain/62-backdated.sql has the same rule.
std::uint32_t BackdatedSpace::own_start() const {
    std::uint32_t bits = present_node(kTwitter).value_or(0);
    if (first_sequence == 0) {
        bits = (bits & ~layout.max_node()) | (present_node(layout).value_or(0) & layout.max_node());
    }
    std::uint32_t start = first_sequence;
    for (std::uint32_t step = size() / 2; step > 0; step /= 2, bits /= 2) {
        start += bits % 2 * step;
    }
    return start;
}

bool BackdatedSpace::has_spare_node(const Layout& layout) {
    // instagram_id() takes every shard. Fields that leave the bits where they are make no other layout.
    Layout same_bits = layout;
    same_bits.time_bits = kInstagram.time_bits;
    same_bits.worker_bits = kInstagram.worker_bits;
    return layout.node_bits > 0 && same_bits != kInstagram;
}

BackdatedSpace BackdatedSpace::of_spare_node(const Layout& layout) {
    if (!has_spare_node(layout)) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("this layout has no node to spare for backdated IDs"),
                errdetail("%s, so a backdated ID could equal a live one.",
                          layout.node_bits == 0 ? "It has no node field" : "Live IDs can be on any shard"),
                errhint("Use idgen_backfill(), which checks against the IDs of a table, or assemble the ID "
                        "with snowflake_make()."));
    }
    // No live ID is on the highest node under a lease, or where the server's node is too wide for the layout.
    if (present_node(layout) == layout.max_node()) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("this server's node ID %u is the one that the layout keeps for backdated IDs",
                       layout.max_node()),
                errdetail("A backdated ID could equal a live one."),
                errhint("Give the server a lower node, and backdate nothing to the time in which it had "
                        "this one."));
    }
    return {layout, layout.max_node(), 0};
}

Ledger Ledger::open() {
    PreventCommandIfReadOnly("the generation of a backdated ID");
    require_coordinator("backdated IDs");
    Relation table = table_open(locked_extension_relation("idgen_backdated_ids", RowExclusiveLock), NoLock);
    return {table, index_open(extension_relation("idgen_backdated_ids_pkey"), RowExclusiveLock)};
}

void Ledger::close() const {
    index_close(index_, NoLock);
    table_close(table_, NoLock);
}

std::optional<std::int64_t> Ledger::first_held(std::int64_t lowest, std::int64_t highest) const {
    CHECK_FOR_INTERRUPTS();
    SnapshotData dirty{};
    InitDirtySnapshot(dirty);
    std::array<ScanKeyData, 2> keys{};
    ScanKeyInit(&keys[0], 1, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(lowest));
    ScanKeyInit(&keys[1], 1, BTLessEqualStrategyNumber, F_INT8LE, Int64GetDatum(highest));
    SysScanDesc scan = systable_beginscan_ordered(table_, index_, &dirty, 2, keys.data());
    std::optional<std::int64_t> found;
    if (HeapTuple row = systable_getnext_ordered(scan, ForwardScanDirection)) {
        found = fixed_value<std::int64_t>(PointerGetDatum(GETSTRUCT(row)));
    }
    systable_endscan_ordered(scan);
    return found;
}

void Ledger::insert(std::span<const std::int64_t> ids) const {
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "backdated IDs", ALLOCSET_DEFAULT_SIZES);
    MemoryContext before = MemoryContextSwitchTo(scratch);
    // The slots would pin a descriptor that is counted, and need dropping one by one.
    TupleDesc type = CreateTupleDescCopy(RelationGetDescr(table_));
    std::array<TupleTableSlot*, kIdsPerLock> slots{};
    bool is_null = false;
    for (std::size_t i = 0; i < ids.size(); ++i) {
        Datum value = Int64GetDatum(ids[i]);
        slots[i] = ExecStoreHeapTuple(heap_form_tuple(type, &value, &is_null),
                                      MakeSingleTupleTableSlot(type, &TTSOpsHeapTuple), true);
    }
    table_multi_insert(table_, slots.data(), static_cast<int>(ids.size()), GetCurrentCommandId(true), 0,
                       nullptr);
    IndexInfo* info = BuildIndexInfo(index_);
    for (std::size_t i = 0; i < ids.size(); ++i) {
        Datum value = Int64GetDatum(ids[i]);
        index_insert(index_, &value, &is_null, &slots[i]->tts_tid, table_, UNIQUE_CHECK_YES, false, info);
    }
    MemoryContextSwitchTo(before);
    MemoryContextDelete(scratch);
    ForceSyncCommit();
}

// The lock lasts only from the look to the insert. Without it, the unique index would still keep the ID from
// being given twice, but by making the second caller wait for the first one's transaction, and then fail.
bool Ledger::claim(std::int64_t id) const {
    const Oid table = RelationGetRelid(table_);
    const auto stripe =
        static_cast<uint16>(hash_bytes(reinterpret_cast<const unsigned char*>(&id), sizeof id));
    LockDatabaseObject(RelationRelationId, RelationGetRelid(index_), 0, ShareLock);  // against claim_many
    LockDatabaseObject(RelationRelationId, table, stripe, ExclusiveLock);
    const bool is_free = !holds(id);
    if (is_free) {
        Datum value = Int64GetDatum(id);
        bool is_null = false;
        HeapTuple row = heap_form_tuple(RelationGetDescr(table_), &value, &is_null);
        CatalogTupleInsert(table_, row);
        heap_freetuple(row);
        ForceSyncCommit();  // A commit that a crash undid would free an ID that its client has seen.
    }
    UnlockDatabaseObject(RelationRelationId, table, stripe, ExclusiveLock);
    UnlockDatabaseObject(RelationRelationId, RelationGetRelid(index_), 0, ShareLock);
    return is_free;
}

// A free sequence that directly follows a used one, or else `end`. It takes doubling steps from `used` and
// then halving ones, so the cost is logarithmic in the distance.
std::uint32_t Ledger::free_after(const BackdatedSpace& space, UnixMs time, std::uint32_t used,
                                 std::uint32_t end) const {
    for (std::uint32_t step = 1; used + 1 < end; step = std::min(2 * step, end)) {
        const std::uint32_t middle = used + std::min(step, (end - used) / 2);
        (holds(space.id(time, middle)) ? used : end) = middle;
    }
    return end;
}

std::optional<std::int64_t> Ledger::claim_next(const BackdatedSpace& space, UnixMs time) const {
    const std::optional<std::uint32_t> last = last_sequence(space, time);
    if (last && *last + 1 < space.end() && holds(last_claimed) && claim(space.id(time, *last + 1))) {
        return space.id(time, *last + 1);
    }
    const std::uint32_t start = space.own_start();
    for (const auto& [from, end] : {std::pair{start, space.end()}, std::pair{space.first_sequence, start}}) {
        for (std::uint32_t sequence = from; sequence < end;
             sequence = free_after(space, time, sequence, end)) {
            if (const std::int64_t id = space.id(time, sequence); claim(id)) {
                return id;
            }
        }
    }
    return std::nullopt;
}

// Goes round from the last claim, so that filling every gap of a tick takes one round in all.
std::optional<std::int64_t> Ledger::claim_any(const BackdatedSpace& space, UnixMs time) const {
    const std::uint32_t start = last_sequence(space, time).value_or(space.first_sequence);
    for (std::uint32_t step = 0; step < space.size(); ++step) {
        const std::int64_t id =
            space.id(time, space.first_sequence + (start - space.first_sequence + step) % space.size());
        if (!holds(id) && claim(id)) {
            return id;
        }
    }
    return std::nullopt;
}

// With all other callers locked out, one look at the index clears every ID up to the next one that it holds.
// A tick is searched from its opening to its end, and then below its opening. The times ascend, so the ticks
// from one time to its ID's are full, and the next search starts at that ID.
std::size_t Ledger::claim_many(const BackdatedSpace& space, const BackdatedBatch& batch,
                               std::int64_t* ids) const {
    const TimeRange range = space.layout.time();
    const auto tick_of = [&](UnixMs time) {
        return range.start_of(range.tick_of(time_in_range(time, range)));
    };
    const std::uint32_t own_start = space.own_start();
    UnixMs tick =
        batch.not_before > range.start_of(0) ? tick_of(batch.not_before) - range.tick_ms : kDistantPast;
    std::uint32_t sequence = 0;
    std::uint32_t end = 0;
    std::uint32_t skipped_until = space.first_sequence;
    std::size_t made = 0;
    for (bool has_room = true; has_room && made < batch.times.size();) {
        const std::size_t first = made;
        const std::size_t last = std::min(batch.times.size(), first + kIdsPerLock) - 1;
        std::int64_t free_until = -1;
        LockDatabaseObject(RelationRelationId, RelationGetRelid(index_), 0, ExclusiveLock);
        while (made <= last) {
            if (const UnixMs own = tick_of(batch.times[made]); own > tick) {
                tick = own;
                sequence = skipped_until = opening(space, own_start, batch, made, tick + range.tick_ms);
                end = space.end();
            } else if (sequence == end && skipped_until > space.first_sequence) {
                end = skipped_until;
                sequence = skipped_until = space.first_sequence;
                free_until = -1;
            } else if (sequence == end) {
                tick += range.tick_ms;
                sequence = space.first_sequence;
                end = space.end();
            }
            has_room = tick + range.tick_ms <= batch.horizon;
            if (!has_room) {
                break;
            }
            const std::int64_t id = space.id(time_in_range(tick, range), sequence);
            if (id > free_until) {
                const std::int64_t limit =
                    space.id(std::max(tick, tick_of(batch.times[last])), space.end() - 1);
                const std::optional<std::int64_t> held = first_held(id, limit);
                free_until = held ? *held - 1 : limit;
            }
            if (id <= free_until) {
                ids[made++] = id;
                ++sequence;
            } else {
                sequence = free_after(space, tick, sequence, end);
            }
        }
        if (made > first) {
            insert({ids + first, made - first});
        }
        UnlockDatabaseObject(RelationRelationId, RelationGetRelid(index_), 0, ExclusiveLock);
    }
    return made;
}

Datum backdated_id(FunctionCallInfo fcinfo, FormatIndex format, const BackdatedSpace& space) {
    const UnixMs time = time_in_range(time_argument(fcinfo, 0), space.layout.time());
    const Ledger ledger = Ledger::open();
    std::optional<std::int64_t> id = ledger.claim_next(space, time);
    if (!id) {
        id = ledger.claim_any(space, time);
    }
    if (!id) {
        ereport(
            ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
            errmsg("all %u backdated IDs for %s are used up", space.size(), time_for_message(time)),
            errhint("Pass a later time, or use idgen_backfill(), which spills into the following ticks."));
    }
    last_claimed = *id;
    ledger.close();
    return counted(format, Int64GetDatum(*id));
}

}  // namespace idgen::pg
