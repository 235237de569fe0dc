// idgen_inspect and idgen_diagram.
#include "core/inspect/inspect.hpp"

#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/boundary/guard.hpp"
#include "pg/formats/formats.hpp"
#include "pg/formats/json_tokens.hpp"

extern "C" {
#include <access/xact.h>
#include <catalog/pg_type.h>
#include <utils/lsyscache.h>
}

namespace idgen::pg {
namespace {

struct Request {
    std::string_view text;
    bool is_number = false;
    JsonTokens json{};
    std::optional<Format> format{};
    UnixMs now = to_unix_ms(GetCurrentStatementStartTimestamp());

    Pasted id() const { return is_number ? Pasted::from_number(text) : Pasted::from_text(text, json); }
};

[[noreturn]] void report_lost_digits(std::string_view text) {
    ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
            errmsg("\"%s\" is not an ID: a spreadsheet or a float has lost its digits", excerpt(text)),
            errdetail("A floating-point number keeps about 15 digits, and a 64-bit ID has up to 19."),
            errhint("Take the ID from its source again, and keep it as text on the way."));
}

// The parser has turned a literal such as 1.74872E+18 into an integer, which only its zeros give away.
std::string_view numeric_text(Datum number) {
    const std::string_view text =
        DatumGetCString(DirectFunctionCall1(numeric_out, DirectFunctionCall1(numeric_trim_scale, number)));
    if (text.size() > 15 && text.size() < 20 && text.ends_with("000000000")) {
        report_lost_digits(text);
    }
    return text;
}

// A native type is named after its format, and every format of its width reads its bytes in hex.
Request native_request(Oid type, Datum id) {
    const auto size = static_cast<std::size_t>(get_typlen(type));
    char* hex = static_cast<char*>(palloc(2 * size));
    hex_encode(DatumGetCString(id), size, hex);
    Request request{.text = {hex, 2 * size}};
    const std::string_view name = format_type_be_qualified(type);
    if (const FormatIndex index = format_index(name.substr(name.rfind('.') + 1)); index != kCustomFormat) {
        request.format = kFormats[index];
    }
    return request;
}

// All overloads share their entry point.
Request id_request(FunctionCallInfo fcinfo) {
    Oid* types = nullptr;
    int count = 0;
    get_func_signature(fcinfo->flinfo->fn_oid, &types, &count);
    const Datum id = PG_GETARG_DATUM(0);
    switch (types[0]) {
        case TEXTOID: {
            const std::string_view text = text_argument(fcinfo, 0);
            return {.text = text, .json = json_tokens(json_in(text))};
        }
        case NUMERICOID:
            return {.text = numeric_text(id), .is_number = true};
        case INT2OID:
        case INT4OID:
        case INT8OID:
        case UUIDOID: {
            Oid output = InvalidOid;
            bool varlena = false;
            getTypeOutputInfo(types[0], &output, &varlena);
            return {.text = OidOutputFunctionCall(output, id), .is_number = types[0] != UUIDOID};
        }
        default:
            return native_request(types[0], id);
    }
}

Request read_request(FunctionCallInfo fcinfo) {
    Request request = id_request(fcinfo);
    if (!PG_ARGISNULL(1)) {
        request.format = format_argument(fcinfo, 1, find_readable_format);
    }
    return request;
}

[[noreturn]] void report_misfit(const Request& request) {
    const Misfit misfit = guarded([&] { return explain_misfit(request.id(), request.format, request.now); });
    const std::string_view text = guarded([&] { return request.id().text; });
    switch (misfit.kind) {
        case Misfit::Kind::empty:
            ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
                    errmsg("there is no ID in \"%s\"", excerpt(request.text)), errhint("Pass one whole ID."));
        case Misfit::Kind::several:
            ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
                    errmsg("there is more than one ID in \"%s\"", excerpt(request.text)),
                    errhint("Pass one ID at a time."));
        case Misfit::Kind::too_long:
            ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
                    errmsg("text of %zu bytes is too long to inspect", text.size()),
                    errdetail("The limit is %zu bytes.", kMaxPastedBytes), errhint("Pass only the ID."));
        case Misfit::Kind::lost_digits:
            report_lost_digits(text);
        case Misfit::Kind::out_of_range:
            ereport(
                ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
                errmsg("ID %s is outside the range 0 to " INT64_FORMAT, excerpt(trim(request.text)),
                       misfit.max_id),
                errhint(request.format ? "Leave the format out to see every reading."
                                       : "Check that no digit was added, and that the ID did not overflow."));
        case Misfit::Kind::bad_text:
            break;
    }
    const char* closest = misfit.closest.data();
    report_bad_text(
        request.format
            ? Syntax{psprintf("%s ID", closest), "Leave the format out to see every reading."}
            : Syntax{psprintf("ID of any format (%s comes closest)", closest),
                     "Check that the ID was copied whole. The view idgen_formats lists the formats."},
        text, misfit.error);
    pg_unreachable();
}

struct Row {
    const char* format;
    std::optional<UnixMs> time;
    unsigned microseconds;
    const char* components;
};

struct Rows {
    TupleDesc type;
    std::array<Row, kMaxReadings> rows{};
    std::size_t count = 0;
};

Rows inspected_rows(FunctionCallInfo fcinfo) {
    Rows result{result_type(fcinfo)};
    if (PG_ARGISNULL(0)) {
        return result;
    }
    const Request request = read_request(fcinfo);
    guarded([&] {
        for (const Reading& reading : inspect(request.id(), request.format, request.now)) {
            result.rows.at(result.count++) = {export_string(reading.format), reading.time,
                                              reading.microseconds, export_string(reading.components_json())};
        }
        return true;
    });
    if (result.count == 0) {
        report_misfit(request);
    }
    return result;
}

Datum reading_datum(TupleDesc type, const Row& row) {
    const Column time =
        row.time ? TimestampTzGetDatum(DatumGetTimestampTz(time_datum(*row.time)) + row.microseconds)
                 : Column{};
    return row_datum(
        type, {text_datum(row.format), time, DirectFunctionCall1(jsonb_in, CStringGetDatum(row.components))});
}

}  // namespace

IDGEN_FUNCTION(inspect) {
    return set_result(
        fcinfo, [&] { return inspected_rows(fcinfo); },
        [](const Rows& result, std::uint64_t index) {
            return index < result.count ? reading_datum(result.type, result.rows[index]) : Column{};
        });
}

IDGEN_FUNCTION(diagram) {
    if (PG_ARGISNULL(0)) {
        PG_RETURN_NULL();
    }
    const Request request = read_request(fcinfo);
    const char* drawing = guarded([&] {
        const std::vector<Reading> readings = inspect(request.id(), request.format, request.now);
        return readings.empty() ? nullptr : export_string(diagram(readings, request.now));
    });
    if (drawing == nullptr) {
        report_misfit(request);
    }
    return text_datum(drawing);
}

}  // namespace idgen::pg
