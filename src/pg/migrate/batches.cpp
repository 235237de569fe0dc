// Cuts the rows that idgen_backfill has listed into batches.
#include <algorithm>
#include <span>

#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"

extern "C" {
#include <catalog/pg_type.h>
#include <executor/spi.h>
#include <utils/array.h>
#include <utils/memutils.h>
#include <utils/tuplestore.h>
}

namespace idgen::pg {
namespace {

constexpr std::size_t kRowsPerFetch = 1000;
// A tick that goes on for this many rows after a batch is reported as endless.
constexpr std::size_t kLookAhead = 65536;

struct TimedRow {
    Oid member;
    ItemPointerData place;
    TimestampTz time;
};

// Appends the listing's next rows, and returns how many there were.
std::size_t fetch(Portal listing, TimedRow* rows) {
    SPI_cursor_fetch(listing, true, kRowsPerFetch);
    TupleDesc type = SPI_tuptable->tupdesc;
    for (std::size_t i = 0; i < SPI_processed; ++i) {
        const auto column = [&](int number, Oid expected) {
            bool is_null = true;
            const Datum value = number <= type->natts && TupleDescAttr(type, number - 1)->atttypid == expected
                                    ? SPI_getbinval(SPI_tuptable->vals[i], type, number, &is_null)
                                    : 0;
            if (is_null) {
                ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                        errmsg("a listing must give an oid, a tid and a timestamptz"));
            }
            return value;
        };
        rows[i] = {DatumGetObjectId(column(1, OIDOID)), fixed_value<ItemPointerData>(column(2, TIDOID)),
                   DatumGetTimestampTz(column(3, TIMESTAMPTZOID))};
    }
    SPI_freetuptable(SPI_tuptable);
    return SPI_processed;
}

template <class Field>
Datum array_of(std::span<const TimedRow> rows, Oid type, Field field) {
    ArrayBuildState* array = initArrayResult(type, CurrentMemoryContext, false);
    for (const TimedRow& row : rows) {
        accumArrayResult(array, field(row), false, type, CurrentMemoryContext);
    }
    return makeArrayResult(array, CurrentMemoryContext);
}

void put_batch(ReturnSetInfo* result, std::span<const TimedRow> rows, std::size_t followers) {
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "backfill batch", ALLOCSET_DEFAULT_SIZES);
    MemoryContext before = MemoryContextSwitchTo(scratch);
    std::array<Datum, 4> values{
        array_of(rows, OIDOID, [](const TimedRow& row) { return ObjectIdGetDatum(row.member); }),
        array_of(rows, TIDOID, [](const TimedRow& row) { return PointerGetDatum(&row.place); }),
        array_of(rows, TIMESTAMPTZOID, [](const TimedRow& row) { return TimestampTzGetDatum(row.time); }),
        Int64GetDatum(followers < kLookAhead ? static_cast<int64>(followers) : PG_INT32_MAX)};
    std::array<bool, 4> nulls{};
    tuplestore_putvalues(result->setResult, result->setDesc, values.data(), nulls.data());
    MemoryContextSwitchTo(before);
    MemoryContextDelete(scratch);
}

}  // namespace

// The listing runs with the caller's rights. The catalog of 1.1 passes no tick, and takes three columns.
IDGEN_FUNCTION(backfill_batches) {
    auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
    if (result == nullptr || (result->allowedModes & SFRM_Materialize) == 0) {
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("cannot make batches here"));
    }
    const std::size_t batch_size = field_in_range("batch size", PG_GETARG_INT64(3), 1, 10'000'000);
    const UnixMs tick_ms = PG_NARGS() > 4 ? field_in_range("tick", PG_GETARG_INT32(4), 1, 1000) : 1;
    MemoryContext before = MemoryContextSwitchTo(result->econtext->ecxt_per_query_memory);
    result->returnMode = SFRM_Materialize;
    result->setDesc = result_type(fcinfo);
    result->setResult =
        tuplestore_begin_heap((result->allowedModes & SFRM_Materialize_Random) != 0, false, work_mem);
    MemoryContextSwitchTo(before);

    SPI_connect();
    std::array<Oid, 2> types{TIMESTAMPTZOID, TIMESTAMPTZOID};
    std::array<Datum, 2> bounds{PG_GETARG_DATUM(1), PG_GETARG_DATUM(2)};
    Portal listing =
        SPI_cursor_open_with_args(nullptr, text_to_cstring(PG_GETARG_TEXT_PP(0)), 2, types.data(),
                                  bounds.data(), nullptr, false, CURSOR_OPT_NO_SCROLL);
    auto* rows = static_cast<TimedRow*>(palloc((batch_size + kLookAhead + kRowsPerFetch) * sizeof(TimedRow)));
    std::size_t held = 0;
    const auto is_in_last_tick = [&](const TimedRow& row) {
        return to_unix_ms(row.time) / tick_ms == to_unix_ms(rows[batch_size - 1].time) / tick_ms;
    };
    for (bool has_more = true; has_more || held > 0;) {
        if (has_more &&
            (held < batch_size || (held < batch_size + kLookAhead && is_in_last_tick(rows[held - 1])))) {
            const std::size_t fetched = fetch(listing, rows + held);
            held += fetched;
            has_more = fetched > 0;
        } else {
            TimedRow* const rest = rows + std::min(held, batch_size);
            const TimedRow* const next_tick = std::partition_point(rest, rows + held, is_in_last_tick);
            put_batch(result, {rows, rest}, static_cast<std::size_t>(next_tick - rest));
            held = static_cast<std::size_t>(std::copy(rest, rows + held, rows) - rows);
        }
    }
    SPI_cursor_close(listing);
    SPI_finish();
    return 0;
}

}  // namespace idgen::pg
