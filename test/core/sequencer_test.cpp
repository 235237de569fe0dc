// The sequencer, the mark, the lanes and the random tail, on clocks that the tests move.
#include "core/sequencing/sequencer.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "core/sequencing/lanes.hpp"
#include "core/sequencing/mark.hpp"
#include "core/sequencing/tail.hpp"

namespace idgen {
namespace {

constexpr UnixMs kNow = 1'800'000'000'000;
constexpr std::int64_t kHour = 3'600'000;
constexpr TimeRange kAllTime{0, 1, std::int64_t{1} << 46};
using Status = Drawn::Status;

// Four IDs a tick. Time passes only in pause() and extend().
struct Host {
    Lane lane{};
    Terms<> given{&lane, {1, 2}, {0, 3}, kAllTime, {}, {}};
    std::int64_t wall_us = kNow * 1000;
    std::int64_t elapsed_us = 0;
    std::int64_t step_in_next_pause_ms = 0;
    std::int64_t extension_takes_ms = 0;
    int extensions_left = 0;
    int used_up = 0;
    int behind = 0;

    Terms<> terms() const { return given; }
    static bool terms_hold() { return true; }
    bool extend(UnixMs time) {
        if (extensions_left-- <= 0) {
            return false;
        }
        given.window.ceiling = time + kReservationMs;
        pause(extension_takes_ms * 1000);
        return true;
    }
    std::int64_t now_us() const { return wall_us; }
    std::int64_t monotonic_us() const { return elapsed_us; }
    void pause(std::int64_t us) {
        elapsed_us += us;
        wall_us += us + std::exchange(step_in_next_pause_ms, 0) * 1000;
    }
    void note(Event event, std::int64_t /*ms*/) { ++(event == Event::clock_behind ? behind : used_up); }

    void step_clock(std::int64_t ms) { wall_us += ms * 1000; }

    // The next slot as "milliseconds after kNow/sequence".
    std::string next() {
        const Drawn drawn = draw(*this);
        return drawn.status != Status::ok ? "refused"
                                          : std::to_string(drawn.slot.tick * given.shape.tick_ms - kNow) +
                                                "/" + std::to_string(drawn.slot.sequence);
    }
    std::string next(int count) {
        std::string slots = next();
        while (--count > 0) {
            slots += " " + next();
        }
        return slots;
    }
};

TEST(Draw, CountsWithinATickThenWaitsForTheNext) {
    Host host;
    host.wall_us += 300;
    EXPECT_EQ(host.next(6), "0/0 0/1 0/2 0/3 1/0 1/1");
    EXPECT_EQ(host.elapsed_us, 700);
    EXPECT_EQ(host.used_up, 1);
    EXPECT_EQ(host.behind, 0);
}

TEST(Draw, KeepsToItsSpanOnASharedLane) {
    Host host;
    EXPECT_EQ(host.next(3), "0/0 0/1 0/2");
    host.given.sequences = {1, 2};
    EXPECT_EQ(host.next(3), "1/1 1/2 2/1");
}

TEST(Draw, WaitsOutAStepOfExactlyTheTolerance) {
    Host host;
    host.next();
    host.step_clock(-5);
    EXPECT_EQ(host.next(), "0/1");
    EXPECT_EQ(host.elapsed_us, 5000);
    EXPECT_EQ(host.behind, 1);
}

TEST(Draw, RefusesALargerStepAndLeavesTheLaneAlone) {
    Host host;
    host.next(2);
    host.step_clock(-6);
    const Drawn drawn = draw(host);
    EXPECT_EQ(drawn.status, Status::clock_behind);
    EXPECT_EQ(drawn.time, kNow);
    EXPECT_EQ(drawn.now, kNow - 6);
    host.step_clock(6);
    EXPECT_EQ(host.next(), "0/2");
}

TEST(Draw, ReadsTheClockAgainAfterAWait) {
    Host host;
    host.next(4);
    host.step_in_next_pause_ms = -kHour;
    EXPECT_EQ(host.next(), "refused");
    host.step_clock(kHour - 1);
    host.step_in_next_pause_ms = 40;
    EXPECT_EQ(host.next(), "41/0");
}

TEST(Draw, CountsOnAtThePaceOfTheMonotonicClock) {
    Host host;
    host.given.policy.count_on = true;
    host.next(3);
    host.step_clock(-kHour);
    EXPECT_EQ(host.next(6), "0/3 1/0 1/1 1/2 1/3 2/0");
    EXPECT_EQ(host.elapsed_us, 2000);
}

TEST(Draw, CountsOnLazilySoThatTheClockCatchesUp) {
    Host host;
    host.given.policy.count_on = true;
    host.next();
    host.step_clock(-kHour);
    host.pause(kHour * 500);
    EXPECT_EQ(host.next(), "0/1");
    host.pause(kHour * 500 + 7000);
    EXPECT_EQ(host.next(), "7/0");
}

TEST(Draw, WaitsOutAReservationWithoutCallingItARegression) {
    Host host;
    host.given.policy.tolerance_ms = 0;
    host.given.window.floor = kNow + kReservationMs;
    EXPECT_EQ(host.next(), "1001/0");
    EXPECT_EQ(host.behind, 0);
}

TEST(Draw, TreatsAFloorBeyondAReservationByThePolicy) {
    Host host;
    host.given.window.floor = kNow + kReservationMs + 6;
    EXPECT_EQ(host.next(), "refused");
    host.given.policy.count_on = true;
    EXPECT_EQ(host.next(), "1007/0");
    EXPECT_EQ(host.elapsed_us, 0);
}

TEST(Draw, StartsWithTheFirstWholeTickAfterTheFloor) {
    for (const std::int64_t floor : {0, 1, 9}) {
        Host host;
        host.given.shape.tick_ms = 10;
        host.given.window.floor = kNow + floor;
        EXPECT_EQ(host.next(), "10/0");
    }
}

TEST(Draw, ExtendsTheWindowOnlyBeyondItsCeiling) {
    Host host;
    host.given.window.ceiling = kNow;
    EXPECT_EQ(host.next(4), "0/0 0/1 0/2 0/3");
    EXPECT_EQ(draw(host).status, Status::window_closed);
    host.extensions_left = 1;
    host.extension_takes_ms = 20;
    EXPECT_EQ(host.next(), "21/0");
}

TEST(Draw, EndsEvenIfEveryExtensionIsOutdatedOnArrival) {
    Host host;
    host.given.window.ceiling = 0;
    host.extensions_left = 2;
    host.extension_takes_ms = 3000;
    EXPECT_EQ(host.next(2), "1000/0 4000/0");
}

TEST(Draw, RefusesTimesOutsideTheFormatWithoutReservingThem) {
    Host host;
    host.given.range = {kNow + 1, 1, 1};
    EXPECT_EQ(draw(host).status, Status::out_of_range);
    host.step_clock(1);
    EXPECT_EQ(host.next(4), "1/0 1/1 1/2 1/3");
    host.given.window.ceiling = kNow + 1;
    EXPECT_EQ(draw(host).status, Status::out_of_range);
}

TEST(Draw, RefusesTimesThatTheLaneCannotHold) {
    Host host;
    host.given.shape.sequence_bits = Layout::kMaxSequenceBits;
    for (const UnixMs time : {UnixMs{1} << 42, UnixMs{-kHour}}) {
        host.wall_us = time * 1000;
        EXPECT_NE(draw(host).status, Status::ok);
        EXPECT_EQ(host.lane, 0U);
    }
}

// Every state near a tick's edges, against the rule in plain words.
TEST(TryDraw, SucceedsExactlyWhenTheClocksTickHasRoom) {
    constexpr LaneShape shape{1, 2};
    for (std::uint64_t last = shape.word(8, 0); last < shape.word(14, 0); ++last) {
        for (UnixMs now = 8; now < 14; ++now) {
            for (const SequenceSpan span : {SequenceSpan{0, 3}, SequenceSpan{1, 2}}) {
                const auto lane_tick = static_cast<UnixMs>(last / 4);
                const std::uint64_t sequence = now == lane_tick ? last % 4 + 1 : span.first;
                const bool room = now >= 10 && now <= 12 && now >= lane_tick && sequence <= span.last;
                Lane lane{last};
                const auto slot =
                    try_draw(lane, last, now, shape, span, TickSpan::of(shape, kAllTime, {9, 12}));
                ASSERT_EQ(slot.has_value(), room);
                ASSERT_EQ(lane, room ? now * 4 + sequence : last);
                ASSERT_TRUE(!slot || (slot->tick == now && slot->sequence == sequence));
            }
        }
    }
}

TEST(TryDraw, GivesWayIfTheLaneHasMoved) {
    Lane lane{41};
    EXPECT_FALSE(try_draw(lane, 40, 10, {1, 2}, {0, 3}, {1, 99}));
    EXPECT_EQ(lane, 41U);
}

// The IDs of `per_tick` draws in each of `ticks` ticks that lie `gap` apart, by both paths in turn.
std::vector<std::int64_t> spread_ids(const Layout& layout, std::uint32_t node, int ticks, int gap,
                                     int per_tick) {
    Host host;
    host.given.shape = {layout.tick_ms, layout.sequence_bits};
    host.given.sequences = SequenceSpan::of(layout, node);
    std::vector<std::int64_t> ids;
    for (int tick = 0; tick < ticks; ++tick, host.step_clock(gap * std::int64_t{layout.tick_ms})) {
        for (int call = 0; call < per_tick; ++call) {
            const auto fast = tick % 2 == 0
                                  ? try_draw(host.lane, host.lane, host.wall_us / 1000, host.given.shape,
                                             host.given.sequences, TickSpan::of(host.given.shape, kAllTime))
                                  : std::nullopt;
            const Slot slot = fast ? *fast : draw(host).slot;
            ids.push_back(layout.make(slot.tick * layout.tick_ms, node, slot.sequence));
        }
    }
    EXPECT_TRUE(std::adjacent_find(ids.begin(), ids.end(), std::greater_equal{}) == ids.end());
    return ids;
}

// Each remainder by 64 must have its share of every `stride`th ID, give or take 30%.
void expect_even(const std::vector<std::int64_t>& ids, std::size_t stride = 1) {
    std::array<double, 64> shares{};
    for (std::size_t i = 0; i < ids.size(); i += stride) {
        shares[static_cast<std::size_t>(ids[i] % 64)] += 64.0 * double(stride) / double(ids.size());
    }
    EXPECT_GT(*std::min_element(shares.begin(), shares.end()), 0.7);
    EXPECT_LT(*std::max_element(shares.begin(), shares.end()), 1.3);
}

TEST(Spread, IsEvenAtAnyRateAndForTablesThatTakeTurns) {
    for (const Layout& layout : {kTwitter, kInstagram, kJs53, kMastodon}) {
        for (const int gap : {1, 2, 64, 987, 1000}) {
            expect_even(spread_ids(layout, 0, 20'000, gap, 1));
        }
        expect_even(spread_ids(layout, 0, 20'000, 1, 2), 2);
        expect_even(spread_ids(layout, 0, 40'000, 3, 1), 2);
        expect_even(spread_ids(layout, 0, 500, 1, 96));
    }
}

TEST(Spread, IsEvenAmongTheShardsOfOneTick) {
    std::vector<std::int64_t> ids;
    for (std::uint32_t shard = 0; shard < 2 * 8192; ++shard) {
        ids.push_back(spread_ids(kTwitter, shard, 1, 1, 1)[0]);
    }
    expect_even(ids);
}

TEST(Spread, CostsABusyLaneNothingAfterItsFirstTick) {
    const std::vector<std::int64_t> ids = spread_ids(kTwitter, 1, 1, 1, 5 * 4096);
    for (const int tick : {1, 2, 3, 4}) {
        EXPECT_EQ(std::count_if(ids.begin(), ids.end(),
                                [&](std::int64_t id) { return kTwitter.time_of(id) == kNow + tick; }),
                  4096);
    }
}

TEST(Spread, KeepsToTheLowestQuarter) {
    const Layout narrow{.sequence_bits = 4};
    for (const std::int64_t id : spread_ids(narrow, 1, 1000, 1, 1)) {
        ASSERT_LT(narrow.sequence_of(id), 4U);
    }
    for (const std::int64_t id : spread_ids(kSonyflake, 1, 1000, 1, 1)) {
        ASSERT_LT(kSonyflake.sequence_of(id), 64U);
    }
}

// Keeps the last value written.
struct Store {
    UnixMs value = -1;

    void operator()(UnixMs written) { value = written; }
};

constexpr Mark kRunning{{kNow - kHour, kNow + 500}};
constexpr Mark kAhead{{kNow + kHour, kNow + kHour + 1001}, true};

TEST(Mark, IsFoundAsAnEmptyWindow) {
    EXPECT_EQ(Mark::reconcile({}, kNow + 1000, kNow), (Mark{{kNow + 1000, kNow + 1000}, false}));
    EXPECT_EQ(Mark::reconcile({}, kNow + kHour, kNow), (Mark{{kNow + kHour, kNow + kHour}, true}));
}

TEST(Mark, FollowsTheStoredValueUpButNeverDown) {
    EXPECT_EQ(Mark::reconcile(kRunning, kNow + 501, kNow), (Mark{{kNow + 501, kNow + 501}}));
    EXPECT_EQ(Mark::reconcile(kRunning, kNow + 500, kNow), kRunning);
    EXPECT_EQ(Mark::reconcile(kRunning, 0, kNow), kRunning);
}

TEST(Mark, ReturnsToTheUsualLanesOnceTheClockHasPassedIt) {
    const UnixMs ceiling = kAhead.window.ceiling;
    EXPECT_EQ(Mark::reconcile(kAhead, ceiling, ceiling), kAhead);
    EXPECT_EQ(Mark::reconcile(kAhead, ceiling, ceiling + 1), (Mark{{ceiling, ceiling}, false}));
}

TEST(Mark, ReservesASecondAheadAndOnlyWhenNeeded) {
    Store store;
    EXPECT_EQ(kRunning.reserve(kNow + 500, store), kRunning);
    EXPECT_EQ(store.value, -1);
    const Mark reserved = kRunning.reserve(kNow + 501, store);
    EXPECT_EQ(reserved, (Mark{{kNow - kHour, kNow + 1501}}));
    EXPECT_EQ(store.value, kNow + 1501);
    EXPECT_TRUE(reserved.extends(kRunning));
    EXPECT_FALSE(kRunning.extends(reserved));
}

TEST(Mark, AdvancesButNeverLowers) {
    Store store;
    EXPECT_EQ(kRunning.advance(kNow - 2 * kHour, kNow, store), kRunning);
    const Mark advanced = kRunning.advance(kNow, kNow, store);
    EXPECT_EQ(advanced, (Mark{{kNow, kNow + 500}}));
    EXPECT_EQ(store.value, kNow + 500);
    EXPECT_FALSE(advanced.extends(kRunning));
    EXPECT_EQ(kRunning.advance(kNow + kHour, kNow, store), (Mark{{kNow + kHour, kNow + kHour}, true}));
    EXPECT_EQ(store.value, kNow + kHour);
}

TEST(Mark, ChangesLanesOnlyBeyondAllThatWasGiven) {
    EXPECT_EQ(kRunning.advance(kNow, kNow - kHour, Store{}), (Mark{{kNow + 500, kNow + 500}, true}));
}

TEST(Mark, ResetsToAReservationFromNow) {
    Store store;
    EXPECT_EQ(Mark::reset(kNow, store), (Mark{{kNow, kNow + 1000}, false}));
    EXPECT_EQ(store.value, kNow + 1000);
}

TEST(Lanes, AreSharedByLayoutsThatDifferInEpochOrNode) {
    EXPECT_EQ(LaneSet::key(kTwitter).index, LaneSet::key(kDiscord).index);
    EXPECT_EQ(LaneSet::key(kTwitter).index, LaneSet::key(Layout{.time_bits = 45, .node_bits = 3}).index);
    EXPECT_EQ(LaneSet::key(kInstagram).index, LaneSet::kShards.index);
}

TEST(Lanes, OfEveryShapeAreApartAndAreAllSeenAndRewound) {
    std::vector<LaneKey> keys{LaneSet::kShards, LaneSet::kSnowCrystal, LaneSet::kSmallTimeId};
    for (std::uint8_t bits = 1; bits <= Layout::kMaxSequenceBits; ++bits) {
        keys.push_back(LaneSet::key(Layout{.node_bits = 0, .sequence_bits = bits}));
        keys.push_back(LaneSet::key(Layout{.tick_ms = 10, .node_bits = 0, .sequence_bits = bits}));
    }
    const auto lanes = std::make_unique<LaneSet>();
    for (const LaneKey& key : keys) {
        const LaneShape& shape = key.shape;
        Lane& lane = lanes->first(key)[key.node_mask];
        ASSERT_EQ(lane, 0U);
        lane = shape.word(shape.tick_at(kNow + kHour), 0);
        ASSERT_EQ(lanes->newest(), kNow + kHour);
        lanes->rewind([] { return kNow; });
        ASSERT_EQ(lane, shape.word(shape.tick_at(kNow) + 1, 0) - 1);
    }
}

TEST(Lanes, ThatAreNotAheadAreNotRewound) {
    const auto lanes = std::make_unique<LaneSet>();
    const LaneKey& key = LaneSet::kShards;
    *lanes->first(key) = key.shape.word(kNow, 3);
    lanes->rewind([] { return kNow; });
    EXPECT_EQ(*lanes->first(key), key.shape.word(kNow, 3));
    EXPECT_EQ(lanes->first(key)[1], 0U);
}

// Sixteen IDs a tick, starting from 3 at most.
struct Tail {
    static constexpr TimeRange kTime{1000, 1, 100'000};
    static constexpr TailShape kTail{4, 2};

    Lane lane{};
    int rewinds = 0;

    // The slot as "tick/counter", and how far the clock was behind.
    std::string at(UnixMs now) {
        const auto slot = draw_tail<Tail>(
            lane, [&] { return now; }, [] { return ~std::uint64_t{0}; }, [&] { ++rewinds; });
        return !slot ? "none"
                     : std::to_string(slot->word / 16) + "/" + std::to_string(slot->word % 16) + " behind " +
                           std::to_string(slot->behind_ms);
    }
};

TEST(Tail, SeedsEachTickAndCarriesWhenItIsFull) {
    Tail tail;
    for (int counter = 3; counter < 16; ++counter) {
        ASSERT_EQ(tail.at(1050), "50/" + std::to_string(counter) + " behind 0");
    }
    EXPECT_EQ(tail.at(1050), "51/0 behind 0");
    EXPECT_EQ(tail.at(1051), "51/1 behind 0");
    EXPECT_EQ(tail.at(1052), "52/3 behind 0");
}

TEST(Tail, KeepsOrderThroughTenSecondsAndFollowsALargerStep) {
    Tail tail;
    tail.at(21'000);
    EXPECT_EQ(tail.at(11'000), "20000/4 behind 10000");
    EXPECT_EQ(tail.rewinds, 0);
    EXPECT_EQ(tail.at(10'999), "9999/3 behind 10001");
    EXPECT_EQ(tail.rewinds, 1);
    EXPECT_EQ(tail.at(10'999), "9999/4 behind 0");
}

TEST(Tail, WorksBeforeTheFormatsTimeAndEndsWithIt) {
    Tail tail;
    EXPECT_EQ(tail.at(-5), "0/1 behind 0");
    EXPECT_EQ(tail.at(100'999), "99999/3 behind 0");
    EXPECT_EQ(tail.at(101'000), "none");
}

}  // namespace
}  // namespace idgen
