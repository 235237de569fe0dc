// Where no ID can pass, a bound is NULL. That counts as false only under AND and OR, so nothing else is
// descended into; PostgreSQL has already pushed each NOT into its comparison.
#include "pg/planner/rewrite.hpp"

#include "pg/planner/id_range.hpp"
#include "pg/planner/statement.hpp"
#include "pg/planner/table_facts.hpp"
#include "pg/planner/treatment.hpp"
#include "pg/settings/settings.hpp"

extern "C" {
#include <optimizer/tlist.h>
#include <parser/parsetree.h>
}

namespace idgen::pg {
namespace {

// `condition::integer <> 0`. The range beside it already has the whole selectivity.
Node* as_recheck(Node* condition) {
    return differs(node(makeFuncExpr(F_INT4_BOOL, INT4OID, list_of(condition), InvalidOid, InvalidOid,
                                     COERCE_EXPLICIT_CAST)),
                   0);
}

// The condition in a recheck, if one of the indexes has something of it as a key; or null.
Node* indexed_recheck(Node* condition, const List* indexes) {
    const Call outer{condition};
    if (outer.function != F_INT4NE || Call{outer[0]}.function != F_INT4_BOOL ||
        as_constant(outer[1]) != Int32GetDatum(0)) {
        return nullptr;
    }
    Node* inner = Call{outer[0]}[0];
    const auto is_key = [&](Node* part) {
        return !IsA(part, List) && (!IsA(part, Var) || is_time_type(exprType(part))) &&
               any_of<IndexOptInfo>(indexes, [&](const IndexOptInfo* index) {
                   return tlist_member(expr(part), index->indextlist) != nullptr;
               });
    };
    return any_node(inner, is_key) ? inner : nullptr;
}

// A Memoize node would take the ID bound for its key, and so would give one outer row the inner rows of
// another, even where those have other outer values in them. The planner uses none if a join clause is not
// `outer <operator> inner`. This is such a clause; it has the range's tables, and is true wherever that is.
Node* against_memoize(const TimeFilter& filter) {
    List* outer = list_union(NIL, pull_var_clause(node(filter.inputs), PVC_INCLUDE_PLACEHOLDERS));
    if (outer == NIL) {
        return nullptr;
    }
    return differs(function_call(F_NUM_NONNULLS, INT4OID, copy(lcons(filter.call.key, outer))), 0);
}

class Rewriter {
public:
    // With indexes, it gives the other form.
    Rewriter(PlannerInfo* root, Index source, const List* indexes)
        : root_(root), source_(source), indexes_(indexes) {}

    List* rewrite(List* conditions) {
        check_stack_depth();
        List* result = NIL;  // until the first change
        List* uses = NIL;
        int index = 0;
        for (Node* condition : items(conditions)) {
            List* replacement = is_orclause(condition)
                                    ? rewrite_alternatives(castNode(BoolExpr, condition), uses)
                                    : rewrite_filter(condition, uses);
            if (replacement != NIL) {
                result = list_concat(result != NIL ? result : list_truncate(list_copy(conditions), index),
                                     replacement);
            } else if (result != NIL) {
                result = lappend(result, condition);
            }
            ++index;
        }
        for (const Use* use : items<Use>(uses)) {
            for (Node* added : {use->guard(), use->has_alternatives ? against_lost_default(*use) : nullptr}) {
                result = added != nullptr ? lappend(result, added) : result;
            }
        }
        return result != NIL ? result : conditions;
    }

private:
    struct Key {
        Node* time;
        IdRange* range;  // null if there can be none
    };

    // What one list of conditions says about one key.
    struct Use {
        IdRange* range;
        bool has_lower = false;
        bool has_upper = false;
        bool has_alternatives = false;

        Node* guard() const { return has_lower || has_upper ? range->guard(has_lower, has_upper) : nullptr; }
    };

    IdRange* range_for(const TimeCall& call) {
        for (const Key* key : items<Key>(keys_)) {
            if (equal(key->time, call.time)) {
                return key->range;
            }
        }
        auto* key = make<Key>(call.time, IdRange::make(root_, call));
        keys_ = lappend(keys_, key);
        return key->range;
    }

    static Use& use_of(IdRange* range, List*& uses) {
        for (Use* use : items<Use>(uses)) {
            if (use->range == range) {
                return *use;
            }
        }
        uses = lappend(uses, make<Use>(range));
        return *static_cast<Use*>(llast(uses));
    }

    // These two return the conditions that take the place of the given one, or NIL if it stays.

    List* rewrite_filter(Node* condition, List*& uses) {
        if (Node* filter = indexes_ != NIL ? indexed_recheck(condition, indexes_) : nullptr) {
            return make_ands_implicit(expr(filter));
        }
        if (indexes_ != NIL && IsA(condition, NullTest) &&
            castNode(NullTest, condition)->nulltesttype == IS_NULL) {
            const std::optional<TimeCall> call =
                as_time_call(root_, source_, node(castNode(NullTest, condition)->arg));
            const IdRange* keys = call ? range_for(*call) : nullptr;
            return keys != nullptr && keys->without_time() != nullptr ? list_of(keys->without_time()) : NIL;
        }
        const std::optional<TimeFilter> filter = as_time_filter(root_, source_, condition);
        IdRange* range = filter ? range_for(filter->call) : nullptr;
        Treatment treatment = range != nullptr ? treatment_of(root_, *filter) : Treatment::leave;
        treatment = indexes_ != NIL && treatment != Treatment::leave ? Treatment::replace : treatment;
        List* conditions = treatment < Treatment::defer ? range->conditions(*filter) : NIL;
        if (conditions == NIL) {
            return NIL;
        }
        Statement::of(root_)->add_range(root_, getBaseType(filter->call.key->vartype));
        Use& use = use_of(range, uses);
        const bool is_list = filter->values != NIL;
        use.has_lower |= is_list || (filter->is_reversed ? filter->upper : filter->lower).value != nullptr;
        use.has_upper |= is_list || (filter->is_reversed ? filter->lower : filter->upper).value != nullptr;
        use.has_alternatives |= is_list;
        if (Node* clause = against_memoize(*filter)) {
            conditions = lappend(conditions, clause);
        }
        if (treatment == Treatment::supplement) {
            return lappend(conditions, condition);
        }
        return filter->is_exact && treatment == Treatment::replace
                   ? conditions
                   : lappend(conditions, as_recheck(condition));
    }

    List* rewrite_alternatives(const BoolExpr* condition, List*& uses) {
        List* alternatives = NIL;
        int index = 0;
        for (Node* alternative : items(condition->args)) {
            List* before = make_ands_implicit(expr(alternative));
            List* after = rewrite(before);
            if (after != before) {
                alternatives = alternatives != NIL ? alternatives : list_copy(condition->args);
                lfirst(list_nth_cell(alternatives, index)) = make_ands_explicit(after);
            }
            ++index;
        }
        if (alternatives == NIL) {
            return NIL;
        }
        Expr* result = make_orclause(alternatives);
        for (const Key* key : items<Key>(keys_)) {
            if (key->range != nullptr && may_have_default_partition() &&
                predicate_implied_by(list_of(null_test(node(key->range->call().key), IS_NOT_NULL)),
                                     list_of(result), false)) {
                use_of(key->range, uses).has_alternatives = true;
            }
        }
        return list_of(result);
    }

    // PostgreSQL skips a default partition if it prunes by `key IS NOT NULL AND (... OR ...)`, and max(key)
    // adds such a test. It does not prune by the test once there is a plain comparison beside it.
    Node* against_lost_default(const Use& use) const {
        return may_have_default_partition() ? use.range->any_key() : nullptr;
    }

    bool may_have_default_partition() const {
        const RangeTblEntry* source = rt_fetch(source_, root_->parse->rtable);
        return source->rtekind != RTE_RELATION || facts_of(root_, source).keys_with_default != NIL;
    }

    PlannerInfo* root_;
    Index source_;
    const List* indexes_;
    List* keys_ = NIL;
};

List* rewritten(Rewriter rewriter, List* conditions) {
    List* result = rewriter.rewrite(conditions);
    return result != conditions ? make_ands_implicit(canonicalize_qual(make_ands_explicit(result), false))
                                : conditions;
}

}  // namespace

List* rewrite_time_filters(PlannerInfo* root, Index source, List* conditions) {
    return settings.enable_time_pushdown ? rewritten({root, source, NIL}, conditions) : conditions;
}

List* other_form(PlannerInfo* root, const RelOptInfo* rel, List* conditions) {
    return rewritten({root, rel->relid, rel->indexlist}, conditions);
}

}  // namespace idgen::pg
