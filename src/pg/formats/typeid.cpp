// The typeid family. Its UUIDs come from uuid_v7()'s lane.
#include "core/formats/typeid.hpp"

#include "pg/formats/generate.hpp"
#include "pg/formats/random_tailed.hpp"
#include "pg/planner/boundary_note.hpp"

namespace idgen::pg::typeid_binding {
namespace {

constexpr Syntax kSyntax{"TypeID",
                         "A TypeID is in lower case and looks like user_01h455vb4pex5vsknk084sn02q."};
constexpr Syntax kPrefixSyntax{"TypeID prefix", "Use a name such as user or api_key, or the empty string.",
                               ERRCODE_INVALID_PARAMETER_VALUE};

std::string_view prefix_argument(FunctionCallInfo fcinfo, int index) {
    const std::string_view prefix = text_argument(fcinfo, index);
    if (const auto error = TypeId::check_prefix(prefix)) {
        report_bad_text(kPrefixSyntax, prefix, *error);
    }
    return prefix;
}

TypeId typeid_argument(FunctionCallInfo fcinfo) {
    const std::string_view text = text_argument(fcinfo, 0);
    return parsed_or_error(TypeId::from_text(text), kSyntax, text);
}

Datum typeid_datum(std::string_view prefix, const Uuid::Value& uuid) {
    return text_datum(view(TypeId{prefix, uuid}.to_text()));
}

Datum next(std::string_view prefix) {
    return typeid_datum(prefix,
                        next_random_tailed<UuidV7, format_index("typeid"), format_index("uuid_v7")>());
}

const TextGenerator as_text{"typeid", [](const Format&) { return next(""); }};

}  // namespace

IDGEN_FUNCTION(typeid) {
    return next(prefix_argument(fcinfo, 0));
}

IDGEN_FUNCTION(typeid_make) {
    return typeid_datum(prefix_argument(fcinfo, 0), fixed_argument<Uuid::Value>(fcinfo, 1));
}

IDGEN_FUNCTION(typeid_timestamp) {
    const TypeId id = typeid_argument(fcinfo);
    if (!UuidV7::holds(id.uuid)) {
        PG_RETURN_NULL();
    }
    return time_datum(UuidV7::time_of(id.uuid));
}

IDGEN_FUNCTION(typeid_from_timestamp) {
    return noted_boundary(
        fcinfo, typeid_datum(prefix_argument(fcinfo, 1), UuidV7::boundary(time_argument(fcinfo, 0))));
}

// The specification lets a TypeID hold any UUID, and only version 7 has a time.
IDGEN_FUNCTION(typeid_parse) {
    const TypeId id = typeid_argument(fcinfo);
    if (!UuidV7::holds(id.uuid)) {
        return row_datum(fcinfo, {Column{}, Column{}, text_datum(id.prefix), fixed_datum(id.uuid)});
    }
    return parse_result(fcinfo, UuidV7::time_of(id.uuid), text_datum(id.prefix), fixed_datum(id.uuid));
}

IDGEN_FUNCTION(typeid_is_valid) {
    if (PG_ARGISNULL(0)) {
        PG_RETURN_NULL();
    }
    const Parsed<TypeId> id = TypeId::from_text(text_argument(fcinfo, 0));
    PG_RETURN_BOOL(id && (PG_ARGISNULL(1) || id->prefix == text_argument(fcinfo, 1)));
}

}  // namespace idgen::pg::typeid_binding
