// The uuid_v7 family, and version 4 for idgen_generate.
#include "pg/formats/generate.hpp"
#include "pg/formats/random_tailed.hpp"
#include "pg/planner/boundary_note.hpp"

namespace idgen::pg::uuid_binding {
namespace {

constexpr FormatIndex kFormat = format_index("uuid_v7");

const TextGenerator v7_text{"uuid_v7", [](const Format&) {
                                return text_datum(view(Uuid::to_text(next_random_tailed<UuidV7, kFormat>())));
                            }};

const TextGenerator v4_text{"uuid_v4", [](const Format&) {
                                constexpr FormatIndex kV4 = format_index("uuid_v4");
                                return counted(kV4, text_datum(view(Uuid::to_text(Uuid::v4(random_bits)))));
                            }};

}  // namespace

IDGEN_FUNCTION(uuid_v7) {
    return fixed_datum(next_random_tailed<UuidV7, kFormat>());
}

IDGEN_FUNCTION(uuid_v7_at) {
    return fixed_datum(random_tailed_at<UuidV7, kFormat>(fcinfo));
}

IDGEN_FUNCTION(uuid_v7_timestamp) {
    const auto id = fixed_argument<Uuid::Value>(fcinfo, 0);
    if (!UuidV7::holds(id)) {
        PG_RETURN_NULL();
    }
    return time_datum(UuidV7::time_of(id));
}

IDGEN_FUNCTION(uuid_v7_from_timestamp) {
    return noted_boundary(fcinfo, fixed_datum(UuidV7::boundary(time_argument(fcinfo, 0))));
}

IDGEN_FUNCTION(uuid_v7_parse) {
    const auto id = fixed_argument<Uuid::Value>(fcinfo, 0);
    if (!UuidV7::holds(id)) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("UUID %s is not of version 7", excerpt(view(Uuid::to_text(id)))),
                errhint("idgen_inspect() reads UUIDs of every version."));
    }
    return parse_result(fcinfo, UuidV7::time_of(id), integer_datum(Uuid::version(id)),
                        integer_datum(UuidV7::rand_a(id)),
                        Int64GetDatum(static_cast<int64>(UuidV7::rand_b(id))));
}

}  // namespace idgen::pg::uuid_binding
