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

private:
    std::int64_t behind_ms_;
};

// The clock reads a time that the format cannot hold.
class TimeRangeError : public Error {
public:
    TimeRangeError(UnixMs time, const TimeRange& range);
};

// A SnowflakeGenerator was asked for an ID in a forked child of the process that made it.
class ForkError : public Error {
public:
    ForkError();
};

namespace library {

// A message for a parser's `error` in `text`, which should have been a `what`.
std::string describe(std::string_view what, std::string_view text, const TextError& error);

}  // namespace library
}  // namespace idgen
