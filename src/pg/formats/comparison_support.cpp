// Planner support for the comparisons of sql/install/39-visible_operators.sql.
#include "pg/boundary/postgres.hpp"

extern "C" {
#include <access/stratnum.h>
#include <catalog/pg_type.h>
#include <nodes/makefuncs.h>
#include <nodes/nodeFuncs.h>
#include <nodes/supportnodes.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace idgen::pg {
namespace {

// The type's own operator for a function called lt, le, eq, ge, gt or ne.
Oid own_operator(Oid type, std::string_view function) {
    const TypeCacheEntry* entry = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY | TYPECACHE_EQ_OPR);
    for (int16 strategy = BTLessStrategyNumber; const char* name : {"lt", "le", "eq", "ge", "gt"}) {
        if (function == name) {
            return get_opfamily_member(entry->btree_opf, type, type, strategy);
        }
        ++strategy;
    }
    return get_negator(entry->eq_opr);
}

}  // namespace

IDGEN_FUNCTION(comparison_support) {
    auto* request = reinterpret_cast<Node*>(PG_GETARG_POINTER(0));
    if (!IsA(request, SupportRequestSimplify)) {
        return Datum{0};
    }
    const FuncExpr* call = castNode(SupportRequestSimplify, request)->fcall;
    const Oid type = getBaseType(exprType(static_cast<Node*>(linitial(call->args))));
    const auto operand = [&](int index) {
        return reinterpret_cast<Expr*>(applyRelabelType(static_cast<Node*>(list_nth(call->args, index)), type,
                                                        -1, InvalidOid, COERCE_IMPLICIT_CAST, -1, false));
    };
    Expr* comparison = make_opclause(own_operator(type, get_func_name(call->funcid)), BOOLOID, false,
                                     operand(0), operand(1), InvalidOid, InvalidOid);
    set_opfuncid(castNode(OpExpr, comparison));
    PG_RETURN_POINTER(comparison);
}

}  // namespace idgen::pg
