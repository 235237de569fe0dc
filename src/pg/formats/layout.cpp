// The type snowflake_layout. It is stored as a Layout, and its binary form is its text.
#include "pg/formats/layout.hpp"

#include "pg/boundary/guard.hpp"

extern "C" {
#include <libpq/pqformat.h>
}

namespace idgen::pg {
namespace {

Datum read_layout(std::string_view text, Node* soft = nullptr) {
    return fixed_datum(parsed_or_error(Layout::from_text(text), kLayoutSyntax, text, soft));
}

char* layout_text(FunctionCallInfo fcinfo) {
    const auto layout = fixed_argument<Layout>(fcinfo, 0);
    return guarded([&] { return export_string(layout.to_text()); });
}

}  // namespace

IDGEN_FUNCTION(layout_in) {
    return read_layout(PG_GETARG_CSTRING(0), fcinfo->context);
}

IDGEN_FUNCTION(layout_out) {
    PG_RETURN_CSTRING(layout_text(fcinfo));
}

IDGEN_FUNCTION(layout_recv) {
    auto* message = reinterpret_cast<StringInfo>(PG_GETARG_POINTER(0));
    int size = 0;
    const char* text = pq_getmsgtext(message, message->len - message->cursor, &size);
    return read_layout({text, static_cast<std::size_t>(size)});
}

IDGEN_FUNCTION(layout_from_text) {
    return read_layout(text_argument(fcinfo, 0));
}

IDGEN_FUNCTION(layout_to_text) {
    return text_datum(layout_text(fcinfo));
}

}  // namespace idgen::pg
