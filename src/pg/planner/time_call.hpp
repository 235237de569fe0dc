// Recognizes the expressions that read the time of an ID column.
#pragma once

#include "core/formats/formats.hpp"
#include "pg/planner/nodes.hpp"

extern "C" {
// The support function of the functions that turn an ID into a time, or a time into a boundary.
PGDLLEXPORT Datum idgen_time_support(PG_FUNCTION_ARGS);
}

namespace idgen::pg {

// F_timestamp(key), (F_parse(key)).created_at or uuid_extract_timestamp(key); one of those AT TIME ZONE
// 'UTC'; or a column that equals any of these.
struct TimeCall {
    Node* time;  // the column, or the call without its AT TIME ZONE
    FuncExpr* function;
    const Format* family;
    Var* key;
    Const* layout;  // null if the function takes none

    bool is_stored() const { return IsA(time, Var); }
    bool is_builtin() const;
};

// Takes a simplified expression, and looks only at the columns of one range table entry. Without a root, it
// knows no time column.
std::optional<TimeCall> as_time_call(PlannerInfo* root, Index source, Node* expression);

// The function with exactly this signature, or InvalidOid. No search_path or implicit cast has a say.
Oid function_in(Oid schema, const char* name, std::initializer_list<Oid> arguments);

// One of the extension's functions in idgen_internal. Looking one up scans the catalog, so it is remembered.
struct InternalFunction {
    const char* name;
    Oid known = InvalidOid;

    // InvalidOid if the catalog lacks it.
    Oid find();
};

// Whether the function exists and the current role may call it. A cached plan is made again if that changes.
bool may_call(PlannerInfo* root, Oid function);

// The same for every function in an expression.
bool may_call_all(PlannerInfo* root, Node* expression);

// Whether it is one of idgen's own F_timestamp, F_parse and F_from_timestamp.
bool reads_time(Oid function);

// The row of the table of formats for F, if the function is one of those and is called F and the suffix.
const Format* family_of(Oid function, std::string_view suffix);

}  // namespace idgen::pg
