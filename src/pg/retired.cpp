// What stands behind the internal functions of earlier releases that nothing calls any more. They keep their
// names because dumps name them in GRANT lines.
#include "pg/boundary/postgres.hpp"

IDGEN_FUNCTION(retired) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("this internal function of idgen is no longer in use"),
            errhint("Call the functions that the manual describes."));
}
