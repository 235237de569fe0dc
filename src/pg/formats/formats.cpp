#include "pg/formats/formats.hpp"

#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/formats/layout.hpp"

extern "C" {
#include <lib/stringinfo.h>
}

namespace idgen::pg {
namespace {

Column instant_column(UnixMs time) {
    return time < kTimestampEndMs ? time_datum(time) : TimestampTzGetDatum(DT_NOEND);
}

Datum description_row(TupleDesc type, const Format& format) {
    constexpr std::array kOrderings{"increasing per node", "increasing per shard", "increasing per server",
                                    "none"};
    const std::optional<TimeRange>& time = format.time;
    return row_datum(
        type,
        {text_datum(format.name), integer_datum(format.bits), text_datum(format.sql_type),
         time ? instant_column(time->first_ms) : Column{}, time ? instant_column(time->last_ms()) : Column{},
         format.ids_per_ms > 0 ? Float8GetDatum(format.ids_per_ms) : Column{},
         text_datum(kOrderings[static_cast<std::size_t>(format.scope)]),
         time ? Int32GetDatum(static_cast<int32>(time->tick_ms)) : Column{},
         format.family.empty() ? Column{} : text_datum(format.family),
         format.layout ? fixed_datum(*format.layout) : Column{}, BoolGetDatum(format.text_sorts)});
}

Datum traits_row(TupleDesc type, const Format& format) {
    constexpr std::array kScopes{"node", "shard", "server", "none"};
    constexpr std::array kGenerations{"sequenced", "tailed", "random", "never"};
    return row_datum(type,
                     {text_datum(format.name), text_datum(kScopes[static_cast<std::size_t>(format.scope)]),
                      text_datum(kGenerations[static_cast<std::size_t>(format.generation)]),
                      BoolGetDatum(format.takes_prefix), BoolGetDatum(format.may_lack_time),
                      text_datum(format.generators), BoolGetDatum(format.in_plain_edition),
                      format.text_key ? text_datum(format.text_key->alphabet->digits()) : Column{}});
}

// A row for the format in the first argument, or for every format if that is NULL.
Datum format_rows(FunctionCallInfo fcinfo, Datum (*row)(TupleDesc, const Format&)) {
    const bool all = PG_ARGISNULL(0);
    return set_result(
        fcinfo, [&] { return result_type(fcinfo); },
        [&](TupleDesc type, std::uint64_t index) -> std::optional<Datum> {
            if (index >= (all ? kFormats.size() : 1)) {
                return std::nullopt;
            }
            return row(type, all ? kFormats[index] : format_argument(fcinfo, 0));
        });
}

}  // namespace

Format format_argument(FunctionCallInfo fcinfo, int index, Parsed<Format> (*find)(std::string_view)) {
    const std::string_view text = text_argument(fcinfo, index);
    const Parsed<Format> format = find(text);
    if (!format && text.find('=') == std::string_view::npos) {
        StringInfoData names;
        initStringInfo(&names);
        for (const Format& known : kFormats) {
            appendStringInfo(&names, "%s, ", known.name.data());
        }
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("unknown ID format \"%s\"", excerpt(text)),
                errhint("Use %sor the description of a layout.", names.data));
    }
    return parsed_or_error(format, kLayoutSyntax, text);
}

IDGEN_FUNCTION(describe_format) {
    return format_rows(fcinfo, description_row);
}

IDGEN_FUNCTION(format_traits) {
    return format_rows(fcinfo, traits_row);
}

IDGEN_FUNCTION(layout_presets) {
    return set_result(
        fcinfo, [&] { return result_type(fcinfo); },
        [&](TupleDesc type, std::uint64_t index) -> std::optional<Datum> {
            if (index >= kPresets.size()) {
                return std::nullopt;
            }
            const Layout& layout = kPresets[index].layout;
            return row_datum(
                type,
                {text_datum(kPresets[index].name), fixed_datum(layout), Int64GetDatum(layout.epoch_ms),
                 Int32GetDatum(static_cast<int32>(layout.time().tick_ms)), integer_datum(layout.time_bits),
                 integer_datum(layout.node_bits), integer_datum(layout.worker_bits),
                 integer_datum(layout.sequence_bits), BoolGetDatum(layout.sequence_first)});
        });
}

}  // namespace idgen::pg
