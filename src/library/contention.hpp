// Keeps threads that draw from one lane without a pause from slowing each other down.
//
// When two cores take turns at a lane, its cache line moves for every ID, which costs several times as much
// as the ID. They get further if one stands back while the other makes a run of IDs. A thread that does other
// work between its calls would only lose by that, so it never stands back.
#pragma once

#include <cstdint>

namespace idgen::library {

class Contention {
public:
    void before_draw() {
        if (left_at_ns_ != 0) [[unlikely]] {
            stand_back();
        }
    }

    // `word` is what the draw left in the lane.
    void after_draw(const void* lane, std::uint64_t word) {
        if (lane == lane_ && word != word_ + 1) [[unlikely]] {
            note_rival();
        } else if (pressure_ > 0) [[unlikely]] {
            --pressure_;
        }
        lane_ = lane;
        word_ = word;
    }

private:
    void note_rival();
    void stand_back();

    const void* lane_ = nullptr;
    std::uint64_t word_ = 0;
    std::uint64_t pressure_ = 0;
    std::int64_t left_at_ns_ = 0;  // when the last call ended, if it was under pressure
};

extern constinit thread_local Contention contention;

}  // namespace idgen::library
