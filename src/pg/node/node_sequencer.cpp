#include "pg/node/node_sequencer.hpp"

#include "pg/boundary/errors.hpp"
#include "pg/node/citus.hpp"
#include "pg/node/node.hpp"
#include "pg/node/turns.hpp"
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
                  time_for_message(drawn.now), time_for_message(drawn.time)),
        errhint("Correct the clock or wait. To keep generating meanwhile, set idgen.on_clock_regression to "
                "\"continue\". If the clock is right now and was ahead before, call idgen_reset_clock()."));
}

}  // namespace

// What draw() needs of PostgreSQL. Any of its calls can end in an error, which leaves nothing half done.
class NodeSequencer::Host {
public:
    Host(NodeSequencer& sequencer, std::uint32_t shard, std::uint32_t last_sequence)
        : sequencer_(sequencer), shard_(shard), last_sequence_(last_sequence) {}

    std::uint32_t node() const { return sequencer_.spec_.node_layout != nullptr ? sequencer_.node_ : shard_; }

    Terms<> terms() {
        if (!terms_hold()) {
            sequencer_.refresh(std::nullopt);
        } else if (sequencer_.receipt_ != session_receipt()) {
            sequencer_.refresh(0);  // Every mark covers that time, so this only takes another look.
        }
        const Spec& spec = sequencer_.spec_;
        return {&sequencer_.lane_of(node()),
                spec.lane.shape,
                sequencer_.sequences(node(), last_sequence_),
                spec.range,
                sequencer_.window_,
                settings.clock_policy()};
    }

    bool terms_hold() const { return sequencer_.generation_ == current_generation(); }

    bool extend(UnixMs time) { return leave_foreign_time(time) || sequencer_.refresh(time); }

    static std::int64_t now_us() { return wall_clock_us(); }
    static std::int64_t monotonic_us() { return idgen::monotonic_us(); }

    void pause(std::int64_t us) {
        static WaitEvent event{"IdgenClock"};
        const Spec& spec = sequencer_.spec_;
        if (spec.takes_turns &&
            (sequencer_.lane_of(node()) & low_bits(spec.lane.shape.sequence_bits)) > last_sequence_) {
            ask_for_turn(last_sequence_);
        }
        const std::int64_t start = monotonic_us();
        sleep_for(us, event);
        totals().wait_us += static_cast<std::uint64_t>(monotonic_us() - start);
    }

    void note(Event event, std::int64_t behind_ms) {
        if (event == Event::clock_behind) {
            note_clock_behind(sequencer_.spec_.format, behind_ms);
        } else {
            ++totals().sequence_overflows;
        }
    }

private:
    Counters::Totals& totals() const { return totals_of(sequencer_.spec_.format); }

    NodeSequencer& sequencer_;
    std::uint32_t shard_;
    std::uint32_t last_sequence_;
};

bool NodeSequencer::refresh(std::optional<UnixMs> needed) {
    // Taken first: a change that comes while the rest is read then makes the copy stale. A time that is
    // needed was worked out from the old copy, and is only as current as that.
    const std::uint64_t generation = needed ? generation_ : current_generation();
    generation_ = 0;

    if (spec_.serverless_ids != nullptr) {
        require_coordinator(spec_.serverless_ids);
    }
    const NodeGrant grant = spec_.node_layout != nullptr ? node_for(*spec_.node_layout, needed) : NodeGrant{};
    // The lease comes first, so that a clock which leaps beyond it does not take the mark along.
    if (needed && *needed > grant.window.ceiling) {
        return false;
    }
    const MarkView view = needed ? reserve_mark(*needed, generation) : open_mark();
    lanes_ = (view.mark.ahead ? shared().lanes_ahead : shared().lanes).first(spec_.lane);
    node_ = grant.node;
    window_ = view.mark.window.within(grant.window);
    ticks_ = TickSpan::of(spec_.lane.shape, spec_.range, window_.within({.ceiling = view.carefree_until}));
    receipt_ = view.receipt;
    review_at_ = view.review_at;
    in_use_ = false;
    generation_ = generation;
    return true;
}

NodeSequencer::Result NodeSequencer::next_slowly(std::uint32_t node, std::uint32_t last_sequence) {
    if (XactReadOnly) {
        ereport(
            ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
            errmsg("cannot generate a node-based ID %s",
                   RecoveryInProgress() ? "on a standby" : "in a read-only transaction"),
            errhint("Generate it in a read-write transaction on the primary, or use uuid_v7() or ulid()."));
    }
    shared();
    Host host{*this, node, last_sequence};
    const Drawn drawn = draw(host);
    switch (drawn.status) {
        case Drawn::Status::ok:
            break;
        case Drawn::Status::clock_behind:
            generation_ = 0;  // The next call looks at the mark again.
            report_clock_behind(drawn);
        case Drawn::Status::out_of_range:
            if (spec_.format != kCustomFormat) {
                note_end_in_use(spec_.format, spec_.range.end_ms());
            }
            report_time_out_of_range(drawn.time, spec_.range);
        case Drawn::Status::window_closed:
            report_lease_over(drawn.time);
    }
    const Result result{drawn.slot.tick, drawn.slot.sequence, host.node()};
    if (spec_.takes_turns) {
        end_turn(last_sequence);
    }
    // Only an ID that was given renews the mark, so that a call which fails leaves no trace.
    if (const UnixMs time = result.tick * spec_.lane.shape.tick_ms; time >= review_at_) {
        refresh(time);
    }
    if (!std::exchange(in_use_, true)) {
        note_end_in_use(spec_.format, spec_.range.end_ms());
    }
    count_id(spec_.format);
    return result;
}

}  // namespace idgen::pg
