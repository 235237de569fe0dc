// Entry points that must exist, though nothing calls them.
#include "pg/boundary/postgres.hpp"

// Stands behind the internal routines of earlier releases, which dumps name in GRANT lines.
IDGEN_FUNCTION(retired) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("this internal function of idgen is no longer in use"),
            errhint("Run ALTER EXTENSION idgen UPDATE, and call the functions that the manual describes."));
}

#define IDGEN_RETIRED(name)           \
    IDGEN_FUNCTION(name) {            \
        return idgen_retired(fcinfo); \
    }

// The install script looks for this name, to learn that the connection has not loaded an older library.
IDGEN_RETIRED(release_1_2)

// The catalog of 1.0 backfilled through these.
IDGEN_RETIRED(backfill_claim)
IDGEN_RETIRED(backfill_ids)
