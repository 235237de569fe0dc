// The type ulid and its family.
#include "pg/formats/generate.hpp"
#include "pg/formats/native_type.hpp"
#include "pg/formats/random_tailed.hpp"

namespace idgen::pg::ulid_binding {
namespace {

constexpr FormatIndex kFormat = format_index("ulid");
constexpr Syntax kSyntax{"ULID", "A ULID looks like 01ARZ3NDEKTSV4RRFFQ69G5FAV."};
using Type = NativeType<Ulid, kSyntax>;

const TextGenerator as_text{"ulid",
                            [](const Format&) { return Type::as_text(next_random_tailed<Ulid, kFormat>()); }};

}  // namespace

IDGEN_NATIVE_TYPE(ulid, Type)

IDGEN_FUNCTION(ulid) {
    return fixed_datum(next_random_tailed<Ulid, kFormat>());
}

IDGEN_FUNCTION(ulid_at) {
    return fixed_datum(random_tailed_at<Ulid, kFormat>(fcinfo));
}

IDGEN_FUNCTION(ulid_parse) {
    const Ulid::Value id = Type::argument(fcinfo);
    return parse_result(fcinfo, Ulid::time_of(id), bytea_datum(Ulid::randomness(id)));
}

}  // namespace idgen::pg::ulid_binding
