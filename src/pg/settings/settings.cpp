#include "pg/settings/settings.hpp"

#include <climits>
#include <cstring>

#include "core/formats/smalltimeid.hpp"
#include "core/formats/snowcrystal.hpp"
#include "pg/boundary/version.hpp"
#include "pg/settings/placeholders.hpp"
#include "pg/shmem/shared.hpp"

extern "C" {
#include <tcop/tcopprot.h>
#include <utils/guc.h>
#include <utils/guc_tables.h>
#include <utils/plancache.h>
}

namespace idgen::pg {
namespace {

constexpr std::string_view kRegistry = "idgen.registry";
constexpr std::array<config_enum_entry, 4> kRegressionPolicies{{{"auto", Settings::kAuto, false},
                                                                {"error", Settings::kError, false},
                                                                {"continue", Settings::kContinue, false},
                                                                {}}};

// A setting that goes into IDs.
struct Watched {
    const char* name;
    Identity identity;
    const config_generic* variable = nullptr;
    const char* rejected_value = nullptr;
};

std::array watched{
    Watched{"idgen.datacenter_id", Identity::node},
    Watched{"idgen.worker_id", Identity::node},
    Watched{"idgen.node_id", Identity::node},
    Watched{"idgen.registry", Identity::node},
    Watched{"idgen.shard_id", Identity::shard},
    Watched{"idgen.shard_count", Identity::shard},
    Watched{"idgen.snowcrystal_node", Identity::snowcrystal_node},
};

const char* rejection(const Watched& setting) {
    return psprintf("setting %s %s, or was made by a role that may not change it", setting.name,
                    setting.name == kRegistry ? "holds a password"
                                              : psprintf("= \"%s\" is invalid", setting.rejected_value));
}

// Runs `define`, so that each value that would be rejected leaves a trace (see placeholders.hpp).
template <class Define>
void define_watched(const char* name, const Demands& demands, Define&& define) {
    Watched& setting = *std::find_if(watched.begin(), watched.end(),
                                     [&](const Watched& each) { return std::strcmp(each.name, name) == 0; });
    setting.rejected_value = replace_rejected_values(name, demands);
    if (setting.rejected_value != nullptr) {
        settings.any_rejected = true;
        ereport(WARNING, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", rejection(setting)),
                errhidestmt(true));
    }
    define();
    setting.variable = find_variable(name);
}

template <class T>
void on_change(T /*value*/, void* /*extra*/) {
    ++backend.generation;
}

bool is_snowcrystal_node(const char* value) {
    return *value == '\0' || pg_strcasecmp(value, "host") == 0 || SnowCrystal::node_from_text(value);
}

bool check_snowcrystal_node(char** value, void** extra, GucSource /*source*/) {
    if (!take_stand_in(*value, extra) && !is_snowcrystal_node(*value)) {
        GUC_check_errdetail("Expected a MAC address, 12 hex digits or \"host\".");
        return false;
    }
    return true;
}

// Errs on the side of finding one. It is not left to libpq, which only the lease worker loads.
bool may_hold_password(const char* conninfo) {
    for (const char* c = conninfo; *c != '\0'; ++c) {
        for (const std::string_view keyword :
             {"password", "scram_client_key", "scram_server_key", "oauth_client_secret"}) {
            if (pg_strncasecmp(c, keyword.data(), keyword.size()) == 0) {
                const char* after = c + keyword.size();
                if (after[std::strspn(after, " \t\n\r\f\v")] == '=') {
                    return true;
                }
            }
        }
    }
    const char* scheme_end = std::strstr(conninfo, "://");
    const char* colon = scheme_end != nullptr ? std::strchr(scheme_end + 1, ':') : nullptr;
    return colon != nullptr && std::strchr(colon, '@') != nullptr;
}

// PostgreSQL logs a setting's value when it changes, and shows it to monitoring roles. It also quotes a value
// that it rejects, and logs the statement, unless told otherwise as here.
bool check_registry(char** value, void** extra, GucSource /*source*/) {
    if (!take_stand_in(*value, extra) && may_hold_password(*value)) {
        GUC_check_errmsg("idgen.registry must not hold a password or another secret");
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

// The range admits the stand-in only during the definition.
template <int Settings::*member>
void define_identity(const char* name, const char* description, int min, int max, GucContext context) {
    const auto check = [](int* value, void** extra, GucSource /*source*/) {
        if (take_stand_in(*value, extra)) {
            *value = Settings{}.*member;
        }
        return true;
    };
    define_watched(name, {.context = context, .min = min, .max = max}, [&] {
        DefineCustomIntVariable(name, description, nullptr, &(settings.*member), Settings{}.*member, kStandIn,
                                max, context, 0, check, on_change<int>, nullptr);
        set_lowest_value(name, min);
    });
}

GucSource node_setting_source() {
    return settings.node_id != Settings::kUnset
               ? watched[2].variable->source
               : std::max(watched[0].variable->source, watched[1].variable->source);
}

}  // namespace

void define_settings() {
    define_identity<&Settings::datacenter_id>(
        "idgen.datacenter_id", "The upper five bits of this server's node ID.", 0, 31, PGC_SUSET);
    define_identity<&Settings::worker_id>("idgen.worker_id", "The lower five bits of this server's node ID.",
                                          0, 31, PGC_SUSET);
    define_identity<&Settings::node_id>("idgen.node_id",
                                        "This server's whole node ID; -1 takes it from the datacenter and "
                                        "the worker, or draws one if neither is set.",
                                        Settings::kUnset, low_bits(Layout::kMaxNodeBits), PGC_SUSET);
    define_identity<&Settings::shard_id>("idgen.shard_id", "The shard of instagram_id() and smalltimeid().",
                                         0, kInstagram.max_node(), PGC_USERSET);
    define_identity<&Settings::shard_count>("idgen.shard_count",
                                            "The number of shards that smalltimeid() makes room for.", 1,
                                            SmallTimeId::kMaxShardCount, PGC_USERSET);
    define_integer("idgen.clock_tolerance", "The largest step back of the clock that is waited out.",
                   settings.clock_tolerance_ms, 0, INT_MAX, PGC_SUSET, GUC_UNIT_MS);
    define_watched("idgen.snowcrystal_node", {.context = PGC_SUSET, .accepts = is_snowcrystal_node}, [] {
        DefineCustomStringVariable(
            "idgen.snowcrystal_node",
            "The node of snowcrystal(); \"host\" for the host's MAC address, or empty for a random one.",
            nullptr, &settings.snowcrystal_node, "", PGC_SUSET, 0, check_snowcrystal_node,
            on_change<const char*>, nullptr);
    });
    DefineCustomEnumVariable(
        "idgen.on_clock_regression",
        "What node-based generators do when the clock is behind by more than the tolerance.", nullptr,
        &settings.on_regression, Settings::kAuto, kRegressionPolicies.data(), PGC_SUSET, 0, nullptr,
        on_change<int>, nullptr);
    DefineCustomBoolVariable("idgen.enable_time_pushdown",
                             "Lets the planner use an ID's index for filters and orders on its time.",
                             nullptr, &settings.enable_time_pushdown, true, PGC_USERSET, GUC_EXPLAIN, nullptr,
                             nullptr, nullptr);
    DefineCustomBoolVariable(
        "idgen.check_time_filters", "Refuses time filters on keys that hold another time, or none.", nullptr,
        &settings.check_time_filters, true, PGC_USERSET, GUC_EXPLAIN, nullptr,
        [](bool is_on, void*) { is_on != settings.check_time_filters ? ResetPlanCache() : void(); }, nullptr);
    const auto holds_no_secret = [](const char* value) { return !may_hold_password(value); };
    define_watched("idgen.registry", {.context = PGC_SIGHUP, .accepts = holds_no_secret}, [] {
        DefineCustomStringVariable(
            "idgen.registry", "The connection string of the database that leases this server its node ID.",
            nullptr, &settings.registry, "", PGC_SIGHUP, GUC_SUPERUSER_ONLY, check_registry,
            on_change<const char*>, nullptr);
    });
    define_integer("idgen.registry_lease", "How long a node lease lasts unless it is renewed.",
                   settings.registry_lease_ms, kShortestLeaseMs, kLongestLeaseMs, PGC_SIGHUP, GUC_UNIT_MS);
    define_integer("idgen.registry_node_bits",
                   "The number of bits that a node ID from the registry must fit.",
                   settings.registry_node_bits, 1, NodeWish::kMaxBits, PGC_SIGHUP);
    end_of_definitions();
}

const char* rejected_setting(Identity identity) {
    for (const Watched& setting : watched) {
        if (setting.identity == identity && setting.variable->extra != nullptr) {
            return rejection(setting);
        }
    }
    return nullptr;
}

void report_rejected_setting(Identity identity) {
    if (const char* problem = rejected_setting(identity)) {
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", problem),
            errdetail("Generating with another value in its place could repeat the IDs of another server."),
            errhint("Correct or remove the setting, then reconnect."));
    }
}

bool node_is_configured() {
    return node_setting_source() != PGC_S_DEFAULT;
}

bool node_is_configured_for_server() {
    return node_is_configured() && node_setting_source() <= PGC_S_ARGV;
}

}  // namespace idgen::pg
