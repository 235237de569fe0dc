// A thread's cryptographic randomness, which a forked child does not inherit.
#pragma once

#include "../core/random_pool.hpp"
#include "process.hpp"

namespace idgen::library {

struct ThreadRandom {
    ProcessToken owner = 0;
    RandomPool pool;
};

extern constinit thread_local ThreadRandom thread_random;

// Throws std::system_error if the system has no randomness to give.
void fill_random(void* bytes, std::size_t size);

// Empties this thread's pool, and makes it `owner`'s.
void adopt_thread_random(ProcessToken owner);

inline constexpr auto random_bits = [] {
    if (const ProcessToken process = process_token(); thread_random.owner != process) [[unlikely]] {
        adopt_thread_random(process);
    }
    return thread_random.pool.take(fill_random);
};

}  // namespace idgen::library
