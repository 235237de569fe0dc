// Generation of the random-tailed formats (core/sequencing/tail.hpp). It writes no WAL, so it works on
// standbys, in read-only transactions and in parallel workers.
#pragma once

#include "core/clock.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/formats/random.hpp"
#include "pg/monitor/stats.hpp"

namespace idgen::pg {

// `format` is the one that is counted. Formats that hold the same bytes name one of them as `lane_format`.
template <class F, FormatIndex format, FormatIndex lane_format = format>
[[gnu::always_inline]] inline typename F::Value next_random_tailed() {
    static_assert(format != kCustomFormat && lane_format != kCustomFormat);
    TailLane& tail = tail_of<lane_format>();
    const auto slot =
        draw_tail<F>(tail.lane, wall_clock_ms, random_bits, [&] { tail.origin = random_bits(); });
    if (!slot) [[unlikely]] {
        report_time_out_of_range(wall_clock_ms(), F::kTime);
    }
    if (slot->behind_ms > 0) [[unlikely]] {
        note_clock_behind(format, slot->behind_ms);
    }
    count_id(format);
    if constexpr (std::is_base_of_v<ObjectId, F>) {
        return F::pack(slot->word, [&] { return tail.origin.load(); });
    } else {
        return F::pack(slot->word, random_bits);
    }
}

// F_at(t).
template <class F, FormatIndex format>
typename F::Value random_tailed_at(FunctionCallInfo fcinfo) {
    return counted(format, F::at(time_in_range(time_argument(fcinfo, 0), F::kTime), random_bits));
}

}  // namespace idgen::pg
