// Finds out what an ID is, as idgen_inspect and idgen_diagram do.
#pragma once

#include "../core/inspect/inspect.hpp"
#include "errors.hpp"

namespace idgen {

// Every reading of the ID, the most plausible first; with a format, only that one. It throws InvalidIdError
// rather than return none.
std::vector<Reading> inspect_id(std::string_view text, std::string_view format = {});

// An object with format, id, created_at, unix_ms and components.
std::string to_json(const Reading& reading);

// Draws the first of inspect_id()'s readings, and names the others that are believable.
std::string to_diagram(const std::vector<Reading>& readings);

namespace library {

// The steps of inspect_id(), with its errors. An empty name stands for any format.
std::optional<Format> readable_format(std::string_view name);
std::vector<Reading> read_id(const Pasted& id, const std::optional<Format>& format,
                             const ColumnFormat& column = {});

// The reading's time as to_json() has it; empty if it has none.
std::string created_at(const Reading& reading);

// `text` as a JSON string, with "?" for what is not printable ASCII.
std::string json_string(std::string_view text);

}  // namespace library
}  // namespace idgen
