// Recognizes the expressions that read the time of an ID column.
#pragma once

#include "core/formats/formats.hpp"
#include "pg/planner/nodes.hpp"

extern "C" {
// The support function of every F_timestamp and F_parse whose filters can be rewritten.
PGDLLEXPORT Datum idgen_time_support(PG_FUNCTION_ARGS);
}

namespace idgen::pg {

// F_timestamp(key), (F_parse(key)).created_at, uuid_extract_timestamp(key), or a column generated from one.
struct TimeCall {
    Node* time;  // the call or the column
    FuncExpr* function;
    const Format* family;
    Var* key;
    Const* layout;  // null if the function takes none

    bool is_stored() const { return IsA(time, Var); }
    bool is_builtin() const;
};

// Takes a simplified expression, and looks only at the columns of one range table entry. Without a root, it
// knows no generated column. Only a timestamptz column or a user-defined function costs it a catalog lookup.
std::optional<TimeCall> as_time_call(PlannerInfo* root, Index source, Node* expression);

// The function with exactly this signature, or InvalidOid. No search_path or implicit cast has a say.
Oid function_in(Oid schema, const char* name, std::initializer_list<Oid> arguments);

// Whether the function exists and the current role may call it. A cached plan is made again if that changes.
bool may_call(PlannerInfo* root, Oid function);

// Whether it is one of idgen's own F_timestamp and F_parse.
bool reads_time(Oid function);

}  // namespace idgen::pg
