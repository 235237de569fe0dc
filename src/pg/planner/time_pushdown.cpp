// Every hook into the planner. The rewrite (rewrite.hpp) has to be called after the planner has simplified a
// query's conditions, and before it hands them out to the tables.
//
// A support function cannot see the comparison around its call. But having one makes the planner load this
// library while it simplifies, so the hooks are in place even for a connection's first query.
#include "pg/planner/time_pushdown.hpp"

#include "pg/boundary/version.hpp"
#include "pg/planner/branches.hpp"
#include "pg/planner/rewrite.hpp"
#include "pg/planner/time_call.hpp"
#include "pg/planner/time_order.hpp"
#include "pg/settings/settings.hpp"

extern "C" {
#include <nodes/supportnodes.h>
#include <optimizer/paths.h>
#include <optimizer/plancat.h>
#include <optimizer/planner.h>
#include <parser/parsetree.h>
}

namespace idgen::pg {
namespace {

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

// Runs for each table, once the planner has read its indexes and statistics.
void on_table(PlannerInfo* root, RelOptInfo* rel) {
    // Commands such as CLUSTER come here without a join tree.
    if (root->parse->jointree == nullptr) {
        return;
    }
    // Partitions inherit their conditions.
    if (rel->reloptkind != RELOPT_BASEREL) {
        mark_for_branch(root, rel);
        return;
    }
    rewrite_clauses(root, rel->relid);
    ListCell* policy = nullptr;
    foreach (policy, planner_rt_fetch(rel->relid, root)->securityQuals) {
        lfirst(policy) = rewrite_time_filters(root, rel->relid, lfirst_node(List, policy));
    }
}

// Runs for each entry of a FROM clause and each of its partitions or branches, once that has its paths.
void on_paths(PlannerInfo* root, RelOptInfo* rel, const RangeTblEntry* entry) {
    if (!entry->inh) {
        add_time_ordered_scans(root, rel);
    } else if (entry->rtekind == RTE_SUBQUERY) {
        unmark_union(root, rel);
    } else {
        read_partitions_in_order(root, rel);
    }
}

// `call IS NULL OR true`: simplifying it calls the support function, and leaves nothing.
constexpr int kReminderLocation = -2;

List* reminder(const FuncExpr* call) {
    List* alternatives = list_of(null_test(node(copy(call)), IS_NULL), makeBoolConst(true, false));
    return list_of(makeBoolExpr(OR_EXPR, alternatives, kReminderLocation));
}

bool is_reminder(const List* conditions) {
    return conditions != NIL && linitial(conditions) != nullptr && IsA(linitial(conditions), BoolExpr) &&
           linitial_node(BoolExpr, conditions)->location == kReminderLocation;
}

// on_table runs for tables only. Most subqueries are merged into the query or are passed its conditions,
// but a security-barrier view is passed only leakproof ones, and a UNION ALL no join clause, so these two
// need them rewritten first, and no hook runs in time for that. The planner does simplify each entry's
// security conditions right after the clauses, and these subqueries have none. So a reminder is left there,
// which brings the planner back here, and is then taken away.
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
    hook_tables([](PlannerInfo* root, RelOptInfo* rel) {
        if (settings.enable_time_pushdown) {
            on_table(root, rel);
        }
    });
    static const set_rel_pathlist_hook_type previous_paths = std::exchange(
        set_rel_pathlist_hook, [](PlannerInfo* root, RelOptInfo* rel, Index index, RangeTblEntry* entry) {
            if (previous_paths != nullptr) {
                previous_paths(root, rel, index, entry);
            }
            if (settings.enable_time_pushdown) {
                on_paths(root, rel, entry);
            }
        });
    // The planner makes a partitioned table's paths again before it sorts.
    static const create_upper_paths_hook_type previous_upper = std::exchange(
        create_upper_paths_hook,
        [](PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input, RelOptInfo* output, void* extra) {
            if (previous_upper != nullptr) {
                previous_upper(root, stage, input, output, extra);
            }
            if (settings.enable_time_pushdown && stage == UPPERREL_ORDERED && input->part_scheme != nullptr) {
                read_partitions_in_order(root, output);
            }
        });
}

IDGEN_FUNCTION(time_support) {
    const auto* request = reinterpret_cast<const SupportRequestSimplify*>(PG_GETARG_POINTER(0));
    if (IsA(request, SupportRequestSimplify)) {
        on_simplify(request->root, request->fcall);
    }
    return Datum{0};
}

}  // namespace idgen::pg
