#include "pg/node/citus.hpp"

#include "pg/boundary/catalog.hpp"
#include "pg/boundary/version.hpp"
#include "pg/shmem/shared.hpp"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/pg_namespace.h>
#include <common/hashfn.h>
#include <executor/spi.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/syscache.h>
}

namespace idgen::pg {
namespace {

// Citus announces each change to these two tables as a change to the relation.
Oid local_group = InvalidOid;
Oid nodes = InvalidOid;
std::uint64_t changes = 1;

void note_change() {
    ++changes;
    ++backend.generation;
}

void on_relation_change(Datum /*argument*/, Oid relation) {
    if (relation == InvalidOid || relation == local_group || relation == nodes) {
        note_change();
    }
}

// CREATE EXTENSION citus makes schemas.
void on_schema_change(Datum /*argument*/, SystemCache /*cache*/, uint32 /*hash*/) {
    note_change();
}

// Citus works only when it is preloaded, so other servers need not look again.
bool citus_is_loaded() {
    static std::optional<bool> loaded;
    if (!loaded) {
        loaded = GetConfigOption("citus.version", true, false) != nullptr;
        if (*loaded) {
            CacheRegisterRelcacheCallback(on_relation_change, 0);
            CacheRegisterSyscacheCallback(NAMESPACEOID, on_schema_change, 0);
        }
    }
    return *loaded;
}

template <class Visit>
void for_each_group(Oid relation, Visit&& visit) {
    Relation table = table_open(relation, AccessShareLock);
    const AttrNumber column = get_attnum(relation, "groupid");
    SysScanDesc scan = systable_beginscan(table, InvalidOid, false, nullptr, 0, nullptr);
    while (HeapTuple row = systable_getnext(scan)) {
        bool is_null = false;
        visit(DatumGetUInt32(SPI_getbinval(row, RelationGetDescr(table), column, &is_null)),
              HeapTupleHeaderGetRawXmin(row->t_data));
    }
    systable_endscan(scan);
    table_close(table, AccessShareLock);
}

std::optional<Cluster> read_cluster() {
    local_group = get_relname_relid("pg_dist_local_group", PG_CATALOG_NAMESPACE);
    nodes = get_relname_relid("pg_dist_node", PG_CATALOG_NAMESPACE);
    if (local_group == InvalidOid || nodes == InvalidOid) {
        return std::nullopt;
    }
    Cluster cluster{};
    bool is_listed = false;
    for_each_group(local_group,
                   [&](std::uint32_t group, TransactionId /*version*/) { cluster.group = group; });
    for_each_group(nodes, [&](std::uint32_t group, TransactionId version) {
        is_listed = is_listed || group == cluster.group;
        cluster.members += group != cluster.group ? hash_bytes_uint32_extended(group, version) : 0;
    });
    if (cluster.group != 0 || cluster.members != 0) {
        return cluster;
    }
    // A worker that was not told its group looks like a server on its own, except for who connects to it.
    if (!is_listed && std::string_view{application_name}.starts_with("citus_internal")) {
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("this Citus worker has no metadata, so it has no node ID of its own"),
                errhint("Call start_metadata_sync_to_all_nodes() on the coordinator."));
    }
    return std::nullopt;
}

}  // namespace

std::optional<Cluster> citus_cluster() {
    static std::optional<Cluster> cluster;
    static std::uint64_t read_at = 0;
    while (citus_is_loaded() && read_at != changes) {
        const std::uint64_t before = changes;
        cluster = read_cluster();
        read_at = before;
    }
    return cluster;
}

const char* server_with_node(const Cluster& cluster, std::uint32_t node, const char* id) {
    const char* question =
        psprintf("SELECT %s.idgen_generator_id()", quote_identifier(get_namespace_name(extension_schema())));
    const char* query = psprintf(
        "WITH other AS (SELECT * FROM pg_dist_node WHERE isactive AND noderole = 'primary' AND groupid <> "
        "%u) "
        "SELECT nodename || ':' || nodeport "
        "FROM (SELECT array_agg(nodename) n, array_agg(nodeport) p, array_agg(%s::text) q FROM other "
        "      HAVING count(*) > 0) asked, master_run_on_worker(n, p, q, true) answer "
        "JOIN other ON (nodename, nodeport) = (node_name, node_port) "
        "WHERE CASE WHEN success THEN result = %s ELSE groupid = %u END",
        cluster.group, quote_literal_cstr(question), quote_literal_cstr(id), node);
    const char* found = nullptr;
    MemoryContext caller = CurrentMemoryContext;
    // The caller may be unable to connect to the others, and its answer would stand for everyone.
    as_owner_of(nodes, [&] {
        const int level = NewGUCNestLevel();
        set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
                          true, 0, false);
        SPI_connect();
        SPI_execute(query, false, 1);
        if (SPI_processed > 0) {
            found =
                MemoryContextStrdup(caller, SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1));
        }
        SPI_finish();
        AtEOXact_GUC(true, level);
    });
    return found;
}

void require_coordinator(const char* what) {
    if (const std::optional<Cluster> cluster = citus_cluster(); cluster && cluster->group != 0) {
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot generate %s on a Citus worker", what),
            errdetail("Nothing in them names the server, so another one could give the same."),
            errhint("Generate them on the coordinator, which evaluates INSERT ... VALUES and COPY, or use "
                    "snowflake_nextval() or uuid_v7()."));
    }
}

}  // namespace idgen::pg
