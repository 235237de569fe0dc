#include "pg/planner/id_bound.hpp"

#include <algorithm>
#include <bit>

#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/boundary/version.hpp"
#include "pg/formats/formats.hpp"

extern "C" {
#include <catalog/pg_type.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace idgen::pg {
namespace {

enum Position { kComparison, kTime, kFormat, kPattern };

constexpr Syntax kPatternSyntax{"ID", "The pattern must be an ID of the format."};

// What a call site remembers, because it may run for every row.
struct Site {
    std::string_view format_text;
    TimeRange time;
    std::optional<Layout> layout;
    std::size_t size;
    Oid time_type;
    std::optional<TextKey> text;  // if the IDs are text
};

const Site& site_of(FunctionCallInfo fcinfo) {
    FmgrInfo* call = fcinfo->flinfo;
    const std::string_view text = text_argument(fcinfo, kFormat);
    auto* site = static_cast<Site*>(call->fn_extra);
    if (site != nullptr && site->format_text == text) [[likely]] {
        return *site;
    }
    const Format format = format_argument(fcinfo, kFormat);
    const Oid type = get_fn_expr_argtype(call, kPattern);
    if (!format.time || !type_holds(type, format, get_func_namespace(call->fn_oid))) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("type %s does not sort IDs of format \"%s\" by time", format_type_be(type),
                       format.name.data()));
    }
    void* memory = MemoryContextAlloc(call->fn_mcxt, sizeof(Site) + text.size());
    char* copy = static_cast<char*>(memory) + sizeof(Site);
    call->fn_extra = new (memory) Site{{copy, text.copy(copy, text.size())},
                                       *format.time,
                                       format.layout,
                                       format.bits / 8,
                                       get_fn_expr_argtype(call, kTime),
                                       type == TEXTOID ? format.text_key : std::nullopt};
    if (site != nullptr) {
        pfree(site);
    }
    return *static_cast<Site*>(memory);
}

// The first tick (for > and >=) or the last (for < and <=) whose start passes the comparison with `instant`.
std::optional<std::int64_t> outermost_tick(const TimeRange& time, std::string_view comparison,
                                           TimestampTz instant) {
    // Times are whole microseconds, so >= and < are > and <= with the microsecond before.
    if (comparison == ">=" || comparison == "<") {
        instant -= TIMESTAMP_NOT_FINITE(instant) ? 0 : 1;
    } else if (comparison != ">" && comparison != "<=") {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the comparison must be <, <=, >= or >"));
    }
    const auto last = static_cast<std::int64_t>(time.tick_of(std::min(time.end_ms(), kTimestampEndMs) - 1));
    const std::int64_t holding = floor_div(to_unix_ms(instant) - time.first_ms, time.tick_ms);
    if (comparison.front() == '>') {
        return holding < last ? std::optional{std::max<std::int64_t>(holding + 1, 0)} : std::nullopt;
    }
    return holding >= 0 ? std::optional{std::min(holding, last)} : std::nullopt;
}

Datum with_tick(const Site& site, Datum pattern, std::uint64_t tick) {
    if (site.layout) {
        const std::int64_t id = DatumGetInt64(pattern);
        return Int64GetDatum(site.layout->pack(tick, site.layout->node_of(id), site.layout->sequence_of(id)));
    }
    const auto rest =
        static_cast<unsigned>(64 - std::countr_zero(static_cast<std::uint64_t>(site.time.ticks)));
    const std::uint64_t head =
        big_endian(tick << rest | (big_endian(fixed_value<std::uint64_t>(pattern)) & low_bits(rest)));
    void* id = std::memcpy(palloc(site.size), DatumGetPointer(pattern), site.size);
    return PointerGetDatum(std::memcpy(id, &head, sizeof head));
}

}  // namespace

// uuid and the native types all sort by their bytes, so any of them that has the format's size will do.
bool type_holds(Oid type, const Format& format, Oid schema) {
    if (format.layout) {
        return type == INT8OID;
    }
    if (type == TEXTOID) {
        return format.text_key.has_value();
    }
    const auto is_the_type = [&](const Format& native) {
        return type == GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(native.sql_type.data()),
                                       ObjectIdGetDatum(schema));
    };
    return get_typlen(type) * 8 == static_cast<int>(format.bits) &&
           (type == UUIDOID || std::any_of(kFormats.begin(), kFormats.end(), is_the_type));
}

Datum outermost_id(Oid type, const Format& format, std::string_view prefix, bool is_last) {
    const UnixMs time = is_last ? kDistantFuture : kDistantPast;
    if (format.layout) {
        return Int64GetDatum(format.layout->boundary(time));
    }
    if (type == TEXTOID) {
        return text_datum(view(format.text_key->boundary(prefix, time)));
    }
    if (format.name == "uuid_v7") {
        return fixed_datum(UuidV7::boundary(time));
    }
    return PointerGetDatum(std::memset(palloc(format.bits / 8), is_last ? 0xFF : 0, format.bits / 8));
}

// Given the format's smallest ID as the pattern, this is the smallest whose time is > or >= t; given the
// largest, the largest whose time is < or <= t. It is NULL if there is none, and that is what keeps a filter
// exact at the ends of the format's range, where F_from_timestamp saturates.
IDGEN_FUNCTION(id_bound) {
    const Site& site = site_of(fcinfo);
    const std::optional<std::int64_t> tick = outermost_tick(
        site.time, text_argument(fcinfo, kComparison), instant_of(PG_GETARG_DATUM(kTime), site.time_type));
    if (!tick) {
        PG_RETURN_NULL();
    }
    if (site.text) {
        const std::string_view pattern = text_argument(fcinfo, kPattern);
        const UnixMs time = site.time.start_of(static_cast<std::uint64_t>(*tick));
        return text_datum(
            view(parsed_or_error(site.text->with_time(pattern, time), kPatternSyntax, pattern)));
    }
    return with_tick(site, PG_GETARG_DATUM(kPattern), static_cast<std::uint64_t>(*tick));
}

}  // namespace idgen::pg
