// What happens when the library is loaded.
#include "pg/boundary/postgres.hpp"
#include "pg/lease/worker.hpp"
#include "pg/planner/time_pushdown.hpp"
#include "pg/state/settings.hpp"

extern "C" {

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init() {
    idgen::pg::define_settings();
    idgen::pg::install_time_pushdown();
    idgen::pg::register_lease_worker();
}
}
