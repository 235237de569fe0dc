// What idgen_backfill needs from the library: 64-bit IDs that spill into later ticks.
#include "pg/formats/formats.hpp"
#include "pg/formats/layout.hpp"
#include "pg/formats/smalltimeid.hpp"
#include "pg/state/backdated.hpp"
#include "pg/state/settings.hpp"
#include "pg/state/stats.hpp"

extern "C" {
#include <catalog/pg_type.h>
#include <utils/array.h>
}

namespace idgen::pg {
namespace {

struct Placement {
    BackdatedSpace space;
    bool is_reserved;  // whether live IDs stay out of the space
};

// The arguments after the format are those of its generator, or null for the configured ones.
Placement placement(FunctionCallInfo fcinfo) {
    const Format format = format_argument(fcinfo, 0);
    if (!format.layout) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("format %s has no 64-bit layout", format.name.data()));
    }
    const Layout& layout = *format.layout;
    if (format.family == "smalltimeid") {
        const SmallTimeIdShard shard = PG_ARGISNULL(1) || PG_ARGISNULL(2)
                                           ? SmallTimeIdShard::configured()
                                           : SmallTimeIdShard::of(PG_GETARG_INT64(1), PG_GETARG_INT64(2));
        return {BackdatedSpace::upper_half(shard.layout, shard.index), true};
    }
    if (BackdatedSpace::has_spare_node(layout)) {
        return {BackdatedSpace::of_spare_node(layout), true};
    }
    // A shard says where a row lives, so it is kept. Live IDs reach the upper half only in a burst.
    std::uint32_t shard = 0;
    if (layout.node_bits > 0) {
        check_settings(Identity::shard);
        shard = field_in_range("shard", PG_ARGISNULL(1) ? settings.shard_id : PG_GETARG_INT64(1), 0,
                               layout.max_node());
    }
    return {BackdatedSpace::upper_half(layout, shard), false};
}

// The first free ID in the tick of `time` or a later one that ends by `horizon`.
std::optional<std::int64_t> claim_from(const Ledger& ledger, const BackdatedSpace& space, UnixMs time,
                                       UnixMs horizon) {
    const TimeRange range = space.layout.time();
    for (time = range.start_of(range.tick_of(time_in_range(time, range))); time + range.tick_ms <= horizon;
         time += range.tick_ms) {
        if (const auto id = ledger.claim_next(space, time_in_range(time, range))) {
            return id;
        }
    }
    return std::nullopt;
}

}  // namespace

IDGEN_FUNCTION(backfill_space) {
    if (PG_ARGISNULL(0)) {
        PG_RETURN_NULL();
    }
    const auto [space, is_reserved] = placement(fcinfo);
    const Layout& layout = space.layout;
    return row_datum(
        fcinfo,
        {fixed_datum(layout), Int64GetDatum(layout.pack(0, space.node, space.first_sequence)),
         Int64GetDatum(layout.pack(0, layout.max_node(), space.first_sequence)), BoolGetDatum(is_reserved)});
}

IDGEN_FUNCTION(backfill_claim) {
    const Ledger ledger = Ledger::open();
    const bool was_free = ledger.claim(PG_GETARG_INT64(0));
    ledger.close();
    PG_RETURN_BOOL(was_free);
}

// The times ascend, so the ticks from one time to its ID's are full, and the next search can start there.
IDGEN_FUNCTION(backfill_ids) {
    const FormatIndex format = format_index(format_argument(fcinfo, 0).name);
    const auto layout = fixed_argument<Layout>(fcinfo, 1);
    const std::int64_t first_id = id_in_range(PG_GETARG_INT64(2), layout);
    const BackdatedSpace space{layout, layout.node_of(first_id), layout.sequence_of(first_id)};
    Datum* values = nullptr;
    int count = 0;
    deconstruct_array(PG_GETARG_ARRAYTYPE_P(3), TIMESTAMPTZOID, sizeof(TimestampTz), FLOAT8PASSBYVAL,
                      TYPALIGN_DOUBLE, &values, nullptr, &count);
    UnixMs not_before = time_argument(fcinfo, 4);
    const UnixMs horizon = time_argument(fcinfo, 5);

    const Ledger ledger = Ledger::open();
    int made = 0;
    for (; made < count; ++made) {
        const UnixMs time = std::max(to_unix_ms(DatumGetTimestampTz(values[made])), not_before);
        const std::optional<std::int64_t> id = claim_from(ledger, space, time, horizon);
        if (!id) {
            break;
        }
        not_before = layout.time_of(*id);
        values[made] = counted(format, Int64GetDatum(*id));
    }
    ledger.close();
    PG_RETURN_ARRAYTYPE_P(
        construct_array(values, made, INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}

}  // namespace idgen::pg
