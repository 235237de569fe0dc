// SnowCrystal: 60 bits of milliseconds, a 12-bit sequence and a 48-bit node.
#pragma once

#include "wide_format.hpp"

namespace idgen {

inline constexpr Alphabet kSnowCrystalDigits{
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_", "a letter, a digit, \"-\" or \"_\""};

struct SnowCrystal : WideFormat<15, 60> {
    using Text = BitText<15, kSnowCrystalDigits>;
    using Base64Url = BitText<15, kBase64Url>;
    using Address = Bytes<6>;
    static constexpr unsigned kSequenceBits = 12;
    static constexpr unsigned kNodeBits = 48;
    // Marks a random node: no network card has this bit set (RFC 9562, section 6.10).
    static constexpr std::uint64_t kMulticastBit = std::uint64_t{1} << 40;

    // Every argument must be in its field's range.
    static Value make(UnixMs time, std::uint64_t sequence, std::uint64_t node) {
        Value id;
        store_word(id, 0, kTime.tick_of(time) << 4 | sequence >> 8);
        store_word(id, 7, std::uint64_t{id[7]} << 56 | (sequence & 0xFF) << kNodeBits | node);
        return id;
    }

    static std::uint32_t sequence(const Value& id) { return load_word(id, 7) >> kNodeBits & 0xFFF; }
    static std::uint64_t node(const Value& id) { return load_word(id, 7) & low_bits(kNodeBits); }

    // The node as a MAC address, and back.
    static Address address(const Value& id) { return last_bytes<6>(id); }
    static constexpr std::uint64_t node_of_address(const Address& address) {
        std::uint64_t node = 0;
        for (const std::uint8_t byte : address) {
            node = node << 8 | byte;
        }
        return node;
    }

    // The first two bytes are zero until the year 2527, so the key skips them to reach the sequence.
    static std::uint64_t sort_key(const Value& id, const Value& /*sample*/) {
        return (id[0] | id[1]) == 0 ? load_word(id, 2) : ~std::uint64_t{0};
    }

    static constexpr auto to_text(const Value& id) { return Text::encode(id); }
    static constexpr Parsed<Value> from_text(std::string_view text) {
        return from_text_or_hex<Text>(text, "20 characters or 30 hex digits");
    }

    // As long as the default text and made of the same characters, so it cannot be recognized.
    static constexpr auto to_base64url(const Value& id) { return Base64Url::encode(id); }
    static constexpr Parsed<Value> from_base64url(std::string_view text) {
        return Base64Url::decode(trim(text), "20 characters");
    }

    // Reads a MAC address: 12 hex digits, which ":", "-" or "." may separate into bytes.
    static constexpr Parsed<std::uint64_t> node_from_text(std::string_view text) {
        text = trim(text);
        std::uint64_t node = 0;
        std::size_t digits = 0;
        for (std::size_t i = 0; i < text.size(); ++i) {
            const bool separator = text[i] == ':' || text[i] == '-' || text[i] == '.';
            if (separator && digits % 2 == 0 && digits > 0 && digits < 12 &&
                kHex.value(text[i - 1]) != Alphabet::kNoDigit) {
                continue;
            }
            if (kHex.value(text[i]) == Alphabet::kNoDigit) {
                return TextError{TextError::Kind::character, text.substr(i), "a hex digit"};
            }
            node = node << 4 | kHex.value(text[i]);
            ++digits;
        }
        if (digits != 12) {
            return TextError{TextError::Kind::length, text, "12 hex digits"};
        }
        return node;
    }
};

}  // namespace idgen
