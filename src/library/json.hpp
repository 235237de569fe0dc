// Pasted and exported JSON, read by nlohmann-json. What a callback is given lasts only for that call.
#pragma once

#include <functional>
#include <iosfwd>

#include "../core/inspect/pasted.hpp"

namespace idgen::library {

bool is_json(std::string_view text);

// Reads one value and no further, and passes its tokens. Of an array it passes each element, as soon as that
// is whole. False at a syntax error.
bool read_json(std::istream& input, const std::function<void(JsonTokens)>& each);

// Passes the ID in pasted text, which may hold a JSON object.
void find_id(std::string_view input, const std::function<void(const Pasted&)>& use);

}  // namespace idgen::library
