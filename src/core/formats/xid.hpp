// XID: an ObjectID's bytes in Base32 with the extended hex alphabet (RFC 4648, section 7).
#pragma once

#include "objectid.hpp"

namespace idgen {

inline constexpr Alphabet kBase32Hex{"0123456789abcdefghijklmnopqrstuv", "a digit, or a letter from a to v",
                                     Alphabet::Case::either};

struct Xid : ObjectId {
    using Text = BitText<12, kBase32Hex>;

    static constexpr auto to_text(const Value& id) { return Text::encode(id); }
    static constexpr Parsed<Value> from_text(std::string_view text) {
        return Text::decode(trim(text), "20 characters");
    }
};

}  // namespace idgen
