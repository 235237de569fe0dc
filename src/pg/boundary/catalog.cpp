#include "pg/boundary/catalog.hpp"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/dependency.h>
#include <catalog/namespace.h>
#include <catalog/pg_class.h>
#include <catalog/pg_extension.h>
#include <catalog/pg_proc.h>
#include <commands/extension.h>
#include <storage/lmgr.h>
#include <utils/catcache.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace idgen::pg {

Oid extension_schema() {
    Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ, CStringGetDatum("idgen"));
    SysScanDesc scan = systable_beginscan(extensions, ExtensionNameIndexId, true, nullptr, 1, &key);
    HeapTuple row = systable_getnext(scan);
    const Oid schema =
        row != nullptr ? reinterpret_cast<Form_pg_extension>(GETSTRUCT(row))->extnamespace : InvalidOid;
    systable_endscan(scan);
    table_close(extensions, AccessShareLock);
    if (schema == InvalidOid) {
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("extension \"idgen\" is not installed in this database"),
                errhint("Run CREATE EXTENSION idgen."));
    }
    return schema;
}

Oid extension_relation(const char* name) {
    const Oid relation = get_relname_relid(name, extension_schema());
    if (relation == InvalidOid) {
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("relation \"%s\" of extension \"idgen\" is missing", name),
                errhint("If it was renamed or moved, put it back."));
    }
    return relation;
}

Oid locked_extension_relation(const char* name, LOCKMODE mode) {
    for (;;) {
        const Oid relation = extension_relation(name);
        LockRelationOid(relation, mode);
        if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(relation))) {
            return relation;
        }
    }
}

Oid internal_function(const char* name) {
    const Oid schema = get_namespace_oid("idgen_internal", true);
    CatCList* functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
    Oid found = InvalidOid;
    for (int i = 0; i < functions->n_members; ++i) {
        const auto* function = reinterpret_cast<Form_pg_proc>(GETSTRUCT(&functions->members[i]->tuple));
        if (function->pronamespace == schema &&
            getExtensionOfObject(ProcedureRelationId, function->oid) == get_extension_oid("idgen", false)) {
            found = function->oid;
        }
    }
    ReleaseSysCacheList(functions);
    return found;
}

Oid relation_owner(Oid relation) {
    HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
    if (row == nullptr) {
        elog(ERROR, "cache lookup failed for relation %u", relation);
    }
    const Oid owner = reinterpret_cast<Form_pg_class>(GETSTRUCT(row))->relowner;
    ReleaseSysCache(row);
    return owner;
}

}  // namespace idgen::pg
