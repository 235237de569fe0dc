// Random bits, fetched in bulk because a call to a cryptographic generator costs more than a whole ID.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace idgen {

// Serves one thread. All zero bytes are an empty pool, and the owner must see that a forked child gets one.
template <std::size_t words>
class RandomPoolOf {
public:
    // `fill(bytes, size)` supplies cryptographic randomness, or does not return.
    template <class Fill>
    std::uint64_t take(Fill&& fill) {
        if (left_ == 0) [[unlikely]] {
            fill(words_.data(), sizeof words_);
            left_ = words_.size();
        }
        return std::exchange(words_[--left_], 0);  // Used bits are not kept.
    }

private:
    std::size_t left_ = 0;
    std::array<std::uint64_t, words> words_{};
};

using RandomPool = RandomPoolOf<512>;

}  // namespace idgen
