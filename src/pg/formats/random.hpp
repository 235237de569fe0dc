// A backend's cryptographic randomness.
#pragma once

#include "core/random_pool.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

// Only the postmaster forks, and it never draws, so every backend starts with an empty pool.
// It is large because each call of pg_strong_random has a high fixed cost.
inline constinit RandomPoolOf<2048> random_pool;

[[gnu::cold, gnu::noinline]] inline void fill_random(void* bytes, std::size_t size) {
    if (!pg_strong_random(bytes, size)) {
        ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate random values"));
    }
}

inline constexpr auto random_bits = [] { return random_pool.take(fill_random); };

}  // namespace idgen::pg
