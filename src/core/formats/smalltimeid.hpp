// SmallTimeId: 42 bits of Unix milliseconds and 21 that distinguish the IDs of one millisecond.
#pragma once

#include <bit>

#include "bit_text.hpp"
#include "layout.hpp"

namespace idgen {

struct SmallTimeId {
    static constexpr unsigned kDistinguishingBits = 21;
    // Leaves two counter bits: two live IDs and two backdated ones in each millisecond.
    static constexpr std::uint32_t kMaxShardCount = 1U << 19;

    // With the counter strategy, the shard is the layout's node and the counter its sequence.
    static constexpr Layout layout(std::uint32_t shard_count = 1) {
        const auto shard_bits = static_cast<std::uint8_t>(std::bit_width(shard_count - 1));
        return {.epoch_ms = 0,
                .time_bits = 42,
                .node_bits = shard_bits,
                .sequence_bits = static_cast<std::uint8_t>(kDistinguishingBits - shard_bits)};
    }

    // Live IDs count below this and backdated ones from it on.
    static constexpr std::uint32_t first_backdated_counter(const Layout& layout) {
        return layout.max_sequence() / 2 + 1;
    }

    // The low bits of FarmHash's Fingerprint64.
    static std::uint32_t hash(std::string_view utf8);

    static std::array<char, 16> to_text(std::int64_t id) {
        Bytes<8> bytes;
        store_word(bytes, 0, static_cast<std::uint64_t>(id));
        return BitText<8, kHex>::encode(bytes);
    }

    // The result is negative if the text sets the sign bit.
    static Parsed<std::int64_t> from_text(std::string_view text) {
        const auto bytes = BitText<8, kHex>::decode(trim(text), "16 hex digits");
        if (!bytes) {
            return bytes.error();
        }
        return static_cast<std::int64_t>(load_word(*bytes, 0));
    }
};

}  // namespace idgen
