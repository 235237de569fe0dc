#include "fingerprint.hpp"

#include <array>
#include <bit>

namespace idgen {
namespace {

using Word = std::uint64_t;
using Pair = std::array<Word, 2>;
using std::rotr;

constexpr std::array<Word, 3> kPrimes{0xc3a5c85c97cb3127, 0xb492b66fbe98f273, 0x9ae16a3b2f90404f};
constexpr std::size_t kBlockSize = 64;

// Little-endian.
Word read(std::string_view bytes, std::size_t offset, std::size_t size = 8) {
    Word word = 0;
    while (size-- > 0) {
        word = word << 8 | static_cast<unsigned char>(bytes[offset + size]);
    }
    return word;
}

Word fold(Word word) {
    return word ^ word >> 47;
}

Word merge(const Pair& pair, Word factor) {
    return fold((pair[1] ^ fold((pair[0] ^ pair[1]) * factor)) * factor) * factor;
}

Pair halve(const std::array<Word, 4>& words, Word addend) {
    return {rotr(words[0] + words[1], 43) + rotr(words[2], 30) + words[3],
            words[0] + rotr(words[1] + addend, 18) + words[2]};
}

Word of_one_block(std::string_view bytes) {
    const std::size_t size = bytes.size();
    const Word factor = kPrimes[2] + 2 * size;
    const auto word = [&](std::size_t index) { return read(bytes, 8 * index); };
    const auto from_end = [&](std::size_t index) { return read(bytes, size - 8 * (index + 1)); };
    if (size == 0) {
        return kPrimes[2];
    }
    if (size < 4) {
        const Word start = read(bytes, 0, 1) + 256 * read(bytes, size / 2, 1);
        return fold(start * kPrimes[2] ^ (size + 4 * read(bytes, size - 1, 1)) * kPrimes[0]) * kPrimes[2];
    }
    if (size < 8) {
        return merge({size + 8 * read(bytes, 0, 4), read(bytes, size - 4, 4)}, factor);
    }
    if (size <= 16) {
        const Word start = word(0) + kPrimes[2];
        return merge({rotr(from_end(0), 37) * factor + start, (rotr(start, 25) + from_end(0)) * factor},
                     factor);
    }
    const Word start = word(0) * kPrimes[size <= 32 ? 1 : 2];
    const Pair outer = halve({start, word(1), from_end(0) * factor, from_end(1) * kPrimes[2]}, kPrimes[2]);
    const Word ends = merge(outer, factor);
    if (size <= 32) {
        return ends;
    }
    return merge(
        halve({word(2) * factor, word(3), (outer[0] + from_end(3)) * factor, (ends + from_end(2)) * factor},
              start),
        factor);
}

// The state that longer input runs through, a block at a time.
struct Mixer {
    std::array<Word, 3> cells;
    Pair front{}, back{};  // what is left of each half of the last block

    static Pair digest(std::string_view half, const Pair& seed) {
        const Word first = seed[0] + read(half, 0), last = read(half, 24);
        const Word sum = first + read(half, 8) + read(half, 16);
        return {sum + last, rotr(seed[1] + first + last, 21) + rotr(sum, 44) + first};
    }

    void absorb(std::string_view block, Word factor, Word weight) {
        const Word first =
            rotr(cells[0] + cells[1] + front[0] + read(block, 8), 37) * factor ^ back[1] * weight;
        const Word second =
            rotr(cells[1] + front[1] + read(block, 48), 42) * factor + front[0] * weight + read(block, 40);
        const Word third = rotr(cells[2] + back[0], 33) * factor;
        front = digest(block, {front[1] * factor, first + back[0]});
        back = digest(block.substr(kBlockSize / 2), {third + back[1], second + read(block, 16)});
        cells = {third, second, first};
    }
};

}  // namespace

std::uint64_t fingerprint64(std::string_view bytes) {
    if (bytes.size() <= kBlockSize) {
        return of_one_block(bytes);
    }
    constexpr Word kSeed = 81, kOffset = 113, kMiddle = kSeed * kPrimes[1] + kOffset;
    Mixer mixer{
        {kSeed * kPrimes[2] + read(bytes, 0), kMiddle, fold(kMiddle * kPrimes[2] + kOffset) * kPrimes[2]}};
    for (std::size_t offset = 0; offset + kBlockSize < bytes.size(); offset += kBlockSize) {
        mixer.absorb(bytes.substr(offset), kPrimes[1], 1);
    }
    // The last block ends with the input, so it can overlap the one before.
    auto& [cells, front, back] = mixer;
    const Word factor = kPrimes[1] + 2 * (cells[2] & 0xFF);
    back[0] += (bytes.size() - 1) % kBlockSize;
    front[0] += back[0];
    back[0] += front[0];
    mixer.absorb(bytes.substr(bytes.size() - kBlockSize), factor, 9);
    return merge({merge({front[0], back[0]}, factor) + fold(cells[1]) * kPrimes[0] + cells[2],
                  merge({front[1], back[1]}, factor) + cells[0]},
                 factor);
}

}  // namespace idgen
