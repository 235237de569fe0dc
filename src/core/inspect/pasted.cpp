#include "pasted.hpp"

#include <charconv>

#include "../formats/bit_text.hpp"

namespace idgen {
namespace {

using Text = std::string_view;

// No ID starts or ends with any of these. In UTF-8: the no-break space and its narrow form, the zero-width
// space, the byte order mark, and typographic quotes.
constexpr std::array<Text, 23> kSurroundings{"\"",
                                             "'",
                                             "`",
                                             "{",
                                             "}",
                                             "[",
                                             "]",
                                             "(",
                                             ")",
                                             "<",
                                             ">",
                                             ",",
                                             ";",
                                             "\\\"",
                                             "\xC2\xA0",
                                             "\xE2\x80\xAF",
                                             "\xE2\x80\x8B",
                                             "\xEF\xBB\xBF",
                                             "\xE2\x80\x98",
                                             "\xE2\x80\x99",
                                             "\xE2\x80\x9C",
                                             "\xE2\x80\x9D",
                                             "\xE2\x80\x9E"};

// What introduces an ID in a URN, in a spreadsheet's formula, and in the notation of MongoDB and of Python.
constexpr std::array<Text, 11> kIntroductions{"urn:uuid:",   "=",     "new ", "ObjectId(",   "UUID(", "ULID(",
                                              "NumberLong(", "Long(", "$oid", "$numberLong", ":"};

constexpr std::array<Text, 7> kDigitSeparators{",", ".", " ", "_", "'", "\xC2\xA0", "\xE2\x80\xAF"};

bool take_prefix(Text& text, Text prefix) {
    const bool found = equal_ignoring_case(text.substr(0, prefix.size()), prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

bool take_suffix(Text& text, Text suffix) {
    const bool found = text.ends_with(suffix);
    text.remove_suffix(found ? suffix.size() : 0);
    return found;
}

Text take_digits(Text& text) {
    const Text digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return digits;
}

Text unwrap(Text text) {
    for (std::size_t before = 0; before != text.size();) {
        before = text.size();
        text = trim(text);
        take_suffix(text, "\\\"");
        take_suffix(text, ".");
        for (const Text mark : kSurroundings) {
            take_prefix(text, mark);
            take_suffix(text, mark);
        }
        for (const Text introduction : kIntroductions) {
            take_prefix(text, introduction);
        }
    }
    return text;
}

// Reads digits, which one kind of separator may group in threes. "1.234" and "1,234" could be fractions.
std::optional<std::string> read_integer(Text text) {
    std::string digits = take_prefix(text, "-") ? "-" : "";
    take_prefix(text, digits.empty() ? "+" : "");
    const Text first = take_digits(text);
    if (first.empty()) {
        return std::nullopt;
    }
    digits += first;
    // JavaScript and Java mark their long integers.
    if (text.empty() || text == "n" || text == "L") {
        return digits;
    }
    for (const Text separator : kDigitSeparators) {
        std::size_t groups = 0;
        for (; take_prefix(text, separator); ++groups) {
            const Text group = take_digits(text);
            if (group.size() != 3) {
                return std::nullopt;
            }
            digits += group;
        }
        if (groups > 0) {
            return text.empty() && first.size() <= 3 && groups > 1 ? std::optional{digits} : std::nullopt;
        }
    }
    return std::nullopt;
}

// A float is exact up to 15 digits, so "123.0" has lost nothing.
Text without_zero_fraction(Text text) {
    Text rest = text;
    const Text whole = take_digits(rest);
    const bool exact = !whole.empty() && whole.size() <= 15;
    return exact && (rest == ".0" || rest == ".00" || rest == ",0" || rest == ",00") ? whole : text;
}

}  // namespace

Pasted Pasted::from_text(Text input) {
    Pasted pasted{.text = unwrap(input)};
    Text digits = pasted.text;
    // Other IDs can start with "0x" by chance, but not go on in hex.
    if ((take_prefix(digits, "0x") || take_prefix(digits, "\\x")) && !digits.empty() && !kHex.check(digits)) {
        pasted.text = digits;
        pasted.marked_hex = true;
    }
    const Text text = pasted.text;
    if ((pasted.marked_hex ? text.size() <= 20 : text.size() == 16) && !kHex.check(text)) {
        // Stays the largest, which no layout holds, if the text is larger still.
        std::uint64_t number = ~std::uint64_t{0};
        std::from_chars(text.data(), text.data() + text.size(), number, 16);
        pasted.hex = std::to_string(number);
    }
    // Zeros pad a number to 20 digits at most; a longer run of them is the start of a wider ID.
    if (!pasted.marked_hex && !(text.starts_with('0') && text.size() > 20)) {
        pasted.decimal = read_integer(without_zero_fraction(text));
    }
    return pasted;
}

Pasted Pasted::from_number(Text digits) {
    return {.text = digits,
            .decimal = digits.find('.') == Text::npos ? read_integer(digits) : std::nullopt,
            .only_number = true};
}

bool Pasted::looks_like_float() const {
    Text rest = text;
    take_prefix(rest, rest.starts_with('-') ? "-" : "+");
    const Text whole = take_digits(rest);
    const bool fraction = (take_prefix(rest, ".") || take_prefix(rest, ",")) && !take_digits(rest).empty();
    if (whole.empty() || marked_hex) {
        return false;
    }
    if (!take_prefix(rest, "e")) {
        return fraction && rest.empty() && whole.size() > 15;
    }
    const bool sign = take_prefix(rest, "+");
    return (fraction || sign || whole.size() == 1) && !take_digits(rest).empty() && rest.empty();
}

}  // namespace idgen
