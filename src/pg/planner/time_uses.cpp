#include "pg/planner/time_uses.hpp"

#include "pg/planner/statement.hpp"
#include "pg/planner/table_facts.hpp"

extern "C" {
#include <optimizer/clauses.h>
#include <parser/parse_relation.h>
#include <rewrite/rewriteManip.h>
#include <utils/datum.h>
}

namespace idgen::pg {
namespace {

// The queries around an expression, from the innermost outwards.
List* scope_of(const PlannerInfo* root) {
    return root != nullptr ? lcons(root->parse, scope_of(root->parent_root)) : NIL;
}

const RangeTblEntry* entry_of(const List* scope, const Var* column) {
    const auto level = static_cast<int>(column->varlevelsup);
    return level < list_length(scope) ? rt_fetch(column->varno, list_nth_node(Query, scope, level)->rtable)
                                      : nullptr;
}

template <class Visit>
void for_each_origin(List* scope, Node* expression, const Visit& visit);

template <class Visit>
void for_each_output(List* outer, Query* query, AttrNumber column, const Visit& visit) {
    List* scope = lcons(query, list_copy(outer));
    if (query->setOperations != nullptr) {
        for (const RangeTblEntry* branch : items<RangeTblEntry>(query->rtable)) {
            if (branch->rtekind == RTE_SUBQUERY && branch->subquery != nullptr) {
                for_each_output(scope, branch->subquery, column, visit);
            }
        }
    } else if (const TargetEntry* output = get_tle_by_resno(
                   query->commandType == CMD_SELECT ? query->targetList : query->returningList, column)) {
        for_each_origin(scope, node(output->expr), visit);
    }
}

// Calls `visit(scope, Node*)` on each expression or table's column that the expression merely passes on.
template <class Visit>
void for_each_origin(List* scope, Node* expression, const Visit& visit) {
    check_stack_depth();
    expression = bare(expression);
    if (IsA(expression, PlaceHolderVar) && castNode(PlaceHolderVar, expression)->phlevelsup == 0) {
        return for_each_origin(scope, node(castNode(PlaceHolderVar, expression)->phexpr), visit);
    }
    const Var* column = IsA(expression, Var) ? castNode(Var, expression) : nullptr;
    const RangeTblEntry* entry =
        column != nullptr && column->varattno > 0 ? entry_of(scope, column) : nullptr;
    if (column == nullptr || (entry != nullptr && entry->rtekind == RTE_RELATION)) {
        return visit(scope, expression);
    }
    if (entry == nullptr) {
        return;
    }
    scope = list_copy_tail(scope, static_cast<int>(column->varlevelsup));
    if (entry->rtekind == RTE_SUBQUERY && entry->subquery != nullptr) {
        for_each_output(scope, entry->subquery, column->varattno, visit);
    } else if (entry->rtekind == RTE_JOIN && column->varattno <= list_length(entry->joinaliasvars)) {
        if (Node* joined = item(entry->joinaliasvars, column->varattno - 1)) {
            for_each_origin(scope, joined, visit);
        }
    } else if (entry->rtekind == RTE_CTE && !entry->self_reference) {
        scope = list_copy_tail(scope, static_cast<int>(entry->ctelevelsup));
        for (const auto* cte :
             items<CommonTableExpr>(scope != NIL ? linitial_node(Query, scope)->cteList : NIL)) {
            if (std::strcmp(cte->ctename, entry->ctename) == 0) {
                for_each_output(scope, castNode(Query, cte->ctequery), column->varattno, visit);
            }
        }
    } else if (entry->rtekind == RTE_FUNCTION && column->varattno == 1) {
        visit(scope, linitial_node(RangeTblFunction, entry->functions)->funcexpr);
    }
}

// A subquery's expressions are as they were written until its own turn comes. Null if the expression calls no
// function of an extension, or is more than a function of one row.
Node* simplified(Node* expression) {
    const bool is_worth_it =
        any_node(expression, [](Node* part) { return Call{part}.function >= FirstNormalObjectId; });
    return is_worth_it && !contain_subplans(expression) && !contain_window_function(expression) &&
                   !any_node(expression,
                             [](Node* part) { return IsA(part, Aggref) || IsA(part, GroupingFunc); }) &&
                   !expression_returns_set(expression)
               ? eval_const_expressions(nullptr, expression)
               : nullptr;
}

std::optional<Encoding> as_reading(Node* call) {
    const std::optional<Encoding> encoding = encoding_of(call, "_timestamp");
    return encoding ? encoding : encoding_of(call, "_parse");
}

// The planner also folds what is done to a boundary: a cast, or a step to the end of its tick.
bool comes_from(const Const* constant, const FoldedBoundary& boundary) {
    const Oid type = boundary.call->funcresulttype;
    if (constant->constisnull || constant->location >= 0) {
        return false;
    }
    if (type == INT8OID) {
        const std::int64_t value = DatumGetInt64(boundary.value);
        const std::int64_t reach = value >= kSerialLimit ? std::int64_t{1} << 32 : 0;
        return constant->consttype == INT8OID && DatumGetInt64(constant->constvalue) >= value - reach &&
               DatumGetInt64(constant->constvalue) - reach <= value;
    }
    if (constant->constlen == get_typlen(type)) {
        return !constant->constbyval &&
               datumIsEqual(constant->constvalue, boundary.value, false, constant->constlen);
    }
    Oid output = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(type, &output, &is_varlena);
    return (constant->consttype == TEXTOID || constant->consttype == VARCHAROID ||
            constant->consttype == BPCHAROID) &&
           std::strcmp(TextDatumGetCString(constant->constvalue),
                       OidOutputFunctionCall(output, boundary.value)) == 0;
}

class Finder {
public:
    Finder(PlannerInfo* root, Index source) : root_(root), source_(source) {}

    void visit_filter(Node* part) {
        if (part == nullptr || IsA(part, NullTest) || add_comparison(part) || add_time_column(part)) {
            return;
        }
        // The other fields of F_parse are no time, and a placeholder's columns are not at hand.
        if (IsA(part, FieldSelect) && castNode(FieldSelect, part)->fieldnum > 2) {
            return;
        }
        if (!IsA(part, PlaceHolderVar) && !add_reading(part)) {
            bool (*const visit)(Node*, void*) = [](Node* child, void* self) {
                static_cast<Finder*>(self)->visit_filter(child);
                return false;
            };
            expression_tree_walker(part, tree_callback(visit), this);
        }
    }

    bool add_reading(Node* call) {
        const bool may_be_ours =
            IsA(call, FuncExpr) && Call{call}.function >= FirstNormalObjectId && Call{call}.arguments != NIL;
        const std::optional<Encoding> encoding =
            may_be_ours && is_own(uncast(Call{call}[0])) ? as_reading(call) : std::nullopt;
        if (encoding) {
            add(scope_of(root_), Call{call}[0],
                {root_, call, *encoding, false, Call{call}[0], nullptr, InvalidOid, 0});
        }
        return encoding.has_value();
    }

    // An inequality between a key and a boundary, or a range of boundaries that holds the key.
    bool add_comparison(Node* condition) {
        const auto* rows = IsA(condition, RowCompareExpr) ? castNode(RowCompareExpr, condition) : nullptr;
        const Call call{condition};
        if (rows == nullptr &&
            (!is_opclause(condition) || list_length(call.arguments) != 2 || exprType(condition) != BOOLOID)) {
            return false;
        }
        for (const int side : {0, 1}) {
            Node* key = rows != nullptr ? item(side == 0 ? rows->largs : rows->rargs, 0) : call[side];
            Node* bound = rows != nullptr ? item(side == 0 ? rows->rargs : rows->largs, 0) : call[1 - side];
            const std::optional<Encoding> encoding = is_own(uncast(key)) && !is_time_type(exprType(key))
                                                         ? boundary_in(scope_of(root_), bound)
                                                         : std::nullopt;
            const std::string_view name =
                encoding && rows == nullptr ? get_opname(castNode(OpExpr, condition)->opno) : "";
            if (encoding && name != "=" && name != "<>") {
                add(scope_of(root_), key, {root_, condition, *encoding, true, key, nullptr, InvalidOid, 0});
                return true;
            }
        }
        return false;
    }

    List* uses() const { return uses_; }

private:
    bool is_own(Node* expression) const {
        if (IsA(expression, PlaceHolderVar)) {
            return bms_is_member(static_cast<int>(source_), castNode(PlaceHolderVar, expression)->phrels);
        }
        const Var* column = as_column(expression);
        return column != nullptr && static_cast<Index>(column->varno) == source_;
    }

    // Adds the use once for each table that the key comes from.
    void add(List* scope, Node* key, TimeUse use) {
        const int before = list_length(uses_);
        for_each_origin(scope, uncast(key), [&](const List* inner, Node* origin) {
            if (IsA(origin, Var)) {
                use.table = entry_of(inner, castNode(Var, origin))->relid;
                use.column = castNode(Var, origin)->varattno;
                uses_ = lappend(uses_, make<TimeUse>(use));
            }
        });
        uses_ = list_length(uses_) == before ? lappend(uses_, make<TimeUse>(use)) : uses_;
    }

    bool add_time_column(Node* column) {
        if ((!IsA(column, Var) && !IsA(column, PlaceHolderVar)) || !is_time_type(exprType(column)) ||
            !is_own(column)) {
            return false;
        }
        for_each_origin(scope_of(root_), column, [&](List* scope, Node* origin) {
            add_definition(
                scope, column,
                IsA(origin, Var) ? definition_of(scope, castNode(Var, origin)) : simplified(origin));
        });
        return true;
    }

    // What a table's column equals, over the same range table entry; or null.
    static Node* definition_of(const List* scope, const Var* column) {
        const Oid table = entry_of(scope, column)->relid;
        const TargetEntry* time = may_tell_of_time(table)
                                      ? get_tle_by_resno(own_facts_of(table).time_columns, column->varattno)
                                      : nullptr;
        if (time == nullptr) {
            return nullptr;
        }
        Node* value = node(copy(time->expr));
        ChangeVarNodes(value, 1, static_cast<int>(column->varno), 0);
        IncrementVarSublevelsUp(value, static_cast<int>(column->varlevelsup), 0);
        return value;
    }

    void add_definition(List* scope, Node* column, Node* value) {
        std::optional<Encoding> encoding;
        Node* key = nullptr;
        any_node(value, [&](Node* part) {
            encoding = as_reading(part);
            key = encoding ? Call{part}[0] : nullptr;
            return encoding.has_value();
        });
        if (!encoding) {
            return;
        }
        Node* last = nullptr;
        if (encoding->layout && encoding->layout->holds(kSerialLimit)) {
            // A column of F_parse in a FROM clause is defined by the call as a whole.
            last =
                type_is_rowtype(exprType(value))
                    ? constant(TIMESTAMPTZOID, time_datum(encoding->layout->time_of(kSerialLimit - 1)))
                    : replaced(value, [&](Node* part) {
                          return part == key ? constant(INT8OID, Int64GetDatum(kSerialLimit - 1)) : nullptr;
                      });
            const bool needs_row = any_node(last, [](Node* part) {
                return IsA(part, Var) || IsA(part, PlaceHolderVar) || IsA(part, Param);
            });
            last = needs_row ? nullptr : eval_const_expressions(nullptr, last);
        }
        add(scope, key, {root_, column, *encoding, false, nullptr, last, InvalidOid, 0});
    }

    // A boundary that is turned into a time, or compared with another, no longer makes the value an ID.
    std::optional<Encoding> boundary_in(List* scope, Node* value) const {
        check_stack_depth();
        std::optional<Encoding> found = encoding_of(value, "_from_timestamp");
        const auto look = [&](List* inner, Node* part) {
            found = found || part == nullptr ? found : boundary_in(inner, part);
        };
        if (found || exprType(value) == BOOLOID || is_time_type(exprType(value))) {
            return found;
        }
        if (IsA(value, Const)) {
            return folded_boundary(castNode(Const, value));
        }
        if (IsA(value, Var) || IsA(value, PlaceHolderVar)) {
            for_each_origin(scope, value, [&](List* inner, Node* origin) {
                look(inner, IsA(origin, Var) ? nullptr : IsA(origin, Const) ? origin : simplified(origin));
            });
        } else if (const PlannerInfo* subquery = subquery_of(value)) {
            Node* output = node(linitial_node(TargetEntry, subquery->parse->targetList)->expr);
            found = filtered_key(subquery, output);
            look(scope_of(subquery), output);
        } else if (Call{value}.function != F_INT8MI || !IsA(bare(Call{value}[0]), Var)) {
            for (Node* argument : items(operands_of(value))) {
                look(scope, argument);
            }
        }
        return found;
    }

    // `(SELECT max(id) FROM t WHERE created_at < $1)` is a boundary too.
    std::optional<Encoding> filtered_key(const PlannerInfo* subquery, Node* output) const {
        if (IsA(output, Aggref) && list_length(castNode(Aggref, output)->args) == 1) {
            const Aggref* aggregate = castNode(Aggref, output);
            const std::string_view name = get_func_name(aggregate->aggfnoid);
            output = name == "min" || name == "max" ? node(linitial_node(TargetEntry, aggregate->args)->expr)
                                                    : output;
        }
        std::optional<Encoding> found;
        for_each_origin(scope_of(subquery), output, [&](const List* scope, Node* origin) {
            for (const TimeUse* use :
                 items<TimeUse>(IsA(origin, Var) ? Statement::of(root_)->filters : NIL)) {
                const Var* column = castNode(Var, origin);
                if (use->level == subquery && use->table == entry_of(scope, column)->relid &&
                    use->column == column->varattno) {
                    found = use->encoding;
                }
            }
        });
        return found;
    }

    static List* operands_of(Node* value) {
        switch (nodeTag(value)) {
            case T_MinMaxExpr:
                return castNode(MinMaxExpr, value)->args;
            case T_CoalesceExpr:
                return castNode(CoalesceExpr, value)->args;
            case T_CaseExpr: {
                List* results = list_of(castNode(CaseExpr, value)->defresult);
                for (const CaseWhen* arm : items<CaseWhen>(castNode(CaseExpr, value)->args)) {
                    results = lappend(results, arm->result);
                }
                return results;
            }
            default:
                return uncast(value) != value ? list_of(uncast(value)) : Call{value}.arguments;
        }
    }

    // The planned subquery whose one value the expression is, or null.
    const PlannerInfo* subquery_of(Node* value) const {
        const SubPlan* plan = IsA(value, SubPlan) ? castNode(SubPlan, value) : nullptr;
        if (IsA(value, Param) && castNode(Param, value)->paramkind == PARAM_EXEC) {
            for (const PlannerInfo* level = root_; level != nullptr; level = level->parent_root) {
                for (const SubPlan* first : items<SubPlan>(level->init_plans)) {
                    plan = list_member_int(first->setParam, castNode(Param, value)->paramid) ? first : plan;
                }
            }
        }
        return plan != nullptr && plan->subLinkType == EXPR_SUBLINK
                   ? static_cast<PlannerInfo*>(list_nth(root_->glob->subroots, plan->plan_id - 1))
                   : nullptr;
    }

    std::optional<Encoding> folded_boundary(const Const* constant) const {
        const List* boundaries = Statement::of(root_)->folded_boundaries;
        for (int i = list_length(boundaries); i-- > 0;) {
            const auto* boundary = static_cast<const FoldedBoundary*>(list_nth(boundaries, i));
            if (comes_from(constant, *boundary)) {
                return encoding_of(node(boundary->call), "_from_timestamp");
            }
        }
        return std::nullopt;
    }

    PlannerInfo* root_;
    Index source_;
    List* uses_ = NIL;
};

}  // namespace

List* filtering_uses(PlannerInfo* root, Index source, Node* condition) {
    Finder finder{root, source};
    finder.visit_filter(condition);
    return finder.uses();
}

List* reading_uses(PlannerInfo* root, Index source, Node* expression) {
    Finder finder{root, source};
    any_node(expression, [&](Node* part) {
        finder.add_reading(part);
        finder.add_comparison(part);
        return false;
    });
    return finder.uses();
}

}  // namespace idgen::pg
