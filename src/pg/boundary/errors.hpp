// The errors that several functions share, each with its SQLSTATE.
#pragma once

#include "core/parsed.hpp"
#include "core/time.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

// A kind of text that we parse, for messages.
struct Syntax {
    const char* name;
    const char* hint;
    int code = ERRCODE_INVALID_TEXT_REPRESENTATION;
};

// The start of `text`, short enough for a message.
const char* excerpt(std::string_view text);

// "2024-01-20 15:00:00.123 UTC", whatever the session's settings.
const char* time_for_message(UnixMs time);

// Raises the error. In an input function that was asked for soft errors, it records the error and returns.
void report_bad_text(const Syntax& syntax, std::string_view text, const TextError& error,
                     Node* soft = nullptr);

template <class T>
T parsed_or_error(const Parsed<T>& parsed, const Syntax& syntax, std::string_view text,
                  Node* soft = nullptr) {
    if (!parsed) [[unlikely]] {
        report_bad_text(syntax, text, parsed.error(), soft);
    }
    return *parsed;
}

[[noreturn]] void report_out_of_range(const char* what, std::int64_t value, std::int64_t min,
                                      std::int64_t max, const char* hint);

// A shard, a node or a sequence. `max` must fit the result.
inline std::uint32_t field_in_range(
    const char* what, std::int64_t value, std::int64_t min, std::int64_t max,
    const char* hint = "Pass a value that fits the field; none is wrapped around.") {
    if (value < min || value > max) [[unlikely]] {
        report_out_of_range(what, value, min, max, hint);
    }
    return static_cast<std::uint32_t>(value);
}

[[noreturn]] void report_time_out_of_range(UnixMs time, const TimeRange& range);

inline UnixMs time_in_range(UnixMs time, const TimeRange& range) {
    if (!range.contains(time)) [[unlikely]] {
        report_time_out_of_range(time, range);
    }
    return time;
}

}  // namespace idgen::pg
