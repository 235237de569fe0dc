// NanoID: random characters and nothing else.
#pragma once

#include <bit>

#include "bit_text.hpp"

namespace idgen {

struct NanoId {
    static constexpr std::size_t kDefaultSize = 21;
    static constexpr const Alphabet& kDefaultAlphabet = kBase64Url;

    // Calls `emit` `size` times with a number below `alphabet_size`, which must be 2 or more. A draw that is
    // too large is dropped, because folding it back would favour the first characters.
    template <class Random, class Emit>
    static void generate(std::size_t size, std::size_t alphabet_size, Random&& random, Emit&& emit) {
        const auto width = static_cast<unsigned>(std::bit_width(alphabet_size - 1));
        while (size > 0) {
            std::uint64_t bits = random();
            for (unsigned left = 64; left >= width && size > 0; left -= width, bits >>= width) {
                if (const std::size_t index = bits & low_bits(width); index < alphabet_size) {
                    emit(index);
                    --size;
                }
            }
        }
    }
};

}  // namespace idgen
