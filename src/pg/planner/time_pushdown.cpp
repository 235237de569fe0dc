// Gets the rewrite (rewrite.hpp) called at the right moment: after the planner has simplified a query's
// conditions, and before it hands them out to the tables.
//
// A support function cannot see the comparison around its call. But having one makes the planner load this
// library while it simplifies, so the hook is in place even for a connection's first query.
#include "pg/planner/time_pushdown.hpp"

#include "pg/planner/rewrite.hpp"
#include "pg/planner/time_call.hpp"
#include "pg/state/settings.hpp"

extern "C" {
#include <nodes/makefuncs.h>
#include <nodes/supportnodes.h>
#include <optimizer/plancat.h>
#include <parser/parsetree.h>
}

namespace idgen::pg {
namespace {

get_relation_info_hook_type previous_hook = nullptr;

// Calls `visit(Node*&)` on every WHERE and ON clause of a join tree.
template <class Visit>
void for_each_clause(void* tree, Visit&& visit) {
    if (IsA(tree, FromExpr)) {
        FromExpr* from = castNode(FromExpr, tree);
        ListCell* cell = nullptr;
        foreach (cell, from->fromlist) {
            for_each_clause(lfirst(cell), visit);
        }
        visit(from->quals);
    } else if (IsA(tree, JoinExpr)) {
        JoinExpr* join = castNode(JoinExpr, tree);
        check_stack_depth();
        for_each_clause(join->larg, visit);
        for_each_clause(join->rarg, visit);
        visit(join->quals);
    }
}

// Simplifying turns each clause into a list.
bool clauses_are_simplified(const Query* query) {
    bool simplified = true;
    for_each_clause(query->jointree, [&](Node* clause) {
        simplified = simplified && (clause == nullptr || IsA(clause, List));
    });
    return simplified;
}

void rewrite_clauses(PlannerInfo* root, Index source) {
    for_each_clause(root->parse->jointree, [&](Node*& clause) {
        clause = reinterpret_cast<Node*>(rewrite_time_filters(root, source, castNode(List, clause)));
    });
}

void on_relation_info(PlannerInfo* root, Oid relation, bool is_parent, RelOptInfo* rel) {
    if (previous_hook != nullptr) {
        previous_hook(root, relation, is_parent, rel);
    }
    // Partitions inherit their conditions. Commands such as CLUSTER come here without a join tree.
    if (!settings.enable_time_pushdown || rel->reloptkind != RELOPT_BASEREL ||
        root->parse->jointree == nullptr) {
        return;
    }
    rewrite_clauses(root, rel->relid);
    ListCell* policy = nullptr;
    foreach (policy, planner_rt_fetch(rel->relid, root)->securityQuals) {
        lfirst(policy) = rewrite_time_filters(root, rel->relid, lfirst_node(List, policy));
    }
}

// `call IS NULL OR true`: simplifying it calls the support function, and leaves nothing.
constexpr int kReminderLocation = -2;

List* reminder(const FuncExpr* call) {
    NullTest* test = makeNode(NullTest);
    test->arg = static_cast<Expr*>(copyObjectImpl(call));
    test->nulltesttype = IS_NULL;
    Expr* condition =
        makeBoolExpr(OR_EXPR, lappend(lappend(NIL, test), makeBoolConst(true, false)), kReminderLocation);
    return lappend(NIL, condition);
}

bool is_reminder(const List* conditions) {
    return conditions != NIL && linitial(conditions) != nullptr && IsA(linitial(conditions), BoolExpr) &&
           linitial_node(BoolExpr, conditions)->location == kReminderLocation;
}

// The hook is called for tables only. Most subqueries are merged into the query or are passed its conditions,
// but a UNION ALL and a security-barrier view need them rewritten first, and no hook runs in time for that.
// The planner does simplify each entry's security conditions right after the clauses, and these subqueries
// have none. So a reminder is left there, which brings the planner back here, and is then taken away.
void on_simplify(PlannerInfo* root, const FuncExpr* call) {
    const Var* key = call->args != NIL ? as_column(static_cast<Node*>(linitial(call->args))) : nullptr;
    if (key == nullptr || root == nullptr || root->parse == nullptr || root->parse->jointree == nullptr) {
        return;
    }
    const auto source = static_cast<int>(key->varno);
    if (source < 1 || source > list_length(root->parse->rtable)) {
        return;
    }
    RangeTblEntry* entry = rt_fetch(source, root->parse->rtable);
    if (entry->rtekind != RTE_SUBQUERY || !(entry->inh || entry->security_barrier)) {
        return;
    }
    if (!clauses_are_simplified(root->parse)) {
        if (settings.enable_time_pushdown && entry->securityQuals == NIL) {
            entry->securityQuals = reminder(call);
        }
    } else if (is_reminder(entry->securityQuals)) {
        entry->securityQuals = NIL;
        rewrite_clauses(root, static_cast<Index>(source));
    }
}

}  // namespace

void install_time_pushdown() {
    previous_hook = std::exchange(get_relation_info_hook, on_relation_info);
}

IDGEN_FUNCTION(time_support) {
    const auto* request = reinterpret_cast<const SupportRequestSimplify*>(PG_GETARG_POINTER(0));
    if (IsA(request, SupportRequestSimplify)) {
        on_simplify(request->root, request->fcall);
    }
    PG_RETURN_POINTER(nullptr);
}

}  // namespace idgen::pg
