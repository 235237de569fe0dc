// The idgen.* settings.
#pragma once

#include "core/sequencing/lease.hpp"
#include "core/sequencing/mark.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

struct Settings {
    static constexpr int kUnset = -1;
    enum OnRegression : std::uint8_t { kError, kContinue, kAuto };

    int datacenter_id = 0;
    int worker_id = 0;
    int node_id = kUnset;
    int shard_id = 0;
    int shard_count = 1;
    char* snowcrystal_node = nullptr;
    int clock_tolerance_ms = static_cast<int>(ClockPolicy{}.tolerance_ms);
    int on_regression = kAuto;
    bool enable_time_pushdown = true;
    bool check_time_filters = true;
    char* registry = nullptr;
    int registry_lease_ms = 600'000;
    int registry_node_bits = static_cast<int>(NodeWish{}.bits);
    bool any_rejected = false;  // at the time of loading

    bool has_registry() const { return *registry != '\0'; }
    ClockPolicy clock_policy() const {
        return on_regression == kAuto
                   ? ClockPolicy::automatic(clock_tolerance_ms, kLongReservationMs)
                   : ClockPolicy{clock_tolerance_ms, on_regression == kContinue, kLongReservationMs};
    }
    bool snowcrystal_node_is_host() const { return pg_strcasecmp(snowcrystal_node, "host") == 0; }
};
inline constinit Settings settings;

// The settings that go into IDs, by what they identify.
enum class Identity { node, shard, snowcrystal_node };

void define_settings();

// Until the library is loaded, its settings are unchecked text. On load, PostgreSQL answers a value that is
// bad, or that the role may not set, with a warning and the default. An identity that fell back in this way
// would repeat another server's IDs. This describes such a setting, or is null if there is none.
const char* rejected_setting(Identity identity);

[[gnu::cold]] void report_rejected_setting(Identity identity);

// Raises an error if there is one.
inline void check_settings(Identity identity) {
    if (settings.any_rejected) [[unlikely]] {
        report_rejected_setting(identity);
    }
}

// Whether anyone chose the node, even as 0.
bool node_is_configured();

// Whether that was done in this server's files or on its command line.
bool node_is_configured_for_server();

}  // namespace idgen::pg
