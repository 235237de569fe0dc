// xid_id(). Its bytes come from the lane of objectid().
#include "pg/formats/generate.hpp"
#include "pg/formats/random_tailed.hpp"

namespace idgen::pg {
namespace {

Datum next() {
    return text_datum(
        view(Xid::to_text(next_random_tailed<Xid, format_index("xid"), format_index("objectid")>())));
}

const TextGenerator as_text{"xid", [](const Format&) { return next(); }};

}  // namespace

IDGEN_FUNCTION(xid) {
    return next();
}

IDGEN_FUNCTION(xid_at) {
    return text_datum(view(Xid::to_text(random_tailed_at<Xid, format_index("xid")>(fcinfo))));
}

}  // namespace idgen::pg
