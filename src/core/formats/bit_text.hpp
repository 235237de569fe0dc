// Text in which each character stands for a fixed number of bits: hex, Base32 and Base64.
#pragma once

#include <bit>
#include <string_view>

#include "../bytes.hpp"
#include "../parsed.hpp"

namespace idgen {

class Alphabet {
public:
    enum class Case { exact, either };
    static constexpr std::uint8_t kNoDigit = 0xFF;

    // `look_alikes` holds pairs: a character that is accepted, then the digit that it is read as.
    constexpr Alphabet(std::string_view digits, const char* description, Case letters = Case::exact,
                       std::string_view look_alikes = "")
        : digits_(digits), description_(description) {
        values_.fill(kNoDigit);
        for (std::size_t i = 0; i < digits.size(); ++i) {
            accept(digits[i], static_cast<std::uint8_t>(i), letters);
        }
        for (std::size_t i = 0; i < look_alikes.size(); i += 2) {
            accept(look_alikes[i], value(look_alikes[i + 1]), letters);
        }
    }

    constexpr std::string_view digits() const { return digits_; }
    constexpr std::size_t size() const { return digits_.size(); }
    constexpr char digit(std::size_t value) const { return digits_[value]; }
    constexpr std::uint8_t value(char digit) const { return values_[static_cast<unsigned char>(digit)]; }

    // Whether nothing but digits() is accepted: no other case, and no look-alike.
    constexpr bool has_one_spelling() const {
        return values_.size() -
                   static_cast<std::size_t>(std::count(values_.begin(), values_.end(), kNoDigit)) ==
               size();
    }

    // The error for the first character of `text` that is no digit, if there is one.
    constexpr std::optional<TextError> check(std::string_view text) const {
        for (std::size_t i = 0; i < text.size(); ++i) {
            if (value(text[i]) == kNoDigit) {
                return TextError{TextError::Kind::character, text.substr(i), description_};
            }
        }
        return std::nullopt;
    }

    // The error for text of the wrong size. A multibyte character is a wrong character, whatever the length.
    constexpr TextError wrong_length(std::string_view text, const char* expected) const {
        for (std::size_t i = 0; i < text.size(); ++i) {
            if (static_cast<unsigned char>(text[i]) > 0x7F) {
                return {TextError::Kind::character, text.substr(i), description_};
            }
        }
        return {TextError::Kind::length, text, expected};
    }

private:
    constexpr void accept(char c, std::uint8_t value, Case letters) {
        values_[static_cast<unsigned char>(c)] = value;
        if (letters == Case::either && to_lower(c) >= 'a' && to_lower(c) <= 'z') {
            values_[static_cast<unsigned char>(c ^ 0x20)] = value;
        }
    }

    std::string_view digits_;
    const char* description_;
    std::array<std::uint8_t, 256> values_{};
};

inline constexpr Alphabet kHex{"0123456789abcdef", "a hex digit", Alphabet::Case::either};
// RFC 4648, section 5.
inline constexpr Alphabet kBase64Url{"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
                                     "a letter, a digit, \"-\" or \"_\""};

// Where the zero bits go that fill up the last or the first character.
enum class Padding { front, back };

template <std::size_t N, const Alphabet& alphabet, Padding padding = Padding::back>
struct BitText {
    static constexpr unsigned kDigitBits = std::countr_zero(alphabet.size());
    static constexpr std::size_t kLength = (N * 8 + kDigitBits - 1) / kDigitBits;
    static constexpr unsigned kPadBits = kLength * kDigitBits - N * 8;
    static constexpr unsigned kFrontBits = padding == Padding::front ? kPadBits : 0;

    static constexpr std::array<char, kLength> encode(const Bytes<N>& bytes) {
        std::array<char, kLength> text;
        std::uint32_t buffer = 0;
        unsigned held = kFrontBits;
        std::size_t next = 0;
#pragma GCC unroll 40
        for (std::size_t i = 0; i < kLength; ++i) {
            if (held < kDigitBits) {
                buffer = buffer << 8 | (next < N ? bytes[next++] : 0U);
                held += 8;
            }
            held -= kDigitBits;
            text[i] = alphabet.digit(buffer >> held & low_bits(kDigitBits));
        }
        return text;
    }

    // Padding bits must be zero, so that no value wraps and none has two spellings.
    static constexpr Parsed<Bytes<N>> decode(std::string_view text, const char* expected_length) {
        if (text.size() != kLength) {
            return alphabet.wrong_length(text, expected_length);
        }
        Bytes<N> bytes{};
        std::uint32_t buffer = 0, seen = 0;
        int held = -static_cast<int>(kFrontBits);
        std::size_t next = 0;
#pragma GCC unroll 40
        for (std::size_t i = 0; i < kLength; ++i) {
            const std::uint32_t value = alphabet.value(text[i]);
            seen |= value;
            buffer = buffer << kDigitBits | value;
            held += static_cast<int>(kDigitBits);
            if (held >= 8) {
                held -= 8;
                bytes[next++] = static_cast<std::uint8_t>(buffer >> held);
            }
        }
        if (seen >= alphabet.size()) {
            if (const auto error = alphabet.check(text)) {
                return *error;
            }
        }
        if (kFrontBits > 0 && alphabet.value(text.front()) >> (kDigitBits - kFrontBits) != 0) {
            static_assert(kFrontBits == 0 || (kDigitBits == 5 && kFrontBits <= 2),
                          "the messages name the ranges");
            return TextError{TextError::Kind::character, text,
                             kFrontBits == 1 ? "0 to F, since a larger ID does not fit"
                                             : "0 to 7, since a larger ID does not fit"};
        }
        if ((buffer & low_bits(kPadBits - kFrontBits)) != 0) {
            return TextError{TextError::Kind::character, text.substr(kLength - 1),
                             "a last character whose padding bits are zero"};
        }
        return bytes;
    }
};

template <std::size_t N>
constexpr std::string_view view(const std::array<char, N>& text) {
    return {text.data(), N};
}

}  // namespace idgen
