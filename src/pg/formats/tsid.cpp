// The text of a TSID. The snowflake family makes and reads the number.
#include "core/formats/tsid.hpp"

#include "pg/formats/layout.hpp"

namespace idgen::pg::tsid_binding {
namespace {

constexpr Syntax kSyntax{"TSID", "A TSID looks like 0VPNPZ0K620V7."};

}  // namespace

IDGEN_FUNCTION(tsid_to_text) {
    return text_datum(view(Tsid::to_text(id_argument(fcinfo, kTsid))));
}

IDGEN_FUNCTION(tsid_from_text) {
    const std::string_view text = text_argument(fcinfo, 0);
    PG_RETURN_INT64(id_in_range(parsed_or_error(Tsid::from_text(text), kSyntax, text), kTsid));
}

}  // namespace idgen::pg::tsid_binding
