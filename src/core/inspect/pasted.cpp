#include "pasted.hpp"

#include <charconv>
#include <limits>

#include "../formats/bit_text.hpp"
#include "finding.hpp"

namespace idgen {
namespace {

using finding::take_prefix;
using finding::take_suffix;
using finding::Text;

// No ID starts or ends with any of these. In UTF-8: the no-break space and its narrow form, the zero-width
// space, the byte order mark, typographic quotes, and the marks of direction and joining.
constexpr std::array<Text, 32> kSurroundings{"\"",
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
                                             "\xE2\x80\x9E",
                                             "\xC2\xAB",
                                             "\xC2\xBB",
                                             "\xE2\x80\x8C",
                                             "\xE2\x80\x8D",
                                             "\xE2\x80\x8E",
                                             "\xE2\x80\x8F",
                                             "\xE2\x81\xA0",
                                             "\xE2\x81\xA8",
                                             "\xE2\x81\xA9"};

// What introduces an ID in a URN, in a spreadsheet's formula, and in the notation of MongoDB and of Python.
constexpr std::array<Text, 21> kIntroductions{"urn:uuid:",   "=",      "new ",
                                              "ObjectId(",   "UUID(",  "ULID(",
                                              "NumberLong(", "Long(",  "$oid",
                                              "$numberLong", "$uuid",  "$binary",
                                              "base64\"",    ":",      "BinData(3,",
                                              "BinData(4,",  "Guid(",  "Int64(",
                                              "CSUUID(",     "LUUID(", "Binary.createFromBase64("};

constexpr std::array<Text, 7> kDigitSeparators{",", ".", " ", "_", "'", "\xC2\xA0", "\xE2\x80\xAF"};

Text take_digits(Text& text) {
    const Text digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return digits;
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

// "1.000" could be a thousand.
Text without_zero_fraction(Text text) {
    Text rest = text;
    const Text whole = take_digits(rest);
    const bool zero = (take_prefix(rest, ".") || take_prefix(rest, ",")) && !rest.empty() &&
                      rest.find_first_not_of('0') == Text::npos;
    return zero && !whole.empty() && (rest.size() != 3 || whole.size() > 3) ? whole : text;
}

bool holds_several_ids(Text text) {
    std::size_t count = 0;
    while (!text.empty() && count < 2) {
        count += has_shape_of_id(finding::unwrap(finding::take_piece(text, ",;| \t\r\n"))) ? 1U : 0U;
    }
    return count > 1;
}

Pasted find_id(Text input, JsonTokens json) {
    const Text text = finding::unwrap(input);
    std::optional<Pasted> found;
    if (json.empty()) {
        found = finding::in_mention(input);
        found = found ? found : finding::in_link(text);
    }
    if (!found || (found->text.empty() && found->source_format.empty())) {
        found = finding::in_fields(input, json);
    }
    // Last, a link after some words.
    if (const std::size_t link = std::min(text.find("https://"), text.find("http://"));
        !found && link != Text::npos) {
        found = finding::in_link(text.substr(link));
    }
    return found.value_or(Pasted{.text = text});
}

// Fills in what the text itself tells.
Pasted examined(Pasted id) {
    id.several = id.several || holds_several_ids(id.text);
    if (id.several || id.too_long()) {
        return id;
    }
    // Instagram's API writes a post's ID with that of its owner.
    if (Text owner = id.text; id.source_format.empty()) {
        const Text post = finding::take_piece(owner, "_");
        if (post.size() >= 18 && post.size() <= 19 && finding::is_integer(post) &&
            finding::is_integer(owner) && owner.size() > 3 && owner.size() < 13) {
            id = {.text = post,
                  .source_format = "instagram",
                  .source_is_guess = true,
                  .in_field = id.in_field,
                  .field = id.field};
        }
    }
    // The padding of 16 bytes in Base64.
    if (id.text.size() == 24) {
        take_suffix(id.text, "==");
    }
    Text digits = id.text;
    // Other IDs can start with "0x" by chance, but not go on in hex.
    if ((take_prefix(digits, "0x") || take_prefix(digits, "\\x")) && !digits.empty() && !kHex.check(digits)) {
        id.text = digits;
        id.marked_hex = true;
    }
    const Text text = id.text;
    if ((id.marked_hex ? text.size() <= 20 : text.size() == 16) && !kHex.check(text)) {
        // Stays the largest, which no layout holds, if the text is larger still.
        std::uint64_t number = ~std::uint64_t{0};
        std::from_chars(text.data(), text.data() + text.size(), number, 16);
        id.hex = std::to_string(number);
    }
    // Zeros pad a number to 20 digits at most; a longer run of them is the start of a wider ID.
    if (!id.marked_hex && !(text.starts_with('0') && text.size() > 20)) {
        id.decimal = read_integer(without_zero_fraction(text));
    }
    return id;
}

}  // namespace

Text finding::unwrap(Text text) {
    for (std::size_t before = 0; before != text.size();) {
        before = text.size();
        text = trim(text);
        take_suffix(text, "\\\"");
        take_suffix(text, ".");
        // The subtype of a UUID in MongoDB's shell.
        take_suffix(text, text.ends_with('3') ? "==', 3" : "==', 4");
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

bool has_shape_of_id(Text text) {
    constexpr std::size_t kShortestId = 13;
    const auto is_foreign = [](char c) {
        return kBase64Url.value(c) == Alphabet::kNoDigit && c != '+' && c != '/' && c != '=';
    };
    return text.size() >= kShortestId && std::any_of(text.begin(), text.end(), is_digit) &&
           std::none_of(text.begin(), text.end(), is_foreign);
}

Text json_in(Text input) {
    const std::size_t first = input.find('{'), last = input.rfind('}');
    return trim(input).size() <= kMaxPastedBytes && first < last && last != Text::npos
               ? input.substr(first, last + 1 - first)
               : Text{};
}

Pasted Pasted::from_text(Text input, JsonTokens json) {
    input = trim(input);
    return input.size() > kMaxPastedBytes ? Pasted{.text = input} : examined(find_id(input, json));
}

Pasted Pasted::from_json(JsonTokens json) {
    return examined(finding::in_json(json));
}

std::optional<std::vector<Pasted>> Pasted::from_json(JsonTokens json, Text path) {
    std::optional<std::vector<Pasted>> found = finding::in_json(json, path);
    if (found) {
        std::transform(found->begin(), found->end(), found->begin(), examined);
    }
    return found;
}

Pasted Pasted::from_number(Text digits) {
    return {.text = digits,
            .decimal = digits.find('.') == Text::npos ? read_integer(digits) : std::nullopt,
            .only_number = true};
}

bool Pasted::looks_rounded() const {
    // Fewer than three zeros are too often chance.
    return decimal && decimal->size() > 15 && !decimal->starts_with('0') && decimal->ends_with("000") &&
           decimal->find_first_not_of('0', 15) == std::string::npos;
}

bool Pasted::may_be_from_float() const {
    std::uint64_t number = 0;
    const Text whole = without_zero_fraction(text);
    std::from_chars(whole.data(), whole.data() + whole.size(), number);
    const int bits = std::numeric_limits<std::uint64_t>::digits - std::countl_zero(number);
    constexpr int kFloatBits = std::numeric_limits<double>::digits;
    return whole.size() < text.size() && bits > kFloatBits && bits - std::countr_zero(number) <= kFloatBits;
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
        return fraction && rest.empty() && whole.size() > 15 && !decimal;
    }
    const bool sign = take_prefix(rest, "+");
    return (fraction || sign || whole.size() == 1) && !take_digits(rest).empty() && rest.empty();
}

}  // namespace idgen
