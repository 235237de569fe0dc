// All that differs between PostgreSQL's major versions.
#pragma once

#include <span>

#include "pg/boundary/postgres.hpp"

extern "C" {
#include <access/stratnum.h>
#include <access/xlog.h>
#include <catalog/pg_type.h>
#include <common/jsonapi.h>
#include <mb/pg_wchar.h>
#include <nodes/nodeFuncs.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/plancat.h>
#include <parser/parsetree.h>
#include <partitioning/partbounds.h>
#include <storage/lwlock.h>
#include <storage/proc.h>
#include <utils/acl.h>
#include <utils/date.h>
#include <utils/fmgroids.h>
#include <utils/guc.h>
#include <utils/guc_tables.h>
#include <utils/sortsupport.h>
#include <utils/syscache.h>
#include <utils/wait_event.h>
#if PG_VERSION_NUM >= 170000
#include <nodes/miscnodes.h>
#include <storage/dsm_registry.h>
#endif
}

// From 15 on, a role can be granted the right to change a setting, so each value records who set it.
#if PG_VERSION_NUM >= 150000
#define IDGEN_WAS_GRANTED(name, role) (pg_parameter_aclcheck(name, role, ACL_SET) == ACLCHECK_OK)
#else
#define IDGEN_WAS_GRANTED(name, role) false
#endif

#if PG_VERSION_NUM < 160000
// Before 16, every input error is a hard one.
#define errsave(context, ...) ereport(ERROR, __VA_ARGS__)
#endif

namespace idgen::pg {

inline std::size_t backend_number() {
#if PG_VERSION_NUM >= 170000
    return static_cast<std::size_t>(MyProcNumber);
#else
    return static_cast<std::size_t>(MyProc->pgprocno);
#endif
}

#if PG_VERSION_NUM >= 190000
using SystemCache = SysCacheIdentifier;

inline int new_lock_tranche(const char* name) {
    return LWLockNewTrancheId(name);
}
inline void name_lock_tranche(int /*tranche*/, const char* /*name*/) {}
#else
using SystemCache = int;

// Each backend must learn the name.
inline int new_lock_tranche(const char* /*name*/) {
    return LWLockNewTrancheId();
}
inline void name_lock_tranche(int tranche, const char* name) {
    LWLockRegisterTranche(tranche, name);
}
#endif

// 19 keeps that lock to itself. Its lock table cannot take the spare shared memory, either.
inline bool may_hold_shmem_index() {
#if PG_VERSION_NUM >= 190000
    return true;
#else
    return LWLockHeldByMe(ShmemIndexLock);
#endif
}

// Shared memory from the registry of segments. Null before 17, which has none.
template <class Initialize>
void* named_segment([[maybe_unused]] const char* name, [[maybe_unused]] std::size_t size,
                    [[maybe_unused]] Initialize initialize) {
    [[maybe_unused]] bool found = false;
#if PG_VERSION_NUM >= 190000
    return GetNamedDSMSegment(name, size, initialize, &found, nullptr);
#elif PG_VERSION_NUM >= 170000
    return GetNamedDSMSegment(name, size, initialize, &found);
#else
    return nullptr;
#endif
}

// For text of less than 64 kB.
inline JsonLexContext* json_lexer(std::string_view text) {
    char* copy = pnstrdup(text.data(), text.size());
    const auto size = static_cast<std::uint16_t>(text.size());
#if PG_VERSION_NUM >= 170000
    return makeJsonLexContextCstringLen(nullptr, copy, size, GetDatabaseEncoding(), true);
#else
    return makeJsonLexContextCstringLen(copy, size, GetDatabaseEncoding(), true);
#endif
}

inline XLogRecPtr flushed_wal_position() {
#if PG_VERSION_NUM >= 150000
    return GetFlushRecPtr(nullptr);
#else
    return GetFlushRecPtr();
#endif
}

// Before 17, pg_stat_activity calls all waits of extensions "Extension".
inline uint32 new_wait_event([[maybe_unused]] const char* name) {
#if PG_VERSION_NUM >= 170000
    return WaitEventExtensionNew(name);
#else
    return PG_WAIT_EXTENSION;
#endif
}

// Null if there is no such setting.
inline config_generic* find_variable(const char* name) {
#if PG_VERSION_NUM >= 160000
    return find_option(name, false, true, ERROR);
#else
    config_generic** variables = get_guc_variables();
    for (int i = GetNumConfigOptions(); i-- > 0;) {
        if (pg_strcasecmp(variables[i]->name, name) == 0) {
            return variables[i];
        }
    }
    return nullptr;
#endif
}

// A copy for a setting's value, which PostgreSQL frees.
inline char* setting_text(const char* text) {
#if PG_VERSION_NUM >= 160000
    return guc_strdup(ERROR, text);
#else
    char* copy = strdup(text);
    if (copy == nullptr) {
        ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
    }
    return copy;
#endif
}

inline std::span<config_generic*> all_variables() {
    int count = 0;
#if PG_VERSION_NUM >= 160000
    config_generic** variables = get_guc_variables(&count);
#else
    config_generic** variables = get_guc_variables();
    count = GetNumConfigOptions();
#endif
    return {variables, static_cast<std::size_t>(count)};
}

#if PG_VERSION_NUM >= 190000
inline config_int& integer_part(config_generic& variable) {
    return variable._int;
}
inline config_string& string_part(config_generic& variable) {
    return variable._string;
}
#else
inline config_int& integer_part(config_generic& variable) {
    return reinterpret_cast<config_int&>(variable);
}
inline config_string& string_part(config_generic& variable) {
    return reinterpret_cast<config_string&>(variable);
}
#endif

inline void reserve_setting_prefix(const char* prefix) {
#if PG_VERSION_NUM >= 150000
    MarkGUCPrefixReserved(prefix);
#else
    EmitWarningsOnPlaceholders(prefix);
#endif
}

// From 15 on, sorts recognize this comparator and inline it.
inline void compare_as_unsigned(SortSupport sort) {
#if PG_VERSION_NUM >= 150000
    sort->comparator = ssup_datum_unsigned_cmp;
#else
    sort->comparator = [](Datum a, Datum b, SortSupport) { return (a > b) - (a < b); };
#endif
}

// Whether an outer join can make the wrapped value NULL. Before 16, the planner does not say.
inline bool may_be_nulled([[maybe_unused]] const PlaceHolderVar* wrapper) {
#if PG_VERSION_NUM >= 160000
    return !bms_is_empty(wrapper->phnullingrels);
#else
    return true;
#endif
}

inline bool reads_uuid_version([[maybe_unused]] Oid function) {
#if PG_VERSION_NUM >= 170000
    return function == F_UUID_EXTRACT_VERSION;
#else
    return false;
#endif
}

// Before version 18 uuid_extract_timestamp reads only UUIDs of version 1.
#if PG_VERSION_NUM >= 180000
inline constexpr Oid kUuidExtractTimestamp = F_UUID_EXTRACT_TIMESTAMP;
#else
inline constexpr Oid kUuidExtractTimestamp = InvalidOid;
#endif

// The expressions over this table alone that a sort key stands for.
inline List* expressions_of(const PathKey* key, RelOptInfo* rel) {
    List* expressions = NIL;
    const auto add = [&](const EquivalenceMember* member) {
        if (bms_equal(member->em_relids, rel->relids)) {
            expressions = lappend(expressions, member->em_expr);
        }
    };
#if PG_VERSION_NUM >= 180000
    EquivalenceMemberIterator members;
    setup_eclass_member_iterator(&members, key->pk_eclass, rel->relids);
    while (const EquivalenceMember* member = eclass_member_iterator_next(&members)) {
        add(member);
    }
#else
    for (int i = 0; i < list_length(key->pk_eclass->ec_members); ++i) {
        add(list_nth_node(EquivalenceMember, key->pk_eclass->ec_members, i));
    }
#endif
    return expressions;
}

inline bool partitions_follow_their_bounds(const RelOptInfo* rel) {
#if PG_VERSION_NUM >= 150000
    return partitions_are_ordered(rel->boundinfo, rel->live_parts);
#else
    return partitions_are_ordered(rel->boundinfo, rel->nparts);
#endif
}

inline bool is_descending(const PathKey* key) {
#if PG_VERSION_NUM >= 180000
    return key->pk_cmptype == COMPARE_GT;
#else
    return key->pk_strategy == BTGreaterStrategyNumber;
#endif
}

// AT LOCAL came with 17. Before that, this is the OID of no function.
#if PG_VERSION_NUM >= 170000
inline constexpr Oid kAtLocal = F_TIMEZONE_TIMESTAMPTZ;
#else
inline constexpr Oid kAtLocal = OID_MAX;
#endif

// Before 16, the functions that walk a tree declare their callback without arguments.
template <class Result>
auto tree_callback(Result (*visit)(Node*, void*)) {
#if PG_VERSION_NUM >= 160000
    return visit;
#else
    return reinterpret_cast<Result (*)()>(reinterpret_cast<void (*)()>(visit));
#endif
}

inline Path* ordered_append(PlannerInfo* root, RelOptInfo* rel, List* paths, List* order) {
#if PG_VERSION_NUM >= 190000
    return &create_append_path(root, rel, {paths, NIL, NIL}, order, nullptr, 0, false, -1)->path;
#else
    return &create_append_path(root, rel, paths, NIL, order, nullptr, 0, false, -1)->path;
#endif
}

// Has the planner call `visit` for each table, once it has read the table's indexes and statistics.
inline void hook_tables(void (*visit)(PlannerInfo*, RelOptInfo*)) {
    static const auto ours = visit;
#if PG_VERSION_NUM >= 190000
    static const build_simple_rel_hook_type previous =
        std::exchange(build_simple_rel_hook, [](PlannerInfo* root, RelOptInfo* rel, RangeTblEntry* entry) {
            if (previous != nullptr) {
                previous(root, rel, entry);
            }
            if (entry->rtekind == RTE_RELATION) {
                ours(root, rel);
            }
        });
#else
    static const get_relation_info_hook_type previous = std::exchange(
        get_relation_info_hook, [](PlannerInfo* root, Oid table, bool is_parent, RelOptInfo* rel) {
            if (previous != nullptr) {
                previous(root, table, is_parent, rel);
            }
            ours(root, rel);
        });
#endif
}

// Converts as PostgreSQL's comparisons with timestamptz do. Unlike the casts, they take any value.
inline TimestampTz instant_of(Datum value, Oid type) {
    if (type != DATEOID && type != TIMESTAMPOID) {
        return DatumGetTimestampTz(value);
    }
#if PG_VERSION_NUM >= 190000
    ErrorSaveContext overflow{T_ErrorSaveContext, false, false, nullptr};
    const TimestampTz instant =
        type == DATEOID
            ? date2timestamptz_safe(DatumGetDateADT(value), reinterpret_cast<Node*>(&overflow))
            : timestamp2timestamptz_safe(DatumGetTimestamp(value), reinterpret_cast<Node*>(&overflow));
    const bool is_early = type == DATEOID ? DatumGetDateADT(value) < 0 : DatumGetTimestamp(value) < 0;
    return !overflow.error_occurred ? instant : is_early ? DT_NOBEGIN : DT_NOEND;
#else
    int overflow = 0;
    const TimestampTz instant = type == DATEOID
                                    ? date2timestamptz_opt_overflow(DatumGetDateADT(value), &overflow)
                                    : timestamp2timestamptz_opt_overflow(DatumGetTimestamp(value), &overflow);
    return overflow == 0 ? instant : overflow < 0 ? DT_NOBEGIN : DT_NOEND;
#endif
}

}  // namespace idgen::pg
