// Conversions between the core's values and PostgreSQL's.
#pragma once

#include <cstring>
#include <initializer_list>

#include "core/bytes.hpp"
#include "core/time.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

inline constexpr UnixMs kPostgresEpochMs = 946'684'800'000;
inline constexpr UnixMs kTimestampEndMs = END_TIMESTAMP / 1000 + kPostgresEpochMs;

// Rounds down. The infinities become kDistantPast and kDistantFuture.
inline UnixMs to_unix_ms(TimestampTz time) {
    if (TIMESTAMP_NOT_FINITE(time)) {
        return TIMESTAMP_IS_NOBEGIN(time) ? kDistantPast : kDistantFuture;
    }
    return floor_div(time, 1000) + kPostgresEpochMs;
}

inline UnixMs time_argument(FunctionCallInfo fcinfo, int index) {
    return to_unix_ms(PG_GETARG_TIMESTAMPTZ(index));
}

// Raises an error for a time after timestamptz's last, which only SnowCrystal can hold.
Datum time_datum(UnixMs time);

// For text, varchar, char and bytea.
inline std::string_view text_argument(FunctionCallInfo fcinfo, int index) {
    const text* value = PG_GETARG_TEXT_PP(index);
    return {VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

// For text and bytea.
inline Datum text_datum(std::string_view value) {
    text* result = static_cast<text*>(palloc(VARHDRSZ + value.size()));
    SET_VARSIZE(result, VARHDRSZ + value.size());
    value.copy(VARDATA(result), value.size());
    return PointerGetDatum(result);
}

template <std::size_t N>
Datum bytea_datum(const Bytes<N>& bytes) {
    return text_datum({reinterpret_cast<const char*>(bytes.data()), N});
}

// For types that are stored as the bytes of a T: uuid, macaddr, snowflake_layout and the native ID types.
template <class T>
T fixed_value(Datum datum) {
    T value;
    std::memcpy(&value, DatumGetPointer(datum), sizeof value);
    return value;
}

template <class T>
T fixed_argument(FunctionCallInfo fcinfo, int index) {
    return fixed_value<T>(PG_GETARG_DATUM(index));
}

template <class T>
Datum fixed_datum(const T& value) {
    return PointerGetDatum(std::memcpy(palloc(sizeof value), &value, sizeof value));
}

inline Datum integer_datum(std::uint32_t value) {
    return Int32GetDatum(static_cast<int32>(value));
}

// A column of a row; empty for NULL.
using Column = std::optional<Datum>;

// The row type that the function's OUT arguments declare, made in the current memory context.
TupleDesc result_type(FunctionCallInfo fcinfo);

// Columns beyond those of the type are left out, since an older catalog declares fewer.
Datum row_datum(TupleDesc type, std::initializer_list<Column> columns);

// The result of a function that returns one row. It keeps the row type in fn_extra.
Datum row_datum(FunctionCallInfo fcinfo, std::initializer_list<Column> columns);

// The result of F_parse: the time in two forms, then the format's fields.
template <class... Fields>
Datum parse_result(FunctionCallInfo fcinfo, UnixMs time, Fields... fields) {
    return row_datum(fcinfo, {time_datum(time), Int64GetDatum(time), Column{fields}...});
}

// Runs a function that returns a set, a value in each call. `start()` runs in the first call, in memory that
// lasts, and returns the state. `next(state, index)` returns a value, or nothing at the end.
template <class Start, class Next>
Datum set_result(FunctionCallInfo fcinfo, Start&& start, Next&& next) {
    using State = std::invoke_result_t<Start>;
    static_assert(std::is_trivially_destructible_v<State>);
    if (SRF_IS_FIRSTCALL()) {
        FuncCallContext* calls = SRF_FIRSTCALL_INIT();
        MemoryContext before = MemoryContextSwitchTo(calls->multi_call_memory_ctx);
        // NOLINTNEXTLINE(bugprone-sizeof-expression): the state may be a pointer.
        calls->user_fctx = new (palloc(sizeof(State))) State(start());
        MemoryContextSwitchTo(before);
    }
    FuncCallContext* calls = SRF_PERCALL_SETUP();
    if (const std::optional<Datum> value = next(*static_cast<State*>(calls->user_fctx), calls->call_cntr)) {
        SRF_RETURN_NEXT(calls, *value);
    }
    SRF_RETURN_DONE(calls);
}

// How many IDs to make.
std::uint64_t count_argument(FunctionCallInfo fcinfo, int index);

}  // namespace idgen::pg
