#include "inspect.hpp"

#include "../core/clock.hpp"
#include "json.hpp"

namespace idgen {
namespace {

using library::quote;

std::string misfit_message(const Misfit& misfit, const Pasted& id, bool format_given) {
    switch (misfit.kind) {
        case Misfit::Kind::empty:
            return "there is no ID in the text";
        case Misfit::Kind::several:
            return "there is more than one ID in " + quote(id.text);
        case Misfit::Kind::too_long:
            return "the text is too long to inspect: the limit is " + std::to_string(kMaxPastedBytes) +
                   " bytes";
        case Misfit::Kind::lost_digits:
            return quote(id.text) + " is not an ID: a spreadsheet or a float has lost its digits";
        case Misfit::Kind::out_of_range:
            return "ID " + quote(id.text) + " is outside the range 0 to " + std::to_string(misfit.max_id);
        case Misfit::Kind::bad_text:
            break;
    }
    const std::string closest{misfit.closest};
    return library::describe(
        format_given ? closest + " ID" : "ID of any format (" + closest + " comes closest)", id.text,
        misfit.error);
}

}  // namespace

std::optional<Format> library::readable_format(std::string_view name) {
    if (name.empty()) {
        return std::nullopt;
    }
    const Parsed<Format> format = find_readable_format(name);
    if (!format) {
        throw InvalidArgumentError{library::describe("format", name, format.error())};
    }
    return *format;
}

std::vector<Reading> library::read_id(const Pasted& id, const std::optional<Format>& format,
                                      const ColumnFormat& column) {
    const UnixMs now = wall_clock_ms();
    std::vector<Reading> readings = inspect(id, format, now, column);
    if (readings.empty()) {
        throw InvalidIdError{misfit_message(explain_misfit(id, format, now), id, format.has_value())};
    }
    return readings;
}

std::vector<Reading> inspect_id(std::string_view text, std::string_view format) {
    const std::optional<Format> wanted = library::readable_format(format);
    std::vector<Reading> readings;
    library::find_id(text, [&](const Pasted& id) { readings = library::read_id(id, wanted); });
    return readings;
}

std::string library::created_at(const Reading& reading) {
    std::string text = reading.time ? to_iso_time(*reading.time) : "";
    if (reading.microseconds != 0) {
        text.insert(text.size() - 1, std::to_string(1000 + reading.microseconds).substr(1));
    }
    return text;
}

std::string to_json(const Reading& reading) {
    using library::json_string;
    const std::optional<UnixMs> time = reading.time;
    return R"({"format": )" + json_string(reading.format) + R"(, "id": )" + json_string(reading.text) +
           R"(, "created_at": )" + (time ? json_string(library::created_at(reading)) : "null") +
           R"(, "unix_ms": )" + (time ? std::to_string(*time) : "null") + R"(, "components": )" +
           reading.components_json() + '}';
}

std::string to_diagram(const std::vector<Reading>& readings) {
    return readings.empty() ? "" : diagram(readings, wall_clock_ms());
}

std::string library::json_string(std::string_view text) {
    std::string json = "\"";
    for (const char c : text) {
        json += c == '"' || c == '\\' ? "\\" : "";
        json += c >= ' ' && c <= '~' ? c : '?';
    }
    return json + '"';
}

}  // namespace idgen
