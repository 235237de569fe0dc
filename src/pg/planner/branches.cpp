// The planner puts a union's condition into a branch's terms and simplifies it, and no hook runs between that
// and pruning. So the condition is wrapped in idgen_internal.per_branch, whose support function rewrites it.
#include "pg/planner/branches.hpp"

#include "pg/planner/default_partition.hpp"
#include "pg/planner/rewrite.hpp"
#include "pg/planner/statement.hpp"
#include "pg/planner/time_call.hpp"
#include "pg/planner/time_checks.hpp"

extern "C" {
#include <nodes/supportnodes.h>
#include <optimizer/appendinfo.h>
#include <parser/parsetree.h>
}

namespace idgen::pg {
namespace {

constexpr int kMarkLocation = -2;

bool is_marked(const RestrictInfo* condition) {
    return IsA(condition->clause, FuncExpr) &&
           castNode(FuncExpr, condition->clause)->location == kMarkLocation;
}

// The same list if the branch can take it as it is.
List* for_branch(PlannerInfo* root, Index branch, List* conditions) {
    List* checks = check_conditions(root, branch, conditions, false);
    List* result = hide_null_tests(root, branch, rewrite_time_filters(root, branch, conditions));
    return checks != NIL ? list_concat_copy(result, checks) : result;
}

}  // namespace

void mark_for_branch(PlannerInfo* root, const RelOptInfo* branch) {
    static InternalFunction per_branch{"per_branch"};
    AppendRelInfo* link = root->append_rel_array[branch->relid];
    const auto is_changed = [&](const RestrictInfo* condition) {
        List* own = list_of(adjust_appendrel_attrs(root, node(condition->clause), 1, &link));
        return !condition->pseudoconstant && !is_marked(condition) &&
               for_branch(root, branch->relid, own) != own;
    };
    // A range that one condition brings can make another need a change, so the list is gone through again.
    for (bool has_marked = true; std::exchange(has_marked, false);) {
        for (RestrictInfo* condition :
             items<RestrictInfo>(root->simple_rel_array[link->parent_relid]->baserestrictinfo)) {
            const Oid function = is_changed(condition) ? per_branch.find() : InvalidOid;
            if (may_call(root, function)) {
                Node* mark = function_call(function, BOOLOID, list_of(condition->clause));
                castNode(FuncExpr, mark)->location = kMarkLocation;
                condition->clause = expr(mark);
                has_marked = true;
            }
        }
    }
}

// From here on, the union's conditions serve only to prune partitions at run time. That passes over those on
// another branch's columns.
void unmark_union(PlannerInfo* root, RelOptInfo* rel) {
    bool was_marked = false;
    for (RestrictInfo* condition : items<RestrictInfo>(rel->baserestrictinfo)) {
        if (is_marked(condition)) {
            condition->clause = expr(Call{node(condition->clause)}[0]);
            was_marked = true;
        }
    }
    if (!was_marked) {
        return;
    }
    for (RestrictInfo* condition :
         items<RestrictInfo>(list_concat_copy(rel->baserestrictinfo, rel->joininfo))) {
        condition->clause = expr(item(hide_null_tests(root, rel->relid, list_of(condition->clause)), 0));
    }
    for (const AppendRelInfo* link : items<AppendRelInfo>(root->append_rel_list)) {
        const RelOptInfo* branch = root->simple_rel_array[link->child_relid];
        if (link->parent_relid == rel->relid && branch != nullptr && branch->part_scheme != nullptr) {
            rel->baserestrictinfo = list_concat_copy(rel->baserestrictinfo, branch->baserestrictinfo);
        }
    }
}

IDGEN_FUNCTION(per_branch_support) {
    const auto* request = reinterpret_cast<const SupportRequestSimplify*>(PG_GETARG_POINTER(0));
    if (!IsA(request, SupportRequestSimplify)) {
        return Datum{0};
    }
    PlannerInfo* root = request->root;
    Node* condition = item(request->fcall->args, 0);
    // Only then are the branches being made. Anyone can write the call in a query, where it is simplified
    // earlier, and may stand where NULL is not the same as false.
    int branch = 0;
    if (root != nullptr && root->append_rel_array != nullptr && Statement::of(root) != nullptr &&
        bms_get_singleton_member(pull_varnos(root, condition), &branch) &&
        root->append_rel_array[branch] != nullptr &&
        planner_rt_fetch(branch, root)->rtekind == RTE_RELATION) {
        condition = node(make_ands_explicit(
            for_branch(root, static_cast<Index>(branch), make_ands_implicit(expr(condition)))));
    }
    PG_RETURN_POINTER(condition);
}

}  // namespace idgen::pg
