#include "pg/state/settings.hpp"

#include <climits>
#include <cstring>

#include "core/formats/smalltimeid.hpp"
#include "core/formats/snowcrystal.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/state/shared.hpp"

extern "C" {
#include <tcop/tcopprot.h>
#include <utils/guc.h>
#include <utils/guc_tables.h>
#include <utils/memutils.h>
}

namespace idgen::pg {
namespace {

constexpr std::array<config_enum_entry, 3> kRegressionPolicies{
    {{"error", 0, false}, {"continue", 1, false}, {}}};

// A setting that goes into IDs.
struct Watched {
    const char* name;
    Identity identity;
    bool secret = false;
    const config_generic* variable = nullptr;
    // Where the text that was there before the load came from, now and for RESET. Once the variable is
    // defined, it has these sources too unless a value was rejected.
    GucSource source = PGC_S_DEFAULT;
    GucSource reset_source = PGC_S_DEFAULT;
    const char* value = nullptr;
};

std::array watched{
    Watched{"idgen.datacenter_id", Identity::node},
    Watched{"idgen.worker_id", Identity::node},
    Watched{"idgen.node_id", Identity::node},
    Watched{"idgen.registry", Identity::node, true},
    Watched{"idgen.shard_id", Identity::shard},
    Watched{"idgen.shard_count", Identity::shard},
    Watched{"idgen.snowcrystal_node", Identity::snowcrystal_node},
};

void remember_placeholders() {
    for (Watched& setting : watched) {
        if (const char* value = GetConfigOption(setting.name, true, false)) {
            const config_generic* placeholder = find_variable(setting.name);
            setting.source = placeholder->source;
            setting.reset_source = placeholder->reset_source;
            setting.value = MemoryContextStrdup(TopMemoryContext, excerpt(value));
        }
    }
}

// Keeps, for each setting, only the source whose value was rejected.
void find_rejections() {
    for (Watched& setting : watched) {
        setting.variable = find_variable(setting.name);
        if (setting.variable->source >= setting.source) {
            setting.source =
                setting.variable->reset_source >= setting.reset_source ? PGC_S_DEFAULT : setting.reset_source;
        }
    }
}

template <class T>
void on_change(T /*value*/, void* /*extra*/) {
    ++backend.generation;
}

bool check_snowcrystal_node(char** value, void** /*extra*/, GucSource /*source*/) {
    if (**value != '\0' && !SnowCrystal::node_from_text(*value)) {
        GUC_check_errdetail("Expected a MAC address or 12 hex digits.");
        return false;
    }
    return true;
}

// Errs on the side of finding one. It is not left to libpq, which only the lease worker loads.
bool may_hold_password(const char* conninfo) {
    for (const char* c = conninfo; *c != '\0'; ++c) {
        const std::string_view keyword = "password";
        if (pg_strncasecmp(c, keyword.data(), keyword.size()) == 0) {
            const char* after = c + keyword.size();
            if (after[std::strspn(after, " \t\n\r\f\v")] == '=') {
                return true;
            }
        }
    }
    const char* scheme_end = std::strstr(conninfo, "://");
    const char* colon = scheme_end != nullptr ? std::strchr(scheme_end + 1, ':') : nullptr;
    return colon != nullptr && std::strchr(colon, '@') != nullptr;
}

// PostgreSQL logs a setting's value when it changes, and shows it to monitoring roles. It also quotes a value
// that it rejects, and logs the statement, unless told otherwise as here.
bool check_registry(char** value, void** /*extra*/, GucSource /*source*/) {
    if (may_hold_password(*value)) {
        GUC_check_errmsg("idgen.registry must not hold a password");
        GUC_check_errhint("Put the password in a file, and name that with passfile=.");
        debug_query_string = nullptr;
        return false;
    }
    return true;
}

void define_integer(const char* name, const char* description, int& value, int min, int max,
                    GucContext context, int flags = 0) {
    DefineCustomIntVariable(name, description, nullptr, &value, value, min, max, context, flags, nullptr,
                            on_change<int>, nullptr);
}

}  // namespace

void define_settings() {
    remember_placeholders();
    define_integer("idgen.datacenter_id", "The upper five bits of this server's node ID.",
                   settings.datacenter_id, 0, 31, PGC_SUSET);
    define_integer("idgen.worker_id", "The lower five bits of this server's node ID.", settings.worker_id, 0,
                   31, PGC_SUSET);
    define_integer("idgen.node_id",
                   "This server's whole node ID; -1 takes it from the datacenter and the worker.",
                   settings.node_id, Settings::kUnset, low_bits(Layout::kMaxNodeBits), PGC_SUSET);
    define_integer("idgen.shard_id", "The shard of instagram_id() and smalltimeid().", settings.shard_id, 0,
                   kInstagram.max_node(), PGC_USERSET);
    define_integer("idgen.shard_count", "The number of shards that smalltimeid() makes room for.",
                   settings.shard_count, 1, SmallTimeId::kMaxShardCount, PGC_USERSET);
    define_integer("idgen.clock_tolerance", "The largest step back of the clock that is waited out.",
                   settings.clock_tolerance_ms, 0, INT_MAX, PGC_SUSET, GUC_UNIT_MS);
    DefineCustomStringVariable("idgen.snowcrystal_node",
                               "The node of snowcrystal(); empty for the host's MAC address.", nullptr,
                               &settings.snowcrystal_node, "", PGC_SUSET, 0, check_snowcrystal_node,
                               on_change<const char*>, nullptr);
    DefineCustomEnumVariable(
        "idgen.on_clock_regression",
        "What node-based generators do when the clock is behind by more than the tolerance.", nullptr,
        &settings.count_on, 0, kRegressionPolicies.data(), PGC_SUSET, 0, nullptr, on_change<int>, nullptr);
    DefineCustomBoolVariable(
        "idgen.enable_time_pushdown", "Lets the planner turn filters on an ID's time into ID ranges.",
        nullptr, &settings.enable_time_pushdown, true, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
    DefineCustomStringVariable("idgen.registry",
                               "The connection string of the database that leases this server its node ID.",
                               nullptr, &settings.registry, "", PGC_SIGHUP, GUC_SUPERUSER_ONLY,
                               check_registry, on_change<const char*>, nullptr);
    define_integer("idgen.registry_lease", "How long a node lease lasts unless it is renewed.",
                   settings.registry_lease_ms, kShortestLeaseMs, kLongestLeaseMs, PGC_SIGHUP, GUC_UNIT_MS);
    define_integer("idgen.registry_node_bits",
                   "The number of bits that a node ID from the registry must fit.",
                   settings.registry_node_bits, 1, NodeWish::kMaxBits, PGC_SIGHUP);
    find_rejections();
    reserve_setting_prefix("idgen");
}

// A rejection stands until a valid value arrives from the same source, or from one that overrides it.
const char* rejected_setting(Identity identity) {
    for (const Watched& setting : watched) {
        if (setting.identity == identity && setting.variable->source < setting.source) {
            return psprintf(
                "setting %s %s, or was made by a role that may not change it", setting.name,
                setting.secret ? "holds a password" : psprintf("= \"%s\" is invalid", setting.value));
        }
    }
    return nullptr;
}

void check_settings(Identity identity) {
    if (const char* problem = rejected_setting(identity)) {
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", problem),
            errdetail("Generating with another value in its place could repeat the IDs of another server."),
            errhint("Correct or remove the setting, then reconnect."));
    }
}

bool node_is_configured() {
    return settings.node_id != Settings::kUnset || watched[0].variable->source != PGC_S_DEFAULT ||
           watched[1].variable->source != PGC_S_DEFAULT;
}

}  // namespace idgen::pg
