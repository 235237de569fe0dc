// What happens when the library is loaded.
#include "core/release.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/lease/worker.hpp"
#include "pg/planner/time_pushdown.hpp"
#include "pg/settings/settings.hpp"
#include "pg/shmem/shared.hpp"

extern "C" {

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init() {
    idgen::pg::reserve_shared_memory();
    idgen::pg::define_settings();
    idgen::pg::install_time_pushdown();
    idgen::pg::register_lease_worker();
}
}

IDGEN_FUNCTION(version) {
    return idgen::pg::text_datum(idgen::kRelease);
}
