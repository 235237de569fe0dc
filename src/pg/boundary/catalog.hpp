// Finds the extension's own objects, wherever it is installed and whatever the search_path is.
#pragma once

#include "pg/boundary/postgres.hpp"

extern "C" {
#include <storage/lockdefs.h>
}

namespace idgen::pg {

// Both raise an error if there is no such object in this database.
Oid extension_schema();
Oid extension_relation(const char* name);

// The same, locked until the end of the transaction, so that DROP EXTENSION cannot take it away.
Oid locked_extension_relation(const char* name, LOCKMODE mode);

// The extension's function of that name in idgen_internal, which must not be overloaded. InvalidOid if there
// is none, as before ALTER EXTENSION idgen UPDATE. Anyone else's function there does not count.
Oid internal_function(const char* name);

Oid relation_owner(Oid relation);

// Runs `work` with the rights of a relation's owner. After an error, the abort restores the caller's.
template <class Work>
void as_owner_of(Oid relation, Work&& work) {
    Oid caller = InvalidOid;
    int context = 0;
    GetUserIdAndSecContext(&caller, &context);
    SetUserIdAndSecContext(relation_owner(relation), context | SECURITY_LOCAL_USERID_CHANGE);
    work();
    SetUserIdAndSecContext(caller, context);
}

}  // namespace idgen::pg
