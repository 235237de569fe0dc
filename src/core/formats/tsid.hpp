// The text of a TSID: its 64 bits in ULID's alphabet. The number has the layout kTsid.
#pragma once

#include "ulid.hpp"

namespace idgen {

struct Tsid {
    using Text = BitText<8, kCrockford, Padding::front>;

    static auto to_text(std::int64_t id) {
        Bytes<8> bytes;
        store_word(bytes, 0, static_cast<std::uint64_t>(id));
        return Text::encode(bytes);
    }

    // The result is negative if the text sets the sign bit.
    static Parsed<std::int64_t> from_text(std::string_view text) {
        const auto bytes = Text::decode(trim(text), "13 characters");
        if (!bytes) {
            return bytes.error();
        }
        return static_cast<std::int64_t>(load_word(*bytes, 0));
    }
};

}  // namespace idgen
