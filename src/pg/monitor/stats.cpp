#include "pg/monitor/stats.hpp"

#include "core/clock.hpp"
#include "pg/boundary/datum.hpp"

namespace idgen::pg {
namespace {

constexpr std::int64_t kLogIntervalSeconds = 10;
constexpr std::int64_t kInUseUs = 600 * USECS_PER_SEC;

bool is_recent(std::int64_t time_us) {
    return time_us >= std::max(monotonic_us() - kInUseUs, shared().counters.reset_us.load());
}

bool has_layout_in_use(const DatabaseNotes& notes) {
    return notes.layout_end != 0 && is_recent(notes.layout_used_us);
}

std::string_view name_of(FormatIndex format) {
    return format == kCustomFormat ? kCustomFormatName : kFormats[format].name;
}

Datum count_datum(std::uint64_t count) {
    return Int64GetDatum(static_cast<int64>(count));
}

}  // namespace

std::uint64_t ids_since_start(FormatIndex format) {
    std::uint64_t ids = 0;
    for (std::size_t stripe = 0; stripe <= Counters::kPrivateStripes; ++stripe) {
        ids += ids_in_stripe(stripe, format).load(std::memory_order_relaxed);
    }
    return ids;
}

void note_end_in_use(FormatIndex format, UnixMs end) {
    if (format != kCustomFormat) {
        std::atomic<UnixMs>& soonest = shared().counters.soonest_end_in_use;
        for (UnixMs seen = soonest; end < seen && !soonest.compare_exchange_weak(seen, end);) {
        }
    } else if (end - wall_clock_ms() <= kEndNoticeMs) {
        with_notes([&](DatabaseNotes& notes) {
            if (end <= notes.layout_end || !has_layout_in_use(notes)) {
                notes.layout_end = end;
                notes.layout_used_us = monotonic_us();
            }
            return true;
        });
    }
}

std::optional<UnixMs> near_end_of_custom_layouts() {
    return with_notes([](const DatabaseNotes& notes) {
        return has_layout_in_use(notes) ? std::optional{notes.layout_end} : std::nullopt;
    });
}

void note_node_too_wide(const Layout& layout) {
    if (const FormatIndex format = format_index(layout); format != kCustomFormat) {
        annex().too_wide_us[format] = monotonic_us();
    }
}

bool node_was_too_wide(FormatIndex format) {
    return is_recent(annex().too_wide_us[format]);
}

void note_clock_behind(FormatIndex format, std::int64_t behind_ms) {
    Counters& counters = shared().counters;
    ++totals_of(format).clock_drift_events;
    const std::int64_t now = monotonic_us();
    if (std::int64_t due = counters.next_log_us;
        now >= due &&
        counters.next_log_us.compare_exchange_strong(due, now + kLogIntervalSeconds * USECS_PER_SEC)) {
        ereport(LOG,
                errmsg("idgen: the clock is " INT64_FORMAT " ms behind the newest %s ID", behind_ms,
                       name_of(format).data()),
                errdetail("At most one such event is logged every " INT64_FORMAT
                          " seconds; idgen_stats counts them all.",
                          kLogIntervalSeconds),
                errhidestmt(true));
    }
}

IDGEN_FUNCTION(read_stats) {
    return set_result(
        fcinfo, [&] { return result_type(fcinfo); },
        [](TupleDesc type, FormatIndex format) -> std::optional<Datum> {
            if (format > kCustomFormat) {
                return std::nullopt;
            }
            const Counters& counters = shared().counters;
            const Counters::Totals& totals = totals_of(format);
            const std::uint64_t ids_at_reset = totals.ids_at_reset;  // Read first, so that it is the smaller.
            return row_datum(
                type, {text_datum(name_of(format)), count_datum(ids_since_start(format) - ids_at_reset),
                       count_datum(totals.sequence_overflows), count_datum(totals.clock_drift_events),
                       Float8GetDatum(static_cast<double>(totals.wait_us) / 1000),
                       Int64GetDatum((monotonic_us() - counters.reset_us) / 1000)});
        });
}

// Only its owner may write to a stripe, so the count of IDs is reset by remembering it.
IDGEN_FUNCTION(stats_reset) {
    Counters& counters = shared().counters;
    for (FormatIndex format = 0; format <= kCustomFormat; ++format) {
        Counters::Totals& totals = totals_of(format);
        totals.ids_at_reset = ids_since_start(format);
        totals.sequence_overflows = totals.clock_drift_events = totals.wait_us = 0;
    }
    counters.reset_us = monotonic_us();
    counters.soonest_end_in_use = kDistantFuture;
    ++shared().generation;  // Generators that are still in use then report their end again.
    PG_RETURN_VOID();
}

}  // namespace idgen::pg
