// What a parser returns: a value, or the place where the text went wrong. Neither allocates.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

namespace idgen {

struct TextError {
    enum class Kind {
        length,     // `where` has the wrong number of characters
        character,  // `where` starts with a character that is not allowed there
        phrase,     // `where` is a word or several that make no sense
    };
    Kind kind;
    std::string_view where;  // part of the parsed text
    const char* expected;    // completes "expected ..."
};

template <class T>
class Parsed {
public:
    constexpr Parsed(const T& value) : value_(value) {}
    constexpr Parsed(const TextError& error) : error_(error) {}

    constexpr explicit operator bool() const { return error_.expected == nullptr; }
    constexpr const T& operator*() const { return value_; }
    constexpr const T* operator->() const { return &value_; }
    constexpr const TextError& error() const { return error_; }

private:
    T value_{};
    TextError error_{};
};

constexpr bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

constexpr char to_lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

constexpr bool equal_ignoring_case(std::string_view a, std::string_view b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                      [](char x, char y) { return to_lower(x) == to_lower(y); });
}

// The code point of the first character of UTF-8 text, if a message could not show it: a control character, a
// space other than ASCII's, or a mark that has no width.
constexpr std::optional<unsigned> invisible_character(std::string_view text) {
    const unsigned first = text.empty() ? ' ' : static_cast<unsigned char>(text.front());
    const std::size_t size = first < 0x80 ? 1 : first >> 5 == 6 ? 2 : first >> 4 == 14 ? 3 : 0;
    if (size == 0 || size > text.size()) {
        return std::nullopt;
    }
    unsigned code = size == 1 ? first : first & (0x7FU >> size);
    for (const char next : text.substr(1, size - 1)) {
        code = code << 6 | (static_cast<unsigned char>(next) & 0x3FU);
    }
    const auto within = [&](unsigned low, unsigned high) { return code >= low && code <= high; };
    const bool invisible = code < 0x20 || within(0x7F, 0xA0) || code == 0xAD || code == 0x61C ||
                           code == 0x180E || within(0x2000, 0x200F) || within(0x2028, 0x202F) ||
                           within(0x205F, 0x206F) || code == 0x3000 || within(0xFE00, 0xFE0F) ||
                           code == 0xFEFF;
    return invisible ? std::optional{code} : std::nullopt;
}

constexpr std::string_view trim(std::string_view text) {
    while (!text.empty() && is_space(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

}  // namespace idgen
