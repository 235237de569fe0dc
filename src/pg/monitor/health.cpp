// idgen_health() and idgen_generator_id().
#include "core/clock.hpp"
#include "pg/boundary/catalog.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/lease/worker.hpp"
#include "pg/mark/mark.hpp"
#include "pg/monitor/stats.hpp"
#include "pg/node/citus.hpp"
#include "pg/node/node.hpp"
#include "pg/settings/placeholders.hpp"
#include "pg/settings/settings.hpp"

extern "C" {
#include <access/xlog.h>
#include <catalog/pg_type.h>
#include <executor/spi.h>
#include <utils/array.h>
}

namespace idgen::pg {
namespace {

constexpr std::int64_t kStandbyPatienceMs = 250;

class Diagnosis {
public:
    // Something needs attention, but IDs are still made.
    void warn(const char* problem) {
        problems_ = accumArrayResult(problems_, text_datum(problem), false, TEXTOID, CurrentMemoryContext);
    }
    // A node-based generator would raise an error now.
    void fail(const char* problem) {
        warn(problem);
        failing_ = true;
    }

    const char* status() const { return failing_ ? "failing" : problems_ != nullptr ? "warning" : "healthy"; }
    Datum problems() const {
        return problems_ != nullptr ? makeArrayResult(problems_, CurrentMemoryContext)
                                    : PointerGetDatum(construct_empty_array(TEXTOID));
    }

private:
    ArrayBuildState* problems_ = nullptr;
    bool failing_ = false;
};

bool takes_part_in_logical_replication() {
    SPI_connect();
    SPI_execute(
        "SELECT FROM pg_catalog.pg_publication UNION ALL SELECT FROM pg_catalog.pg_subscription UNION ALL "
        "SELECT FROM pg_catalog.pg_replication_slots WHERE plugin IS NOT NULL",
        true, 1);
    const bool found = SPI_processed > 0;
    SPI_finish();
    return found;
}

// Returns the server's node, if it has one. `next_id` is the time that its next ID would have.
std::optional<std::uint32_t> check_node(Diagnosis& diagnosis, UnixMs next_id) {
    if (!settings.has_registry()) {
        if (citus_cluster()) {
            if (node_is_configured() && !node_is_configured_for_server()) {
                diagnosis.warn(
                    "the node ID that is set for this database, role or session is ignored, since on Citus "
                    "every "
                    "server could inherit it; the server's group ID is used");
            }
        } else if (!node_is_configured() && takes_part_in_logical_replication()) {
            diagnosis.warn(
                "the node ID is left at its default on a server that takes part in logical replication; give "
                "each server its own idgen.node_id");
        }
        return unleased_node();
    }
    const LeaseReport lease = inspect_lease(next_id);
    // A standby takes its lease when it is promoted, if it has a worker to do that.
    if (lease.failure != nullptr && !(RecoveryInProgress() && lease_worker_is_registered())) {
        diagnosis.fail(lease.failure);
    }
    if (lease.warning != nullptr) {
        diagnosis.warn(lease.warning);
    }
    return lease.node;
}

void check_identity(Diagnosis& diagnosis, std::optional<std::uint32_t> node) {
    for (const Identity identity : {Identity::node, Identity::shard, Identity::snowcrystal_node}) {
        if (const char* problem = rejected_setting(identity)) {
            diagnosis.fail(problem);
        }
    }
    if (const char* clash = node ? node_clash(*node) : nullptr) {
        diagnosis.fail(clash);
    }
    const List* unknown = unknown_settings();
    for (int i = 0; i < list_length(unknown); ++i) {
        diagnosis.warn(psprintf("there is no setting called %s, so it has no effect",
                                static_cast<const char*>(list_nth(unknown, i))));
    }
    // Node 15 is ordinary in most layouts, so js53 counts only where it is in use.
    for (FormatIndex index = 0; index < kFormats.size(); ++index) {
        const std::optional<Layout>& layout = kFormats[index].layout;
        if (layout && node && *node > 0 && *node == layout->max_node() &&
            (layout == kTwitter || ids_since_start(index) > 0)) {
            diagnosis.warn(psprintf(
                "node ID %u is the highest of format %s, which snowflake_at() uses for backdated IDs", *node,
                kFormats[index].name.data()));
        }
    }
}

// Returns how far the newest ID is ahead of the clock.
std::int64_t check_clock(Diagnosis& diagnosis) {
    const Mark mark = inspect_mark();
    const UnixMs newest = (mark.ahead ? shared().lanes_ahead : shared().lanes).newest();
    const UnixMs now = wall_clock_ms();
    const ClockPolicy policy = settings.clock_policy();
    // A mark is written ahead of the IDs that it covers.
    const std::int64_t offset =
        std::max({std::int64_t{0}, newest - now, mark.window.floor - policy.reservation_ms - now});
    if (offset > policy.tolerance_ms) {
        const char* problem =
            psprintf("the clock is " INT64_FORMAT " ms behind the mark of the newest ID", offset);
        if (RecoveryInProgress()) {
            diagnosis.warn(problem);
        } else if (policy.count_on) {
            diagnosis.warn(psprintf("%s; node-based IDs count on from there", problem));
        } else {
            diagnosis.fail(psprintf("%s; node-based generators resume at %s", problem,
                                    time_for_message(std::max(newest, mark.window.floor))));
        }
    } else if (mark.window.ceiling - policy.reservation_ms - now > policy.tolerance_ms) {
        diagnosis.warn(
            psprintf("the mark is at %s, ahead of the clock, and node-based generators would resume there "
                     "after a restart; "
                     "if the clock is right, call idgen_reset_clock()",
                     time_for_message(mark.window.ceiling)));
    }
    return offset;
}

void check_standbys(Diagnosis& diagnosis) {
    if (const std::int64_t stall_ms = standby_stall_ms(); stall_ms > kStandbyPatienceMs) {
        diagnosis.warn(psprintf("node-based generators have been waiting " INT64_FORMAT
                                " ms for a synchronous standby to confirm the mark",
                                stall_ms));
    }
}

void check_format_ends(Diagnosis& diagnosis) {
    const UnixMs now = wall_clock_ms();
    const UnixMs soonest_in_use = shared().counters.soonest_end_in_use;
    for (const Format& format : kFormats) {
        const UnixMs end = format.time ? format.time->end_ms() : kDistantFuture;
        if (end - now <= kEndNoticeMs && (end > now || end == soonest_in_use)) {
            diagnosis.warn(
                psprintf("format %s runs out of time at %s", format.name.data(), time_for_message(end)));
        }
    }
    if (const std::optional<UnixMs> end = near_end_of_custom_layouts()) {
        diagnosis.warn(
            psprintf("a custom layout that is in use runs out of time at %s", time_for_message(*end)));
    }
}

// These checks are written in SQL. The catalog of release 1.0 lacks them.
void check_catalogs(Diagnosis& diagnosis) {
    for (const char* name : {"grant_problems", "partition_problems"}) {
        if (internal_function(name) == InvalidOid) {
            continue;
        }
        MemoryContext caller = CurrentMemoryContext;
        SPI_connect();
        SPI_execute(psprintf("SELECT idgen_internal.%s()", name), false, 0);
        MemoryContextSwitchTo(caller);
        for (uint64 row = 0; row < SPI_processed; ++row) {
            diagnosis.warn(SPI_getvalue(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, 1));
        }
        SPI_finish();
    }
}

}  // namespace

IDGEN_FUNCTION(generator_id) {
    return text_datum(
        generator_id(settings.has_registry() ? inspect_lease(wall_clock_ms()).node : unleased_node()));
}

IDGEN_FUNCTION(health) {
    Diagnosis diagnosis;
    if (RecoveryInProgress()) {
        diagnosis.warn("this server is a standby, so node-based generators refuse until it is promoted");
    }
    const std::int64_t clock_offset_ms = check_clock(diagnosis);
    const std::optional<std::uint32_t> node =
        check_node(diagnosis, wall_clock_ms() + (settings.count_on != 0 ? clock_offset_ms : 0));
    check_identity(diagnosis, node);
    check_standbys(diagnosis);
    check_format_ends(diagnosis);
    check_catalogs(diagnosis);
    return row_datum(
        fcinfo,
        {text_datum(diagnosis.status()), text_datum(generator_id(node)), Int64GetDatum(clock_offset_ms),
         Int64GetDatum((monotonic_us() - shared().started_us) / USECS_PER_SEC), diagnosis.problems()});
}

}  // namespace idgen::pg
