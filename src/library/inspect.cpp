#include "inspect.hpp"

#include "../core/clock.hpp"
#include "../core/inspect/inspect.hpp"

namespace idgen {
namespace {

using library::quote;

std::optional<Format> readable_format(std::string_view name) {
    if (name.empty()) {
        return std::nullopt;
    }
    const Parsed<Format> format = find_readable_format(name);
    if (!format) {
        throw InvalidArgumentError{library::describe("format", name, format.error())};
    }
    return *format;
}

std::string describe(const Misfit& misfit, const Pasted& id, bool format_given) {
    switch (misfit.kind) {
        case Misfit::Kind::empty:
            return "there is no ID in the text";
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

std::string created_at(const Reading& reading, UnixMs time) {
    std::string text = to_iso_time(time);
    if (reading.microseconds != 0) {
        text.insert(text.size() - 1, std::to_string(1000 + reading.microseconds).substr(1));
    }
    return text;
}

}  // namespace

std::vector<Reading> inspect_id(std::string_view text, std::string_view format) {
    const std::optional<Format> wanted = readable_format(format);
    const Pasted id = Pasted::from_text(text);
    const UnixMs now = wall_clock_ms();
    std::vector<Reading> readings = inspect(id, wanted, now);
    if (readings.empty()) {
        throw InvalidIdError{describe(explain_misfit(id, wanted, now), id, wanted.has_value())};
    }
    return readings;
}

std::string to_json(const Reading& reading) {
    using library::json_string;
    const std::optional<UnixMs> time = reading.time;
    return R"({"format": )" + json_string(reading.format) + R"(, "id": )" + json_string(reading.text) +
           R"(, "created_at": )" + (time ? json_string(created_at(reading, *time)) : "null") +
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
