// The sequencers under real threads and real clocks, for ThreadSanitizer.
#include <gtest/gtest.h>

#include <chrono>
#include <thread>
#include <vector>

#include "core/clock.hpp"
#include "core/sequencing/sequencer.hpp"
#include "core/sequencing/tail.hpp"

namespace idgen {
namespace {

constexpr int kThreads = 4;
constexpr int kDraws = 3000;
constexpr TimeRange kAnyTime{0, 1, std::int64_t{1} << 46};

// Each thread's words must rise, and no two may be equal.
template <class Next>
void expect_unique_and_rising(Next next) {
    std::vector<std::uint64_t> words(std::size_t{kThreads} * kDraws);
    std::vector<std::thread> threads;
    threads.reserve(kThreads);
    for (auto part = words.begin(); part != words.end(); part += kDraws) {
        threads.emplace_back([&next, part] {
            std::generate_n(part, kDraws, next);
            EXPECT_TRUE(std::is_sorted(part, part + kDraws));
        });
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
    std::sort(words.begin(), words.end());
    EXPECT_TRUE(std::adjacent_find(words.begin(), words.end()) == words.end());
}

// A clock that falls back by `step_ms` at every thousandth reading.
struct SteppingClock {
    std::int64_t step_ms;
    std::atomic<std::int64_t> readings = 0;

    std::int64_t now_us() { return wall_clock_us() - readings++ / 1000 * step_ms * 1000; }
};

struct ThreadHost {
    static constexpr LaneShape kShape{1, 6};
    static constexpr SequenceSpan kSequences{0, 63};

    SteppingClock clock;
    ClockPolicy policy;
    Lane lane{};

    Terms<> terms() { return {&lane, kShape, kSequences, kAnyTime, {}, policy}; }
    static bool terms_hold() { return true; }
    static bool extend(UnixMs /*time*/) { return false; }
    std::int64_t now_us() { return clock.now_us(); }
    static std::int64_t monotonic_us() { return idgen::monotonic_us(); }
    static void pause(std::int64_t us) { std::this_thread::sleep_for(std::chrono::microseconds{us}); }
    static void note(Event /*event*/, std::int64_t /*ms*/) {}

    std::uint64_t next() {
        const std::uint64_t last = lane.load(std::memory_order_acquire);
        if (const auto slot =
                try_draw(lane, last, now_us() / 1000, kShape, kSequences, TickSpan::of(kShape, kAnyTime))) {
            return kShape.word(slot->tick, slot->sequence);
        }
        const Drawn drawn = draw(*this);
        EXPECT_EQ(drawn.status, Drawn::Status::ok);
        return kShape.word(drawn.slot.tick, drawn.slot.sequence);
    }
};

TEST(SequencerThreads, SeeNoRegressionOnASoundClock) {
    ThreadHost host{.clock = {0}, .policy = {.tolerance_ms = 0}};
    expect_unique_and_rising([&] { return host.next(); });
}

TEST(SequencerThreads, WaitOutSmallSteps) {
    ThreadHost host{.clock = {2}, .policy = {.tolerance_ms = 1000}};
    expect_unique_and_rising([&] { return host.next(); });
}

TEST(SequencerThreads, CountOnThroughLargeSteps) {
    ThreadHost host{.clock = {3'600'000}, .policy = {.count_on = true}};
    expect_unique_and_rising([&] { return host.next(); });
}

struct Tailed {
    static constexpr TimeRange kTime = kAnyTime;
    static constexpr TailShape kTail{12, 11};
};

TEST(TailThreads, KeepOrderThroughSmallSteps) {
    SteppingClock clock{20};
    Lane lane{};
    expect_unique_and_rising([&] {
        const auto now = [&] { return clock.now_us() / 1000; };
        const auto random = [] { return std::uint64_t{7}; };
        return draw_tail<Tailed>(lane, now, random, [] { ADD_FAILURE(); }).value_or(TailSlot{}).word;
    });
}

}  // namespace
}  // namespace idgen
