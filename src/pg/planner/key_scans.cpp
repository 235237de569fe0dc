// Only create_index_paths can match conditions to indexes, so it is shown the table in another light: with
// the other form of its time filters, with ranges for its joins, and with indexes that also give the time.
// The row estimates stay those of the query as it stands, and cost decides among all the paths.
#include "pg/planner/key_scans.hpp"

#include "pg/planner/computed_time.hpp"
#include "pg/planner/id_range.hpp"
#include "pg/planner/rewrite.hpp"
#include "pg/planner/statement.hpp"
#include "pg/planner/time_order.hpp"
#include "pg/planner/treatment.hpp"

extern "C" {
#include <catalog/pg_am.h>
#include <optimizer/cost.h>
#include <optimizer/restrictinfo.h>
}

namespace idgen::pg {
namespace {

// Another extension may have replaced the scans, because the table's indexes do not have all its rows.
bool has_only_plain_scans(const RelOptInfo* rel) {
    return rel->pathlist != NIL && bms_is_empty(rel->lateral_relids) &&
           !any_of<Path>(rel->pathlist, [](const Path* path) {
               return path->pathtype != T_SeqScan && !IsA(path, IndexPath) && !IsA(path, BitmapHeapPath);
           });
}

// The same list if no condition has another form.
List* other_forms(PlannerInfo* root, const RelOptInfo* rel, List* conditions) {
    List* result = NIL;
    bool has_changed = false;
    for (RestrictInfo* condition : items<RestrictInfo>(conditions)) {
        List* given = list_of(condition->clause);
        List* other = condition->pseudoconstant ? given : other_form(root, rel, given);
        if (other == given) {
            result = lappend(result, condition);
            continue;
        }
        has_changed = true;
        for (Node* clause : items(other)) {
            if (!any_of<RestrictInfo>(result,
                                      [&](RestrictInfo* known) { return equal(known->clause, clause); })) {
                result = lappend(result, restriction_like(root, clause, condition));
            }
        }
    }
    return has_changed ? result : conditions;
}

// The ranges that the join clauses on a time imply. They are offered to the indexes, and never become clauses
// of the join: there they would lower its estimate, and keep IN (SELECT ...) from driving a nested loop.
class JoinRanges {
public:
    JoinRanges(PlannerInfo* root, RelOptInfo* rel) : root_(root), rel_(rel) {
        const ec_matches_callback_type is_time = [](PlannerInfo* planner, RelOptInfo* table,
                                                    EquivalenceClass*, EquivalenceMember* member, void*) {
            return is_time_type(member->em_datatype) && any_node(node(member->em_expr), [&](Node* part) {
                       return as_time_call(planner, table->relid, part).has_value();
                   });
        };
        List* equalities = rel->has_eclass_joins ? generate_implied_equalities_for_column(
                                                       root, rel, is_time, nullptr, rel->lateral_referencers)
                                                 : NIL;
        for (RestrictInfo* join : items<RestrictInfo>(list_concat(equalities, rel->joininfo))) {
            add(join);
        }
    }

    // Each is parameterized, and checks the join clause itself on the rows of its range.
    List* paths(List* indexes, List* conditions) const {
        if (offered_ == NIL) {
            return NIL;
        }
        List* plain = NIL;
        for (const IndexOptInfo* index : items<IndexOptInfo>(indexes)) {
            if (index->relam == BTREE_AM_OID) {
                plain = lappend(plain, make<IndexOptInfo>(*index));
                static_cast<IndexOptInfo*>(llast(plain))->amhasgetbitmap = false;
            }
        }
        List* found = paths_of(root_, rel_, plain, conditions, list_concat_copy(rel_->joininfo, offered_),
                               rel_->has_eclass_joins);
        for (ParamPathInfo* outer : items<ParamPathInfo>(rel_->ppilist)) {
            outer->ppi_clauses = list_difference_ptr(outer->ppi_clauses, offered_);
            outer->ppi_rows = get_parameterized_baserel_size(root_, rel_, outer->ppi_clauses);
        }
        return keep_if<Path>(
            found, [&](Path* path) { return IsA(path, IndexPath) && finish(castNode(IndexPath, path)); });
    }

private:
    // The planner takes any range between two unknown bounds for 0.5% of the table. That of one tick is
    // costed as an equality on the key, which is then replaced.
    struct StandIn {
        RestrictInfo* equality;
        List* range;
    };

    void add(RestrictInfo* join) {
        const std::optional<TimeFilter> filter = as_time_filter(root_, rel_->relid, node(join->clause));
        if (!filter || filter->values != NIL || !join_clause_is_movable_to(join, rel_) ||
            treatment_of(root_, *filter) == Treatment::leave) {
            return;
        }
        IdRange* range = IdRange::make(root_, filter->call);
        List* bounds = NIL;
        for (Node* bound : items(range != nullptr ? range->conditions(*filter) : NIL)) {
            const bool is_new = !any_of<RestrictInfo>(
                rel_->joininfo, [&](RestrictInfo* known) { return equal(known->clause, bound); });
            bounds = is_opclause(bound) && is_new ? lappend(bounds, offer(bound, join)) : bounds;
        }
        if (filter->is_equality && !filter->is_coarse && list_length(bounds) == 2) {
            const Call lower{node(linitial_node(RestrictInfo, bounds)->clause)};
            Node* equality = operator_call(btree_operator(exprType(lower[0]), BTEqualStrategyNumber),
                                           lower[0], lower[1], filter->call.key->varcollid);
            auto* stand_in = make<StandIn>(offer(equality, join), bounds);
            stand_ins_ = lappend(stand_ins_, stand_in);
            bounds = list_of(stand_in->equality);
        }
        offered_ = list_concat(offered_, bounds);
    }

    // The functions in a bound see only the other table's rows, so row-level security need not come first.
    RestrictInfo* offer(Node* comparison, const RestrictInfo* join) const {
        RestrictInfo* offered = restriction_like(root_, comparison, join);
        offered->leakproof = get_func_leakproof(Call{comparison}.function);
        return offered;
    }

    // False if the path uses none of the ranges.
    bool finish(IndexPath* path) const {
        bool has_range = false;
        for (IndexClause* clause : items<IndexClause>(path->indexclauses)) {
            has_range = has_range || list_member_ptr(offered_, clause->rinfo);
            for (const StandIn* stand_in : items<StandIn>(stand_ins_)) {
                clause->indexquals =
                    clause->rinfo == stand_in->equality ? stand_in->range : clause->indexquals;
            }
        }
        if (has_range) {
            path->path.rows = path->path.param_info->ppi_rows;
        }
        return has_range;
    }

    PlannerInfo* root_;
    RelOptInfo* rel_;
    List* offered_ = NIL;
    List* stand_ins_ = NIL;
};

}  // namespace

List* paths_of(PlannerInfo* root, RelOptInfo* rel, List* indexes, List* conditions, List* joins,
               bool has_equivalences) {
    List* paths = NIL;
    List* partial_paths = NIL;
    const auto swap = [&] {
        std::swap(rel->pathlist, paths);
        std::swap(rel->partial_pathlist, partial_paths);
        std::swap(rel->indexlist, indexes);
        std::swap(rel->baserestrictinfo, conditions);
        std::swap(rel->joininfo, joins);
        std::swap(rel->has_eclass_joins, has_equivalences);
    };
    swap();
    create_index_paths(root, rel);
    swap();
    return list_concat(paths, partial_paths);
}

void add_key_scans(PlannerInfo* root, RelOptInfo* rel) {
    if (rel->indexlist == NIL || !has_only_plain_scans(rel)) {
        return;
    }
    const bool uses_time = Statement::of(root)->uses_time;
    List* const conditions =
        uses_time ? other_forms(root, rel, rel->baserestrictinfo) : rel->baserestrictinfo;
    const bool is_restated = conditions != rel->baserestrictinfo;
    List* indexes = NIL;
    List* changed = NIL;
    for (IndexOptInfo* index : items<IndexOptInfo>(rel->indexlist)) {
        IndexOptInfo* shown = index;
        if (is_restated) {
            shown = make<IndexOptInfo>(*index);
            shown->indrestrictinfo =
                index->indpred == NIL ? conditions : other_forms(root, rel, index->indrestrictinfo);
        }
        shown = with_computed_times(root, shown);
        indexes = lappend(indexes, shown);
        changed = shown != index ? lappend(changed, shown) : changed;
    }
    List* paths =
        changed != NIL ? paths_of(root, rel, changed, conditions, rel->joininfo, rel->has_eclass_joins) : NIL;
    if (uses_time) {
        paths = list_concat(paths, JoinRanges{root, rel}.paths(indexes, conditions));
        paths = list_concat(paths, time_ordered_scans(root, rel, indexes));
    }
    for (Path* path : items<Path>(paths)) {
        (path->parallel_aware ? add_partial_path : add_path)(rel, computing_times(root, path));
    }
}

}  // namespace idgen::pg
