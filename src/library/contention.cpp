#include "contention.hpp"

#include <utility>

#include "../core/clock.hpp"
#include "random.hpp"

namespace idgen::library {
namespace {

constexpr std::uint64_t kHighPressure = 32;
// A thread that is back within this time has done little but read the clock.
constexpr std::int64_t kAtOnceNs = 150;
// Some tens of microseconds. A count ends even under a clock that a test has frozen.
constexpr int kClockReadsToStandBack = 2000;

std::int64_t monotonic_ns() {
    return read_clock<1'000'000'000>(CLOCK_MONOTONIC);
}

}  // namespace

constinit thread_local Contention contention;

// The steps are random, so that two rivals seldom stand back together.
void Contention::note_rival() {
    pressure_ += random_bits() % 8;
    if (pressure_ >= kHighPressure) {
        pressure_ = 0;
        left_at_ns_ = monotonic_ns();
    }
}

void Contention::stand_back() {
    if (monotonic_ns() - std::exchange(left_at_ns_, 0) < kAtOnceNs) {
        for (int i = 0; i < kClockReadsToStandBack; ++i) {
            monotonic_ns();
        }
    }
}

}  // namespace idgen::library
