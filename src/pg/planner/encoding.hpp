// The ways in which a query reads a key as a time, and in which a column's default writes one.
#pragma once

#include "core/formats/formats.hpp"
#include "pg/planner/nodes.hpp"

namespace idgen::pg {

struct Encoding {
    const Format* family;
    std::optional<Layout> layout;
    const char* prefix;  // of a TypeID; null if it is not known
    Oid schema;          // of the function that says so

    // How a query would call the family's function with this suffix.
    const char* call(const char* suffix, const char* argument) const;
    const char* name() const;
};

// Of a call of idgen's F_timestamp, F_parse or F_from_timestamp, whichever has the suffix.
std::optional<Encoding> encoding_of(Node* call, std::string_view suffix);

// Of the generator that the default of a locked table's column calls. Its family may have no time.
std::optional<Encoding> default_encoding(Oid table, AttrNumber column, Oid schema);

// The expression without its casts, of any kind.
Node* uncast(Node* expression);

}  // namespace idgen::pg
