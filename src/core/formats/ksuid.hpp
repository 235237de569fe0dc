// KSUID: 32 bits of seconds since 1400000000 and 128 more, as a number in base 62.
#pragma once

#include "../sequencing/tail.hpp"
#include "wide_format.hpp"

namespace idgen {

inline constexpr Alphabet kBase62{"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
                                  "a letter or a digit"};

struct Ksuid : WideFormat<20, 32, 1000, 1'400'000'000'000> {
    static constexpr std::size_t kTextLength = 27;
    // Leaves 96 fresh bits.
    static constexpr TailShape kTail{32, 31};

    static std::array<char, kTextLength> to_text(const Value& id) {
        const std::uint64_t high = load_word(id, 0), middle = load_word(id, 8), low = load_word(id, 12);
        std::array<std::uint64_t, 5> limbs{high >> 32, high & low_bits(32), middle >> 32, low >> 32,
                                           low & low_bits(32)};
        std::array<char, kTextLength> text{};
        for (std::size_t end = kTextLength; end > 0;) {
            // One long division yields five digits.
            constexpr std::uint64_t kFiveDigits = 62ULL * 62 * 62 * 62 * 62;
            std::uint64_t rest = 0;
            for (std::uint64_t& limb : limbs) {
                rest = rest << 32 | limb;
                limb = rest / kFiveDigits;
                rest %= kFiveDigits;
            }
            for (int i = 0; i < 5 && end > 0; ++i, rest /= 62) {
                text[--end] = kBase62.digit(rest % 62);
            }
        }
        return text;
    }

    static constexpr Parsed<Value> from_text(std::string_view text) {
        text = trim(text);
        if (text.size() != kTextLength) {
            return kBase62.wrong_length(text, "27 characters");
        }
        if (const auto error = kBase62.check(text)) {
            return *error;
        }
        Value id{};
        for (const char digit : text) {
            unsigned carry = kBase62.value(digit);
            for (std::size_t i = kSize; i-- > 0; carry >>= 8) {
                carry += id[i] * 62U;
                id[i] = static_cast<std::uint8_t>(carry);
            }
            if (carry != 0) {
                return TextError{TextError::Kind::phrase, text, "a value of at most 160 bits"};
            }
        }
        return id;
    }
};

}  // namespace idgen
