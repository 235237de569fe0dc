#include "errors.hpp"

namespace idgen {
namespace {

using library::quote;

std::string found_instead(std::string_view text, const TextError& error) {
    switch (error.kind) {
        case TextError::Kind::length:
            return "a length of " + std::to_string(error.where.size());
        case TextError::Kind::character:
            return quote(error.where.substr(0, 1)) + " at position " +
                   std::to_string(error.where.data() - text.data() + 1);
        case TextError::Kind::phrase:
            break;
    }
    return quote(error.where);
}

}  // namespace

ClockRegressionError::ClockRegressionError(UnixMs now, UnixMs resumes_at_ms)
    : Error("the clock is " + std::to_string(resumes_at_ms - now) +
            " ms behind the newest ID; generation resumes when it reaches " + to_iso_time(resumes_at_ms)),
      behind_ms_(resumes_at_ms - now) {}

TimeRangeError::TimeRangeError(UnixMs time, const TimeRange& range)
    : Error("time " + to_iso_time(time) + " is out of range: the format holds times from " +
            to_iso_time(range.first_ms) + " to " + to_iso_time(range.last_ms())) {}

ForkError::ForkError()
    : Error(
          "this generator, its node or its mark was made before fork() and would repeat the parent's IDs; "
          "make one in the child, with a node and a mark of its own") {}

std::string library::quote(std::string_view text) {
    constexpr std::size_t kExcerptBytes = 100;
    std::string excerpt{text.substr(0, kExcerptBytes)};
    for (char& c : excerpt) {
        c = c >= ' ' && c <= '~' ? c : '?';
    }
    return '"' + excerpt + (text.size() > kExcerptBytes ? "...\"" : "\"");
}

std::string library::describe(std::string_view what, std::string_view text, const TextError& error) {
    return "invalid " + std::string{what} + ' ' + quote(text) + ": expected " + error.expected + ", not " +
           found_instead(text, error);
}

}  // namespace idgen
