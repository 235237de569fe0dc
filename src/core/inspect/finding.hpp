// The steps that find the ID in pasted text. Each gives a Pasted whose number has not been read yet, or
// nothing if the text is not of its kind.
#pragma once

#include "../parsed.hpp"
#include "pasted.hpp"

namespace idgen::finding {

using Text = std::string_view;

std::optional<Pasted> in_mention(Text text);
std::optional<Pasted> in_link(Text link);

// In a query string, a line of a log, an error message, or a document that may not be JSON.
std::optional<Pasted> in_fields(Text text, JsonTokens json = {});
Pasted in_json(JsonTokens json);
std::optional<std::vector<Pasted>> in_json(JsonTokens json, Text path);

// Without quotes, brackets, invisible characters and words such as "ObjectId(".
Text unwrap(Text text);

inline bool take_prefix(Text& text, Text prefix) {
    const bool found = equal_ignoring_case(text.substr(0, prefix.size()), prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

inline bool take_suffix(Text& text, Text suffix) {
    const bool found =
        text.size() >= suffix.size() && equal_ignoring_case(text.substr(text.size() - suffix.size()), suffix);
    text.remove_suffix(found ? suffix.size() : 0);
    return found;
}

// Takes the text before the next of the `separators`, and that separator.
inline Text take_piece(Text& text, Text separators) {
    const Text piece = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
    return piece;
}

inline bool is_integer(Text text) {
    return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

}  // namespace idgen::finding
