// Reads a text in each way that a format's IDs are written.
#pragma once

#include "inspect.hpp"

namespace idgen {

// Whether the text is empty, or a rule of dashes. That has only the digits of a NanoID or a SnowCrystal, but
// it is an ID only of a format with a time that the caller names.
inline bool is_blank(const Pasted& id, const std::optional<Format>& format) {
    return id.text.find_first_not_of(format && format->time ? "" : "-_+=") == std::string_view::npos;
}

// In no particular order. Without a format, it leaves out those that too much text has by chance.
std::vector<Reading> read_spellings(const Pasted& id, const std::optional<Format>& format, UnixMs now);

// Whether a reading's version bits are evidence: those without a time count only if they are in wide use.
bool is_likely_uuid(const Reading& reading, UnixMs now);

}  // namespace idgen
