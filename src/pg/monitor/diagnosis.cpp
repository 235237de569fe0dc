#include "pg/monitor/diagnosis.hpp"

#include "pg/boundary/catalog.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/lease/worker.hpp"
#include "pg/mark/mark_host.hpp"
#include "pg/monitor/narrow_defaults.hpp"
#include "pg/monitor/stats.hpp"
#include "pg/node/citus.hpp"
#include "pg/node/node.hpp"
#include "pg/settings/placeholders.hpp"
#include "pg/settings/settings.hpp"

extern "C" {
#include <access/xlog.h>
#include <executor/spi.h>
}

namespace idgen::pg {
namespace {

using enum Finding::Severity;

constexpr std::int64_t kStandbyPatienceMs = 250;

// Calls `visit(column)` for each row, in the caller's memory. `column(n)` is a value as text.
template <class Visit>
void for_each_row(const char* query, Visit&& visit) {
    MemoryContext caller = CurrentMemoryContext;
    SPI_connect();
    SPI_execute(query, false, 0);
    MemoryContextSwitchTo(caller);
    for (uint64 row = 0; row < SPI_processed; ++row) {
        visit([&](int number) -> const char* {
            const char* value = SPI_getvalue(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, number);
            return value != nullptr ? value : "";
        });
    }
    SPI_finish();
}

bool takes_part_in_logical_replication() {
    bool found = false;
    for_each_row(
        "SELECT FROM pg_catalog.pg_publication UNION ALL SELECT FROM pg_catalog.pg_subscription UNION ALL "
        "SELECT FROM pg_catalog.pg_replication_slots WHERE plugin IS NOT NULL LIMIT 1",
        [&](auto&& /*column*/) { found = true; });
    return found;
}

void check_clock(Diagnosis& diagnosis, const Mark& mark) {
    const UnixMs newest = MarkHost::lanes(mark.ahead).newest();
    const UnixMs now = wall_clock_ms();
    const ClockPolicy policy = settings.clock_policy();
    // A mark is written ahead of the IDs that it covers.
    diagnosis.clock_offset_ms =
        std::max({std::int64_t{0}, newest - now, mark.window.floor - policy.reservation_ms - now});
    const char* hint =
        "Correct the clock. If it is right now and was ahead before, call idgen_reset_clock().";
    if (diagnosis.clock_offset_ms > policy.tolerance_ms) {
        Finding finding{"clock_behind", warning, "clock",
                        psprintf("the clock is " INT64_FORMAT " ms behind the mark of the newest ID",
                                 diagnosis.clock_offset_ms),
                        hint};
        if (RecoveryInProgress()) {
            // Nothing is generated here yet.
        } else if (policy.count_on &&
                   policy.lag_ms(newest, mark.window.floor, now) <= policy.allowed_lag_ms()) {
            finding.problem = psprintf("%s; node-based IDs count on from there", finding.problem);
        } else {
            finding.severity = failure;
            finding.problem =
                psprintf("%s; node-based generators resume at %s", finding.problem,
                         time_for_message(policy.resumes_at(std::max(newest, mark.window.floor))));
        }
        diagnosis.add(finding);
    } else if (mark.window.ceiling - policy.reservation_ms - now > policy.tolerance_ms) {
        diagnosis.add(
            {"mark_ahead", warning, "mark",
             psprintf("the mark is at %s, ahead of the clock, and node-based generators would resume "
                      "there after a restart",
                      time_for_message(mark.window.ceiling)),
             hint});
    }
}

void check_lease(Diagnosis& diagnosis) {
    const std::int64_t lead_ms = settings.clock_policy().count_on ? diagnosis.clock_offset_ms : 0;
    const LeaseReport lease = inspect_lease(wall_clock_ms() + lead_ms);
    // A standby takes its lease when it is promoted, if it has a worker to do that.
    if (lease.failure != nullptr && !(RecoveryInProgress() && lease_worker_is_registered())) {
        diagnosis.add({"lease_missing", failure, "node", lease.failure, lease.hint});
    }
    if (lease.warning != nullptr) {
        diagnosis.add({"lease_expiring", warning, "node", lease.warning,
                       "Check that this server can reach the registry that idgen.registry names."});
    }
}

void check_node_source(Diagnosis& diagnosis, const MarkStore& store) {
    switch (node_source()) {
        case NodeSource::leased:
            check_lease(diagnosis);
            break;
        case NodeSource::citus:
            if (node_is_configured()) {
                diagnosis.add(
                    {"node_ignored", warning, "node",
                     "the node ID that is set for this database, role or session is ignored, since on "
                     "Citus every server could inherit it; the server's group ID is used",
                     "Remove the setting, or put it in each server's configuration file."});
            }
            break;
        case NodeSource::set:
            if (store.has_left_home(configured_node())) {
                diagnosis.add(
                    {"node_moved", warning, "node",
                     psprintf(
                         "node ID %u is set, and this database generated with it in another cluster, which "
                         "gives the same IDs if it is still running",
                         configured_node()),
                     "Remove the setting, and idgen draws a node; or set another. If the other cluster has "
                     "stopped for good, call idgen_advance_clock(now())."});
            }
            break;
        case NodeSource::automatic:
            if (automatic_node().is_zero()) {
                const bool has_peers = takes_part_in_logical_replication();
                diagnosis.add(
                    {"node_default", has_peers ? warning : advice, "node",
                     psprintf("the node ID is still 0, the default of earlier releases%s",
                              has_peers ? ", on a server that takes part in logical replication" : ""),
                     "Run ALTER EXTENSION idgen UPDATE if that is still to do, and restart the server "
                     "to have a node drawn. Or give each server its own idgen.node_id."});
            }
            break;
    }
}

void check_settings(Diagnosis& diagnosis) {
    for (const Identity identity : {Identity::node, Identity::shard, Identity::snowcrystal_node}) {
        if (const char* problem = rejected_setting(identity)) {
            diagnosis.add({"setting_rejected", failure, "settings", problem,
                           "Correct or remove the setting, then reconnect."});
        }
    }
    const List* unknown = unknown_settings();
    for (int i = 0; i < list_length(unknown); ++i) {
        const char* name = static_cast<const char*>(list_nth(unknown, i));
        diagnosis.add({"setting_unknown", warning, name,
                       psprintf("there is no setting called %s, so it has no effect", name),
                       "Correct its name, or remove it."});
    }
}

// Node 20 is ordinary in most layouts, so a narrow one counts only where it is in use.
void check_node_fits(Diagnosis& diagnosis, std::uint32_t node, int most_defaults) {
    const char* hint = node_source() == NodeSource::leased
                           ? "Lower idgen.registry_node_bits or idgen.node_id, and reload."
                           : "Set a lower idgen.node_id, or use a layout with more bits for the node.";
    const std::optional<NarrowDefault> narrow = find_narrow_default(node, most_defaults);
    if (narrow) {
        diagnosis.add({"node_too_wide", failure, narrow->object,
                       psprintf("node ID %u is too wide for %s of %s, which takes 0 to %u, so inserts fail",
                                node, narrow->generator, narrow->object, highest_node(narrow->layout)),
                       hint});
    }
    for (FormatIndex index = 0; index < kFormats.size(); ++index) {
        const std::optional<Layout>& layout = kFormats[index].layout;
        const char* name = kFormats[index].name.data();
        if (!layout || layout->node_bits == 0) {
            continue;
        }
        // Anyone can make a call, so that alone must not take the server out of service.
        if (!narrow && node > highest_node(*layout) && node_was_too_wide(index)) {
            diagnosis.add(
                {"node_too_wide", warning, name,
                 psprintf("node ID %u is too wide for format %s, which takes 0 to %u, so calls have "
                          "failed",
                          node, name, highest_node(*layout)),
                 hint});
        } else if (node == layout->max_node() && (layout == kTwitter || ids_since_start(index) > 0)) {
            diagnosis.add({"node_reserved", warning, name,
                           psprintf("node ID %u is the highest of format %s, which snowflake_at() uses for "
                                    "backdated IDs",
                                    node, name),
                           "Set a lower idgen.node_id."});
        }
    }
}

void check_standbys(Diagnosis& diagnosis) {
    if (const std::int64_t stall_ms = standby_stall_ms(); stall_ms > kStandbyPatienceMs) {
        diagnosis.add({"standby_stalled", warning, "server",
                       psprintf("node-based generators have been waiting " INT64_FORMAT
                                " ms for a synchronous standby to confirm the mark",
                                stall_ms),
                       "Bring the standby back, or take it out of synchronous_standby_names."});
    }
}

void check_format_ends(Diagnosis& diagnosis) {
    const char* hint = "Move to a format or a layout that ends later; the view idgen_formats lists them.";
    const UnixMs now = wall_clock_ms();
    const UnixMs soonest_in_use = shared().counters.soonest_end_in_use;
    for (const Format& format : kFormats) {
        const UnixMs end = format.time ? format.time->end_ms() : kDistantFuture;
        if (format.generation != Format::Generation::never && end - now <= kEndNoticeMs &&
            (end > now || end == soonest_in_use)) {
            diagnosis.add(
                {"format_ending", warning, format.name.data(),
                 psprintf("format %s runs out of time at %s", format.name.data(), time_for_message(end)),
                 hint});
        }
    }
    if (const std::optional<UnixMs> end = near_end_of_custom_layouts()) {
        diagnosis.add(
            {"format_ending", warning, kCustomFormatName.data(),
             psprintf("a custom layout that is in use runs out of time at %s", time_for_message(*end)),
             hint});
    }
}

}  // namespace

void Diagnosis::add_rows_of(const char* function, const char* arguments) {
    if (internal_function(function) != InvalidOid) {
        for_each_row(psprintf("SELECT * FROM idgen_internal.%s(%s)", function, arguments),
                     [&](auto&& column) {
                         const std::string_view severity = column(2);
                         add({column(1),
                              severity == "failure"  ? failure
                              : severity == "advice" ? advice
                                                     : warning,
                              column(3), column(4), column(5)});
                     });
    }
}

void Diagnosis::add_sentences_of(const char* function) {
    if (internal_function(function) != InvalidOid) {
        for_each_row(psprintf("SELECT idgen_internal.%s()", function), [&](auto&& column) {
            add({function, warning, "", column(1), ""});
        });
    }
}

Diagnosis diagnose(int most_defaults) {
    Diagnosis diagnosis;
    if (RecoveryInProgress()) {
        diagnosis.add({"standby", warning, "server",
                       "this server is a standby, so node-based generators refuse until it is promoted",
                       "Generate on the primary, or use uuid_v7() or ulid()."});
    }
    MarkHost host{MarkStore::open()};
    check_clock(diagnosis, MarkKeeper{host}.inspect());
    check_node_source(diagnosis, host);
    check_settings(diagnosis);
    diagnosis.node = present_node(kTwitter);
    if (diagnosis.node && node_source() != NodeSource::automatic) {
        if (const char* clash = node_clash(*diagnosis.node)) {
            diagnosis.add({"node_shared", failure, "node", clash, kNodeClashHint});
        }
        if (*diagnosis.node > 0) {
            check_node_fits(diagnosis, *diagnosis.node, most_defaults);
        }
    }
    check_standbys(diagnosis);
    check_format_ends(diagnosis);
    diagnosis.add_rows_of("mark_findings", host.recall() ? "true" : "false");
    return diagnosis;
}

}  // namespace idgen::pg
