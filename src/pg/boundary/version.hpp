// All that differs between PostgreSQL's major versions. No other file tests PG_VERSION_NUM.
// postgres.hpp includes it.
#pragma once

#if PG_VERSION_NUM < 140000 || PG_VERSION_NUM >= 200000
#error "idgen supports PostgreSQL 14 to 19. For another major version, look for a newer release of idgen."
#endif

extern "C" {
#include <nodes/pathnodes.h>
#include <storage/proc.h>
#include <utils/guc.h>
#include <utils/guc_tables.h>
#include <utils/sortsupport.h>
#include <utils/wait_event.h>
#if PG_VERSION_NUM >= 160000
#include <varatt.h>
#endif
}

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

// Before 17, pg_stat_activity calls all waits of extensions "Extension".
inline uint32 new_wait_event([[maybe_unused]] const char* name) {
#if PG_VERSION_NUM >= 170000
    return WaitEventExtensionNew(name);
#else
    return PG_WAIT_EXTENSION;
#endif
}

// Null if there is no such setting.
inline const config_generic* find_variable(const char* name) {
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

}  // namespace idgen::pg
