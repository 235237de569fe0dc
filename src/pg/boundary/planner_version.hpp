// What differs between PostgreSQL's major versions in the planner.
#pragma once

#include "pg/boundary/version.hpp"

extern "C" {
#include <nodes/extensible.h>
#include <optimizer/restrictinfo.h>
}

namespace idgen::pg {

// A condition that applies where and when another does, under the same row-level security.
inline RestrictInfo* restriction_like(PlannerInfo* root, Node* condition, const RestrictInfo* model) {
    auto* clause = reinterpret_cast<Expr*>(condition);
#if PG_VERSION_NUM >= 160000
    return make_restrictinfo(root, clause, model->is_pushed_down, model->has_clone, model->is_clone, false,
                             model->security_level, model->required_relids, model->incompatible_relids,
                             model->outer_relids);
#else
    return make_restrictinfo(root, clause, model->is_pushed_down, model->outerjoin_delayed, false,
                             model->security_level, model->required_relids, model->outer_relids,
                             model->nullable_relids);
#endif
}

inline PathKey* ascending_key(PlannerInfo* root, EquivalenceClass* expressions, Oid family) {
#if PG_VERSION_NUM >= 180000
    return make_canonical_pathkey(root, expressions, family, COMPARE_LT, false);
#else
    return make_canonical_pathkey(root, expressions, family, BTLessStrategyNumber, false);
#endif
}

// Calls `visit(Node*&)` on the condition of each WHEN clause of a MERGE, which came with 15.
template <class Visit>
void for_each_merge_condition([[maybe_unused]] Query* query, [[maybe_unused]] const Visit& visit) {
#if PG_VERSION_NUM >= 150000
    for (int i = 0; i < list_length(query->mergeActionList); ++i) {
        visit(list_nth_node(MergeAction, query->mergeActionList, i)->qual);
    }
#endif
}

// Before 15, every custom scan is expected to.
#if PG_VERSION_NUM >= 150000
inline constexpr uint32 kCustomScanProjects = CUSTOMPATH_SUPPORT_PROJECTION;
#else
inline constexpr uint32 kCustomScanProjects = 0;
#endif

}  // namespace idgen::pg
