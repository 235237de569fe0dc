// UUIDv7 (RFC 9562, section 5.7): 48 bits of milliseconds, the version, rand_a, the variant and rand_b.
#pragma once

#include "../sequencing/tail.hpp"
#include "wide_format.hpp"

namespace idgen {

struct UuidV7 : WideFormat<16, 48> {
    // The counter fills rand_a and the top of rand_b, which leaves 58 fresh bits.
    static constexpr TailShape kTail{16, 14};

    static constexpr bool holds(const Value& id) { return Uuid::version(id) == 7; }
    static std::uint32_t rand_a(const Value& id) { return load_word(id, 0) & 0xFFF; }
    static std::uint64_t rand_b(const Value& id) { return load_word(id, 8) & low_bits(62); }

    static Value boundary(UnixMs time) { return Uuid::with_version(WideFormat::boundary(time), 7); }

    template <class Random>
    static Value at(UnixMs time, Random&& random) {
        return Uuid::with_version(WideFormat::at(time, random), 7);
    }

    // The ID for a word of its lane.
    template <class Random>
    static Value pack(std::uint64_t word, Random&& random) {
        Value id;
        store_word(id, 0, (word & ~low_bits(16)) | 0x7000 | (word >> 4 & 0xFFF));
        store_word(id, 8, std::uint64_t{1} << 63 | (word & 0xF) << 58 | (random() & low_bits(58)));
        return id;
    }

    static constexpr auto to_text(const Value& id) { return Uuid::to_text(id); }
    static constexpr Parsed<Value> from_text(std::string_view text) { return Uuid::from_text(text); }
};

}  // namespace idgen
