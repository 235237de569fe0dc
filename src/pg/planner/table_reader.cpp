#include "pg/planner/table_reader.hpp"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/indexing.h>
#include <catalog/pg_attrdef.h>
#include <catalog/pg_constraint.h>
#include <catalog/pg_index.h>
#include <catalog/pg_partitioned_table.h>
#include <executor/spi.h>
#include <optimizer/planmain.h>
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
            const Datum tree = SPI_getbinval(row, RelationGetDescr(catalog), stored, &is_null);
            return is_null ? nullptr
                           : eval_const_expressions(nullptr, node(stringToNode(TextDatumGetCString(tree))));
        });
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
}

class TableReader {
public:
    explicit TableReader(Oid table) : table_(table) {}

    // A parent's constraint proves nothing of a child. It can be NO INHERIT, a child may drop a NOT NULL
    // before version 18, and nothing enforces it on a foreign table.
    TableFacts read(List* descendants) {
        facts_ = guarantees_of(table_);
        facts_.descendants = descendants;
        read_keys(table_);
        if (descendants != NIL) {
            facts_.checks = keep_if(facts_.checks, [&](Node* check) {
                const Var* column =
                    IsA(check, NullTest) ? as_column(node(castNode(NullTest, check)->arg)) : nullptr;
                return column == nullptr ||
                       get_tle_by_resno(facts_.time_columns, column->varattno) != nullptr;
            });
        }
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
        if (facts_.checks != NIL || facts_.time_columns != NIL) {
            const TableFacts own = guarantees_of(child);
            facts_.checks = list_intersection(facts_.checks, own.checks);
            facts_.time_columns = list_intersection(facts_.time_columns, own.time_columns);
        }
    }

    // The checks and the time columns of one table.
    TableFacts guarantees_of(Oid table) const {
        TableFacts facts;
        if (get_rel_relkind(table) == RELKIND_FOREIGN_TABLE) {
            return facts;
        }
        facts.checks = checks_of(table);
        for_each_row<FormData_pg_attrdef>(
            AttrDefaultRelationId, AttrDefaultIndexId, Anum_pg_attrdef_adrelid, table,
            [&](const FormData_pg_attrdef& column, auto stored) {
                if (get_attgenerated(table, column.adnum) == ATTRIBUTE_GENERATED_STORED &&
                    is_time_type(get_atttype(table, column.adnum))) {
                    Node* value = renumbered(table, stored(Anum_pg_attrdef_adbin));
                    facts.time_columns =
                        lappend(facts.time_columns,
                                makeTargetEntry(expr(value), number_of(table, column.adnum), nullptr, false));
                }
            });
        for (Node* check : items(facts.checks)) {
            if (TargetEntry* column = checked_column(check, facts.checks)) {
                facts.time_columns = lappend(facts.time_columns, column);
            }
        }
        return facts;
    }

    List* checks_of(Oid table) const {
        List* checks = NIL;
        bool nulls_are_checked = true;
        for_each_constraint(table, [&](const FormData_pg_constraint& constraint, auto stored) {
            if (constraint.contype == CONSTRAINT_CHECK && constraint.convalidated) {
                Node* check = renumbered(table, stored(Anum_pg_constraint_conbin));
                checks = list_concat(checks, make_ands_implicit(expr(check)));
            }
            // From version 18 on, NOT NULL is a constraint too, and can be NOT VALID.
            nulls_are_checked = nulls_are_checked && (constraint.contype != 'n' || constraint.convalidated);
        });
        for_each_row<FormData_pg_attribute>(
            AttributeRelationId, AttributeRelidNumIndexId, Anum_pg_attribute_attrelid, table,
            [&](const FormData_pg_attribute& column, auto) {
                if (column.attnum > 0 && column.attnotnull && !column.attisdropped && nulls_are_checked) {
                    checks =
                        lappend(checks, null_test(renumbered(table, var(table, column.attnum)), IS_NOT_NULL));
                }
            });
        return checks;
    }

    // `column = F(key)` passes where either side is NULL, so both columns must be NOT NULL. `IS NOT DISTINCT
    // FROM` needs no more.
    static TargetEntry* checked_column(Node* check, const List* checks) {
        const bool is_identity = is_notclause(check) && IsA(get_notclausearg(check), DistinctExpr);
        if (!is_identity && !is_opclause(check)) {
            return nullptr;
        }
        const auto* sides = reinterpret_cast<OpExpr*>(is_identity ? node(get_notclausearg(check)) : check);
        if (sides->opfuncid != F_TIMESTAMPTZ_EQ && sides->opfuncid != F_TIMESTAMP_EQ) {
            return nullptr;
        }
        const int side = as_column(item(sides->args, 0)) != nullptr ? 0 : 1;
        const Var* column = as_column(item(sides->args, side));
        Node* value = item(sides->args, 1 - side);
        const bool may_pass_on_null = !is_identity && any_node(check, [&](Node* part) {
            return IsA(part, Var) && !list_member(checks, null_test(part, IS_NOT_NULL));
        });
        return column != nullptr && as_column(value) == nullptr && !may_pass_on_null
                   ? makeTargetEntry(expr(value), column->varattno, nullptr, !is_identity)
                   : nullptr;
    }

    void read_keys(Oid table) {
        const auto add = [&](List*& keys, const int16* columns, int count, Node* expressions,
                             bool only_times) {
            for (int i = 0; i < count; ++i) {
                if (columns[i] > 0 && (!only_times || is_time_type(get_atttype(table, columns[i])))) {
                    keys = list_append_unique(keys, renumbered(table, var(table, columns[i])));
                }
            }
            keys = list_concat_unique(keys, castNode(List, renumbered(table, expressions)));
        };
        for_each_row<FormData_pg_index>(
            IndexRelationId, IndexIndrelidIndexId, Anum_pg_index_indrelid, table,
            [&](const FormData_pg_index& index, auto stored) {
                add(facts_.index_keys, index.indkey.values, index.indnkeyatts, stored(Anum_pg_index_indexprs),
                    true);
                add_restricted_times(renumbered(table, stored(Anum_pg_index_indpred)));
            });
        for_each_row<FormData_pg_partitioned_table>(
            PartitionedRelationId, PartitionedRelidIndexId, Anum_pg_partitioned_table_partrelid, table,
            [&](const FormData_pg_partitioned_table& key, auto stored) {
                add(facts_.partition_keys, key.partattrs.values, key.partnatts,
                    stored(Anum_pg_partitioned_table_partexprs), false);
                if (key.partstrat == PARTITION_STRATEGY_RANGE && key.partdefid != InvalidOid) {
                    const int16* columns = key.partattrs.values;
                    for (int i = 0; i < key.partnatts; ++i) {
                        facts_.keys_with_default =
                            list_append_unique_int(facts_.keys_with_default, number_of(table, columns[i]));
                    }
                }
            });
    }

    void add_restricted_times(Node* condition) {
        any_node(condition, [&](Node* part) {
            if ((IsA(part, Var) || IsA(part, FuncExpr) || IsA(part, FieldSelect)) &&
                is_time_type(exprType(part))) {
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
        if (table == table_) {
            return column;
        }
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

}  // namespace

TableFacts read_facts(Oid table, List* descendants) {
    return TableReader{table}.read(descendants);
}

List* domain_checks(PlannerInfo* root, const Var* column) {
    List* checks = NIL;
    for (Oid type = column->vartype; get_typtype(type) == TYPTYPE_DOMAIN;) {
        record_plan_type_dependency(root, type);
        for_each_row<FormData_pg_constraint>(
            ConstraintRelationId, ConstraintTypidIndexId, Anum_pg_constraint_contypid, type,
            [&](const FormData_pg_constraint& constraint, auto stored) {
                if (constraint.contype == CONSTRAINT_CHECK && constraint.convalidated) {
                    Node* check = replaced(stored(Anum_pg_constraint_conbin), [&](Node* part) {
                        return IsA(part, CoerceToDomainValue) ? node(copy(column)) : nullptr;
                    });
                    checks = list_concat(checks, make_ands_implicit(expr(check)));
                }
            });
        HeapTuple row = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(type));
        type = reinterpret_cast<Form_pg_type>(GETSTRUCT(row))->typbasetype;
    }
    return checks;
}

}  // namespace idgen::pg
