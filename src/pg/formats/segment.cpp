// segment_reserve(). A name's counter is a row, so a reservation commits or rolls back with its transaction.
#include "pg/boundary/catalog.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"

extern "C" {
#include <access/xact.h>
#include <catalog/pg_type.h>
#include <executor/spi.h>
#include <tcop/utility.h>
#include <utils/lsyscache.h>
}

namespace idgen::pg::segment_binding {
namespace {

constexpr std::size_t kMaxNameBytes = 255;
// The range's upper bound, one more, must be a bigint too.
constexpr int64 kLastNumber = PG_INT64_MAX - 1;

// Gives no row if fewer than $2 numbers are left.
constexpr const char* kReserve =
    "INSERT INTO %s AS segment VALUES ($1, 1 + $2) "
    "ON CONFLICT (name) DO UPDATE SET next_value = segment.next_value + $2 "
    "WHERE segment.next_value <= 9223372036854775807 - $2 "
    "RETURNING int8range(next_value - $2, next_value)";

Column reserve(Datum name, int64 count) {
    const char* table = quote_qualified_identifier(get_namespace_name(extension_schema()), "idgen_segments");
    std::array<Oid, 2> types{TEXTOID, INT8OID};
    std::array<Datum, 2> values{name, Int64GetDatum(count)};
    SPI_connect();
    if (SPI_execute_with_args(psprintf(kReserve, table), 2, types.data(), values.data(), nullptr, false, 0) !=
        SPI_OK_INSERT_RETURNING) {
        elog(ERROR, "could not update %s", table);
    }
    Column range;
    if (SPI_processed == 1) {
        bool is_null = false;
        range = SPI_datumTransfer(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null),
                                  false, -1);
    }
    SPI_finish();
    return range;
}

}  // namespace

IDGEN_FUNCTION(segment_reserve) {
    const std::string_view name = text_argument(fcinfo, 0);
    const int64 count = PG_GETARG_INT64(1);
    if (name.empty() || name.size() > kMaxNameBytes) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("invalid segment name \"%s\"", excerpt(name)),
                errhint("Use a name of 1 to %zu bytes.", kMaxNameBytes));
    }
    if (count < 1) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("count " INT64_FORMAT " is not positive", count),
                errhint("Reserve one number or more."));
    }
    PreventCommandIfReadOnly("segment_reserve()");
    const Column range = count <= kLastNumber ? reserve(PG_GETARG_DATUM(0), count) : Column{};
    if (!range) {
        ereport(
            ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
            errmsg("reserving " INT64_FORMAT
                   " more would take segment \"%s\" outside the range 1 to " INT64_FORMAT,
                   count, excerpt(name), kLastNumber),
            errhint(
                "Reserve fewer numbers, or use another name. The table idgen_segments has each name's next "
                "number."));
    }
    // With synchronous_commit off, a crash could forget a commit whose numbers are already in use elsewhere.
    ForceSyncCommit();
    return *range;
}

}  // namespace idgen::pg::segment_binding
