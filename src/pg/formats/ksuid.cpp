// The ksuid family.
#include "pg/formats/generate.hpp"
#include "pg/formats/random_tailed.hpp"
#include "pg/planner/boundary_note.hpp"

namespace idgen::pg::ksuid_binding {
namespace {

constexpr FormatIndex kFormat = format_index("ksuid");
constexpr Syntax kSyntax{"KSUID", "A KSUID looks like 0ujtsYcgvSTl8PAuAdqWYSMnLOv, and its case matters."};

Ksuid::Value argument(FunctionCallInfo fcinfo) {
    const std::string_view text = text_argument(fcinfo, 0);
    return parsed_or_error(Ksuid::from_text(text), kSyntax, text);
}

Datum result(const Ksuid::Value& id) {
    return text_datum(view(Ksuid::to_text(id)));
}

Datum next() {
    return result(next_random_tailed<Ksuid, kFormat>());
}

const TextGenerator as_text{"ksuid", [](const Format&) { return next(); }};

}  // namespace

IDGEN_FUNCTION(ksuid) {
    return next();
}

IDGEN_FUNCTION(ksuid_at) {
    return result(random_tailed_at<Ksuid, kFormat>(fcinfo));
}

IDGEN_FUNCTION(ksuid_timestamp) {
    return time_datum(Ksuid::time_of(argument(fcinfo)));
}

IDGEN_FUNCTION(ksuid_from_timestamp) {
    return noted_boundary(fcinfo, result(Ksuid::boundary(time_argument(fcinfo, 0))));
}

IDGEN_FUNCTION(ksuid_parse) {
    const Ksuid::Value id = argument(fcinfo);
    return parse_result(fcinfo, Ksuid::time_of(id), bytea_datum(last_bytes<16>(id)));
}

}  // namespace idgen::pg::ksuid_binding
