#include "pg/planner/default_partition.hpp"

#include "pg/planner/statement.hpp"
#include "pg/planner/table_facts.hpp"

extern "C" {
#include <catalog/pg_class.h>
#include <parser/parsetree.h>
}

namespace idgen::pg {
namespace {

// Follows a union's column into the branches. Any other subquery is planned by itself, and comes here then.
bool has_default_partition(PlannerInfo* root, const Var* column) {
    check_stack_depth();
    const auto source = static_cast<Index>(column->varno);
    const RangeTblEntry* entry = rt_fetch(source, root->parse->rtable);
    if (entry->rtekind == RTE_RELATION) {
        return entry->relkind == RELKIND_PARTITIONED_TABLE &&
               list_member_int(facts_of(root, entry).keys_with_default, column->varattno);
    }
    for (const AppendRelInfo* link : items<AppendRelInfo>(root->append_rel_list)) {
        const Var* own = link->parent_relid == source
                             ? as_column(item(link->translated_vars, column->varattno - 1))
                             : nullptr;
        if (own != nullptr && has_default_partition(root, own)) {
            return true;
        }
    }
    return false;
}

List* hide_all(PlannerInfo* root, Index source, List* conditions, bool is_under_or);

Node* hide(PlannerInfo* root, Index source, Node* condition, bool is_under_or) {
    if (is_andclause(condition) || is_orclause(condition)) {
        const BoolExpr* joined = castNode(BoolExpr, condition);
        List* parts = hide_all(root, source, joined->args, is_under_or || joined->boolop == OR_EXPR);
        return parts != joined->args ? node(makeBoolExpr(joined->boolop, parts, joined->location))
                                     : condition;
    }
    if (!is_under_or || !IsA(condition, NullTest)) {
        return condition;
    }
    const NullTest* test = castNode(NullTest, condition);
    const Var* column = as_column(node(test->arg));
    if (test->nulltesttype != IS_NOT_NULL || test->argisrow || column == nullptr ||
        static_cast<Index>(column->varno) != source ||
        !Statement::of(root)->has_range(root, getBaseType(column->vartype)) ||
        !has_default_partition(root, column)) {
        return condition;
    }
    BooleanTest* hidden = makeNode(BooleanTest);
    hidden->arg = expr(null_test(node(test->arg), IS_NULL));
    hidden->booltesttype = IS_FALSE;
    hidden->location = -1;
    return node(hidden);
}

List* hide_all(PlannerInfo* root, Index source, List* conditions, bool is_under_or) {
    check_stack_depth();
    List* result = conditions;
    for (int i = 0; i < list_length(conditions); ++i) {
        Node* before = item(conditions, i);
        if (Node* after = hide(root, source, before, is_under_or); after != before) {
            result = result != conditions ? result : list_copy(conditions);
            lfirst(list_nth_cell(result, i)) = after;
        }
    }
    return result;
}

}  // namespace

List* hide_null_tests(PlannerInfo* root, Index source, List* conditions) {
    return rt_fetch(source, root->parse->rtable)->inh ? hide_all(root, source, conditions, false)
                                                      : conditions;
}

}  // namespace idgen::pg
