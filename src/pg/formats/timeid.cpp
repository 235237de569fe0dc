// The type timeid and its family.
#include "pg/formats/generate.hpp"
#include "pg/formats/native_type.hpp"
#include "pg/formats/random_tailed.hpp"

namespace idgen::pg::timeid_binding {
namespace {

constexpr FormatIndex kFormat = format_index("timeid");
constexpr Syntax kSyntax{"TimeId", "A TimeId looks like Y0mN3hTqR8uV1xZ5bD7fKw, and its case matters."};
using Type = NativeType<TimeId, kSyntax>;

const TextGenerator as_text{
    "timeid", [](const Format&) { return Type::as_text(next_random_tailed<TimeId, kFormat>()); }};

}  // namespace

IDGEN_NATIVE_TYPE(timeid, Type)

IDGEN_FUNCTION(timeid) {
    return fixed_datum(next_random_tailed<TimeId, kFormat>());
}

IDGEN_FUNCTION(timeid_at) {
    return fixed_datum(random_tailed_at<TimeId, kFormat>(fcinfo));
}

IDGEN_FUNCTION(timeid_parse) {
    const TimeId::Value id = Type::argument(fcinfo);
    return parse_result(fcinfo, TimeId::time_of(id), bytea_datum(TimeId::randomness(id)));
}

}  // namespace idgen::pg::timeid_binding
