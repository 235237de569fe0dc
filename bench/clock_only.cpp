// The least that any time-ordered generator can cost: a function that only reads the clock.
#include "core/clock.hpp"
#include "pg/boundary/datum.hpp"

extern "C" {
PG_MODULE_MAGIC;
}

static std::atomic<std::int64_t> counter;

IDGEN_FUNCTION(clock_only) {
    PG_RETURN_INT64(idgen::wall_clock_ms());
}

// The same, with a result of 16 bytes, which PostgreSQL has to allocate and free for each row.
IDGEN_FUNCTION(clock_only_uuid) {
    return idgen::pg::fixed_datum(std::array<idgen::UnixMs, 2>{idgen::wall_clock_ms(), 0});
}

// The same two with the one atomic addition that an order across connections takes.
IDGEN_FUNCTION(clock_and_counter) {
    PG_RETURN_INT64(++counter + idgen::wall_clock_ms());
}

IDGEN_FUNCTION(clock_and_counter_uuid) {
    return idgen::pg::fixed_datum(std::array<idgen::UnixMs, 2>{++counter, idgen::wall_clock_ms()});
}
