// The type objectid and its family.
#include "pg/formats/generate.hpp"
#include "pg/formats/native_type.hpp"
#include "pg/formats/random_tailed.hpp"

namespace idgen::pg::objectid_binding {
namespace {

constexpr FormatIndex kFormat = format_index("objectid");
constexpr Syntax kSyntax{"ObjectID", "An ObjectID looks like 507f1f77bcf86cd799439011."};
using Type = NativeType<ObjectId, kSyntax>;

const TextGenerator as_text{
    "objectid", [](const Format&) { return Type::as_text(next_random_tailed<ObjectId, kFormat>()); }};

}  // namespace

IDGEN_NATIVE_TYPE(objectid, Type)

IDGEN_FUNCTION(objectid) {
    return fixed_datum(next_random_tailed<ObjectId, kFormat>());
}

IDGEN_FUNCTION(objectid_at) {
    return fixed_datum(random_tailed_at<ObjectId, kFormat>(fcinfo));
}

IDGEN_FUNCTION(objectid_parse) {
    const ObjectId::Value id = Type::argument(fcinfo);
    return parse_result(fcinfo, ObjectId::time_of(id), integer_datum(ObjectId::machine_id(id)),
                        integer_datum(ObjectId::process_id(id)), integer_datum(ObjectId::counter(id)));
}

}  // namespace idgen::pg::objectid_binding
