// MongoDB's ObjectID: 32 bits of seconds, 24 of machine, 16 of process and a 24-bit counter.
#pragma once

#include "../sequencing/tail.hpp"
#include "wide_format.hpp"

namespace idgen {

struct ObjectId : WideFormat<12, 32, 1000> {
    using Text = BitText<12, kHex>;
    // The lane's counter is wider than the ID's. It carries into the process field, where the ID's would
    // wrap.
    static constexpr TailShape kTail{32, 24};

    static std::uint32_t machine_id(const Value& id) {
        return static_cast<std::uint32_t>(load_word(id, 4) >> 40);
    }
    static std::uint32_t process_id(const Value& id) { return load_word(id, 4) >> 24 & 0xFFFF; }
    static std::uint32_t counter(const Value& id) { return load_word(id, 4) & 0xFFFFFF; }

    // The ID for a word of its lane. `origin()` gives the random bits that stand for machine and process.
    // They are the same for all who share the lane, and must change whenever the lane is rewound.
    template <class Origin>
    static Value pack(std::uint64_t word, Origin&& origin) {
        Value id;
        store_word(id, 0, word);
        store_word(id, 4, (origin() << 24) + (word & low_bits(32)));
        return id;
    }

    // One process's IDs of a second agree in their first nine bytes. So the key spends its low half on the
    // distance from the sample where that is small, and on the machine field elsewhere.
    static std::uint64_t sort_key(const Value& id, const Value& sample) {
        constexpr std::uint64_t kNear = std::uint64_t{1} << 30;
        const std::uint64_t tail = load_word(id, 4);
        const std::uint64_t from = std::max(load_word(sample, 4), kNear) - kNear;
        const std::uint64_t low = tail < from               ? tail >> 34
                                  : tail - from < 2 * kNear ? kNear + (tail - from)
                                                            : 3 * kNear + (tail >> 34);
        return (load_word(id, 0) & ~low_bits(32)) | low;
    }

    static constexpr auto to_text(const Value& id) { return Text::encode(id); }
    static constexpr Parsed<Value> from_text(std::string_view text) {
        return Text::decode(trim(text), "24 hex digits");
    }
};

}  // namespace idgen
