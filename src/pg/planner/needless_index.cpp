// Asks the planner's own proofs whether an index on a time could be one on the key, for idgen_check().
#include "pg/planner/key_order.hpp"

extern "C" {
#include <access/genam.h>
#include <access/table.h>
#include <catalog/index.h>
#include <storage/lmgr.h>
#include <utils/array.h>
#include <utils/rel.h>
}

namespace idgen::pg {
namespace {

// As much of a query on the table as the proofs read.
PlannerInfo* query_on(Oid table) {
    RangeTblEntry* entry = makeNode(RangeTblEntry);
    entry->rtekind = RTE_RELATION;
    entry->relid = table;
    entry->inh = true;
    PlannerInfo* root = makeNode(PlannerInfo);
    root->glob = makeNode(PlannerGlobal);
    root->parse = makeNode(Query);
    root->parse->rtable = list_of(entry);
    return root;
}

// NIL unless a time is the index's last column, or is followed by its key alone.
List* columns_by_key(Relation table, Relation index) {
    PlannerInfo* root = query_on(RelationGetRelid(table));
    const int count = IndexRelationGetNumberOfAttributes(index);
    const int16* numbers = index->rd_index->indkey.values;
    List* columns = NIL;
    for (int i = 0; i < count; ++i) {
        const FormData_pg_attribute* column =
            numbers[i] > 0 ? TupleDescAttr(RelationGetDescr(table), numbers[i] - 1) : nullptr;
        Node* indexed =
            column != nullptr
                ? node(makeVar(1, numbers[i], column->atttypid, column->atttypmod, column->attcollation, 0))
                : item(RelationGetIndexExpressions(index), 0);
        if (const std::optional<TimeCall> call = as_time_call(root, 1, indexed)) {
            const std::optional<KeyOrder> order = key_order(root, *call);
            const bool is_last = i + 1 == count || (i + 2 == count && numbers[i + 1] == call->key->varattno);
            return order && !order->may_lack_time && is_last ? lappend_int(columns, call->key->varattno)
                                                             : NIL;
        }
        if (column == nullptr) {
            break;
        }
        columns = lappend_int(columns, numbers[i]);
    }
    return NIL;
}

}  // namespace

// It waits for no lock, and keeps none.
IDGEN_FUNCTION(columns_by_key) {
    const Oid index_id = PG_GETARG_OID(0);
    const Oid table_id = IndexGetRelation(index_id, true);
    if (table_id == InvalidOid || !ConditionalLockRelationOid(table_id, AccessShareLock)) {
        PG_RETURN_NULL();
    }
    List* columns = NIL;
    if (ConditionalLockRelationOid(index_id, AccessShareLock)) {
        if (IndexGetRelation(index_id, true) == table_id) {
            Relation table = table_open(table_id, NoLock);
            Relation index = index_open(index_id, NoLock);
            columns = columns_by_key(table, index);
            index_close(index, NoLock);
            table_close(table, NoLock);
        }
        UnlockRelationOid(index_id, AccessShareLock);
    }
    UnlockRelationOid(table_id, AccessShareLock);
    std::array<Datum, INDEX_MAX_KEYS> numbers{};
    for (int i = 0; i < list_length(columns); ++i) {
        numbers[static_cast<std::size_t>(i)] = Int16GetDatum(static_cast<int16>(list_nth_int(columns, i)));
    }
    fcinfo->isnull = columns == NIL;
    return PointerGetDatum(
        construct_array(numbers.data(), list_length(columns), INT2OID, 2, true, TYPALIGN_SHORT));
}

}  // namespace idgen::pg
