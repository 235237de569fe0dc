// The xid family. Its bytes come from the lane of objectid().
#include "pg/formats/generate.hpp"
#include "pg/formats/random_tailed.hpp"
#include "pg/planner/boundary_note.hpp"

namespace idgen::pg::xid_binding {
namespace {

constexpr FormatIndex kFormat = format_index("xid");
constexpr Syntax kSyntax{"XID", "An XID looks like 9m4e2mr0ui3e8a215n4g."};

Xid::Value argument(FunctionCallInfo fcinfo) {
    const std::string_view text = text_argument(fcinfo, 0);
    return parsed_or_error(Xid::from_text(text), kSyntax, text);
}

Datum result(const Xid::Value& id) {
    return text_datum(view(Xid::to_text(id)));
}

Datum next() {
    return result(next_random_tailed<Xid, kFormat, format_index("objectid")>());
}

const TextGenerator as_text{"xid", [](const Format&) { return next(); }};

}  // namespace

IDGEN_FUNCTION(xid) {
    return next();
}

IDGEN_FUNCTION(xid_at) {
    return result(random_tailed_at<Xid, kFormat>(fcinfo));
}

IDGEN_FUNCTION(xid_timestamp) {
    return time_datum(Xid::time_of(argument(fcinfo)));
}

IDGEN_FUNCTION(xid_from_timestamp) {
    return noted_boundary(fcinfo, result(Xid::boundary(time_argument(fcinfo, 0))));
}

IDGEN_FUNCTION(xid_parse) {
    const Xid::Value id = argument(fcinfo);
    return parse_result(fcinfo, Xid::time_of(id), integer_datum(Xid::machine_id(id)),
                        integer_datum(Xid::process_id(id)), integer_datum(Xid::counter(id)));
}

}  // namespace idgen::pg::xid_binding
