#include "pasted.hpp"

#include <charconv>

#include "../formats/bit_text.hpp"

namespace idgen {
namespace {

using Text = std::string_view;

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
constexpr std::array<Text, 14> kIntroductions{
    "urn:uuid:", "=",    "new ",        "ObjectId(", "UUID(",   "ULID(",    "NumberLong(",
    "Long(",     "$oid", "$numberLong", "$uuid",     "$binary", "base64\"", ":"};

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

bool is_integer(Text text) {
    return !take_digits(text).empty() && text.empty();
}

bool ends_with_ignoring_case(Text text, Text suffix) {
    return equal_ignoring_case(text.substr(text.size() - std::min(text.size(), suffix.size())), suffix);
}

// The value at the start of `text`. A comma or a space before a digit may group a number, and ends nothing.
Text field_value(Text text) {
    text = unwrap(text.substr(0, text.find_first_of("&}\n")));
    std::size_t end = text.find_first_of(", \t\"'");
    while (end < text.size() - 1 && is_digit(text[end + 1])) {
        end = text.find_first_of(", \t\"'", end + 1);
    }
    return unwrap(text.substr(0, end));
}

// The ID in a document, a query string or a line of a log: the value of its only field called "id" or "_id",
// or else of its only field whose name ends in "id". Empty if that does not settle it.
Text id_field(Text text) {
    struct Match {
        std::size_t count = 0;
        Text rest;
    };
    Match exact, ending;
    for (std::size_t at = text.find_first_of(":="); at != Text::npos; at = text.find_first_of(":=", at + 1)) {
        Text name = text.substr(0, at);
        name = name.substr(0, name.find_last_not_of("\"'\\ ") + 1);
        name.remove_prefix(name.find_last_of("\"'{(,;?& \t\n") + 1);
        take_suffix(name, "_str");
        if (ends_with_ignoring_case(name, "id") && !name.starts_with('$')) {
            Match& match = name.size() == 2 || name == "_id" ? exact : ending;
            match = {match.count + 1, text.substr(at + 1)};
        }
    }
    const Match& match = exact.count > 0 ? exact : ending;
    return match.count == 1 ? field_value(match.rest) : Text{};
}

struct Found {
    Text id;
    Text service_format{};
};

// Discord writes users, roles, channels and emoji as <@1>, <@!1>, <@&1>, <#1>, <:name:1> and <a:name:1>.
Found in_mention(Text text) {
    text.remove_prefix(std::min(text.find('<'), text.size()));
    const Text inside = text.substr(0, text.find('>'));
    const Text id = inside.substr(inside.find_last_of("@!&#:") + 1);
    const bool mention =
        text.starts_with("<@") || text.starts_with("<#") || text.starts_with("<:") || text.starts_with("<a:");
    return mention && is_integer(id) && text.find('<', 1) == Text::npos ? Found{id, "discord"} : Found{};
}

Found in_link(Text link) {
    const bool has_scheme = take_prefix(link, "https://") || take_prefix(link, "http://");
    const Text host = link.substr(0, link.find('/'));
    if (!has_scheme && (host.size() == link.size() || host.find('.') == Text::npos ||
                        host.find_first_of("\"' :=") != Text::npos)) {
        return {};
    }
    const auto is_on = [&](Text domain) {
        return equal_ignoring_case(host, domain) || ends_with_ignoring_case(host, '.' + std::string{domain});
    };
    const bool on_x = is_on("x.com") || is_on("twitter.com");
    const bool on_discord = is_on("discord.com") || is_on("discordapp.com") || is_on("discordapp.net");

    Found found;
    Text path = link.substr(0, link.find_first_of("?#"));
    path.remove_prefix(std::min(host.size(), path.size()));
    for (Text before; take_prefix(path, "/");) {
        const Text segment = path.substr(0, path.find('/'));
        path.remove_prefix(segment.size());
        // A photo's number can follow the ID of a post on X. Mastodon runs on any host.
        if (is_integer(segment) && (before == "status" || before == "statuses" || before.starts_with('@')) &&
            !on_discord) {
            return {segment, on_x || before == "status" ? "snowflake" : "mastodon"};
        }
        // Discord's links go from the server to the channel to the message. TSIDs are the shortest IDs.
        if (is_integer(segment) && (on_discord || on_x)) {
            found = {segment, on_x ? "snowflake" : "discord"};
        } else if (found.service_format.empty() && segment.size() >= 13 &&
                   segment.find_first_of("0123456789") != Text::npos) {
            found = {segment.substr(0, segment.find('.'))};
        }
        before = segment;
    }
    return found;
}

Found find_id(Text input) {
    const Text text = unwrap(input);
    for (const Found& found : {in_mention(input), in_link(text), Found{id_field(text)}}) {
        if (!found.id.empty()) {
            return found;
        }
    }
    return {text};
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
    input = trim(input);
    if (input.size() > kMaxPastedBytes) {
        return {.text = input};
    }
    const Found found = find_id(input);
    Pasted pasted{.text = found.id, .service_format = found.service_format};
    // The padding of 16 bytes in Base64.
    if (pasted.text.size() == 24) {
        take_suffix(pasted.text, "==");
    }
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

bool Pasted::looks_rounded() const {
    // Fewer than three zeros are too often chance.
    return decimal && decimal->size() > 15 && !decimal->starts_with('0') && decimal->ends_with("000") &&
           decimal->find_first_not_of('0', 15) == std::string::npos;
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
