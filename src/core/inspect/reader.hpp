// What a row of the table of formats needs, so that its IDs can be inspected: their fields and a reader.
#pragma once

#include "../formats/bit_text.hpp"

namespace idgen {

struct Format;
struct Reading;

// A run of an ID's bits. The name is the one that the SQL function F_parse uses.
struct Field {
    enum class Kind {
        number,
        bytes,
        address,  // a MAC address
        // These are drawn, but are no components.
        time,
        filler,
    };
    const char* name = nullptr;
    unsigned bits = 0;
    Kind kind = Kind::number;
};

// The fields that follow a format's time, from the most significant down. Unused places have no bits.
using Fields = std::array<Field, 4>;

// Fills in the reading of `text`, or says why it has none. `named` tells that the caller named the format,
// which admits IDs that would otherwise be too unlikely.
using Reader = std::optional<TextError>(const Format& format, std::string_view text, bool named, Reading&);

// For formats that read_wide does not cover.
Reader read_decimal, read_uuid, read_typeid, read_nanoid;

// What follows the decoding in read_wide.
std::optional<TextError> read_fields(const Format& format, const std::uint8_t* id, std::string_view canonical,
                                     std::string_view text, bool named, Reading& reading);

// Reads a WideFormat.
template <class F>
std::optional<TextError> read_wide(const Format& format, std::string_view text, bool named,
                                   Reading& reading) {
    const auto id = F::from_text(text);
    return id ? read_fields(format, id->data(), view(F::to_text(*id)), text, named, reading) : id.error();
}

}  // namespace idgen
