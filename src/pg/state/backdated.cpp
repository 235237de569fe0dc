#include "pg/state/backdated.hpp"

#include "pg/boundary/catalog.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/state/node.hpp"
#include "pg/state/settings.hpp"
#include "pg/state/stats.hpp"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <access/xact.h>
#include <catalog/indexing.h>
#include <common/hashfn.h>
#include <storage/lmgr.h>
#include <tcop/utility.h>
#include <utils/fmgroids.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
}

namespace idgen::pg {
namespace {

// Where this backend's next search starts. It may be of any tick or layout, and may have been rolled back.
constinit std::int64_t last_claimed = 0;

// The sequence of that ID, if it is of this tick and space.
std::optional<std::uint32_t> last_sequence(const BackdatedSpace& space, UnixMs time) {
    const std::uint32_t sequence = space.layout.sequence_of(last_claimed);
    return sequence >= space.first_sequence && space.id(time, sequence) == last_claimed
               ? std::optional{sequence}
               : std::nullopt;
}

}  // namespace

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
    if (!settings.has_registry() && configured_node() <= layout.max_node() &&
        node_for(layout).node == layout.max_node()) {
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
    Relation table = table_open(extension_relation("idgen_backdated_ids"), RowExclusiveLock);
    return {table, extension_relation("idgen_backdated_ids_pkey")};
}

void Ledger::close() const {
    table_close(table_, NoLock);
}

bool Ledger::holds(std::int64_t id) const {
    CHECK_FOR_INTERRUPTS();
    SnapshotData dirty{};
    InitDirtySnapshot(dirty);
    ScanKeyData key;
    ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_INT8EQ, Int64GetDatum(id));
    SysScanDesc scan = systable_beginscan(table_, index_, true, &dirty, 1, &key);
    const bool found = systable_getnext(scan) != nullptr;
    systable_endscan(scan);
    return found;
}

// The lock lasts only from the look to the insert. Without it, the unique index would still keep the ID from
// being given twice, but by making the second caller wait for the first one's transaction, and then fail.
bool Ledger::claim(std::int64_t id) const {
    const Oid table = RelationGetRelid(table_);
    const auto stripe =
        static_cast<uint16>(hash_bytes(reinterpret_cast<const unsigned char*>(&id), sizeof id));
    LockDatabaseObject(RelationRelationId, table, stripe, ExclusiveLock);
    const bool is_free = !holds(id);
    if (is_free) {
        Datum value = Int64GetDatum(id);
        bool is_null = false;
        HeapTuple row = heap_form_tuple(RelationGetDescr(table_), &value, &is_null);
        CatalogTupleInsert(table_, row);
        heap_freetuple(row);
        last_claimed = id;
        ForceSyncCommit();  // A commit that a crash undid would free an ID that its client has seen.
    }
    UnlockDatabaseObject(RelationRelationId, table, stripe, ExclusiveLock);
    return is_free;
}

// A free sequence that directly follows a used one, or the first beyond the field. It takes doubling steps
// from `used` and then halving ones, so the cost is logarithmic in the distance.
std::uint32_t Ledger::free_after(const BackdatedSpace& space, UnixMs time, std::uint32_t used) const {
    std::uint32_t unused = space.layout.max_sequence() + 1;
    for (std::uint32_t step = 1; used + 1 < unused; step = std::min(2 * step, unused)) {
        const std::uint32_t middle = used + std::min(step, (unused - used) / 2);
        (holds(space.id(time, middle)) ? used : unused) = middle;
    }
    return unused;
}

std::optional<std::int64_t> Ledger::claim_next(const BackdatedSpace& space, UnixMs time) const {
    const std::optional<std::uint32_t> last = last_sequence(space, time);
    for (std::uint32_t sequence = last && holds(last_claimed) ? *last + 1 : space.first_sequence;
         sequence <= space.layout.max_sequence(); sequence = free_after(space, time, sequence)) {
        if (const std::int64_t id = space.id(time, sequence); claim(id)) {
            return id;
        }
    }
    return std::nullopt;
}

// Goes round from the last claim, so that filling every gap of a tick takes one round in all.
std::optional<std::int64_t> Ledger::claim_any(const BackdatedSpace& space, UnixMs time) const {
    const std::uint32_t count = space.layout.max_sequence() - space.first_sequence + 1;
    const std::uint32_t start = last_sequence(space, time).value_or(space.first_sequence);
    for (std::uint32_t step = 0; step < count; ++step) {
        const std::int64_t id =
            space.id(time, space.first_sequence + (start - space.first_sequence + step) % count);
        if (!holds(id) && claim(id)) {
            return id;
        }
    }
    return std::nullopt;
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
            errmsg("all %u backdated IDs for %s are used up",
                   space.layout.max_sequence() - space.first_sequence + 1, time_for_message(time)),
            errhint("Pass a later time, or use idgen_backfill(), which spills into the following ticks."));
    }
    ledger.close();
    return counted(format, Int64GetDatum(*id));
}

}  // namespace idgen::pg
