// A simulated server with two databases. Its backends run the real try_draw(), draw(), LoggedMark and
// LaneSet, joined as src/pg/mark/mark.cpp and node_sequencer.cpp join them. At each step on shared state
// another may run, the clock may jump, the backend may stall, or the server may crash or fail over to a
// synchronous standby that lags.
//
// usage: simulation FIRST-SEED COUNT
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <vector>

#include "core/sequencing/lanes.hpp"
#include "core/sequencing/logged_mark.hpp"
#include "scheduler.hpp"

namespace idgen::simulation {
namespace {

constexpr int kDatabases = 2;
constexpr int kCallsPerBackend = 12;
constexpr int kMaxCrashes = 4;
constexpr std::int64_t kMaxSteps = 200'000;
constexpr std::int64_t kStartUs = 1'800'000'000'000'000;
constexpr TimeRange kRange{0, 1, std::int64_t{1} << 44};
// Narrow sequences, so that ticks are often used up.
constexpr std::array kKeys{LaneSet::key(Layout{.sequence_bits = 2}),
                           LaneSet::key(Layout{.epoch_ms = 0, .tick_ms = 10, .sequence_bits = 3})};
using Ids = std::array<std::set<std::uint64_t>, kKeys.size()>;

struct Database {
    UnixMs stored = 0;  // by the last record in the log
    // In shared memory.
    std::optional<LoggedMark> known;
    bool locked = false;
    // What its clients have seen. `resets` is odd during a reset, whose promise starts when it returns.
    Ids given;
    Ids given_synchronously;  // which a failover must keep
    UnixMs advanced_to = 0;
    int resets = 0;
    UnixMs earliest_clock_in_reset = 0;
};

struct Record {
    Database* database;
    UnixMs mark;
};

// One schedule. The odds are one in so many steps, or 0 for never.
struct World {
    Random random;
    std::uint64_t seed;
    int backends = 2 + static_cast<int>(random.below(Scheduler::kMaxActors - 1));
    std::int64_t databases_in_use = random.pick({1, kDatabases});
    std::int64_t keys_in_use = random.pick({1, kKeys.size()});
    std::int64_t step_us = random.pick({2, 30, 300});
    std::int64_t switch_odds = random.pick({1, 3, 10});
    std::int64_t stall_odds = random.pick({0, 30, 300});
    std::int64_t crash_odds = random.pick({0, 150, 600});
    std::int64_t jump_odds = random.pick({0, 20, 100, 400});
    std::int64_t operator_odds = jump_odds == 0 ? 0 : random.pick({0, 8});  // of a call, not of a step
    std::int64_t flush_odds = random.pick({0, 10, 100});
    std::int64_t replication_odds = random.pick({0, 5, 200});  // never means that there is no standby

    // A position in the log is a number of records.
    std::vector<Record> log{};
    LogPosition flushed = 0;
    LogPosition replicated = 0;

    std::int64_t clock_offset_us = kStartUs;
    std::int64_t steps = 0;
    int crashes = 0;
    bool crash_due = false;
    std::uint64_t generation = 1;
    std::array<Database, kDatabases> databases{};
    Ids given_on_this_boot{};  // by all databases, while the clock is sound

    bool clock_is_sound() const { return jump_odds == 0; }
};

Scheduler scheduler;
World* world = nullptr;
std::array<LaneSet, 2> lane_sets;  // the usual and the ahead ones
struct {
    std::int64_t ids, refusals, counted_on, waits, jumps, crashes, resets, renewals, failovers;
} totals;

void require(bool holds, const char* promise) {
    if (!holds) {
        std::printf("seed %" PRIu64 " breaks the promise: %s\n", world->seed, promise);
        std::fflush(stdout);
        std::_Exit(1);
    }
}

std::int64_t any_span_us() {
    return world->random.below(world->random.pick({3'000, 30'000, 2'500'000}));
}

UnixMs true_clock_ms() {
    return (scheduler.now_us + world->clock_offset_us) / 1000;
}

// Comes before each access to shared state.
void step() {
    Random& random = world->random;
    require(++world->steps < kMaxSteps, "every call ends");
    scheduler.now_us += random.below(world->step_us);
    if (random.one_in(world->jump_odds)) {
        const std::int64_t size = random.one_in(5) ? 3'600'000'000 : any_span_us();
        world->clock_offset_us += size * random.pick({-1, -1, 1});
        ++totals.jumps;
        for (Database& database : world->databases) {
            database.earliest_clock_in_reset = std::min(database.earliest_clock_in_reset, true_clock_ms());
        }
    }
    if (random.one_in(world->flush_odds)) {
        world->flushed = world->log.size();
    }
    if (random.one_in(world->replication_odds)) {
        world->replicated = world->flushed;
    }
    world->crash_due = world->crashes < kMaxCrashes && random.one_in(world->crash_odds);
    if (world->crash_due || random.one_in(world->switch_odds)) {
        scheduler.sleep(0);
    } else if (random.one_in(world->stall_odds)) {
        scheduler.sleep(any_span_us());
    }
}

std::int64_t clock_us() {
    step();
    return scheduler.now_us + world->clock_offset_us;
}

UnixMs clock_ms() {
    return clock_us() / 1000;
}

struct SteppedLane {
    Lane* lane;

    std::uint64_t load(std::memory_order /*order*/ = {}) const {
        step();
        return *lane;
    }
    bool compare_exchange_strong(std::uint64_t& expected, std::uint64_t next,
                                 std::memory_order /*order*/) const {
        step();
        return lane->compare_exchange_strong(expected, next);
    }
};

void lock(Database& database) {
    for (step(); database.locked;) {
        scheduler.block();
    }
    database.locked = true;
}

void unlock(Database& database) {
    step();
    database.locked = false;
    scheduler.unblock_all();
}

struct Log {
    Database& database;

    LogPosition write(UnixMs mark) const {
        step();
        database.stored = mark;
        world->log.push_back({&database, mark});
        return world->log.size();
    }
    static void flush(LogPosition position) {
        if (flushed() < position) {
            scheduler.sleep(world->random.one_in(8) ? any_span_us() : 200);
            step();
            world->flushed = std::max(world->flushed, position);
        }
    }
    static LogPosition flushed() {
        step();
        return world->flushed;
    }
};

// For these two, the caller holds the database's lock.
template <class Change>
LoggedMark edit_mark(Database& database, Change&& change) {
    const Log log{database};
    const UnixMs now = clock_ms();
    LoggedMark logged = LoggedMark::take_up(database.known, {database.stored, database.stored}, now, log);
    change(logged, log);
    step();
    world->generation += database.known && !logged.extends(*database.known) ? 1 : 0;
    database.known = logged;
    return logged;
}

template <class Step>
LoggedMark change_mark(Database& database, Step&& change) {
    return edit_mark(database, [&](LoggedMark& logged, const Log& log) { logged.change(log, change); });
}

template <class Step>
LoggedMark lock_and_change_mark(Database& database, Step&& change) {
    lock(database);
    const LoggedMark logged = change_mark(database, change);
    unlock(database);
    return logged;
}

void advance_clock(Database& database) {
    const std::int64_t scale = world->random.pick({-1, 1, 1000});
    const UnixMs time = true_clock_ms() + any_span_us() * scale / 1000;
    lock_and_change_mark(
        database, [&](const Mark& mark, auto&& store) { return mark.advance(time, clock_ms(), store); });
    database.advanced_to = std::max(database.advanced_to, time);
}

// After a reset, whether or not it got to its end, the promise covers only what did not lie in the future.
void end_reset(Database& database) {
    const UnixMs kept = database.earliest_clock_in_reset;
    for (std::size_t key = 0; key < kKeys.size(); ++key) {
        const LaneShape& shape = kKeys[key].shape;
        for (auto* given : {&database.given[key], &database.given_synchronously[key]}) {
            given->erase(given->lower_bound(shape.word(shape.tick_at(kept) + 1, 0)), given->end());
        }
    }
    database.advanced_to = std::min(database.advanced_to, kept);
    ++database.resets;
}

void forget_marks() {
    step();
    for (Database& database : world->databases) {
        database.known.reset();
    }
    ++world->generation;
}

bool leave_foreign_time(Database& database, UnixMs time) {
    const UnixMs now = clock_ms();
    if (!database.known || !database.known->is_foreign(time, now)) {
        return false;
    }
    std::for_each(world->databases.begin(), world->databases.end(), lock);
    change_mark(database, [](const Mark& mark, auto&& /*store*/) {
        forget_marks();
        lane_sets[0].rewind(clock_ms);
        return Mark::reconcile(std::nullopt, mark.window.ceiling, clock_ms());
    });
    std::for_each(world->databases.begin(), world->databases.end(), unlock);
    return true;
}

void reset_clock(Database& database) {
    std::for_each(world->databases.begin(), world->databases.end(), lock);
    ++database.resets;
    ++totals.resets;
    database.earliest_clock_in_reset = true_clock_ms();
    change_mark(database, [&](const Mark& current, auto&& store) {
        const UnixMs newest = std::max(lane_sets[0].newest(), lane_sets[1].newest());
        const UnixMs now = clock_ms();
        const Mark mark = current.reset(now, store);
        if (newest > now) {
            forget_marks();
            for (LaneSet& lanes : lane_sets) {
                lanes.rewind(clock_ms);
            }
        }
        return mark;
    });
    end_reset(database);
    std::for_each(world->databases.begin(), world->databases.end(), unlock);
}

// The host of draw().
class Backend {
public:
    void run() {
        for (int call = 0; call < kCallsPerBackend; ++call) {
            if (random_.one_in(world->operator_odds)) {
                (random_.one_in(2) ? advance_clock : reset_clock)(database_);
            } else {
                generate_and_check();
            }
            if (random_.one_in(8)) {
                scheduler.sleep(any_span_us());
            }
        }
    }

    Terms<SteppedLane> terms() {
        if (!terms_hold()) {
            refresh(std::nullopt);
        }
        return {&lane_, shape_, sequences_, kRange, window_, policy_};
    }
    bool terms_hold() const {
        step();
        return generation_ == world->generation;
    }
    bool extend(UnixMs time) {
        if (leave_foreign_time(database_, time)) {
            return true;
        }
        refresh(time);
        return window_.ceiling >= time;
    }
    std::int64_t now_us() { return last_reading_us_ = clock_us(); }
    static std::int64_t monotonic_us() { return scheduler.now_us; }
    void pause(std::int64_t us) {
        require(us > 0 && us <= (policy_.tolerance_ms + kLongReservationMs + 2 * shape_.tick_ms) * 1000,
                "a wait is no longer than the tolerance and a reservation");
        ++totals.waits;
        scheduler.sleep(random_.one_in(4) ? random_.below(us) : us);
    }
    static void note(Event event, std::int64_t /*ms*/) {
        require(event != Event::clock_behind || !world->clock_is_sound(),
                "a sound clock is never called behind");
    }

private:
    void refresh(std::optional<UnixMs> needed) {
        step();
        const std::uint64_t generation = world->generation;
        step();
        std::optional<LoggedMark> logged = database_.known;
        if (needed && !(logged && logged->covers(*needed, Log::flushed()))) {
            logged = lock_and_change_mark(database_, [&](const Mark& current, auto&& store) {
                return current.reserve(*needed, store, reservation_ms_);
            });
        } else if (!needed || (*needed >= logged->renewal_due(reservation_ms_) && !database_.locked)) {
            lock(database_);
            logged = edit_mark(database_, [&](LoggedMark& current, const Log& log) {
                current.renew(needed.value_or(kDistantPast), reservation_ms_, log);
            });
            unlock(database_);
            totals.renewals += needed ? 1 : 0;
        }
        while (needed && synchronous_ && world->replicated < logged->position_for(*needed)) {
            scheduler.sleep(1000);
            step();
        }
        lane_ = {lane_sets[logged->mark.ahead ? 1 : 0].first(kKeys[key_])};
        const LogPosition flushed = Log::flushed();
        window_ = {logged->mark.window.floor,
                   synchronous_ ? logged->covered_by(world->replicated) : logged->flushed_ceiling(flushed)};
        generation_ = generation;
    }

    Drawn generate() {
        if (generation_ != 0) {
            const std::uint64_t last = lane_.load();
            if (terms_hold()) {
                const TickSpan ticks = TickSpan::of(shape_, kRange, window_);
                if (const auto slot = try_draw(lane_, last, now_us() / 1000, shape_, sequences_, ticks)) {
                    return {.status = Drawn::Status::ok, .slot = *slot};
                }
            }
        }
        return draw(*this);
    }

    void generate_and_check() {
        std::set<std::uint64_t>& given = database_.given[key_];
        const std::uint64_t largest_before = given.empty() ? 0 : *given.rbegin();
        const UnixMs advanced_before = database_.advanced_to;
        const int resets_before = database_.resets;
        const UnixMs started = true_clock_ms();

        const Drawn drawn = generate();
        if (drawn.status != Drawn::Status::ok) {
            require(drawn.status == Drawn::Status::clock_behind && !policy_.count_on,
                    "only the policy refuses");
            require(drawn.time - drawn.now > policy_.tolerance_ms,
                    "a step within the tolerance is waited out");
            generation_ = 0;
            ++totals.refusals;
            return;
        }
        if (random_.one_in(2)) {
            refresh(drawn.slot.tick * shape_.tick_ms);
        }
        step();  // The ID is on its way to the client.

        const auto [tick, sequence] = drawn.slot;
        const UnixMs time = tick * shape_.tick_ms;
        const std::uint64_t id = shape_.word(tick, sequence);
        const bool counted_on = time > last_reading_us_ / 1000;
        ++totals.ids;
        totals.counted_on += counted_on ? 1 : 0;
        require(sequence >= sequences_.first && sequence <= sequences_.last, "the sequence is in its span");
        require(!counted_on || policy_.count_on, "an ID is not ahead of the clock");
        if (world->clock_is_sound()) {
            require(tick >= shape_.tick_at(started) && !counted_on, "an ID's time lies within its call");
            require(world->given_on_this_boot[key_].insert(id).second, "no ID is given twice");
        }
        if (resets_before == database_.resets && resets_before % 2 == 0) {
            require(given.insert(id).second, "no ID is given twice");
            if (synchronous_) {
                database_.given_synchronously[key_].insert(id);
            }
            require(id > largest_before, "later IDs are larger");
            require(time > advanced_before, "IDs lie beyond an advanced mark");
        }
    }

    Random& random_ = world->random;
    Database& database_ = world->databases[random_.below(world->databases_in_use)];
    std::size_t key_ = random_.below(world->keys_in_use);
    LaneShape shape_ = kKeys[key_].shape;
    SequenceSpan sequences_{random_.one_in(3) ? 1U : 0U,
                            static_cast<std::uint32_t>(low_bits(shape_.sequence_bits) - random_.below(2)), 2};
    ClockPolicy policy_{random_.pick({0, 5, 2000}), random_.one_in(2), kLongReservationMs};
    std::int64_t reservation_ms_ = random_.pick({kReservationMs, kLongReservationMs});
    bool synchronous_ = world->replication_odds != 0 && !random_.one_in(3);

    std::uint64_t generation_ = 0;
    SteppedLane lane_{lane_sets[0].first(kKeys[key_])};
    Window window_;
    std::int64_t last_reading_us_ = 0;
};

void boot() {
    for (LaneSet& lanes : lane_sets) {
        for (const LaneKey& key : kKeys) {
            *lanes.first(key) = 0;
        }
    }
    world->given_on_this_boot = {};
    scheduler.start(world->backends, [](int /*actor*/) { Backend{}.run(); });
}

void crash() {
    Random& random = world->random;
    const bool fails_over = world->replication_odds != 0 && random.one_in(2);
    const LogPosition safe = fails_over ? world->replicated : world->flushed;
    world->log.resize(random.one_in(4) ? world->log.size() : safe);
    world->flushed = world->log.size();
    totals.failovers += fails_over ? 1 : 0;
    for (Database& database : world->databases) {
        database.stored = 0;
        for (const Record& record : world->log) {
            database.stored = record.database == &database ? record.mark : database.stored;
        }
        if (fails_over) {
            database.given = database.given_synchronously;
            database.advanced_to = 0;
        }
        database.known.reset();
        database.locked = false;
        if (database.resets % 2 == 1) {
            end_reset(database);
        }
    }
    scheduler.now_us += any_span_us();
    if (!world->clock_is_sound()) {
        world->clock_offset_us -= any_span_us();
    }
    world->crash_due = false;
    ++world->crashes;
    ++totals.crashes;
    boot();
}

void run_schedule(std::uint64_t seed) {
    World schedule{Random{seed}, seed};
    world = &schedule;
    scheduler.now_us = 0;
    boot();
    while (scheduler.run_one(schedule.random)) {
        if (schedule.crash_due) {
            crash();
        }
    }
    require(scheduler.all_finished(), "no backends wait for each other");
    world = nullptr;
}

}  // namespace
}  // namespace idgen::simulation

int main(int count, char** arguments) {
    using namespace idgen::simulation;
    if (count != 3) {
        std::fputs("usage: simulation FIRST-SEED COUNT\n", stderr);
        return 2;
    }
    const std::uint64_t first = std::strtoull(arguments[1], nullptr, 10);
    const std::uint64_t schedules = std::strtoull(arguments[2], nullptr, 10);
    for (std::uint64_t seed = first; seed < first + schedules; ++seed) {
        run_schedule(seed);
    }
    std::printf("schedules=%" PRIu64 " ids=%" PRId64 " refusals=%" PRId64 " counted_on=%" PRId64
                " waits=%" PRId64 " jumps=%" PRId64 " crashes=%" PRId64 " resets=%" PRId64
                " renewals=%" PRId64 " failovers=%" PRId64 "\n",
                schedules, totals.ids, totals.refusals, totals.counted_on, totals.waits, totals.jumps,
                totals.crashes, totals.resets, totals.renewals, totals.failovers);
}
