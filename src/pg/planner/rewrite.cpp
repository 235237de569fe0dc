// `F_timestamp(id) >= t` becomes `id >= idgen_internal_id_bound('>=', t, ...)`, and `<=` likewise. Where no
// ID can pass, the bound is NULL. That counts as false only under AND and OR, so nothing else is descended
// into; PostgreSQL has already pushed each NOT into its comparison.
#include "pg/planner/rewrite.hpp"

#include "pg/boundary/datum.hpp"
#include "pg/boundary/guard.hpp"
#include "pg/planner/id_bound.hpp"
#include "pg/planner/treatment.hpp"

extern "C" {
#include <access/stratnum.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_type.h>
#include <nodes/makefuncs.h>
#include <nodes/nodeFuncs.h>
#include <optimizer/optimizer.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace idgen::pg {
namespace {

template <class... Nodes>
List* list_of(Nodes*... nodes) {
    List* list = NIL;
    ((list = lappend(list, nodes)), ...);
    return list;
}

Expr* constant(Oid type, Datum value) {
    int16 size = 0;
    bool by_value = false;
    get_typlenbyval(type, &size, &by_value);
    return &makeConst(type, -1, get_typcollation(type), size, value, false, by_value)->xpr;
}

Expr* function_call(Oid function, Oid type, List* arguments) {
    return &makeFuncExpr(function, type, arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL)->xpr;
}

Expr* operator_call(Oid op, Expr* left, Expr* right) {
    Expr* call = make_opclause(op, BOOLOID, false, left, right, InvalidOid, InvalidOid);
    set_opfuncid(castNode(OpExpr, call));
    return call;
}

Oid btree_family(Oid type) {
    return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

Oid btree_operator(Oid type, int16 strategy) {
    return get_opfamily_member(btree_family(type), type, type, strategy);
}

// `call <strategy> time`, whichever way round it was written.
struct TimeFilter {
    TimeCall call;
    int strategy;
    Node* time;

    bool bounds_below() const { return strategy >= BTEqualStrategyNumber; }
    bool bounds_above() const { return strategy <= BTEqualStrategyNumber; }
};

std::optional<TimeFilter> as_time_filter(Node* condition, Index source) {
    if (!is_opclause(condition) || list_length(castNode(OpExpr, condition)->args) != 2) {
        return std::nullopt;
    }
    const OpExpr* comparison = castNode(OpExpr, condition);
    for (const int side : {0, 1}) {
        const std::optional<TimeCall> call =
            as_time_call(static_cast<Node*>(list_nth(comparison->args, side)));
        if (!call || static_cast<Index>(call->key->varno) != source) {
            continue;
        }
        // This family has the comparisons among timestamptz, timestamp and date.
        if (const int strategy = get_op_opfamily_strategy(comparison->opno, btree_family(TIMESTAMPTZOID))) {
            return TimeFilter{*call, side == 0 ? strategy : BTMaxStrategyNumber + 1 - strategy,
                              static_cast<Node*>(list_nth(comparison->args, 1 - side))};
        }
    }
    return std::nullopt;
}

// Makes the conditions on the key that stand for one filter.
class IdRange {
public:
    IdRange(PlannerInfo* root, const TimeFilter& filter)
        : root_(root),
          filter_(filter),
          format_(*filter.call.family),
          type_(getBaseType(filter.call.key->vartype)) {
        if (const Const* given = filter.call.layout) {
            const auto layout = fixed_value<Layout>(given->constvalue);
            const char* name = guarded([&] { return export_string(layout.to_text()); });
            format_ = layout_format(name, format_.family, layout);
        }
    }

    // A role may have been granted F_timestamp alone.
    bool is_possible() const {
        const Oid function = bound_function(exprType(filter_.time));
        root_->glob->dependsOnRole = true;
        return type_holds(type_, format_, filter_.call.schema) && function != InvalidOid &&
               filter_.call.sibling("from_timestamp", TIMESTAMPTZOID) != InvalidOid &&
               DatumGetBool(DirectFunctionCall2(has_function_privilege_id, ObjectIdGetDatum(function),
                                                text_datum("execute")));
    }

    List* bounds() const {
        List* conditions = NIL;
        if (filter_.bounds_below()) {
            const char* comparison = filter_.strategy == BTGreaterStrategyNumber ? ">" : ">=";
            conditions = lappend(conditions, compare_key(BTGreaterEqualStrategyNumber, comparison));
        }
        if (filter_.bounds_above()) {
            const char* comparison = filter_.strategy == BTLessStrategyNumber ? "<" : "<=";
            conditions = lappend(conditions, compare_key(BTLessEqualStrategyNumber, comparison));
        }
        return conditions;
    }

    // Keeps out the values in the range that have no time, or is null if there can be none. They are UUIDs of
    // other versions, and values beyond the format's IDs on a side that the range leaves open.
    Expr* recheck(bool is_closed) const {
        if (filter_.call.id_type() == UUIDOID) {
            NullTest* test = makeNode(NullTest);
            test->arg = function_call(filter_.call.sibling("timestamp", UUIDOID), TIMESTAMPTZOID,
                                      static_cast<List*>(copyObjectImpl(filter_.call.function->args)));
            test->nulltesttype = IS_NOT_NULL;
            test->location = -1;
            return &test->xpr;
        }
        if (is_closed) {
            return nullptr;
        }
        if (filter_.bounds_above()) {
            return format_.layout ? not_beyond(boundary(DT_NOBEGIN), -1) : nullptr;
        }
        if (format_.layout && format_.layout->max_id() < PG_INT64_MAX) {
            return not_beyond(boundary(DT_NOEND), 1);
        }
        if (format_.time && format_.time->end_ms() > kTimestampEndMs) {
            return not_beyond(id_bound("<=", constant(TIMESTAMPTZOID, TimestampTzGetDatum(DT_NOEND))), 1);
        }
        return nullptr;
    }

private:
    Expr* key() const {
        auto* column = static_cast<Expr*>(copyObjectImpl(filter_.call.key));
        return filter_.call.key->vartype == type_
                   ? column
                   : &makeRelabelType(column, type_, -1, InvalidOid, COERCE_IMPLICIT_CAST)->xpr;
    }

    // F_from_timestamp(time), in the key's type.
    Expr* boundary(TimestampTz time) const {
        const Oid function = filter_.call.sibling("from_timestamp", TIMESTAMPTZOID);
        const Const* layout = filter_.call.layout;
        return constant(type_, layout != nullptr
                                   ? OidFunctionCall2(function, TimestampTzGetDatum(time), layout->constvalue)
                                   : OidFunctionCall1(function, TimestampTzGetDatum(time)));
    }

    Oid bound_function(Oid time_type) const {
        return function_in(filter_.call.schema, "idgen_internal_id_bound",
                           {TEXTOID, time_type, TEXTOID, ANYELEMENTOID});
    }

    Expr* id_bound(std::string_view comparison, Expr* time) const {
        Expr* bound = function_call(bound_function(exprType(reinterpret_cast<Node*>(time))), type_,
                                    list_of(constant(TEXTOID, text_datum(comparison)), time,
                                            constant(TEXTOID, text_datum(format_.name)),
                                            boundary(comparison.front() == '>' ? DT_NOBEGIN : DT_NOEND)));
        return IsA(time, Const)
                   ? reinterpret_cast<Expr*>(eval_const_expressions(root_, reinterpret_cast<Node*>(bound)))
                   : bound;
    }

    Expr* compare_key(int16 strategy, std::string_view comparison) const {
        Expr* bound = id_bound(comparison, static_cast<Expr*>(copyObjectImpl(filter_.time)));
        if (IsA(bound, Const) && castNode(Const, bound)->constisnull) {
            return reinterpret_cast<Expr*>(makeBoolConst(false, false));
        }
        return operator_call(btree_operator(type_, strategy), key(), bound);
    }

    // `cmp(key, limit) <> side`, which the planner expects nearly every row to pass. It would take a plain
    // comparison for the other end of a range, and expect few rows whenever the first end is a parameter.
    Expr* not_beyond(Expr* limit, int side) const {
        const Oid compare = lookup_type_cache(type_, TYPECACHE_CMP_PROC)->cmp_proc;
        return operator_call(get_negator(btree_operator(INT4OID, BTEqualStrategyNumber)),
                             function_call(compare, INT4OID, list_of(key(), limit)),
                             constant(INT4OID, Int32GetDatum(side)));
    }

    PlannerInfo* root_;
    const TimeFilter& filter_;
    Format format_;
    Oid type_;
};

// Whether the conditions bound the filter's call on the side that the filter leaves open.
bool is_closed(const TimeFilter& filter, const List* conditions) {
    ListCell* cell = nullptr;
    foreach (cell, conditions) {
        const std::optional<TimeFilter> other =
            as_time_filter(static_cast<Node*>(lfirst(cell)), static_cast<Index>(filter.call.key->varno));
        if (other && equal(other->call.function, filter.call.function) &&
            (filter.bounds_below() ? other->bounds_above() : other->bounds_below())) {
            return true;
        }
    }
    return false;
}

// These return the conditions that take the place of the given one, or NIL if it stays.

List* rewrite_comparison(PlannerInfo* root, Index source, Node* condition, const List* siblings) {
    const std::optional<TimeFilter> filter = as_time_filter(condition, source);
    if (!filter) {
        return NIL;
    }
    const Treatment treatment =
        treatment_of(root, filter->call, filter->time, filter->strategy == BTEqualStrategyNumber);
    const IdRange range{root, *filter};
    if (treatment == Treatment::leave || !range.is_possible()) {
        return NIL;
    }
    void* recheck = treatment == Treatment::supplement ? static_cast<void*>(condition)
                                                       : range.recheck(is_closed(*filter, siblings));
    return recheck != nullptr ? lappend(range.bounds(), recheck) : range.bounds();
}

List* rewrite_alternatives(PlannerInfo* root, Index source, const BoolExpr* condition) {
    check_stack_depth();
    List* alternatives = NIL;
    ListCell* cell = nullptr;
    foreach (cell, condition->args) {
        List* before = make_ands_implicit(static_cast<Expr*>(lfirst(cell)));
        List* after = rewrite_time_filters(root, source, before);
        if (after != before) {
            alternatives = alternatives != NIL ? alternatives : list_copy(condition->args);
            lfirst(list_nth_cell(alternatives, foreach_current_index(cell))) = make_ands_explicit(after);
        }
    }
    return alternatives != NIL ? list_of(make_orclause(alternatives)) : NIL;
}

}  // namespace

List* rewrite_time_filters(PlannerInfo* root, Index source, List* conditions) {
    List* result = NIL;  // until the first change
    ListCell* cell = nullptr;
    foreach (cell, conditions) {
        auto* condition = static_cast<Node*>(lfirst(cell));
        List* replacement = is_orclause(condition)
                                ? rewrite_alternatives(root, source, castNode(BoolExpr, condition))
                                : rewrite_comparison(root, source, condition, conditions);
        if (replacement != NIL) {
            List* before =
                result != NIL ? result : list_truncate(list_copy(conditions), foreach_current_index(cell));
            result = list_concat_unique(before, replacement);
        } else if (result != NIL) {
            result = lappend(result, condition);
        }
    }
    return result != NIL ? make_ands_implicit(canonicalize_qual(make_ands_explicit(result), false))
                         : conditions;
}

}  // namespace idgen::pg
