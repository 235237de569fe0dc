// Shares a source of IDs among the requests of both protocols.
#pragma once

#include <mutex>

#include "gateway/id_source.hpp"

namespace idgen::gateway {

inline constexpr const char* kBadCount = "count must be a whole number from 1 to 10000.";

class IdService {
public:
    IdService(IdSource& source, std::chrono::milliseconds timeout) : source_(source), timeout_(timeout) {}

    // Throws Failure.
    Batch generate(const Order& order, std::int64_t count);
    // False if generate() takes a few milliseconds at worst.
    bool may_wait(const Order& order, std::int64_t count) const;

    IdSource& source() const { return source_; }

private:
    IdSource& source_;
    std::chrono::milliseconds timeout_;
    // One for each format, and one for all other layouts.
    std::array<std::timed_mutex, kCustomFormat + 1> slow_turns_;
};

}  // namespace idgen::gateway
