// UUIDs of any version (RFC 9562), and their text.
#pragma once

#include "bit_text.hpp"

namespace idgen {

struct Uuid {
    using Value = Bytes<16>;
    using Hex = BitText<16, kHex>;
    static constexpr std::size_t kTextLength = 36;

    static constexpr bool hyphen_at(std::size_t i) { return i == 8 || i == 13 || i == 18 || i == 23; }

    // Section 4.2. Zero for a value of another variant, which has no version.
    static constexpr unsigned version(const Value& id) { return id[8] >> 6 == 2 ? id[6] >> 4U : 0U; }

    // Overwrites the version and variant bits (sections 4.1 and 4.2).
    static constexpr Value with_version(Value id, unsigned version) {
        id[6] = static_cast<std::uint8_t>((id[6] & 0x0FU) | version << 4);
        id[8] = static_cast<std::uint8_t>((id[8] & 0x3FU) | 0x80U);
        return id;
    }

    // Section 5.4. `random()` gives 64 bits.
    template <class Random>
    static Value v4(Random&& random) {
        Value id;
        store_word(id, 0, random());
        store_word(id, 8, random());
        return with_version(id, 4);
    }

    static constexpr std::array<char, kTextLength> to_text(const Value& id) {
        const auto hex = Hex::encode(id);
        std::array<char, kTextLength> text{};
        for (std::size_t i = 0, next = 0; i < kTextLength; ++i) {
            text[i] = hyphen_at(i) ? '-' : hex[next++];
        }
        return text;
    }

    // Takes 32 hex digits, with all four hyphens or none.
    static constexpr Parsed<Value> from_text(std::string_view text) {
        text = trim(text);
        const char* expected_length = "32 hex digits, with or without hyphens";
        if (text.size() != kTextLength) {
            return Hex::decode(text, expected_length);
        }
        std::array<char, Hex::kLength> hex{};
        for (std::size_t i = 0, next = 0; i < kTextLength; ++i) {
            if (hyphen_at(i) ? text[i] != '-' : kHex.value(text[i]) == Alphabet::kNoDigit) {
                return TextError{TextError::Kind::character, text.substr(i),
                                 hyphen_at(i) ? "\"-\"" : "a hex digit"};
            }
            if (!hyphen_at(i)) {
                hex[next++] = text[i];
            }
        }
        return Hex::decode(view(hex), expected_length);
    }
};

}  // namespace idgen
