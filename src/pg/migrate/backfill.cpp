// What idgen_backfill needs from the library: 64-bit IDs that spill into later ticks.
#include "pg/boundary/catalog.hpp"
#include "pg/formats/backdated.hpp"
#include "pg/formats/formats.hpp"
#include "pg/formats/layout.hpp"
#include "pg/formats/smalltimeid.hpp"
#include "pg/monitor/stats.hpp"
#include "pg/settings/settings.hpp"

extern "C" {
#include <access/htup_details.h>
#include <catalog/catalog.h>
#include <catalog/pg_class.h>
#include <catalog/pg_proc.h>
#include <catalog/pg_type.h>
#include <utils/acl.h>
#include <utils/array.h>
#include <utils/catcache.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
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
    if (PG_ARGISNULL(1) && BackdatedSpace::has_spare_node(layout)) {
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

// Whether the caller may execute every routine of this name in the extension's schema.
bool may_execute(const char* name) {
    const Oid schema = extension_schema();
    CatCList* routines = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
    bool may = true;
    for (int i = 0; may && i < routines->n_members; ++i) {
        const auto* routine = reinterpret_cast<Form_pg_proc>(GETSTRUCT(&routines->members[i]->tuple));
        may = routine->pronamespace != schema ||
              DatumGetBool(DirectFunctionCall2(has_function_privilege_id, ObjectIdGetDatum(routine->oid),
                                               CStringGetTextDatum("EXECUTE")));
    }
    ReleaseSysCacheList(routines);
    return may;
}

const char* backdating_function(FunctionCallInfo fcinfo) {
    return format_argument(fcinfo, 2).family == "smalltimeid" ? "smalltimeid_at" : "snowflake_at";
}

// A role that may not backdate through the public functions may not write to the ledger through these.
void check_may_backdate(const char* function) {
    for (const char* name : {"idgen_backfill", function}) {
        if (!may_execute(name)) {
            ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                    errmsg("permission denied for function %s", name),
                    errhint("A backfill of 64-bit IDs needs EXECUTE on every function of that name."));
        }
    }
}

// The first arguments are the table and the column.
void check_may_fill(FunctionCallInfo fcinfo) {
    const Oid relation = PG_GETARG_OID(0);
    const char kind = get_rel_relkind(relation);
    if ((kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) ||
        !DatumGetBool(DirectFunctionCall3(has_column_privilege_id_name, PG_GETARG_DATUM(0),
                                          CStringGetTextDatum(NameStr(*PG_GETARG_NAME(1))),
                                          CStringGetTextDatum("UPDATE"))) ||
        IsCatalogRelationOid(relation)) {
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("permission denied to backfill this column"));
    }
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

IDGEN_FUNCTION(backfill_claim_for) {
    check_may_fill(fcinfo);
    // It is called for each row, and a query's rights are checked once.
    if (const char* function = backdating_function(fcinfo); fcinfo->flinfo->fn_extra != function) {
        check_may_backdate(function);
        fcinfo->flinfo->fn_extra = const_cast<char*>(function);
    }
    const Ledger ledger = Ledger::open();
    const bool was_free = ledger.claim(PG_GETARG_INT64(3));
    ledger.close();
    PG_RETURN_BOOL(was_free);
}

// After the table and the column come the format, the layout, the first ID, the times, not_before, the
// horizon and, but for the catalog of 1.1, how many rows of the last time's tick are still to come.
IDGEN_FUNCTION(backfill_ids_for) {
    check_may_fill(fcinfo);
    check_may_backdate(backdating_function(fcinfo));
    const FormatIndex format = format_index(format_argument(fcinfo, 2).name);
    const auto layout = fixed_argument<Layout>(fcinfo, 3);
    const std::int64_t first_id = id_in_range(PG_GETARG_INT64(4), layout);
    const BackdatedSpace space{layout, layout.node_of(first_id), layout.sequence_of(first_id)};
    Datum* values = nullptr;
    int length = 0;
    deconstruct_array(PG_GETARG_ARRAYTYPE_P(5), TIMESTAMPTZOID, sizeof(TimestampTz), FLOAT8PASSBYVAL,
                      TYPALIGN_DOUBLE, &values, nullptr, &length);
    const auto count = static_cast<std::size_t>(length);
    auto* times = static_cast<UnixMs*>(palloc(count * sizeof(UnixMs)));
    auto* ids = static_cast<std::int64_t*>(palloc(count * sizeof(std::int64_t)));
    for (std::size_t i = 0; i < count; ++i) {
        times[i] = to_unix_ms(DatumGetTimestampTz(values[i]));
    }
    const BackdatedBatch batch{
        .times = {times, count},
        .followers = PG_NARGS() > 8 ? field_in_range("count", PG_GETARG_INT64(8), 0, PG_INT32_MAX) : 0,
        .not_before = time_argument(fcinfo, 6),
        .horizon = time_argument(fcinfo, 7)};

    const Ledger ledger = Ledger::open();
    const std::size_t made = ledger.claim_many(space, batch, ids);
    ledger.close();

    std::int64_t spilled = 0;
    std::int64_t furthest_ms = 0;
    for (std::size_t i = 0; i < made; ++i) {
        const std::int64_t late_ms = layout.time_of(ids[i]) - times[i];
        spilled += late_ms > 0 ? 1 : 0;
        furthest_ms = std::max(furthest_ms, late_ms);
        values[i] = counted(format, Int64GetDatum(ids[i]));
    }
    const ArrayType* array = construct_array(values, static_cast<int>(made), INT8OID, sizeof(int64),
                                             FLOAT8PASSBYVAL, TYPALIGN_DOUBLE);
    return row_datum(fcinfo, {PointerGetDatum(array), Int64GetDatum(spilled), Int64GetDatum(furthest_ms),
                              made > 0 ? Column{time_datum(layout.time_of(ids[made - 1]))} : std::nullopt});
}

}  // namespace idgen::pg
