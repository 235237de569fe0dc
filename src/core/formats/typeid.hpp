// TypeID (specification 0.3): a prefix that names a kind of thing, and a UUID in lower-case Base32.
#pragma once

#include "bit_text.hpp"
#include "uuid.hpp"

namespace idgen {

inline constexpr Alphabet kTypeIdDigits{"0123456789abcdefghjkmnpqrstvwxyz",
                                        "a digit, or a lower-case letter other than i, l, o and u"};

struct TypeId {
    using Suffix = BitText<16, kTypeIdDigits, Padding::front>;
    static constexpr std::size_t kMaxPrefix = 63;

    struct Text {
        std::array<char, kMaxPrefix + 1 + Suffix::kLength> characters;
        std::size_t size;
    };

    std::string_view prefix;  // must pass check_prefix
    Uuid::Value uuid;

    static constexpr std::optional<TextError> check_prefix(std::string_view prefix) {
        for (std::size_t i = 0; i < prefix.size(); ++i) {
            const bool inner = i > 0 && i + 1 < prefix.size();
            if ((prefix[i] < 'a' || prefix[i] > 'z') && !(inner && prefix[i] == '_')) {
                return TextError{TextError::Kind::character, prefix.substr(i),
                                 "a prefix of lower-case letters, with \"_\" only inside it"};
            }
        }
        // Only now is each byte known to be a character.
        if (prefix.size() > kMaxPrefix) {
            return TextError{TextError::Kind::length, prefix, "a prefix of at most 63 characters"};
        }
        return std::nullopt;
    }

    constexpr Text to_text() const {
        Text text{};
        char* end = std::copy(prefix.begin(), prefix.end(), text.characters.data());
        if (!prefix.empty()) {
            *end++ = '_';
        }
        const auto suffix = Suffix::encode(uuid);
        end = std::copy(suffix.begin(), suffix.end(), end);
        text.size = static_cast<std::size_t>(end - text.characters.data());
        return text;
    }

    // The prefix of the result points into `text`. The specification allows no white space.
    static constexpr Parsed<TypeId> from_text(std::string_view text) {
        const std::size_t separator = text.rfind('_');
        if (separator == 0) {
            return TextError{TextError::Kind::character, text, "a prefix before it"};
        }
        const std::string_view prefix = text.substr(0, separator == std::string_view::npos ? 0 : separator);
        if (const auto error = check_prefix(prefix)) {
            return *error;
        }
        const auto uuid = Suffix::decode(text.substr(separator + 1), "26 characters after the prefix");
        if (!uuid) {
            return uuid.error();
        }
        return TypeId{prefix, *uuid};
    }
};

constexpr std::string_view view(const TypeId::Text& text) {
    return {text.characters.data(), text.size};
}

}  // namespace idgen
