// ksuid().
#include "pg/formats/generate.hpp"
#include "pg/formats/random_tailed.hpp"

namespace idgen::pg {
namespace {

Datum next() {
    return text_datum(view(Ksuid::to_text(next_random_tailed<Ksuid, format_index("ksuid")>())));
}

const TextGenerator as_text{"ksuid", [](const Format&) { return next(); }};

}  // namespace

IDGEN_FUNCTION(ksuid) {
    return next();
}

IDGEN_FUNCTION(ksuid_at) {
    return text_datum(view(Ksuid::to_text(random_tailed_at<Ksuid, format_index("ksuid")>(fcinfo))));
}

}  // namespace idgen::pg
