// Every hook into the planner. The rewrite (rewrite.hpp) has to be called after the planner has simplified a
// query's conditions, and before it hands them out to the tables.
//
// A support function cannot see the comparison around its call. But having one makes the planner load this
// library while it simplifies, so the hooks are in place even for a connection's first query.
#include "pg/planner/time_pushdown.hpp"

#include "pg/boundary/version.hpp"
#include "pg/planner/branches.hpp"
#include "pg/planner/computed_time.hpp"
#include "pg/planner/default_partition.hpp"
#include "pg/planner/key_scans.hpp"
#include "pg/planner/rewrite.hpp"
#include "pg/planner/statement.hpp"
#include "pg/planner/table_facts.hpp"
#include "pg/planner/time_call.hpp"
#include "pg/planner/time_checks.hpp"
#include "pg/planner/time_order.hpp"
#include "pg/settings/settings.hpp"

extern "C" {
#include <nodes/supportnodes.h>
#include <optimizer/paths.h>
#include <optimizer/plancat.h>
#include <optimizer/planner.h>
#include <optimizer/restrictinfo.h>
#include <parser/parsetree.h>
#include <storage/ipc.h>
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

// Checks and rewrites the conditions on one range table entry.
void treat_conditions(PlannerInfo* root, Index source) {
    const auto for_each_list = [&](const auto& treat) {
        for_each_clause(root->parse->jointree,
                        [&](Node*& clause) { clause = node(treat(castNode(List, clause))); });
        ListCell* policy = nullptr;
        foreach (policy, rt_fetch(source, root->parse->rtable)->securityQuals) {
            lfirst(policy) = treat(lfirst_node(List, policy));
        }
    };
    for_each_list([&](List* conditions) {
        List* checks = check_conditions(root, source, conditions, true);
        return list_concat(rewrite_time_filters(root, source, conditions), checks);
    });
    for_each_list([&](List* conditions) { return hide_null_tests(root, source, conditions); });
}

bool is_union_branch(const PlannerInfo* root, const RelOptInfo* rel) {
    const AppendRelInfo* link =
        root->append_rel_array != nullptr ? root->append_rel_array[rel->relid] : nullptr;
    return link != nullptr && link->parent_reloid == InvalidOid;
}

// Whether the query does more with a time of the table than to return it.
bool uses_time_of(PlannerInfo* root, Index source, const RangeTblEntry* table) {
    const auto is_time = [&](Node* part) {
        if (!IsA(part, Var)) {
            return IsA(part, FuncExpr) && castNode(FuncExpr, part)->funcid == kUuidExtractTimestamp;
        }
        const Var* column = castNode(Var, part);
        return static_cast<Index>(column->varno) == source && is_time_type(column->vartype) &&
               get_tle_by_resno(own_facts_of(table->relid).time_columns, column->varattno) != nullptr;
    };
    bool is_used = any_node(node(table->securityQuals), is_time) ||
                   any_of<TargetEntry>(root->processed_tlist, [&](const TargetEntry* output) {
                       return (output->ressortgroupref != 0 || !IsA(output->expr, Var)) &&
                              any_node(node(output->expr), is_time);
                   });
    const auto look = [&](Node* clause) { is_used = is_used || any_node(clause, is_time); };
    for_each_clause(root->parse->jointree, look);
    for_each_merge_condition(root->parse, look);
    return is_used;
}

// Runs for each table, once the planner has read its indexes and statistics.
void on_table(PlannerInfo* root, RelOptInfo* rel) {
    // Commands such as CLUSTER come here without a join tree, and partitions inherit their conditions.
    const bool is_listed = rel->reloptkind == RELOPT_BASEREL;
    if (root->parse->jointree == nullptr || !(is_listed || is_union_branch(root, rel))) {
        return;
    }
    Statement* statement = Statement::of(root);
    if (statement == nullptr || !statement->uses_time) {
        const RangeTblEntry* table = planner_rt_fetch(rel->relid, root);
        if (!may_tell_of_time(table->relid)) {
            return;
        }
        statement = &Statement::open(root->planner_cxt);
        statement->uses_time = !is_listed || uses_time_of(root, rel->relid, table);
        if (!statement->uses_time) {
            return;
        }
    }
    if (!is_listed) {
        mark_for_branch(root, rel);
        return;
    }
    check_output(root, rel->relid);
    treat_conditions(root, rel->relid);
    for_each_merge_condition(root->parse, [&](Node*& clause) {
        List* conditions = castNode(List, clause);
        clause = node(list_concat(conditions, check_conditions(root, rel->relid, conditions, false)));
    });
}

// No hook runs earlier for a subquery, a CTE or a function. The conditions that it was not passed are still
// to become its scan's filter.
void check_scan(PlannerInfo* root, RelOptInfo* rel) {
    check_output(root, rel->relid);
    List* conditions = extract_actual_clauses(rel->baserestrictinfo, false);
    for (Node* check : items(check_conditions(root, rel->relid, conditions, false))) {
        rel->baserestrictinfo =
            lappend(rel->baserestrictinfo,
                    restriction_like(root, check, llast_node(RestrictInfo, rel->baserestrictinfo)));
    }
}

// Runs for each entry of a FROM clause and each of its partitions or branches, once that has its paths.
void on_paths(PlannerInfo* root, RelOptInfo* rel, const RangeTblEntry* entry) {
    if (entry->rtekind != RTE_RELATION) {
        entry->inh ? unmark_union(root, rel) : check_scan(root, rel);
    } else if (settings.enable_time_pushdown) {
        entry->inh ? read_partitions_in_order(root, rel) : add_key_scans(root, rel);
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
    if (root == nullptr || root->parse == nullptr || root->parse->jointree == nullptr ||
        root->planner_cxt == nullptr) {
        return;
    }
    Statement::open(root->planner_cxt).uses_time = true;
    const Var* key = call->args != NIL ? as_column(item(call->args, 0)) : nullptr;
    if (key == nullptr) {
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
        if (entry->securityQuals == NIL) {
            entry->securityQuals = reminder(call);
        }
    } else if (is_reminder(entry->securityQuals)) {
        entry->securityQuals = NIL;
        treat_conditions(root, static_cast<Index>(source));
    }
}

std::int64_t tables_planned = 0;
bool was_preloaded = false;

void install_hooks() {
    hook_tables([](PlannerInfo* root, RelOptInfo* rel) {
        ++tables_planned;
        on_table(root, rel);
    });
    static const set_rel_pathlist_hook_type previous_paths = std::exchange(
        set_rel_pathlist_hook, [](PlannerInfo* root, RelOptInfo* rel, Index index, RangeTblEntry* entry) {
            if (previous_paths != nullptr) {
                previous_paths(root, rel, index, entry);
            }
            if (Statement::of(root) != nullptr) {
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
            if (stage == UPPERREL_ORDERED && input->part_scheme != nullptr && settings.enable_time_pushdown &&
                Statement::of(root) != nullptr) {
                read_partitions_in_order(root, output);
            }
        });
}

}  // namespace

// Citus sets its hooks without calling those that it finds, so ours wait until every preloaded library is in.
void install_time_pushdown() {
    register_computed_time();
    was_preloaded = process_shared_preload_libraries_in_progress;
    if (!was_preloaded) {
        install_hooks();
        return;
    }
    static const shmem_startup_hook_type previous = std::exchange(shmem_startup_hook, [] {
        if (previous != nullptr) {
            previous();
        }
        // This runs again after a crash.
        static bool is_installed = false;
        if (!std::exchange(is_installed, true)) {
            install_hooks();
        }
    });
}

// If the count stands still over a query, another library has taken the hooks' place.
IDGEN_FUNCTION(planner_state) {
    const bool is_preloaded =
        was_preloaded || std::strstr(session_preload_libraries_string, "idgen") != nullptr;
    return row_datum(fcinfo, {Int64GetDatum(tables_planned), BoolGetDatum(is_preloaded)});
}

IDGEN_FUNCTION(time_support) {
    const auto* request = reinterpret_cast<const SupportRequestSimplify*>(PG_GETARG_POINTER(0));
    if (IsA(request, SupportRequestSimplify)) {
        on_simplify(request->root, request->fcall);
    }
    return Datum{0};
}

}  // namespace idgen::pg
