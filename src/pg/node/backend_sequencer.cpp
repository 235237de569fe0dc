#include "pg/node/backend_sequencer.hpp"

#include "pg/boundary/errors.hpp"
#include "pg/node/citus.hpp"
#include "pg/node/node.hpp"
#include "pg/settings/settings.hpp"
#include "pg/shmem/sleep.hpp"

extern "C" {
#include <access/xlog.h>
}

namespace idgen::pg {
namespace {

[[noreturn]] void report_clock_behind(const Drawn& drawn) {
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("the clock is " INT64_FORMAT " ms behind the newest ID", drawn.time - drawn.now),
        errdetail("The clock reads %s. Generation will resume when it reaches %s.",
                  time_for_message(drawn.now),
                  time_for_message(settings.clock_policy().resumes_at(drawn.time))),
        errhint("Correct the clock or wait. To keep generating meanwhile, set idgen.on_clock_regression to "
                "\"continue\". If the clock is right now and was ahead before, call idgen_reset_clock()."));
}

}  // namespace

// Any of its calls can end in an error, which leaves nothing half done.
class BackendSequencer::Host : public MarkHost {
public:
    explicit Host(const BackendSequencer& sequencer) : sequencer_(sequencer) {}

    static Lane* first_lane(bool ahead, const LaneKey& key) { return lanes(ahead).first(key); }
    static ClockPolicy policy() { return settings.clock_policy(); }
    static std::int64_t now_us() { return wall_clock_us(); }
    static std::int64_t monotonic_us() { return idgen::monotonic_us(); }

    std::optional<NodeGrant> grant(std::optional<UnixMs> needed) const {
        if (sequencer_.serverless_ids_ != nullptr) {
            require_coordinator(sequencer_.serverless_ids_);
        }
        const Layout* layout = sequencer_.session_.spec().node_layout;
        return layout != nullptr ? assigned_node(*layout, needed) : std::nullopt;
    }

    void pause(std::int64_t us) const {
        static WaitEvent event{"IdgenClock"};
        const std::int64_t before = monotonic_us();
        sleep_for(us, event);
        totals_of(sequencer_.format_).wait_us += static_cast<std::uint64_t>(monotonic_us() - before);
    }

    void note(Event event, std::int64_t behind_ms) const {
        if (event == Event::clock_behind) {
            note_clock_behind(sequencer_.format_, behind_ms);
        } else {
            ++totals_of(sequencer_.format_).sequence_overflows;
        }
    }

private:
    const BackendSequencer& sequencer_;
};

BackendSequencer::Result BackendSequencer::next_slowly(std::uint32_t shard, std::uint32_t last_sequence) {
    if (XactReadOnly) {
        ereport(
            ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
            errmsg("cannot generate a node-based ID %s",
                   RecoveryInProgress() ? "on a standby" : "in a read-only transaction"),
            errhint("Generate it in a read-write transaction on the primary, or use uuid_v7() or ulid()."));
    }
    Host host{*this};
    const auto [drawn, node] = session_.next(host, shard, last_sequence);
    const TimeRange& range = session_.spec().range;
    switch (drawn.status) {
        case Drawn::Status::ok:
            break;
        case Drawn::Status::clock_behind:
            report_clock_behind(drawn);
        case Drawn::Status::out_of_range:
            if (format_ != kCustomFormat) {
                note_end_in_use(format_, range.end_ms());
            }
            report_time_out_of_range(drawn.time, range);
        case Drawn::Status::window_closed:
            report_lease_over(drawn.time);
    }
    note_end_in_use(format_, range.end_ms());
    count_id(format_);
    return {drawn.slot.tick, drawn.slot.sequence, node};
}

}  // namespace idgen::pg
