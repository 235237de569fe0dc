// ULID: 48 bits of milliseconds and 80 more, in Crockford's Base32.
#pragma once

#include "../sequencing/tail.hpp"
#include "wide_format.hpp"

namespace idgen {

inline constexpr Alphabet kCrockford{"0123456789ABCDEFGHJKMNPQRSTVWXYZ", "a digit, or a letter other than U",
                                     Alphabet::Case::either, "I1L1O0"};

struct Ulid : WideFormat<16, 48> {
    using Text = BitText<16, kCrockford, Padding::front>;
    static constexpr TailShape kTail{16, 14};

    static Bytes<10> randomness(const Value& id) { return last_bytes<10>(id); }

    static constexpr auto to_text(const Value& id) { return Text::encode(id); }
    static constexpr Parsed<Value> from_text(std::string_view text) {
        return from_text_or_hex<Text>(text, "26 characters or 32 hex digits");
    }
};

}  // namespace idgen
