#include "pg/boundary/datum.hpp"

#include "pg/boundary/errors.hpp"

extern "C" {
#include <access/htup_details.h>
}

namespace idgen::pg {

Datum time_datum(UnixMs time) {
    if (time >= kTimestampEndMs) [[unlikely]] {
        ereport(
            ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
            errmsg("the ID's time, %s, is out of range for timestamptz", time_for_message(time)),
            errhint(
                "Check that the ID is of this format, and was read from the right one of its text forms."));
    }
    return TimestampTzGetDatum((time - kPostgresEpochMs) * 1000);
}

TupleDesc result_type(FunctionCallInfo fcinfo) {
    TupleDesc type = nullptr;
    if (get_call_result_type(fcinfo, nullptr, &type) != TYPEFUNC_COMPOSITE) {
        elog(ERROR, "return type must be a row type");
    }
    return BlessTupleDesc(type);
}

Datum row_datum(TupleDesc type, std::initializer_list<Column> columns) {
    constexpr std::size_t kMaxColumns = 16;
    if (columns.size() > kMaxColumns || static_cast<int>(columns.size()) < type->natts) {
        elog(ERROR, "the idgen library is older than the installed extension");
    }
    std::array<Datum, kMaxColumns> values{};
    std::array<bool, kMaxColumns> nulls{};
    for (std::size_t i = 0; const Column& column : columns) {
        values[i] = column.value_or(0);
        nulls[i++] = !column;
    }
    return HeapTupleGetDatum(heap_form_tuple(type, values.data(), nulls.data()));
}

Datum row_datum(FunctionCallInfo fcinfo, std::initializer_list<Column> columns) {
    if (fcinfo->flinfo->fn_extra == nullptr) {
        MemoryContext before = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
        fcinfo->flinfo->fn_extra = result_type(fcinfo);
        MemoryContextSwitchTo(before);
    }
    return row_datum(static_cast<TupleDesc>(fcinfo->flinfo->fn_extra), columns);
}

std::uint64_t count_argument(FunctionCallInfo fcinfo, int index) {
    const int64 count = PG_GETARG_INT64(index);
    if (count < 0) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("count " INT64_FORMAT " is negative", count), errhint("Ask for zero or more IDs."));
    }
    return static_cast<std::uint64_t>(count);
}

}  // namespace idgen::pg
