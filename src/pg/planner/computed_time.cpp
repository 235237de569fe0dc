// The scan's own expressions get F_timestamp(key) in place of the column. But the plan above finds its input
// by looking for the column, so a node in between passes the rows on under their old names.
#include "pg/planner/computed_time.hpp"

#include <algorithm>

#include "pg/planner/table_facts.hpp"
#include "pg/planner/time_call.hpp"

extern "C" {
#include <executor/executor.h>
#include <nodes/extensible.h>
#include <optimizer/cost.h>
#include <rewrite/rewriteManip.h>
}

namespace idgen::pg {
namespace {

constexpr const char* kName = "Time From Key";

void begin(CustomScanState* state, EState* estate, int flags) {
    outerPlanState(state) = ExecInitNode(outerPlan(state->ss.ps.plan), estate, flags);
}

// The scan below always gives a virtual tuple, as the projection expects.
TupleTableSlot* next_row(CustomScanState* state) {
    PlanState& self = state->ss.ps;
    TupleTableSlot* row = ExecProcNode(outerPlanState(state));
    if (TupIsNull(row) || self.ps_ProjInfo == nullptr) {
        return row;
    }
    ResetExprContext(self.ps_ExprContext);
    self.ps_ExprContext->ecxt_scantuple = row;
    return ExecProject(self.ps_ProjInfo);
}

constexpr CustomExecMethods kExecution = [] {
    CustomExecMethods methods{};
    methods.CustomName = kName;
    methods.BeginCustomScan = begin;
    methods.ExecCustomScan = next_row;
    methods.EndCustomScan = [](CustomScanState* state) { ExecEndNode(outerPlanState(state)); };
    methods.ReScanCustomScan = [](CustomScanState* state) { ExecReScan(outerPlanState(state)); };
    return methods;
}();

constexpr CustomScanMethods kPlan{kName, [](CustomScan*) {
                                      CustomScanState* state = makeNode(CustomScanState);
                                      state->methods = &kExecution;
                                      return node(state);
                                  }};

// What a table's time column equals, over the same range table entry.
Node* definition_of(PlannerInfo* root, const RelOptInfo* rel, AttrNumber column) {
    const Oid table = planner_rt_fetch(rel->relid, root)->relid;
    Node* value = node(copy(get_tle_by_resno(own_facts_of(table).time_columns, column)->expr));
    ChangeVarNodes(value, 1, static_cast<int>(rel->relid), 0);
    return value;
}

Plan* make_plan(PlannerInfo* /*root*/, RelOptInfo* rel, CustomPath* path, List* output, List* /*conditions*/,
                List* inputs) {
    Plan* scan = static_cast<Plan*>(linitial(inputs));
    List* columns = scan->targetlist;
    // The conditions that need no row are checked above this node too.
    scan = IsA(scan, Result) ? outerPlan(scan) : scan;
    const auto computed = [&](List* expressions) {
        return castNode(List, replaced(node(expressions), [&](Node* part) {
                            const Var* column = IsA(part, Var) ? as_column(part) : nullptr;
                            const TargetEntry* time =
                                column != nullptr && static_cast<Index>(column->varno) == rel->relid
                                    ? get_tle_by_resno(path->custom_private, column->varattno)
                                    : nullptr;
                            return time != nullptr ? node(copy(time->expr)) : nullptr;
                        }));
    };
    scan->targetlist = computed(columns);
    scan->qual = computed(scan->qual);

    CustomScan* plan = makeNode(CustomScan);
    plan->scan.plan.targetlist = output;
    outerPlan(plan) = scan;
    plan->flags = path->flags;
    plan->custom_scan_tlist = columns;
    plan->methods = &kPlan;
    return &plan->scan.plan;
}

constexpr CustomPathMethods kPath{kName, make_plan,
                                  [](PlannerInfo*, List* times, RelOptInfo*) { return times; }};

bool returns(const IndexOptInfo* index, AttrNumber column) {
    bool found = false;
    for (int i = 0; i < index->ncolumns; ++i) {
        found = found || (index->indexkeys[i] == column && index->canreturn[i]);
    }
    return found;
}

template <class T>
T* with_appended(const T* array, int count, T value) {
    auto* result = static_cast<T*>(palloc(sizeof(T) * static_cast<std::size_t>(count + 1)));
    *std::copy(array, array + count, result) = value;
    return result;
}

}  // namespace

IndexOptInfo* with_computed_times(PlannerInfo* root, IndexOptInfo* index) {
    const RelOptInfo* rel = index->rel;
    List* missing = NIL;
    const auto is_hopeless = [&](Node* part) {
        if (!IsA(part, Var) || returns(index, castNode(Var, part)->varattno)) {
            return false;
        }
        missing = list_append_unique(missing, part);
        return !is_time_type(exprType(part));
    };
    if (any_node(node(rel->reltarget->exprs), is_hopeless) ||
        any_of<RestrictInfo>(index->indrestrictinfo, [&](RestrictInfo* condition) {
            return any_node(node(condition->clause), is_hopeless);
        })) {
        return index;
    }
    IndexOptInfo* wider = index;
    for (Var* column : items<Var>(missing)) {
        const std::optional<TimeCall> call = as_time_call(root, rel->relid, node(column));
        if (!call || !returns(index, call->key->varattno) ||
            !may_call_all(root, definition_of(root, rel, column->varattno))) {
            return index;
        }
        wider = make<IndexOptInfo>(*wider);
        wider->indexkeys = with_appended<int>(wider->indexkeys, wider->ncolumns, column->varattno);
        wider->canreturn = with_appended(wider->canreturn, wider->ncolumns++, true);
    }
    return wider;
}

Path* computing_times(PlannerInfo* root, Path* path) {
    const IndexOptInfo* index =
        path->pathtype == T_IndexOnlyScan ? castNode(IndexPath, path)->indexinfo : nullptr;
    if (index == nullptr || !computes_times(index)) {
        return path;
    }
    CustomPath* computing = makeNode(CustomPath);
    for (int i = list_length(index->indextlist); i < index->ncolumns; ++i) {
        const auto column = static_cast<AttrNumber>(index->indexkeys[i]);
        computing->custom_private =
            lappend(computing->custom_private,
                    makeTargetEntry(expr(definition_of(root, path->parent, column)), column, nullptr, false));
    }
    computing->path = *path;
    computing->path.type = T_CustomPath;
    computing->path.pathtype = T_CustomScan;
    computing->path.parallel_aware = false;
    computing->path.total_cost += cpu_operator_cost * path->rows;
    computing->flags = kCustomScanProjects;
    computing->custom_paths = list_of(path);
    computing->methods = &kPath;
    return &computing->path;
}

void register_computed_time() {
    RegisterCustomScanMethods(&kPlan);
}

}  // namespace idgen::pg
