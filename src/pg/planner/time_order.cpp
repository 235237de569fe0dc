// An index on (tenant, id) has its rows in the order of (tenant, F_timestamp(id), id). The planner is offered
// a scan that says so, and does the rest: it merges partitions, sorts by further keys, and weighs the costs.
#include "pg/planner/time_order.hpp"

#include <algorithm>

#include "pg/planner/computed_time.hpp"
#include "pg/planner/key_order.hpp"
#include "pg/planner/key_scans.hpp"
#include "pg/planner/table_facts.hpp"

extern "C" {
#include <catalog/pg_am.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/restrictinfo.h>
#include <partitioning/partbounds.h>
}

namespace idgen::pg {
namespace {

// A sort key that is the time of a column, and is in order wherever that column is.
struct SortedTime {
    Node* time;
    Var* key;
    Oid family;          // the operators that sort the column
    bool is_never_null;  // Only a sort key with NULLs at the unusual end finds this out.

    bool follows(Oid other_family, Oid collation) const {
        return other_family == family && collation == key->varcollid;
    }
};

std::optional<SortedTime> as_sorted_time(PlannerInfo* root, RelOptInfo* rel, const PathKey* key) {
    // A child's members can be very many, so the type is looked at first.
    if (!is_time_type(static_cast<EquivalenceMember*>(linitial(key->pk_eclass->ec_members))->em_datatype)) {
        return std::nullopt;
    }
    const auto is_filtered = [&](Node* value) {
        return predicate_implied_by(list_of(null_test(value, IS_NOT_NULL)), rel->baserestrictinfo, false);
    };
    const auto is_set = [&](Node* value) {
        const TableFacts& facts = facts_of(root, planner_rt_fetch(rel->relid, root));
        return list_member(facts.checks, null_test(as_stored(value), IS_NOT_NULL)) || is_filtered(value);
    };
    for (Node* time : items(expressions_of(key, rel))) {
        const std::optional<TimeCall> call = as_time_call(root, rel->relid, time);
        const std::optional<KeyOrder> order = call ? key_order(root, *call) : std::nullopt;
        // Keys that have no time are scattered among the others, so a condition has to keep them out.
        if (order && (!order->may_lack_time || is_filtered(call->time))) {
            const bool is_usual = key->pk_nulls_first == is_descending(key);
            return SortedTime{time, call->key, btree_family(order->type),
                              !is_usual && (is_set(node(call->key)) || is_set(call->time))};
        }
    }
    return std::nullopt;
}

// A copy of an array of `count` with `value` put in at `place`.
template <class T>
T* with_inserted(const T* array, int count, int place, T value) {
    auto* result = static_cast<T*>(palloc(sizeof(T) * static_cast<std::size_t>(count + 1)));
    std::copy(array, array + place, result);
    result[place] = value;
    std::copy(array + place, array + count, result + place + 1);
    return result;
}

// As much of an index with the time before the given column as build_index_pathkeys reads.
IndexOptInfo with_time_column(const IndexOptInfo* index, int column, Node* time) {
    IndexOptInfo wider = *index;
    const int count = wider.nkeycolumns++;
    const Oid family = btree_family(TIMESTAMPTZOID);
    wider.indextlist =
        list_insert_nth(list_copy(index->indextlist), column, makeTargetEntry(expr(time), 0, nullptr, false));
    wider.opfamily = with_inserted(index->opfamily, count, column, family);
    wider.sortopfamily = with_inserted(index->sortopfamily, count, column, family);
    wider.opcintype = with_inserted<Oid>(index->opcintype, count, column, getBaseType(exprType(time)));
    wider.indexcollations = with_inserted<Oid>(index->indexcollations, count, column, InvalidOid);
    wider.reverse_sort = with_inserted(index->reverse_sort, count, column, index->reverse_sort[column]);
    wider.nulls_first = with_inserted(index->nulls_first, count, column, index->nulls_first[column]);
    wider.indexkeys = with_inserted(index->indexkeys, count, column, index->indexkeys[column]);
    return wider;
}

// The planner's own plain scan of the index, which has the conditions that the index can check. Null if it
// sees no use for one.
const IndexPath* plain_scan(PlannerInfo* root, RelOptInfo* rel, IndexOptInfo* index) {
    IndexOptInfo only = *index;
    only.amhasgetbitmap = only.amcanparallel = false;
    const List* found = paths_of(root, rel, list_of(&only), rel->baserestrictinfo, NIL, false);
    return found != NIL && IsA(linitial(found), IndexPath) ? linitial_node(IndexPath, found) : nullptr;
}

List* scans_in_order(PlannerInfo* root, RelOptInfo* rel, IndexOptInfo* index, List* order,
                     ScanDirection direction) {
    const IndexPath* plain = plain_scan(root, rel, index);
    // Before version 17, a list of values for any column but the first spoils a scan's order.
    List* clauses =
        keep_if<IndexClause>(plain != nullptr ? plain->indexclauses : NIL, [](const IndexClause* clause) {
            return clause->indexcol == 0 || !IsA(clause->rinfo->clause, ScalarArrayOpExpr);
        });
    const bool is_index_only = plain != nullptr && plain->path.pathtype == T_IndexOnlyScan;
    const auto scan = [&](bool is_only) {
        return create_index_path(root, index, clauses, NIL, NIL, order, direction, is_only, nullptr, 1.0,
                                 false);
    };
    // Computing a time does not pay where the table has to be visited anyway.
    return is_index_only && computes_times(index) ? list_of(scan(true), scan(false))
                                                  : list_of(scan(is_index_only));
}

// Where nothing is NULL, NULLS FIRST and NULLS LAST are the same, for the time and for the key after it.
List* scans_of(PlannerInfo* root, RelOptInfo* rel, IndexOptInfo* index, int column, const PathKey* wanted,
               const SortedTime& sorted) {
    IndexOptInfo wider = with_time_column(index, column, sorted.time);
    List* scans = NIL;
    for (const ScanDirection direction : {ForwardScanDirection, BackwardScanDirection}) {
        List* longest = NIL;
        for (int flips = 0; flips < (sorted.is_never_null ? 4 : 1); ++flips) {
            wider.nulls_first[column] = index->nulls_first[column] != ((flips & 1) != 0);
            wider.nulls_first[column + 1] = index->nulls_first[column] != ((flips & 2) != 0);
            List* order = truncate_useless_pathkeys(root, rel, build_index_pathkeys(root, &wider, direction));
            longest =
                list_member_ptr(order, wanted) && list_length(order) > list_length(longest) ? order : longest;
        }
        scans =
            longest != NIL ? list_concat(scans, scans_in_order(root, rel, index, longest, direction)) : scans;
    }
    return scans;
}

// The query's own sort keys, and the times by which a merge join could read the table.
List* useful_keys(PlannerInfo* root, const RelOptInfo* rel) {
    List* keys = list_copy(root->query_pathkeys);
    const bool is_joined = rel->has_eclass_joins || rel->joininfo != NIL;
    for (EquivalenceClass* equals : items<EquivalenceClass>(is_joined ? root->eq_classes : NIL)) {
        if (list_member_oid(equals->ec_opfamilies, btree_family(TIMESTAMPTZOID))) {
            keys = list_append_unique_ptr(keys, ascending_key(root, equals, btree_family(TIMESTAMPTZOID)));
        }
    }
    return keys;
}

// A tick can be split between two partitions, so only the ID itself can follow the time as a sort key.
bool is_order_of_partitions(PlannerInfo* root, RelOptInfo* rel, const List* order) {
    const auto* first = linitial_node(PathKey, order);
    if (!IS_SIMPLE_REL(rel) || !IS_PARTITIONED_REL(rel) ||
        rel->part_scheme->strategy != PARTITION_STRATEGY_RANGE || !partitions_follow_their_bounds(rel)) {
        return false;
    }
    const std::optional<SortedTime> sorted = as_sorted_time(root, rel, first);
    const auto is_key = [&](Node* expression) { return equal(bare(expression), sorted->key); };
    if (!sorted || !sorted->follows(rel->part_scheme->partopfamily[0], rel->part_scheme->partcollation[0]) ||
        !is_key(item(rel->partexprs[0], 0)) || first->pk_opfamily != btree_family(TIMESTAMPTZOID)) {
        return false;
    }
    if (list_length(order) != 2) {
        return list_length(order) == 1;
    }
    const auto* second = lsecond_node(PathKey, order);
    const List* expressions = expressions_of(second, rel);
    return expressions != NIL && is_key(item(expressions, 0)) &&
           is_descending(second) == is_descending(first) &&
           sorted->follows(second->pk_opfamily, second->pk_eclass->ec_collation);
}

Path* in_order(PlannerInfo* root, Path* path) {
    if (IsA(path, ProjectionPath) || IsA(path, IncrementalSortPath)) {
        Path*& input = IsA(path, ProjectionPath) ? castNode(ProjectionPath, path)->subpath
                                                 : castNode(IncrementalSortPath, path)->spath.subpath;
        input = in_order(root, input);
        return path;
    }
    if (!IsA(path, MergeAppendPath) || !is_order_of_partitions(root, path->parent, path->pathkeys)) {
        return path;
    }
    // The scans are in the order of the bounds, unless partitions of a partition are among them.
    const bool is_backward = is_descending(linitial_node(PathKey, path->pathkeys));
    List* scans = NIL;
    for (Path* scan : items<Path>(castNode(MergeAppendPath, path)->subpaths)) {
        if (!IS_SIMPLE_REL(scan->parent) ||
            root->append_rel_array[scan->parent->relid]->parent_relid != path->parent->relid) {
            return path;
        }
        scans = is_backward ? lcons(scan, scans) : lappend(scans, scan);
    }
    Path* append = ordered_append(root, path->parent, scans, path->pathkeys);
    append->pathtarget = path->pathtarget;
    return append;
}

}  // namespace

List* time_ordered_scans(PlannerInfo* root, RelOptInfo* rel, const List* indexes) {
    List* scans = NIL;
    for (const PathKey* wanted : items<PathKey>(useful_keys(root, rel))) {
        const std::optional<SortedTime> sorted = as_sorted_time(root, rel, wanted);
        for (IndexOptInfo* index : items<IndexOptInfo>(sorted ? indexes : NIL)) {
            const bool is_usable = index->relam == BTREE_AM_OID && index->sortopfamily != nullptr &&
                                   (index->indpred == NIL || index->predOK);
            for (int column = 0; is_usable && column < index->nkeycolumns; ++column) {
                if (index->indexkeys[column] == sorted->key->varattno &&
                    sorted->follows(index->sortopfamily[column], index->indexcollations[column])) {
                    scans = list_concat(scans, scans_of(root, rel, index, column, wanted, *sorted));
                }
            }
        }
    }
    return scans;
}

void read_partitions_in_order(PlannerInfo* root, RelOptInfo* rel) {
    ListCell* cell = nullptr;
    foreach (cell, rel->pathlist) {
        lfirst(cell) = in_order(root, static_cast<Path*>(lfirst(cell)));
    }
}

}  // namespace idgen::pg
