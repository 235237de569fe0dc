#include "pg/state/node_sequencer.hpp"

#include "pg/boundary/errors.hpp"
#include "pg/state/mark.hpp"
#include "pg/state/node.hpp"
#include "pg/state/settings.hpp"

extern "C" {
#include <access/xlog.h>
#include <storage/latch.h>
#include <utils/wait_event.h>
}

namespace idgen::pg {
namespace {

// A longer wait is cut into pieces, in case the clock is corrected meanwhile.
constexpr long kLongestSleepMs = 50;

uint32 wait_event() {
    static uint32 event = 0;
    if (event == 0) {
        event = new_wait_event("IdgenClock");
    }
    return event;
}

void sleep_for(std::int64_t us) {
    if (us > 1000) {
        WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                  std::min<long>(us / 1000, kLongestSleepMs), wait_event());
        ResetLatch(MyLatch);
    } else {
        pgstat_report_wait_start(wait_event());
        pg_usleep(us);
        pgstat_report_wait_end();
    }
}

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

    bool extend(UnixMs time) { return sequencer_.refresh(time); }

    static std::int64_t now_us() { return wall_clock_us(); }
    static std::int64_t monotonic_us() { return idgen::monotonic_us(); }

    void pause(std::int64_t us) {
        const std::int64_t start = monotonic_us();
        sleep_for(us);
        totals().wait_us += static_cast<std::uint64_t>(monotonic_us() - start);
        CHECK_FOR_INTERRUPTS();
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
    // Taken first: a change that comes while the rest is read then makes the copy stale.
    const std::uint64_t generation = current_generation();
    generation_ = 0;

    const NodeGrant grant = spec_.node_layout != nullptr ? node_for(*spec_.node_layout, needed) : NodeGrant{};
    // The lease comes first, so that a clock which leaps beyond it does not take the mark along.
    if (needed && *needed > grant.window.ceiling) {
        return false;
    }
    const Mark mark = needed ? reserve_mark(*needed) : open_mark();
    lanes_ = (mark.ahead ? shared().lanes_ahead : shared().lanes).first(spec_.lane);
    node_ = grant.node;
    window_ = mark.window.within(grant.window);
    ticks_ = TickSpan::of(spec_.lane.shape, spec_.range, window_);
    generation_ = generation;

    std::atomic<UnixMs>& soonest = shared().counters.soonest_end_in_use;
    for (UnixMs end = soonest;
         spec_.range.end_ms() < end && !soonest.compare_exchange_weak(end, spec_.range.end_ms());) {
    }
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
            report_time_out_of_range(drawn.time, spec_.range);
        case Drawn::Status::window_closed:
            report_lease_over(drawn.time);
    }
    count_id(spec_.format);
    return {drawn.slot.tick, drawn.slot.sequence, host.node()};
}

}  // namespace idgen::pg
