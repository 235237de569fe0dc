// A simulated server with two databases. It is a host of the code that the extension runs: SessionSequencer
// and MarkKeeper. At each step on shared state another backend may run, the clock may jump, the backend may
// stall, or the server may crash or fail over to a synchronous standby that lags.
//
// usage: simulation FIRST-SEED COUNT
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <span>
#include <vector>

#include "core/sequencing/session_sequencer.hpp"
#include "scheduler.hpp"

namespace idgen::simulation {
namespace {

constexpr int kDatabases = 2;
constexpr int kCallsPerBackend = 12;
constexpr int kMaxCrashes = 4;
constexpr std::int64_t kMaxSteps = 200'000;
constexpr std::int64_t kStartUs = 1'800'000'000'000'000;
constexpr TimeRange kRange{0, 1, std::int64_t{1} << 44};
// Narrow fields, so that ticks are often used up, and nodes that are left to chance often meet.
constexpr unsigned kNodeBits = 3;
constexpr std::array kLayouts{
    Layout{.node_bits = kNodeBits, .sequence_bits = 2},
    Layout{.epoch_ms = 0, .tick_ms = 10, .node_bits = kNodeBits, .sequence_bits = 3}};
using Ids = std::array<std::set<std::int64_t>, kLayouts.size()>;

enum Sequence : std::uint8_t { kKept, kDumped, kNode, kPreviousNode, kSequences };

struct Database {
    std::array<std::uint64_t, kSequences> stored{};  // by the last records in the log
    // In shared memory.
    std::optional<LoggedMark> known;
    bool locked = false;
    // What its clients have seen. `resets` is odd during a reset, whose promise starts when it returns.
    Ids given;
    Ids given_synchronously;  // which a failover must keep
    UnixMs advanced_to = 0;
    int resets = 0;
    UnixMs earliest_clock_in_reset = 0;
    // The node of the last start, dump or reset. It counts for calls during which no further change begins.
    AutomaticNode avoided;
    int node_changes = 0;
    bool restoring = false;
};

struct Record {
    Database* database;
    Sequence sequence;
    std::uint64_t value;
};

// One schedule. The odds are one in so many steps, or 0 for never.
struct World {
    Random random;
    std::uint64_t seed;
    int backends = 2 + static_cast<int>(random.below(Scheduler::kMaxActors - 1));
    std::int64_t databases_in_use = random.pick({1, kDatabases});
    std::int64_t keys_in_use = random.pick({1, kLayouts.size()});
    std::int64_t step_us = random.pick({2, 30, 300});
    std::int64_t switch_odds = random.pick({1, 3, 10});
    std::int64_t stall_odds = random.pick({0, 30, 300});
    std::int64_t crash_odds = random.pick({0, 150, 600});
    std::int64_t jump_odds = random.pick({0, 20, 100, 400});
    std::int64_t operator_odds = random.pick({0, 8});  // of a call, not of a step
    std::int64_t flush_odds = random.pick({0, 10, 100});
    std::int64_t replication_odds = random.pick({0, 5, 200});  // never means that there is no standby
    bool node_is_set = random.one_in(3);

    // A position in the log is a number of records.
    std::vector<Record> log{};
    LogPosition flushed = 0;
    LogPosition replicated = 0;

    std::int64_t clock_offset_us = kStartUs;
    std::int64_t steps = 0;
    int crashes = 0;
    bool crash_due = false;
    std::uint64_t generation = 1;
    std::uint64_t start = 0;
    std::array<Database, kDatabases> databases{};
    Ids given_on_this_boot{};  // by all databases, while the clock is sound

    bool clock_is_sound() const { return jump_odds == 0; }
};

Scheduler scheduler;
World* world = nullptr;
std::array<LaneSet, 2> lane_sets;  // the usual and the ahead ones
struct {
    std::int64_t ids, refusals, counted_on, waits, jumps, crashes, resets, restores, renewals, failovers,
        nodes;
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

struct SteppedLane {
    Lane* lane;

    std::uint64_t load(std::memory_order /*order*/) const {
        step();
        return *lane;
    }
    bool compare_exchange_strong(std::uint64_t& expected, std::uint64_t next,
                                 std::memory_order /*order*/) const {
        step();
        return lane->compare_exchange_strong(expected, next);
    }
    void fetch_or(std::uint64_t bits, std::memory_order /*order*/) const {
        step();
        *lane |= bits;
    }
};

void lock(Database& database) {
    for (step(); database.locked;) {
        scheduler.block();
    }
    database.locked = true;
}

void unlock(Database& database) {
    database.locked = false;
    scheduler.unblock_all();
}

void begin_node_change(Database& database) {
    database.avoided = {};
    ++database.node_changes;
}

// After a reset, whether or not it got to its end, the promise covers only what did not lie in the future.
void end_reset(Database& database) {
    const UnixMs kept = database.earliest_clock_in_reset;
    for (std::size_t key = 0; key < kLayouts.size(); ++key) {
        const Layout& layout = kLayouts[key];
        for (auto* given : {&database.given[key], &database.given_synchronously[key]}) {
            given->erase(given->lower_bound(layout.make(kept + layout.tick_ms, 0, 0)), given->end());
        }
    }
    database.advanced_to = std::min(database.advanced_to, kept);
    ++database.resets;
}

// What PostgreSQL is to the extension, for one session.
class Host {
public:
    Database& database = world->databases[world->random.below(world->databases_in_use)];
    const bool synchronous = world->replication_odds != 0 && !world->random.one_in(3);
    std::int64_t last_reading_us = 0;  // by draw()
    bool resetting = false;
    AutomaticNode node_before_reset;

    static UnixMs now() { return clock_us() / 1000; }
    std::int64_t now_us() { return last_reading_us = clock_us(); }
    static std::int64_t monotonic_us() { return scheduler.now_us; }
    ClockPolicy policy() const { return policy_; }
    std::int64_t reservation_ms() const { return reservation_ms_; }

    void pause(std::int64_t us) const {
        require(us > 0 && us <= (policy_.tolerance_ms + kLongReservationMs + 20) * 1000,
                "a wait is no longer than the tolerance and a reservation");
        ++totals.waits;
        scheduler.sleep(world->random.one_in(4) ? world->random.below(us) : us);
    }
    static void note(Event event, std::int64_t /*ms*/) {
        require(event != Event::clock_behind || !world->clock_is_sound(),
                "a sound clock is never called behind");
    }

    LogPosition append(Sequence sequence, std::uint64_t value) const {
        step();
        database.stored[sequence] = value;
        world->log.push_back({&database, sequence, value});
        return world->log.size();
    }
    StoredMark read() const {
        step();
        return {static_cast<UnixMs>(database.stored[kKept]), static_cast<UnixMs>(database.stored[kDumped])};
    }
    LogPosition write(UnixMs mark) const {
        append(kKept, static_cast<std::uint64_t>(mark));
        return append(kDumped, static_cast<std::uint64_t>(mark));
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

    Receipt receipt() const { return synchronous ? Receipt::flushed : Receipt::none; }
    static Receipt strictest_receipt() {
        return world->replication_odds != 0 ? Receipt::flushed : Receipt::none;
    }
    static LogPosition replicated(Receipt /*receipt*/) { return world->replicated; }
    void await_replicas(LogPosition position) const {
        while (synchronous && world->replicated < position) {
            scheduler.sleep(1000);
            step();
        }
    }

    std::uint64_t start() const {
        return scramble(world->start + static_cast<std::uint64_t>(&database - world->databases.data()));
    }
    std::optional<AutomaticNode> read_node() const { return AutomaticNode{database.stored[kNode]}; }
    AutomaticNode read_previous_node() const { return {database.stored[kPreviousNode]}; }
    void write_previous_node(AutomaticNode node) const { append(kPreviousNode, node.number); }
    void write_node(AutomaticNode node) const {
        append(kNode, node.number);
        ++totals.nodes;
    }
    static std::optional<NodeGrant> grant(std::optional<UnixMs> /*needed*/) {
        return world->node_is_set ? std::optional{NodeGrant{}} : std::nullopt;
    }

    static std::uint64_t generation() {
        step();
        return world->generation;
    }
    std::optional<LoggedMark> recall() const {
        step();
        return database.known;
    }
    void publish(const LoggedMark& logged, bool outdates) const {
        step();
        world->generation += outdates ? 1 : 0;
        database.known = logged;
    }
    static void forget_marks() {
        step();
        for (Database& each : world->databases) {
            each.known.reset();
        }
        ++world->generation;
    }

    static LaneSet& lanes(bool ahead) { return lane_sets[ahead ? 1 : 0]; }
    SteppedLane* first_lane(bool ahead, const LaneKey& key) { return &(lane_ = {lanes(ahead).first(key)}); }

    template <class Work>
    void exclusively(MarkLock kind, Work&& work) {
        if (kind == MarkLock::own_if_free && database.locked) {
            return;
        }
        totals.renewals += kind == MarkLock::own_if_free ? 1 : 0;
        const auto locked =
            kind == MarkLock::all ? std::span<Database>{world->databases} : std::span{&database, 1};
        std::ranges::for_each(locked, lock);
        if (resetting) {
            ++database.resets;
            database.earliest_clock_in_reset = true_clock_ms();
            node_before_reset = *read_node();
            begin_node_change(database);
        }
        work();
        step();
        if (resetting) {
            end_reset(database);
        }
        std::ranges::for_each(locked, unlock);
    }

private:
    const ClockPolicy policy_{world->random.pick({0, 5, 2000}), !world->random.one_in(3), kLongReservationMs,
                              world->random.pick({ClockPolicy::kAutoLimitMs, kDistantFuture})};
    const std::int64_t reservation_ms_ = world->random.pick({kReservationMs, kLongReservationMs});
    SteppedLane lane_{};
};

// A client, which checks what it is given.
class Backend {
public:
    void run() {
        for (int call = 0; call < kCallsPerBackend; ++call) {
            if (!random_.one_in(world->operator_odds)) {
                generate_and_check();
            } else if (world->clock_is_sound() || random_.one_in(3)) {
                restore_a_dump();
            } else if (random_.one_in(2)) {
                advance_clock();
            } else {
                reset_clock();
            }
            if (random_.one_in(8)) {
                scheduler.sleep(any_span_us());
            }
        }
    }

private:
    UnixMs some_time() const {
        return true_clock_ms() +
               any_span_us() * (world->clock_is_sound() ? -1 : random_.pick({-1, 1, 1000})) / 1000;
    }

    void advance_clock() {
        const UnixMs time = some_time();
        MarkKeeper{host_}.advance(time);
        database_.advanced_to = std::max(database_.advanced_to, time);
    }

    void reset_clock() {
        ++totals.resets;
        host_.resetting = true;
        if (MarkKeeper{host_}.reset().forgotten && !database_.restoring) {
            database_.avoided = host_.node_before_reset;
        }
        host_.resetting = false;
    }

    // It counts from the moment at which a new connection has looked.
    void restore_a_dump() {
        if (std::exchange(database_.restoring, true)) {
            return;
        }
        ++totals.restores;
        const UnixMs mark = some_time();
        const AutomaticNode node =
            random_.one_in(3) ? AutomaticNode{}  // as in a dump of release 1.1
                              : AutomaticNode::draw(static_cast<std::uint64_t>(random_.below(1'000'000)));
        lock(database_);
        begin_node_change(database_);
        const int resets = database_.resets;
        const bool is_news = host_.read().kept != mark;
        host_.append(kDumped, static_cast<std::uint64_t>(mark));
        if (node.number != 0) {
            host_.append(kNode, node.number);
        }
        unlock(database_);
        MarkKeeper{host_}.open();
        if (resets == database_.resets) {
            database_.advanced_to = std::max(database_.advanced_to, is_news ? mark : 0);
            database_.avoided = node;
        }
        database_.restoring = false;
    }

    SessionSequencer<SteppedLane>::Result generate() {
        const std::uint32_t node = sequencer_.node();
        if (const auto slot = sequencer_.try_next<Host>(sequencer_.spec().lane, node, last_sequence_)) {
            host_.last_reading_us = slot->tick * layout_.tick_ms * 1000;
            return {{.status = Drawn::Status::ok, .slot = *slot}, node};
        }
        return sequencer_.next(host_, 0, last_sequence_);
    }

    bool is_safely_stored(std::uint32_t node) const {
        const std::span safe{world->log.data(), host_.synchronous ? world->replicated : world->flushed};
        return std::ranges::any_of(safe, [&](const Record& record) {
            return record.database == &database_ && record.sequence == kNode &&
                   AutomaticNode{record.value}.node_in(kNodeBits) == node;
        });
    }

    void generate_and_check() {
        std::set<std::int64_t>& given = database_.given[key_];
        const std::int64_t largest_before = given.empty() ? 0 : *given.rbegin();
        const UnixMs advanced_before = database_.advanced_to;
        const AutomaticNode avoided = database_.avoided;
        const int resets_before = database_.resets, node_changes_before = database_.node_changes;
        const UnixMs started = true_clock_ms();
        const ClockPolicy policy = host_.policy();

        const auto [drawn, node] = generate();
        if (drawn.status != Drawn::Status::ok) {
            require(drawn.status == Drawn::Status::clock_behind, "only the policy refuses");
            require(drawn.time - drawn.now > (policy.count_on ? policy.limit_ms : policy.tolerance_ms),
                    "a step that the policy allows stops no call");
            ++totals.refusals;
            return;
        }
        step();  // The ID is on its way to the client.

        const auto [tick, sequence] = drawn.slot;
        const UnixMs time = tick * layout_.tick_ms;
        const std::int64_t id = layout_.make(time, node, sequence);
        const std::int64_t lead_ms = time - host_.last_reading_us / 1000;
        ++totals.ids;
        totals.counted_on += lead_ms > 0 ? 1 : 0;
        require((sequence > 0 || node > 0) && sequence <= last_sequence_, "the sequence is in its span");
        require(lead_ms <= (policy.count_on ? policy.limit_ms + kLongReservationMs + 20 : 0),
                "an ID is no further ahead of the clock than the policy allows");
        if (world->clock_is_sound()) {
            require(time + layout_.tick_ms > started && lead_ms <= 0, "an ID's time lies within its call");
            require(world->given_on_this_boot[key_].insert(id).second, "no ID is given twice");
        }
        if (!world->node_is_set) {
            require(is_safely_stored(node), "a node is stored before it is used");
            require(node != avoided.node_in(kNodeBits) || node_changes_before != database_.node_changes,
                    "a start, a restore and a reset change the node");
        }
        if (resets_before == database_.resets && resets_before % 2 == 0) {
            require(given.insert(id).second, "no ID is given twice");
            if (host_.synchronous) {
                database_.given_synchronously[key_].insert(id);
            }
            require(id > largest_before, "later IDs are larger");
            require(time > advanced_before, "IDs lie beyond an advanced mark");
        }
    }

    Random& random_ = world->random;
    Host host_;
    Database& database_ = host_.database;
    const std::size_t key_ = random_.below(world->keys_in_use);
    const Layout& layout_ = kLayouts[key_];
    const std::uint32_t last_sequence_ =
        layout_.max_sequence() - static_cast<std::uint32_t>(random_.below(2));
    SessionSequencer<SteppedLane> sequencer_{{LaneSet::key(layout_), kRange, 2, true, &layout_}};
};

void boot() {
    for (LaneSet& lanes : lane_sets) {
        for (const Layout& layout : kLayouts) {
            *lanes.first(LaneSet::key(layout)) = 0;
        }
    }
    world->given_on_this_boot = {};
    world->start = scramble(world->start + world->seed + 1);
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
        database.stored = {};
        for (const Record& record : world->log) {
            if (record.database == &database) {
                database.stored[record.sequence] = record.value;
            }
        }
        database.avoided = {database.stored[kNode]};
        if (fails_over) {
            database.given = database.given_synchronously;
            database.advanced_to = 0;
        }
        database.known.reset();
        database.locked = database.restoring = false;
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
                " renewals=%" PRId64 " failovers=%" PRId64 " restores=%" PRId64 " nodes=%" PRId64 "\n",
                schedules, totals.ids, totals.refusals, totals.counted_on, totals.waits, totals.jumps,
                totals.crashes, totals.resets, totals.renewals, totals.failovers, totals.restores,
                totals.nodes);
}
