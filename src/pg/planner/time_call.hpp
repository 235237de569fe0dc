// Recognizes the expressions that read the time of an ID column.
#pragma once

#include "core/formats/formats.hpp"
#include "pg/boundary/postgres.hpp"

extern "C" {
#include <nodes/primnodes.h>

// The support function of every F_timestamp and F_parse whose filters can be rewritten.
PGDLLEXPORT Datum idgen_time_support(PG_FUNCTION_ARGS);
}

namespace idgen::pg {

// F_timestamp(key) or (F_parse(key)).created_at.
struct TimeCall {
    const FuncExpr* function;
    const Format* family;
    Var* key;
    Const* layout;  // null if the function takes none
    Oid schema;     // the extension's

    // The type that the function takes. The key's may be a domain, or another type with the same bytes.
    Oid id_type() const;

    // The function F_<suffix>(first [, layout]), or InvalidOid.
    Oid sibling(const char* suffix, Oid first) const;
};

// Takes a simplified expression. Only a user-defined function of a column costs it a catalog lookup.
std::optional<TimeCall> as_time_call(Node* expression);

// The column of this query level that the expression is, apart from casts that keep its bytes; or null.
Var* as_column(Node* expression);

// The function with exactly this signature, or InvalidOid. No search_path or implicit cast has a say.
Oid function_in(Oid schema, const char* name, std::initializer_list<Oid> arguments);

}  // namespace idgen::pg
