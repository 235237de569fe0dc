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

// The planner would square the selectivity if it saw both the filter and the range. So it gets the one that
// it needs to skip partitions or to prove a partial index usable, and the indexes get both. Under row-level
// security an index on a call is of no use, because the call is not leakproof.
Treatment for_table(PlannerInfo* root, const RangeTblEntry* table, const TimeFilter& filter, bool is_join) {
    const TableFacts& facts = facts_of(root, table);
    const auto has = [](const List* list, Node* expression) {
        return list != NIL && list_member(list, as_stored(bare(expression)));
    };
    const bool is_column = as_column(filter.subject) != nullptr;
    const auto is_among = [&](const List* keys) {
        return (table->securityQuals == NIL || is_column) && has(keys, filter.subject);
    };
    const bool is_indexed = is_among(facts.index_keys);
    const bool is_partition_key = is_among(facts.partition_keys);
    const bool is_restricted =
        has(facts.restricted_times, filter.call.time) || has(facts.restricted_times, filter.subject);
    // The children of a plain table may be told apart by constraints on the key.
    const bool key_skips_tables = has(facts.partition_keys, node(filter.call.key)) ||
                                  (facts.descendants != NIL && table->relkind != RELKIND_PARTITIONED_TABLE);
    // As a join clause, a range would have to wait for the table's policies, and so could use no index.
    if (is_join && is_column && table->securityQuals != NIL) {
        return Treatment::defer;
    }
    if (!is_indexed && !is_partition_key && !is_restricted) {
        return Treatment::replace;
    }
    if (key_skips_tables) {
        return is_partition_key || is_restricted || is_join ? Treatment::supplement : Treatment::recheck;
    }
    const bool has_statistics = is_column || is_indexed || is_partition_key;
    return has_statistics ? Treatment::defer : Treatment::supplement;
}

// Whether anything is defined on the function in a table that the subquery reads.
bool uses_function(PlannerInfo* root, const RangeTblEntry* source, Oid function) {
    check_stack_depth();
    if (source->rtekind == RTE_RELATION) {
        const TableFacts& facts = facts_of(root, source);
        const auto is_call = [&](Node* part) { return Call{part}.function == function; };
        return any_node(node(facts.index_keys), is_call) || any_node(node(facts.partition_keys), is_call) ||
               any_node(node(facts.restricted_times), is_call) ||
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
    if (contain_volatile_functions(inputs) || contain_subplans(inputs) ||
        bms_is_member(key_source, sources) ||
        list_length(pull_var_clause(inputs, PVC_INCLUDE_PLACEHOLDERS)) >= FUNC_MAX_ARGS) {
        return Treatment::leave;
    }
    // An equality between two tables can be hashed or merged, which a range cannot.
    if (filter.is_equality && !bms_is_empty(sources)) {
        return Treatment::defer;
    }
    const RangeTblEntry* source = rt_fetch(key_source, root->parse->rtable);
    Treatment treatment = Treatment::replace;
    if (source->rtekind == RTE_RELATION) {
        treatment = for_table(root, source, filter, !bms_is_empty(sources));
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
