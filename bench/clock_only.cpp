// The least that any time-ordered generator can cost: a function that only reads the clock.
#include "core/clock.hpp"
#include "pg/boundary/datum.hpp"

extern "C" {
PG_MODULE_MAGIC;
}

IDGEN_FUNCTION(clock_only) {
    PG_RETURN_INT64(idgen::wall_clock_ms());
}

// The same, with a result of 16 bytes, which PostgreSQL has to allocate and free for each row.
IDGEN_FUNCTION(clock_only_uuid) {
    return idgen::pg::fixed_datum(std::array<idgen::UnixMs, 2>{idgen::wall_clock_ms(), 0});
}
