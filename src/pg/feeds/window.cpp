// The extension's versions of what every insert into a feed runs. sql/common/60-feeds_writers.sql has the
// originals and explains the window. Whatever is not the usual case goes on to the same SQL functions.
#include "core/formats/formats.hpp"
#include "pg/boundary/catalog.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/formats/generate.hpp"

extern "C" {
#include <catalog/dependency.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_type.h>
#include <commands/trigger.h>
#include <utils/acl.h>
#include <utils/fmgrprotos.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/typcache.h>
}

namespace idgen::pg {
namespace {

// Null if the transaction has not set it.
char* local_setting(const char* name) {
    const char* value = GetConfigOption(name, true, true);
    return value != nullptr && *value != '\0' ? pstrdup(value) : nullptr;
}

void set_local(const char* name, const char* value) {
    set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}

char* joined(const char* first, const char* second) {
    const std::size_t length = strlen(first);
    const std::size_t rest = strlen(second) + 1;
    auto* result = static_cast<char*>(std::memcpy(palloc(length + rest), first, length));
    std::memcpy(result + length, second, rest);
    return result;
}

std::optional<std::int64_t> last_value(Oid sequence) {
    if (sequence == InvalidOid) {
        return std::nullopt;
    }
    LOCAL_FCINFO(call, 1);
    InitFunctionCallInfoData(*call, nullptr, 1, InvalidOid, nullptr, nullptr);
    call->args[0] = {ObjectIdGetDatum(sequence), false};
    const Datum value = pg_sequence_last_value(call);
    return call->isnull ? std::nullopt : std::optional{DatumGetInt64(value)};
}

Oid sequence_beside(Relation table, const char* name, const char* ending) {
    return get_relname_relid(joined(name, ending), RelationGetNamespace(table));
}

struct Fence {
    std::int64_t rank;
    const char* key;
    const char* end = nullptr;  // of the window, for a wide key
};

// The window ends with the last key that starts with the same nine digits of the time's ten.
Fence base32_fence(char* key, const char* digits) {
    const std::size_t start = strlen(key) - 26;
    std::int64_t rank = 0;
    for (std::size_t i = start; i < start + 10; ++i) {
        rank = rank * 32 + (strchr(digits, key[i]) - digits);
    }
    char* end = pstrdup(key);
    std::memset(end + start + 9, digits[31], 17);
    return {rank, key, end};
}

std::optional<Fence> draw_fence(Relation table, std::string_view way, const char* detail) {
    if (way == "serial") {
        const std::optional<std::int64_t> last = strcmp(detail, RelationGetRelationName(table)) == 0
                                                     ? last_value(sequence_beside(table, detail, "_id_seq"))
                                                     : std::nullopt;
        if (!last || *last == PG_INT64_MAX) {
            return std::nullopt;
        }
        return Fence{*last + 1, TextDatumGetCString(decimal_datum(*last + 1))};
    }
    if (way.empty()) {
        return std::nullopt;
    }
    const Parsed<Format> format = find_format(way == "layout" ? detail : way);
    if (!format) {
        return std::nullopt;
    }
    char* key = TextDatumGetCString(TextGenerator::of(*format)(*format));
    if (format->layout) {
        return Fence{strtoll(key, nullptr, 10), key};
    }
    if (way == "uuid_v7") {
        return Fence{strtoll(key, nullptr, 16) << 16 | strtoll(key + 9, nullptr, 16), key,
                     joined(pnstrdup(key, 11), "ff-8000-0000-000000000000")};
    }
    if (way == "ulid") {
        return base32_fence(key, "0123456789ABCDEFGHJKMNPQRSTVWXYZ");
    }
    if (way == "typeid") {
        return base32_fence(*detail == '\0' ? key : joined(joined(detail, "_"), key),
                            "0123456789abcdefghjkmnpqrstvwxyz");
    }
    return std::nullopt;
}

// A statement's copy of the window. Keys that were safe stay so for as long as the statement runs.
struct Window {
    bool is_open;
    Datum start;
    Datum end;
    std::int64_t keys;
};

Window& window_of(FunctionCallInfo fcinfo) {
    if (fcinfo->flinfo->fn_extra == nullptr) {
        fcinfo->flinfo->fn_extra = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(Window));
    }
    return *static_cast<Window*>(fcinfo->flinfo->fn_extra);
}

const char* setting_argument(FunctionCallInfo fcinfo) {
    return PG_ARGISNULL(0) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(0));
}

void read_start(FunctionCallInfo fcinfo, Window& window) {
    const char* start = local_setting(setting_argument(fcinfo));
    window.is_open = start != nullptr;
    window.start = Int64GetDatum(window.is_open ? strtoll(start, nullptr, 10) : 0);
}

Datum move_window(FunctionCallInfo fcinfo, Oid key_type, NullableDatum recipe = {0, true}) {
    Oid output = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(key_type, &output, &is_varlena);
    FmgrInfo function;
    fmgr_info(internal_function("move_window"), &function);
    LOCAL_FCINFO(call, 3);
    InitFunctionCallInfoData(*call, &function, 3, C_COLLATION_OID, nullptr, nullptr);
    call->args[0] = fcinfo->args[0];
    call->args[1] = {PG_ARGISNULL(1) ? 0 : text_datum(OidOutputFunctionCall(output, PG_GETARG_DATUM(1))),
                     PG_ARGISNULL(1)};
    call->args[2] = recipe;
    window_of(fcinfo).is_open = false;
    return FunctionCallInvoke(call);
}

// The writers of an identity column have no rights on its sequence.
bool may_read(Oid sequence) {
    Oid table = InvalidOid;
    int32 column = 0;
    return pg_class_aclcheck(sequence, GetUserId(), ACL_USAGE | ACL_SELECT) == ACLCHECK_OK ||
           (sequenceIsOwned(sequence, DEPENDENCY_INTERNAL, &table, &column) &&
            pg_class_aclcheck(table, GetUserId(), ACL_INSERT) == ACLCHECK_OK);
}

}  // namespace

IDGEN_FUNCTION(feed_statement) {
    const auto* event = reinterpret_cast<TriggerData*>(fcinfo->context);
    if (!CALLED_AS_TRIGGER(fcinfo) || event->tg_trigger->tgnargs != 4) {
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("this trigger can only be made by idgen_create_feed()"));
    }
    char** arguments = event->tg_trigger->tgargs;
    const char* setting = arguments[0];
    if (local_setting(setting) != nullptr) {
        return Datum{0};
    }
    const std::optional<Fence> fence = draw_fence(event->tg_relation, arguments[2], arguments[3]);
    const std::optional<std::int64_t> published =
        last_value(sequence_beside(event->tg_relation, "idgen_fence_", arguments[1]));
    if (fence && published && fence->rank >= *published) {
        set_local(setting, fence->key);
        if (fence->end != nullptr) {
            set_local(joined(setting, "_end"), fence->end);
        }
    } else {
        OidFunctionCall1(internal_function("open_window"), RelationGetRelid(event->tg_relation));
    }
    return Datum{0};
}

IDGEN_FUNCTION(feed_doubts) {
    Window& window = window_of(fcinfo);
    if (!window.is_open) {
        read_start(fcinfo, window);
    }
    const std::int64_t key = PG_GETARG_INT64(1);
    const std::int64_t start = DatumGetInt64(window.start);
    if (window.is_open && !PG_ARGISNULL(1) && key >= start &&
        static_cast<uint64>(key) - static_cast<uint64>(start) < static_cast<uint64>(PG_GETARG_INT64(2))) {
        PG_RETURN_BOOL(false);
    }
    return move_window(fcinfo, INT8OID);
}

// A long statement reads the sequence less and less often.
IDGEN_FUNCTION(feed_doubts_serial) {
    Window& window = window_of(fcinfo);
    const std::int64_t key = PG_GETARG_INT64(1);
    const Oid sequence = PG_GETARG_OID(2);
    if (!window.is_open || key > DatumGetInt64(window.end)) {
        read_start(fcinfo, window);
        std::optional<std::int64_t> last;
        if (!PG_ARGISNULL(2) && may_read(sequence)) {
            as_owner_of(sequence, [&] { last = last_value(sequence); });
        }
        window.is_open = window.is_open && last;
        const std::int64_t slack = std::min<std::int64_t>(window.keys / 4, 1000);
        window.end = Int64GetDatum(std::min<std::int64_t>(last.value_or(0), PG_INT64_MAX - slack) + slack);
    }
    ++window.keys;
    if (window.is_open && !PG_ARGISNULL(1) && key >= DatumGetInt64(window.start) &&
        key <= DatumGetInt64(window.end)) {
        PG_RETURN_BOOL(false);
    }
    return move_window(fcinfo, INT8OID);
}

IDGEN_FUNCTION(feed_doubts_wide) {
    Window& window = window_of(fcinfo);
    const Oid type = get_fn_expr_argtype(fcinfo->flinfo, 1);
    if (!window.is_open) {
        char* start = local_setting(setting_argument(fcinfo));
        char* end = local_setting(joined(setting_argument(fcinfo), "_end"));
        if (start != nullptr && end != nullptr) {
            Oid input = InvalidOid;
            Oid parameter = InvalidOid;
            getTypeInputInfo(type, &input, &parameter);
            MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
            window.start = OidInputFunctionCall(input, start, parameter, -1);
            window.end = OidInputFunctionCall(input, end, parameter, -1);
            window.is_open = true;
            MemoryContextSwitchTo(caller);
        }
    }
    FmgrInfo* order = &lookup_type_cache(type, TYPECACHE_CMP_PROC_FINFO)->cmp_proc_finfo;
    const auto is_below = [&](Datum bound) {
        return DatumGetInt32(FunctionCall2Coll(order, C_COLLATION_OID, PG_GETARG_DATUM(1), bound)) < 0;
    };
    if (window.is_open && order->fn_oid != InvalidOid && !PG_ARGISNULL(1) && !is_below(window.start) &&
        is_below(window.end)) {
        PG_RETURN_BOOL(false);
    }
    return move_window(fcinfo, type, fcinfo->args[2]);
}

}  // namespace idgen::pg
