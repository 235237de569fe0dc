#include "pg/planner/table_facts.hpp"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/indexing.h>
#include <catalog/pg_attrdef.h>
#include <catalog/pg_constraint.h>
#include <catalog/pg_index.h>
#include <catalog/pg_inherits.h>
#include <catalog/pg_partitioned_table.h>
#include <optimizer/planmain.h>
#include <utils/hsearch.h>
#include <utils/inval.h>
#include <utils/memutils.h>
#include <utils/rel.h>
#include <utils/syscache.h>
}

namespace idgen::pg {
namespace {

// Calls `visit(form, stored)` on a catalog's rows about one object. `stored(column)` reads an expression.
template <class Form, class Visit>
void for_each_row(Oid catalog_id, Oid index, AttrNumber column, Oid object, Visit&& visit) {
    ScanKeyData key;
    ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(object));
    Relation catalog = table_open(catalog_id, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, index, true, nullptr, 1, &key);
    while (HeapTuple row = systable_getnext(scan)) {
        visit(*reinterpret_cast<const Form*>(GETSTRUCT(row)), [&](int stored) {
            bool is_null = false;
            const Datum tree = heap_getattr(row, stored, RelationGetDescr(catalog), &is_null);
            return is_null ? nullptr
                           : eval_const_expressions(nullptr, node(stringToNode(TextDatumGetCString(tree))));
        });
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
}

class Reader {
public:
    explicit Reader(Oid table) : table_(table) {}

    TableFacts read(List* descendants) {
        facts_.descendants = descendants;
        read_constraints();
        facts_.generated = generated_columns(table_);
        read_keys(table_);
        ListCell* cell = nullptr;
        foreach (cell, descendants) {
            read_descendant(lfirst_oid(cell));
        }
        return facts_;
    }

private:
    void read_descendant(Oid child) {
        CHECK_FOR_INTERRUPTS();
        read_keys(child);
        for_each_constraint(child, [&](const FormData_pg_constraint& constraint, auto stored) {
            if (constraint.contype == CONSTRAINT_CHECK && constraint.coninhcount == 0) {
                add_restricted_times(renumbered(child, stored(Anum_pg_constraint_conbin)));
            }
        });
        if (facts_.generated != NIL) {
            facts_.generated = list_intersection(facts_.generated, generated_columns(child));
        }
    }

    void read_constraints() {
        bool nulls_are_checked = true;
        for_each_constraint(table_, [&](const FormData_pg_constraint& constraint, auto stored) {
            const bool holds =
                constraint.convalidated && (!constraint.connoinherit || facts_.descendants == NIL);
            if (constraint.contype == CONSTRAINT_CHECK && holds) {
                facts_.checks =
                    list_concat(facts_.checks, make_ands_implicit(expr(stored(Anum_pg_constraint_conbin))));
            }
            // From version 18 on, NOT NULL is a constraint too, and can be NOT VALID.
            nulls_are_checked = nulls_are_checked && (constraint.contype != 'n' || holds);
        });
        for_each_row<FormData_pg_attribute>(
            AttributeRelationId, AttributeRelidNumIndexId, Anum_pg_attribute_attrelid, table_,
            [&](const FormData_pg_attribute& column, auto) {
                if (column.atttypid == TIMESTAMPTZOID && column.attnotnull && nulls_are_checked) {
                    facts_.checks =
                        lappend(facts_.checks, null_test(var(table_, column.attnum), IS_NOT_NULL));
                }
            });
    }

    void read_keys(Oid table) {
        const auto add = [&](const int16* columns, int count, Node* expressions) {
            for (int i = 0; i < count; ++i) {
                if (columns[i] > 0 && get_atttype(table, columns[i]) == TIMESTAMPTZOID) {
                    facts_.keys = list_append_unique(facts_.keys, renumbered(table, var(table, columns[i])));
                }
            }
            facts_.keys = list_concat_unique(facts_.keys, castNode(List, renumbered(table, expressions)));
        };
        for_each_row<FormData_pg_index>(
            IndexRelationId, IndexIndrelidIndexId, Anum_pg_index_indrelid, table,
            [&](const FormData_pg_index& index, auto stored) {
                add(index.indkey.values, index.indnkeyatts, stored(Anum_pg_index_indexprs));
                add_restricted_times(renumbered(table, stored(Anum_pg_index_indpred)));
            });
        for_each_row<FormData_pg_partitioned_table>(
            PartitionedRelationId, PartitionedRelidIndexId, Anum_pg_partitioned_table_partrelid, table,
            [&](const FormData_pg_partitioned_table& key, auto stored) {
                add(key.partattrs.values, key.partnatts, stored(Anum_pg_partitioned_table_partexprs));
                if (key.partstrat == PARTITION_STRATEGY_RANGE && key.partdefid != InvalidOid) {
                    const int16* columns = key.partattrs.values;
                    for (int i = 0; i < key.partnatts; ++i) {
                        facts_.keys_with_default =
                            list_append_unique_int(facts_.keys_with_default, number_of(table, columns[i]));
                    }
                }
            });
    }

    // Nothing makes a foreign table's column follow its expression.
    List* generated_columns(Oid table) const {
        List* columns = NIL;
        for_each_row<FormData_pg_attrdef>(
            AttrDefaultRelationId, AttrDefaultIndexId, Anum_pg_attrdef_adrelid, table,
            [&](const FormData_pg_attrdef& column, auto stored) {
                if (get_attgenerated(table, column.adnum) == ATTRIBUTE_GENERATED_STORED &&
                    get_atttype(table, column.adnum) == TIMESTAMPTZOID &&
                    get_rel_relkind(table) != RELKIND_FOREIGN_TABLE) {
                    Node* value = renumbered(table, stored(Anum_pg_attrdef_adbin));
                    columns = lappend(columns, makeTargetEntry(expr(value), number_of(table, column.adnum),
                                                               nullptr, false));
                }
            });
        return columns;
    }

    void add_restricted_times(Node* condition) {
        any_node(condition, [&](Node* part) {
            if ((IsA(part, Var) || IsA(part, FuncExpr) || IsA(part, FieldSelect)) &&
                exprType(part) == TIMESTAMPTZOID) {
                facts_.restricted_times = list_append_unique(facts_.restricted_times, part);
            }
            return false;
        });
    }

    template <class Visit>
    static void for_each_constraint(Oid table, Visit&& visit) {
        for_each_row<FormData_pg_constraint>(ConstraintRelationId, ConstraintRelidTypidNameIndexId,
                                             Anum_pg_constraint_conrelid, table, visit);
    }

    static Node* var(Oid table, AttrNumber column) {
        Oid type = InvalidOid;
        Oid collation = InvalidOid;
        int32 modifier = 0;
        get_atttypetypmodcoll(table, column, &type, &modifier, &collation);
        return node(makeVar(1, column, type, modifier, collation, 0));
    }

    // A descendant has the table's columns under the same names, but maybe not in the same places.
    AttrNumber number_of(Oid table, AttrNumber column) const {
        const char* name = get_attname(table, column, true);
        return name != nullptr ? get_attnum(table_, name) : AttrNumber{InvalidAttrNumber};
    }

    Node* renumbered(Oid table, Node* expression) const {
        any_node(expression, [&](Node* part) {
            if (IsA(part, Var)) {
                castNode(Var, part)->varattno = number_of(table, castNode(Var, part)->varattno);
            }
            return false;
        });
        return expression;
    }

    Oid table_;
    TableFacts facts_;
};

struct Entry {
    Oid table;
    MemoryContext memory;
    TableFacts* facts;  // null if they could not be read
    List* descendants;
    bool is_stale;
};

HTAB* entries = nullptr;
bool any_is_stale = false;

// This can run while facts are read or used, so it frees nothing.
void on_table_change(Datum /*unused*/, Oid table) {
    HASH_SEQ_STATUS scan;
    hash_seq_init(&scan, entries);
    while (auto* entry = static_cast<Entry*>(hash_seq_search(&scan))) {
        entry->is_stale = entry->is_stale || table == InvalidOid || table == entry->table ||
                          list_member_oid(entry->descendants, table);
        any_is_stale = any_is_stale || entry->is_stale;
    }
}

// Hands the memory of stale facts to the transaction, which may still be using them.
void drop_stale_entries() {
    HASH_SEQ_STATUS scan;
    hash_seq_init(&scan, entries);
    while (auto* entry = static_cast<Entry*>(hash_seq_search(&scan))) {
        if (entry->is_stale) {
            MemoryContextSetParent(entry->memory, TopTransactionContext);
            hash_search(entries, &entry->table, HASH_REMOVE, nullptr);
        }
    }
}

const TableFacts& cached_facts(Oid table) {
    if (entries == nullptr) {
        HASHCTL shape{};
        shape.keysize = sizeof(Oid);
        shape.entrysize = sizeof(Entry);
        entries = hash_create("idgen table facts", 64, &shape, HASH_ELEM | HASH_BLOBS);
        CacheRegisterRelcacheCallback(on_table_change, 0);
    }
    if (auto* entry = static_cast<Entry*>(hash_search(entries, &table, HASH_FIND, nullptr))) {
        if (entry->facts != nullptr && !entry->is_stale) {
            return *entry->facts;
        }
        entry->is_stale = any_is_stale = true;
    }
    if (std::exchange(any_is_stale, false)) {
        drop_stale_entries();
    }

    // The entry is made first, so that it hears of a change that comes during the reading.
    MemoryContext memory = AllocSetContextCreate(CacheMemoryContext, "idgen table", ALLOCSET_SMALL_SIZES);
    auto* entry = static_cast<Entry*>(hash_search(entries, &table, HASH_ENTER, nullptr));
    *entry = {table, memory, nullptr, NIL, false};
    const auto keep = [&](const List* list) {
        MemoryContext before = MemoryContextSwitchTo(memory);
        List* kept = copy(list);
        MemoryContextSwitchTo(before);
        return kept;
    };
    List* descendants = keep(list_delete_first(find_all_inheritors(table, NoLock, nullptr)));
    entry->descendants = descendants;
    const TableFacts read = Reader{table}.read(descendants);
    auto* facts = new (MemoryContextAlloc(memory, sizeof read))
        TableFacts{keep(read.keys), keep(read.restricted_times), keep(read.checks), keep(read.generated),
                   descendants,     keep(read.keys_with_default)};
    // Simplifying an expression can run a user's function, whose queries may have dropped the entry.
    entry = static_cast<Entry*>(hash_search(entries, &table, HASH_FIND, nullptr));
    if (entry != nullptr && entry->memory == memory) {
        entry->facts = facts;
    }
    return *facts;
}

Node* with_column(Node* condition, void* column) {
    if (condition != nullptr && IsA(condition, CoerceToDomainValue)) {
        return copy(static_cast<Node*>(column));
    }
    return expression_tree_mutator(condition, tree_callback(with_column), column);
}

}  // namespace

const TableFacts& facts_of(PlannerInfo* root, Oid table) {
    const TableFacts& facts = cached_facts(table);
    // Only a generated column's rows depend on what a pruned descendant is like.
    if (facts.generated != NIL && facts.descendants != NIL &&
        !list_member_oid(root->glob->relationOids, linitial_oid(facts.descendants))) {
        root->glob->relationOids = list_concat(root->glob->relationOids, facts.descendants);
    }
    return facts;
}

List* domain_checks(PlannerInfo* root, const Var* column) {
    List* checks = NIL;
    for (Oid type = column->vartype; get_typtype(type) == TYPTYPE_DOMAIN;) {
        record_plan_type_dependency(root, type);
        for_each_row<FormData_pg_constraint>(
            ConstraintRelationId, ConstraintTypidIndexId, Anum_pg_constraint_contypid, type,
            [&](const FormData_pg_constraint& constraint, auto stored) {
                if (constraint.contype == CONSTRAINT_CHECK && constraint.convalidated) {
                    Node* check = with_column(stored(Anum_pg_constraint_conbin), copy(column));
                    checks = list_concat(checks, make_ands_implicit(expr(check)));
                }
            });
        HeapTuple row = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(type));
        type = reinterpret_cast<Form_pg_type>(GETSTRUCT(row))->typbasetype;
    }
    return checks;
}

Node* as_stored(Node* expression) {
    Node* result = copy(expression);
    any_node(result, [](Node* part) {
        if (IsA(part, Var)) {
            Var* var = castNode(Var, part);
            *var = *makeVar(1, var->varattno, var->vartype, var->vartypmod, var->varcollid, 0);
        }
        return false;
    });
    return result;
}

}  // namespace idgen::pg
