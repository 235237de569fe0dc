// IDs in the fields of documents, logs and messages. The fields are collected first, and one rule picks.
#include <array>
#include <tuple>
#include <vector>

#include "../formats/bit_text.hpp"
#include "finding.hpp"

namespace idgen {
namespace finding {
namespace {

constexpr std::size_t kLongestName = 64;

struct NamedValue {
    std::string path;  // its name, after those of the objects around it
    Text name;
    Text value;
    std::size_t depth = 0;
    bool is_uuid = false;
    bool in_json = false;
    // Whether the name is not merely a word before a colon, which could be the ID's prefix.
    bool surely_field = true;
};
using NamedValues = std::vector<NamedValue>;

// Why a field is taken for the ID, the best reason first.
enum class Claim { called_id, called_id_of_something, ends_in_id, shaped_like_id, links_to_an_id, none };

constexpr bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

Claim claim_of_name(Text name) {
    take_suffix(name, "_str");
    Text before = name;
    if (!take_suffix(before, "id")) {
        return Claim::none;
    }
    if (before.empty() || before == "_") {
        return Claim::called_id;
    }
    const bool own_word = Text{"_-. "}.find(before.back()) != Text::npos ||
                          (name[before.size()] == 'I' && !is_upper(before.back()));
    return own_word ? Claim::called_id_of_something : Claim::ends_in_id;
}

Pasted in_value(const NamedValue& field) {
    if (field.value.size() > kMaxPastedBytes) {
        return {.text = field.value};
    }
    const Text value = unwrap(field.value);
    Pasted found =
        in_link(value).value_or(Pasted{.text = value, .source_format = field.is_uuid ? "uuid" : ""});
    found.in_field = true;
    return found;
}

// "paid" ends in "id" too, so the weaker a name is, the more the value must show.
Claim claim_of(const NamedValue& field) {
    constexpr std::size_t kLongerThanUnixMs = 16;
    const Claim claim = field.path.empty() ? Claim::called_id : claim_of_name(field.name);
    if (claim < Claim::ends_in_id) {
        // Where a document's own ID is null, that of its author must not stand in.
        return field.value.empty() && !(field.in_json && claim == Claim::called_id) ? Claim::none : claim;
    }
    if (!has_shape_of_id(field.value)) {
        const bool in_link = field.value.starts_with("http") && !in_value(field).text.empty();
        return in_link && field.value.size() <= kMaxPastedBytes && field.in_json ? Claim::links_to_an_id
                                                                                 : Claim::none;
    }
    return claim == Claim::none && field.surely_field && field.value.size() >= kLongerThanUnixMs
               ? Claim::shaped_like_id
               : claim;
}

// Takes the field with the best claim, and of those the outermost. Twitter's "id_str" repeats "id" for
// programs that would round it, so it goes first.
std::optional<Pasted> pick(const NamedValues& fields, Text whole) {
    const auto rank = [](const NamedValue& field) { return std::tuple{claim_of(field), field.depth}; };
    const auto best = std::min_element(fields.begin(), fields.end(), [&](const auto& a, const auto& b) {
        return std::tuple{rank(a), !a.name.ends_with("_str")} <
               std::tuple{rank(b), !b.name.ends_with("_str")};
    });
    if (best == fields.end() || claim_of(*best) == Claim::none) {
        return std::nullopt;
    }
    bool contested = claim_of(*best) >= Claim::shaped_like_id;
    for (const NamedValue& other : fields) {
        if (other.value == best->value || other.path + "_str" == best->path ||
            claim_of(other) == Claim::none) {
            continue;
        }
        if (rank(other) == rank(*best)) {
            return Pasted{.text = whole, .several = true, .in_field = true};
        }
        contested = contested || has_shape_of_id(other.value);
    }
    Pasted found = in_value(*best);
    if (contested) {
        // It is shown in JSON and in drawings, unescaped.
        const auto is_foreign = [](char c) {
            return c != '.' && c != '$' && c != ' ' && kBase64Url.value(c) == Alphabet::kNoDigit;
        };
        found.field = best->path.substr(0, kLongestName);
        std::replace_if(found.field.begin(), found.field.end(), is_foreign, '?');
    }
    return found;
}

// MongoDB's Extended JSON wraps a value in objects with these keys.
bool is_wrapper(Text key, bool in_binary) {
    constexpr std::array<Text, 5> kWrappers{"$oid", "$numberLong", "$numberInt", "$uuid", "$binary"};
    return std::find(kWrappers.begin(), kWrappers.end(), key) != kWrappers.end() ||
           (in_binary && key == "base64");
}

void add_json_fields(JsonTokens json, std::size_t depth, NamedValues& fields) {
    constexpr std::size_t kLongestPath = 200;
    // The names that lead to each open object or array, and to the next value.
    std::vector<NamedValue> open;
    NamedValue next{.path = {}, .name = {}, .value = {}, .depth = depth, .in_json = true};
    for (const JsonToken& token : json) {
        switch (token.kind) {
            case JsonToken::Kind::object:
            case JsonToken::Kind::array:
                open.push_back(next);
                break;
            case JsonToken::Kind::end:
                next = std::move(open.back());
                open.pop_back();
                break;
            case JsonToken::Kind::key:
                next = open.back();
                if (is_wrapper(token.text, next.is_uuid)) {
                    next.is_uuid = next.is_uuid || token.text == "$binary";
                } else {
                    next.path.append(next.depth == depth ? "" : ".")
                        .append(token.text.empty() ? "\"\"" : token.text);
                    next.path.resize(std::min(next.path.size(), kLongestPath));
                    next.name = token.text;
                    next.is_uuid = false;
                    ++next.depth;
                }
                break;
            case JsonToken::Kind::scalar:
            case JsonToken::Kind::null:
                fields.push_back(next);
                fields.back().value = token.text;
                break;
        }
    }
}

// The value at the start of `text`. A comma or a space before a digit may group a number, and ends nothing.
Text value_at(Text text) {
    constexpr std::size_t kLongestValue = 256;
    text = text.substr(0, kLongestValue);
    text = unwrap(text.substr(0, text.find_first_of("&}\n")));
    const auto groups = [&](std::size_t end) {
        const Text before = text.substr(0, end);
        return end + 1 < text.size() && is_digit(text[end + 1]) &&
               (text[end] == ',' || before.size() - (before.find_last_of(", ") + 1) <= 3);
    };
    std::size_t end = text.find_first_of(", \t\"'");
    while (end != Text::npos && groups(end)) {
        end = text.find_first_of(", \t\"'", end + 1);
    }
    return unwrap(text.substr(0, end));
}

// Finds "name=value" and "name: value". Braces and the query of a link lie deeper than what is around them.
void add_written_fields(Text text, NamedValues& fields) {
    std::size_t braces = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        braces += text[at] == '{' ? 1U : 0U;
        braces -= text[at] == '}' && braces > 0 ? 1U : 0U;
        if (text[at] != ':' && text[at] != '=') {
            continue;
        }
        Text name = text.substr(0, at);
        name = name.substr(0, name.find_last_not_of("\"'\\ ") + 1);
        const std::size_t start = name.find_last_of("\"'{(,;?& \t\n") + 1;
        const bool in_query = start > 0 && (name[start - 1] == '?' || name[start - 1] == '&');
        name.remove_prefix(start);
        if (!name.empty() && !name.starts_with('$')) {
            const Text rest = text.substr(at + 1);
            fields.push_back({.path = std::string{name.substr(0, kLongestName)},
                              .name = name,
                              .value = value_at(rest),
                              .depth = 1 + braces + (in_query ? 1 : 0),
                              .surely_field = text[at] == '=' || rest.find_first_of(" \"'") == 0});
        }
    }
}

// PostgreSQL's "Key (tenant, id)=(7, 1865378073580453237) already exists.", in any language.
NamedValues key_in_message(Text text) {
    const std::size_t middle = text.find(")=(");
    if (middle == Text::npos) {
        return {};
    }
    Text names = text.substr(0, middle), values = text.substr(middle + 3);
    names.remove_prefix(names.rfind('(') + 1);
    values = take_piece(values, ")");
    NamedValues fields;
    while (!names.empty()) {
        const Text name = unwrap(take_piece(names, ","));
        fields.push_back({.path = std::string{name}, .name = name, .value = trim(take_piece(values, ","))});
    }
    if (fields.size() == 1) {
        fields.front().path.clear();
    }
    return fields;
}

}  // namespace

std::optional<Pasted> in_fields(Text text, JsonTokens json) {
    NamedValues fields = key_in_message(json.empty() ? text : "");
    if (!json.empty()) {
        const Text object = json_in(text);
        add_written_fields({text.data(), object.data()}, fields);
        add_written_fields({object.data() + object.size(), text.data() + text.size()}, fields);
        add_json_fields(json, 1, fields);
    } else if (fields.empty()) {
        add_written_fields(text, fields);
    }
    std::optional<Pasted> found = pick(fields, text);
    if (found || json.empty()) {
        return found;
    }
    // An API passes PostgreSQL's message on in a field.
    for (const JsonToken& token : json) {
        found = found ? found : pick(key_in_message(token.text), text);
    }
    return found.value_or(Pasted{});
}

Pasted in_json(JsonTokens json) {
    NamedValues fields;
    add_json_fields(json, 0, fields);
    return pick(fields, "{...}").value_or(Pasted{});
}

std::optional<std::vector<Pasted>> in_json(JsonTokens json, Text path) {
    NamedValues fields;
    add_json_fields(json, 0, fields);
    std::erase_if(fields, [&](const NamedValue& field) { return field.path != path; });
    std::vector<Pasted> found;
    for (const NamedValue& field : fields) {
        if (!field.value.empty()) {
            found.push_back(in_value(field));
        }
    }
    return fields.empty() ? std::nullopt : std::optional{found};
}

}  // namespace finding

bool is_name_of_id(std::string_view name) {
    return finding::claim_of_name(name) < finding::Claim::ends_in_id;
}

}  // namespace idgen
