// TimeId: 42 bits of milliseconds and 86 more, in URL-safe Base64.
#pragma once

#include "../sequencing/tail.hpp"
#include "wide_format.hpp"

namespace idgen {

struct TimeId : WideFormat<16, 42> {
    using Text = BitText<16, kBase64Url>;
    // Leaves 64 fresh bits.
    static constexpr TailShape kTail{22, 21};

    // The 86 bits after the time, behind two zero bits.
    static Bytes<11> randomness(const Value& id) {
        Bytes<11> tail = last_bytes<11>(id);
        tail[0] &= 0x3F;
        return tail;
    }

    static constexpr auto to_text(const Value& id) { return Text::encode(id); }
    static constexpr Parsed<Value> from_text(std::string_view text) {
        return from_text_or_hex<Text>(text, "22 characters or 32 hex digits");
    }
};

}  // namespace idgen
