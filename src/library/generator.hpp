// What the library's generators have in common.
#pragma once

#include <chrono>
#include <vector>

#include "../core/time.hpp"

namespace idgen {

// Finer clocks' time points end in 2262, before most formats do.
using Instant = std::chrono::sys_time<std::chrono::milliseconds>;

namespace library {

// Keeps a word that threads fight over from sharing a cache line.
inline constexpr std::size_t kCacheLine = 64;

constexpr Instant instant(UnixMs time) {
    return Instant{std::chrono::milliseconds{time}};
}

template <class Generator>
auto next_ids(Generator& generator, std::size_t count) {
    std::vector<decltype(generator.next_id())> ids(count);
    for (auto& id : ids) {
        id = generator.next_id();
    }
    return ids;
}

}  // namespace library
}  // namespace idgen
