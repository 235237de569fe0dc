// Cuts the rows that idgen_backfill has listed into batches.
#include "pg/boundary/datum.hpp"

extern "C" {
#include <catalog/pg_type.h>
#include <executor/spi.h>
#include <utils/array.h>
#include <utils/memutils.h>
#include <utils/tuplestore.h>
}

namespace idgen::pg {
namespace {

constexpr std::array<Oid, 3> kColumnTypes{OIDOID, TIDOID, TIMESTAMPTZOID};

// One column of the rows that SPI has just fetched.
Datum column_array(int number, Oid type) {
    if (SPI_gettypeid(SPI_tuptable->tupdesc, number) != type) {
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("a listing must give an oid, a tid and a timestamptz"));
    }
    ArrayBuildState* array = initArrayResult(type, CurrentMemoryContext, false);
    for (uint64 row = 0; row < SPI_processed; ++row) {
        bool is_null = false;
        const Datum value = heap_getattr(SPI_tuptable->vals[row], number, SPI_tuptable->tupdesc, &is_null);
        accumArrayResult(array, value, is_null, type, CurrentMemoryContext);
    }
    return makeArrayResult(array, CurrentMemoryContext);
}

}  // namespace

// The listing runs with the caller's rights.
IDGEN_FUNCTION(backfill_batches) {
    auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
    if (result == nullptr || (result->allowedModes & SFRM_Materialize) == 0 || PG_GETARG_INT64(3) < 1) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("cannot make batches here, or of this size"));
    }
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
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "backfill batch", ALLOCSET_DEFAULT_SIZES);
    while (SPI_cursor_fetch(listing, true, PG_GETARG_INT64(3)), SPI_processed > 0) {
        before = MemoryContextSwitchTo(scratch);
        std::array<Datum, kColumnTypes.size()> arrays{};
        std::array<bool, kColumnTypes.size()> nulls{};
        for (std::size_t i = 0; i < arrays.size(); ++i) {
            arrays[i] = column_array(static_cast<int>(i) + 1, kColumnTypes[i]);
        }
        tuplestore_putvalues(result->setResult, result->setDesc, arrays.data(), nulls.data());
        MemoryContextSwitchTo(before);
        MemoryContextReset(scratch);
        SPI_freetuptable(SPI_tuptable);
    }
    SPI_cursor_close(listing);
    SPI_finish();
    return 0;
}

}  // namespace idgen::pg
