// idgen_internal.time_bound(comparison, bound, step [, argument], ...) gives a time t such that a row passes
// `steps(created_at) <comparison> bound` only if created_at >= t, or for < and <=, only if created_at <= t.
// The step "until" swaps the two. The steps come outermost first.
//
// The result may be too generous, since the query's own condition is still checked. It is tight, apart from
// the days around a change of the zone's offset and the ends of months. No value makes it overflow.
#include "pg/planner/time_bound.hpp"

#include <algorithm>
#include <cmath>

#include "pg/boundary/datum.hpp"

extern "C" {
#include <catalog/pg_type.h>
#include <utils/array.h>
#include <utils/date.h>
#include <utils/datetime.h>
#include <utils/datum.h>
#include <utils/lsyscache.h>
}

namespace idgen::pg {
namespace {

// Microseconds since 2000, in UTC or in local time, or a duration.
__extension__ using Micros = __int128;

constexpr Micros kDay = USECS_PER_DAY;
constexpr Micros kYear = 366 * kDay;
// A thousand years more on either side are still valid timestamps.
constexpr Micros kEarliest = -1900 * kYear;
constexpr Micros kLatest = 200'000 * kYear;

struct Argument {
    Datum value;
    Oid type;
};

constexpr Argument kNone{0, InvalidOid};

[[noreturn]] void report_misuse() {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid arguments for time_bound"),
            errhint("This function is for the planner's own use."));
}

Datum datum(Micros time) {
    return TimestampGetDatum(static_cast<Timestamp>(time));
}

Datum value_of(const Argument& argument, Oid type) {
    if (argument.type != type) {
        report_misuse();
    }
    return argument.value;
}

// Intervals compare as if a month had 30 days. The infinities are the extremes of every type.
Micros micros_of(const Argument& argument) {
    if (argument.type == INTERVALOID) {
        const Interval* interval = DatumGetIntervalP(argument.value);
        return (Micros{interval->month} * DAYS_PER_MONTH + interval->day) * kDay + interval->time;
    }
    if (argument.type == DATEOID) {
        return DatumGetDateADT(argument.value) * kDay;
    }
    return DatumGetTimestamp(argument.type == TIMESTAMPOID ? argument.value
                                                           : value_of(argument, TIMESTAMPTZOID));
}

// How far local time is ahead of UTC at an instant. Without a zone it is the session's.
Micros offset_at(Micros instant, const Argument& zone) {
    const Datum local = zone.type == InvalidOid ? DirectFunctionCall1(timestamptz_timestamp, datum(instant))
                        : zone.type == INTERVALOID
                            ? DirectFunctionCall2(timestamptz_izone, zone.value, datum(instant))
                            : DirectFunctionCall2(timestamptz_zone, value_of(zone, TEXTOID), datum(instant));
    return DatumGetTimestamp(local) - instant;
}

// A bound is worked out before any row is found. If the zone is bad, it is for the query's own condition to
// fail, should a row reach it. Looking a zone up holds no resource, so its error can be dropped.
bool is_known_zone(const Argument& zone) {
    MemoryContext memory = CurrentMemoryContext;
    volatile bool is_known = true;
    PG_TRY();
    { offset_at(0, zone); }
    PG_CATCH();
    {
        if (geterrcode() != ERRCODE_INVALID_PARAMETER_VALUE) {
            PG_RE_THROW();
        }
        MemoryContextSwitchTo(memory);
        FlushErrorState();
        is_known = false;
    }
    PG_END_TRY();
    return is_known;
}

// A bound that includes its value. Each method turns a bound on a step's result into one on its input.
class Bound {
public:
    Bound(Micros value, bool is_lower) : value_(value), is_lower_(is_lower) {}

    TimestampTz result() {
        return is_usable() ? static_cast<TimestampTz>(value_) : is_lower_ ? DT_NOBEGIN : DT_NOEND;
    }

    void undo(Step step, const Argument& argument) {
        switch (step) {
            case Step::to_local:
            case Step::to_local_in:
                return undo_to_local(argument);
            case Step::to_instant:
            case Step::to_instant_in:
                return undo_to_instant(argument);
            case Step::truncate:
                return undo_truncate(value_of(argument, TEXTOID));
            case Step::since:
            case Step::until:
                return undo_difference(micros_of(argument), step == Step::until);
            default:
                return undo_addition(*DatumGetIntervalP(value_of(argument, INTERVALOID)),
                                     step == Step::plus || step == Step::local_plus ? 1 : -1,
                                     step == Step::plus || step == Step::minus);
        }
    }

private:
    // Loosens the bound into the times that are safe to compute with, or else gives it up.
    bool is_usable() {
        is_given_up_ = is_given_up_ || (is_lower_ ? value_ < kEarliest : value_ > kLatest);
        value_ = std::clamp(value_, kEarliest, kLatest);
        return !is_given_up_;
    }

    // The least and the greatest offset near an instant. No zone has moved its clocks by more than a day, or
    // has undone a move within three hours, so instants that are further off cannot cross the bound.
    static std::pair<Micros, Micros> offsets_near(Micros instant, const Argument& zone) {
        const Micros here = offset_at(instant, zone);
        std::pair range{here, here};
        for (int hours = -48; hours <= 48; hours += 3) {
            const Micros offset = offset_at(instant + Micros{hours} * USECS_PER_HOUR, zone);
            range = {std::min(range.first, offset), std::max(range.second, offset)};
        }
        return range;
    }

    // AT TIME ZONE takes an interval of any length.
    bool is_usable_in(const Argument& zone) {
        if (zone.type == INTERVALOID) {
            const Micros length = micros_of(zone);
            is_given_up_ = is_given_up_ || length < -kDay || length > kDay;
        }
        is_given_up_ = is_given_up_ || (zone.type == TEXTOID && !is_known_zone(zone));
        return is_usable();
    }

    void undo_to_local(const Argument& zone) {
        if (is_usable_in(zone)) {
            const auto [least, greatest] = offsets_near(value_ - offset_at(value_, zone), zone);
            value_ -= is_lower_ ? greatest : least;
        }
    }

    void undo_to_instant(const Argument& zone) {
        if (is_usable_in(zone)) {
            const auto [least, greatest] = offsets_near(value_, zone);
            value_ += is_lower_ ? least : greatest;
        }
    }

    void undo_truncate(Datum unit) {
        if (!is_usable()) {
            return;
        }
        const auto truncated = [&](Micros time) -> Micros {
            return DatumGetTimestamp(DirectFunctionCall2(timestamp_trunc, unit, datum(time)));
        };
        const Micros start = truncated(value_);
        if (is_lower_ && start == value_) {
            return;
        }
        // For every unit, the first power of two that leaves a period lands in the next one.
        Micros length = 1;
        while (truncated(start + length) == start) {
            length *= 2;
        }
        value_ = truncated(start + length) - (is_lower_ ? 0 : 1);
    }

    void undo_difference(Micros other, bool is_subtracted) {
        is_given_up_ = is_given_up_ || other < kEarliest || other > kLatest;
        value_ = is_subtracted ? other - value_ : other + value_;
        is_lower_ = is_lower_ != is_subtracted;
    }

    // PostgreSQL adds the months, then the days, each in local time, and then the rest.
    void undo_addition(const Interval& interval, int sign, bool is_instant) {
        const auto in_local_time = [&](const auto& undo) {
            if (is_instant) {
                undo_to_instant(kNone);
            }
            if (is_usable()) {
                undo();
            }
            if (is_instant) {
                undo_to_local(kNone);
            }
        };
        is_given_up_ = is_given_up_ || interval.month < -12'000 || interval.month > 12'000;
        value_ -= Micros{interval.time} * sign;
        if (interval.day != 0) {
            in_local_time([&] { value_ -= interval.day * kDay * sign; });
        }
        if (interval.month != 0) {
            in_local_time([&] { undo_months(interval.month * sign); });
        }
    }

    // The days that a shorter month lacks all become its last, which is the 28th or later.
    void undo_months(int count) {
        const Interval months{0, 0, count};
        const Micros month_start =
            DatumGetTimestamp(DirectFunctionCall2(timestamp_trunc, text_datum("month"), datum(value_)));
        const Micros margin = value_ - month_start >= 27 * kDay ? 4 * kDay : 0;
        value_ = DatumGetTimestamp(
                     DirectFunctionCall2(timestamp_mi_interval, datum(value_), PointerGetDatum(&months))) +
                 (is_lower_ ? -margin : margin);
    }

    Micros value_;
    bool is_lower_;
    bool is_given_up_ = false;
};

double rounded(const Argument& number, bool is_up) {
    switch (number.type) {
        case INT2OID:
            return DatumGetInt16(number.value);
        case INT4OID:
            return DatumGetInt32(number.value);
        case INT8OID:
            return static_cast<double>(DatumGetInt64(number.value));
        case FLOAT4OID:
        case FLOAT8OID: {
            const double value =
                number.type == FLOAT4OID ? DatumGetFloat4(number.value) : DatumGetFloat8(number.value);
            return is_up ? std::ceil(value) : std::floor(value);
        }
        default:
            const Datum whole =
                DirectFunctionCall1(is_up ? numeric_ceil : numeric_floor, value_of(number, NUMERICOID));
            return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, whole));
    }
}

// The first or last local time whose year passes a comparison. NaN is greater than any number.
Micros end_of_years(const Argument& number, bool is_lower, bool is_strict) {
    const double year = rounded(number, is_lower != is_strict) + (is_lower == is_strict ? 1 : 0);
    if (year < 1 || !(year < 200'000)) {
        return year < 1 ? (is_lower ? kEarliest - 1 : (date2j(1, 1, 1) - POSTGRES_EPOCH_JDATE) * kDay)
                        : (is_lower ? 190'000 * kYear : kLatest + 1);
    }
    return (date2j(static_cast<int>(year), 1, 1) - POSTGRES_EPOCH_JDATE) * kDay - (is_lower ? 0 : 1);
}

// The limit that a bound sets. Of an array, it is that of the element that lets the most pass.
template <class Limit>
std::optional<Micros> loosest(const Argument& bound, bool is_lower, const Limit& limit_of) {
    const Oid element = get_element_type(bound.type);
    if (element == InvalidOid) {
        return limit_of(bound);
    }
    std::optional<Micros> result;
    ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(bound.value), 0, nullptr);
    Datum value = 0;
    for (bool is_null = false; array_iterate(elements, &value, &is_null);) {
        if (!is_null) {
            const Micros time = limit_of(Argument{value, element});
            result = !result || (time < *result) == is_lower ? time : result;
        }
    }
    return result;
}

NullableDatum compute(FunctionCallInfo fcinfo) {
    int next = 0;
    const auto take = [&] {
        if (next == PG_NARGS()) {
            report_misuse();
        }
        const Argument argument{PG_GETARG_DATUM(next), get_fn_expr_argtype(fcinfo->flinfo, next)};
        ++next;
        return argument;
    };
    const auto take_text = [&]() -> std::string_view {
        return TextDatumGetCString(value_of(take(), TEXTOID));
    };

    const std::string_view comparison = take_text();
    if (comparison != "<" && comparison != "<=" && comparison != ">=" && comparison != ">") {
        report_misuse();
    }
    const bool is_lower = comparison.front() == '>';
    const bool is_strict = comparison.size() == 1;
    const Argument given = take();
    const bool is_year = next < PG_NARGS() && take_text() == kStepNames[0];
    next = is_year ? 3 : 2;
    const std::optional<Micros> value = loosest(given, is_lower, [&](const Argument& limit) {
        return is_year ? end_of_years(limit, is_lower, is_strict)
                       : micros_of(limit) + (!is_strict ? 0
                                             : is_lower ? 1
                                                        : -1);
    });
    if (!value) {
        return {0, true};
    }
    Bound bound{*value, is_lower};
    while (next < PG_NARGS()) {
        const auto* name = std::find(kStepNames.begin() + 1, kStepNames.end(), take_text());
        if (name == kStepNames.end()) {
            report_misuse();
        }
        const auto step = static_cast<Step>(name - kStepNames.begin());
        bound.undo(step, step > Step::to_instant ? take() : kNone);
    }
    return {TimestampTzGetDatum(bound.result()), false};
}

// A filter calls the function for every row, nearly always with the same arguments.
class LastCall {
public:
    explicit LastCall(FunctionCallInfo fcinfo)
        : values_(static_cast<Value*>(MemoryContextAllocZero(
              fcinfo->flinfo->fn_mcxt, sizeof(Value) * static_cast<std::size_t>(PG_NARGS())))) {
        for (int i = 0; i < PG_NARGS(); ++i) {
            const Oid type = get_fn_expr_argtype(fcinfo->flinfo, i);
            if (type == InvalidOid) {
                report_misuse();
            }
            get_typlenbyval(type, &values_[i].size, &values_[i].by_value);
        }
    }

    NullableDatum result(FunctionCallInfo fcinfo) {
        if (zone_ != session_timezone) {
            zone_ = nullptr;
        }
        for (int i = 0; i < PG_NARGS(); ++i) {
            Value& last = values_[i];
            const Datum value =
                last.size == -1 ? PointerGetDatum(PG_GETARG_VARLENA_PP(i)) : PG_GETARG_DATUM(i);
            if (zone_ == nullptr || !datumIsEqual(value, last.datum, last.by_value, last.size)) {
                zone_ = nullptr;
                MemoryContext before = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
                const Datum old = std::exchange(last.datum, datumCopy(value, last.by_value, last.size));
                MemoryContextSwitchTo(before);
                if (!last.by_value && old != 0) {
                    pfree(DatumGetPointer(old));
                }
            }
        }
        if (zone_ == nullptr) {
            result_ = compute(fcinfo);
            zone_ = session_timezone;
        }
        return result_;
    }

private:
    struct Value {
        Datum datum;
        int16 size;
        bool by_value;
    };

    Value* values_;
    const pg_tz* zone_ = nullptr;  // null while there is no result
    NullableDatum result_{};
};

}  // namespace

IDGEN_FUNCTION(time_bound) {
    FmgrInfo* call = fcinfo->flinfo;
    if (call->fn_extra == nullptr) {
        call->fn_extra = new (MemoryContextAlloc(call->fn_mcxt, sizeof(LastCall))) LastCall{fcinfo};
    }
    const NullableDatum result = static_cast<LastCall*>(call->fn_extra)->result(fcinfo);
    fcinfo->isnull = result.isnull;
    return result.value;
}

}  // namespace idgen::pg
