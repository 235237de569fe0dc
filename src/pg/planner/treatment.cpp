#include "pg/planner/treatment.hpp"

#include <algorithm>

#include "pg/planner/table_facts.hpp"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/partition.h>
#include <optimizer/clauses.h>
#include <parser/parsetree.h>
#include <utils/rel.h>
#include <utils/syscache.h>
}

namespace idgen::pg {
namespace {

// An index on the subject has statistics, with which an added range would square the selectivity. Under
// row-level security an index on a call is of no use, because the call is not leakproof.
Treatment for_table(PlannerInfo* root, const RangeTblEntry* table, const TimeFilter& filter) {
    const TableFacts& facts = facts_of(root, table->relid);
    Node* subject = filter.steps == NIL ? filter.call.time : filter.subject;
    if (facts.keys != NIL && (table->securityQuals == NIL || IsA(subject, Var)) &&
        list_member(facts.keys, as_stored(subject))) {
        return Treatment::leave;
    }
    return facts.restricted_times != NIL && list_member(facts.restricted_times, as_stored(filter.call.time))
               ? Treatment::supplement
               : Treatment::replace;
}

// Whether anything is defined on the function in a table that the subquery reads.
bool uses_function(PlannerInfo* root, const RangeTblEntry* source, Oid function) {
    check_stack_depth();
    if (source->rtekind == RTE_RELATION) {
        const TableFacts& facts = facts_of(root, source->relid);
        const auto is_call = [&](Node* part) { return Call{part}.function == function; };
        return any_node(node(facts.keys), is_call) || any_node(node(facts.restricted_times), is_call) ||
               any_node(node(facts.checks),
                        [&](Node* part) { return is_opclause(part) && any_node(part, is_call); });
    }
    if (source->rtekind == RTE_SUBQUERY && source->subquery != nullptr) {
        for (const RangeTblEntry* inner : items<RangeTblEntry>(source->subquery->rtable)) {
            if (uses_function(root, inner, function)) {
                return true;
            }
        }
    }
    return false;
}

// Whether a join could look the subject up in the table that the bound comes from.
bool may_be_searched(const RangeTblEntry* source, Node* bound) {
    if (source->rtekind != RTE_RELATION) {
        return source->inh;
    }
    const Var* var = as_column(bound);
    const AttrNumber column = var != nullptr ? var->varattno : AttrNumber{0};  // as in pg_index
    Relation table = table_open(source->relid, NoLock);
    bool found =
        var != nullptr &&
        has_partition_attrs(table, bms_make_singleton(column - FirstLowInvalidHeapAttributeNumber), nullptr);
    List* indexes = RelationGetIndexList(table);
    table_close(table, NoLock);
    ListCell* cell = nullptr;
    foreach (cell, indexes) {
        if (HeapTuple row = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(cell)))) {
            const auto* index = reinterpret_cast<Form_pg_index>(GETSTRUCT(row));
            const int16* columns = index->indkey.values;
            found = found || std::count(columns, columns + index->indnkeyatts, column) > 0;
        }
    }
    return found;
}

}  // namespace

Treatment treatment_of(PlannerInfo* root, const TimeFilter& filter) {
    const auto key_source = static_cast<int>(filter.call.key->varno);
    Node* inputs = node(filter.inputs);
    const Bitmapset* sources = pull_varnos(root, inputs);
    // An equality between two tables can be hashed or merged, which a range cannot.
    if (contain_volatile_functions(inputs) || contain_subplans(inputs) ||
        bms_is_member(key_source, sources) || (filter.is_equality && !bms_is_empty(sources)) ||
        list_length(pull_var_clause(inputs, PVC_INCLUDE_PLACEHOLDERS)) >= FUNC_MAX_ARGS) {
        return Treatment::leave;
    }
    const RangeTblEntry* source = rt_fetch(key_source, root->parse->rtable);
    Treatment treatment = Treatment::replace;
    if (source->rtekind == RTE_RELATION) {
        treatment = for_table(root, source, filter);
    } else if (source->inh && uses_function(root, source, filter.call.function->funcid)) {
        treatment = Treatment::leave;  // to each branch of the union
    }
    int other = 0;
    if (bms_get_singleton_member(sources, &other) &&
        may_be_searched(rt_fetch(other, root->parse->rtable), static_cast<Node*>(llast(filter.inputs)))) {
        return std::max(treatment, Treatment::supplement);
    }
    return treatment;
}

}  // namespace idgen::pg
