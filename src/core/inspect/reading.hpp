// One way to read an ID.
#pragma once

#include <string>
#include <vector>

#include "../time.hpp"
#include "reader.hpp"

namespace idgen {

// A field of F_parse.
struct Component {
    const char* name;
    std::optional<std::string> value;
    bool quoted;  // whether JSON has it as a string, as it must any number that can pass 2^53
};

// A field as it is drawn.
struct Part {
    Field field;
    std::string bits;  // of '0' and '1'
    std::string value;
};

struct Reading {
    std::string format;  // a name, or the description of a layout
    std::string text;    // the ID as the format writes it
    std::optional<UnixMs> time;
    unsigned microseconds = 0;  // after `time`
    UnixMs epoch_ms = 0;
    std::vector<Component> components;
    std::vector<Part> parts;
    // What is not in the ID's bits: the "field", "prefix" or "encoding" that it came with, and a "doubt".
    std::vector<Component> remarks;

    // How well the input suggests this format, the time aside.
    enum class Fit {
        versioned,  // it carries the format's own mark
        exact,      // it is written as the format writes it
        respelled,  // it is in another case, or lacks hyphens
        borrowed,   // it is only the same bits
    };
    Fit fit = Fit::exact;
    // Whether hashes or random IDs are written alike, and often have a believable date in this format.
    bool may_be_chance = false;
    // Whether it is a believable alternative to the first reading.
    bool is_rival = false;

    // The remark of that name, or an empty text.
    std::string_view remark(std::string_view name) const;
    // Says why the reading may mislead, unless it has a reason already.
    void doubt(std::string reason);

    // The components, and then the remarks.
    std::string components_json() const;
};

// For sources that are only read.
Reader read_bluesky, read_firebase, read_draft_uuid;

}  // namespace idgen
