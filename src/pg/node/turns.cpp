#include "pg/node/turns.hpp"

#include "core/clock.hpp"
#include "pg/shmem/sleep.hpp"

namespace idgen::pg {
namespace {

// A turn is the time at which it lapses, in case its owner was cancelled, above the owner's `last`.
constexpr unsigned kLastBits = SmallTimeId::kDistinguishingBits;
constexpr std::uint64_t kTurnMs = 50;
constexpr std::int64_t kPollUs = 200;

std::uint64_t now_ms() {
    return static_cast<std::uint64_t>(monotonic_us() / 1000);
}

bool goes_before(std::uint64_t turn, std::uint32_t last) {
    return (turn & low_bits(kLastBits)) < last && turn >> kLastBits > now_ms();
}

}  // namespace

void ask_for_turn(std::uint32_t last) {
    if (std::uint64_t turn = annex().turn; !goes_before(turn, last)) {
        annex().turn.compare_exchange_strong(turn, (now_ms() + kTurnMs) << kLastBits | last);
    }
}

void end_turn(std::uint32_t last) {
    if (std::uint64_t turn = annex().turn; (turn & low_bits(kLastBits)) == last) {
        annex().turn.compare_exchange_strong(turn, 0);
    }
}

void give_way(std::uint32_t last) {
    static WaitEvent event{"IdgenClock"};
    std::uint64_t turn = annex().turn;
    for (; goes_before(turn, last); turn = annex().turn) {
        sleep_for(kPollUs, event);
    }
    if (turn >> kLastBits <= now_ms()) {
        annex().turn.compare_exchange_strong(turn, 0);
    }
}

}  // namespace idgen::pg
