// The library's exceptions. The rest of the core returns results and never throws.
#pragma once

#include <stdexcept>
#include <string>

#include "../core/parsed.hpp"
#include "../core/time.hpp"

namespace idgen {

class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;

    // Whether the same call will keep failing, however long the caller waits.
    virtual bool permanent() const noexcept { return true; }
};

// A node, layout or option that no generator can use.
class InvalidArgumentError : public Error {
public:
    using Error::Error;
};

// A number or text that is no ID of the format.
class InvalidIdError : public Error {
public:
    using Error::Error;
};

// The clock is behind the newest ID, or the durable mark, by more than the tolerance.
class ClockRegressionError : public Error {
public:
    ClockRegressionError(UnixMs now, UnixMs resumes_at_ms);

    std::int64_t behind_ms() const noexcept { return behind_ms_; }
    bool permanent() const noexcept override { return false; }

private:
    std::int64_t behind_ms_;
};

// The clock reads a time that the format cannot hold.
class TimeRangeError : public Error {
public:
    TimeRangeError(UnixMs time, const TimeRange& range);
};

// A forked child asked for an ID under a node or a mark of its parent.
class ForkError : public Error {
public:
    ForkError();
};

// No lease is held, or it ends before the next ID.
class LeaseError : public Error {
public:
    using Error::Error;

    bool permanent() const noexcept override { return false; }
};

// A mark file is in use, or cannot be read or written.
class MarkFileError : public Error {
public:
    using Error::Error;

    bool permanent() const noexcept override { return false; }
};

namespace library {

template <class Failure = InvalidArgumentError>
std::int64_t in_range(const char* what, std::int64_t value, std::int64_t min, std::int64_t max) {
    if (value < min || value > max) {
        throw Failure{std::string{what} + ' ' + std::to_string(value) + " is outside the range " +
                      std::to_string(min) + " to " + std::to_string(max)};
    }
    return value;
}

// The start of `text`, between quotes and in a form that is safe in a log.
std::string quote(std::string_view text);

// A message for a parser's `error` in `text`, which should have been a `what`.
std::string describe(std::string_view what, std::string_view text, const TextError& error);

}  // namespace library
}  // namespace idgen
