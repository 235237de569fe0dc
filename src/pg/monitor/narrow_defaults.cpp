#include "pg/monitor/narrow_defaults.hpp"

#include "core/formats/formats.hpp"
#include "pg/boundary/catalog.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/boundary/version.hpp"
#include "pg/node/node.hpp"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/indexing.h>
#include <catalog/objectaddress.h>
#include <catalog/pg_attrdef.h>
#include <catalog/pg_depend.h>
#include <catalog/pg_proc.h>
#include <executor/spi.h>
#include <utils/rel.h>
}

namespace idgen::pg {
namespace {

struct Search {
    std::uint32_t node;
    Oid function;
    Layout layout;  // the function's own, or the last that it was passed

    bool is_narrow() const { return layout.node_bits > 0 && node > highest_node(layout); }
};

bool passes_narrow_layout(Node* tree, void* context) {
    if (tree == nullptr) {
        return false;
    }
    Search& search = *static_cast<Search*>(context);
    if (IsA(tree, FuncExpr) && castNode(FuncExpr, tree)->funcid == search.function) {
        Node* argument = static_cast<Node*>(linitial(castNode(FuncExpr, tree)->args));
        if (IsA(argument, NamedArgExpr)) {
            argument = reinterpret_cast<Node*>(castNode(NamedArgExpr, argument)->arg);
        }
        if (IsA(argument, Const) && !castNode(Const, argument)->constisnull) {
            search.layout = fixed_value<Layout>(castNode(Const, argument)->constvalue);
            if (search.is_narrow()) {
                return true;
            }
        }
    }
    return expression_tree_walker(tree, tree_callback(passes_narrow_layout), context);
}

// Calls `visit(row, type)` for the rows whose first indexed columns have those OIDs, until it returns true.
template <class Visit>
void scan_catalog(Oid catalog, Oid index, std::initializer_list<std::pair<AttrNumber, Oid>> columns,
                  Visit&& visit) {
    std::array<ScanKeyData, 2> keys{};
    std::size_t count = 0;
    for (const auto& [column, value] : columns) {
        ScanKeyInit(&keys[count++], column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
    }
    Relation table = table_open(catalog, AccessShareLock);
    SysScanDesc scan = systable_beginscan(table, index, true, nullptr, static_cast<int>(count), keys.data());
    for (HeapTuple row = systable_getnext(scan); row != nullptr && !visit(row, RelationGetDescr(table));) {
        row = systable_getnext(scan);
    }
    systable_endscan(scan);
    table_close(table, AccessShareLock);
}

// Null if there is none, or if it has just been dropped.
const char* narrow_user(Search& search, bool takes_layout, int most_defaults) {
    const char* found = nullptr;
    const auto check_default = [&](HeapTuple row, TupleDesc type) {
        bool is_null = false;
        const Datum tree = SPI_getbinval(row, type, Anum_pg_attrdef_adbin, &is_null);
        if (!takes_layout ||
            passes_narrow_layout(static_cast<Node*>(stringToNode(TextDatumGetCString(tree))), &search)) {
            const auto* column = reinterpret_cast<Form_pg_attrdef>(GETSTRUCT(row));
            const ObjectAddress address{RelationRelationId, column->adrelid, column->adnum};
            found = getObjectIdentity(&address, true);
        }
        return true;
    };
    const auto check_user = [&](HeapTuple row, TupleDesc /*type*/) {
        const auto* user = reinterpret_cast<Form_pg_depend>(GETSTRUCT(row));
        if (user->classid == AttrDefaultRelationId) {
            scan_catalog(AttrDefaultRelationId, AttrDefaultOidIndexId, {{Anum_pg_attrdef_oid, user->objid}},
                         check_default);
        } else if (!takes_layout &&
                   (user->classid == TypeRelationId || user->classid == ProcedureRelationId)) {
            const ObjectAddress address{user->classid, user->objid, 0};
            found = getObjectIdentity(&address, true);
        }
        return found != nullptr || --most_defaults == 0;
    };
    scan_catalog(
        DependRelationId, DependReferenceIndexId,
        {{Anum_pg_depend_refclassid, ProcedureRelationId}, {Anum_pg_depend_refobjid, search.function}},
        check_user);
    return found;
}

}  // namespace

std::optional<NarrowDefault> find_narrow_default(std::uint32_t node, int most_defaults) {
    const Oid schema = extension_schema();
    const Oid layout_type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid,
                                            CStringGetDatum("snowflake_layout"), ObjectIdGetDatum(schema));
    for (const Format& format : kFormats) {
        if (!format.layout || format.scope != Format::Scope::node) {
            continue;
        }
        for (std::string_view rest = format.generators; !rest.empty();) {
            const std::string_view signature = rest.substr(0, rest.find(';'));
            rest.remove_prefix(std::min(signature.size() + 1, rest.size()));
            const char* name = pnstrdup(signature.data(), signature.find('('));
            const bool takes_layout = !signature.ends_with("()");
            Search search{node,
                          GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                                          PointerGetDatum(buildoidvector(&layout_type, takes_layout ? 1 : 0)),
                                          ObjectIdGetDatum(schema)),
                          *format.layout};
            if (search.function == InvalidOid || !(takes_layout || search.is_narrow())) {
                continue;
            }
            if (const char* object = narrow_user(search, takes_layout, most_defaults)) {
                return NarrowDefault{object, psprintf("%s()", name), search.layout};
            }
        }
    }
    return std::nullopt;
}

}  // namespace idgen::pg
