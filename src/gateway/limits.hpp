// The limits and the clock that all parts of the gateway share.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace idgen::gateway {

inline constexpr std::int64_t kMaxBatch = 10'000;
inline constexpr std::size_t kMaxRequestBytes = std::size_t{64} * 1024;
inline constexpr const char* kRequestTooLarge = "The request's body is larger than 64 kB (65536 bytes).";

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

}  // namespace idgen::gateway
