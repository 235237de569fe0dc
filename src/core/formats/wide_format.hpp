// What all formats wider than 64 bits share: the time is in the leading bits.
#pragma once

#include "../time.hpp"
#include "bit_text.hpp"
#include "uuid.hpp"

namespace idgen {

template <std::size_t size, unsigned time_bits, std::int64_t tick_ms = 1, UnixMs epoch_ms = 0>
struct WideFormat {
    using Value = Bytes<size>;
    static constexpr std::size_t kSize = size;
    static constexpr unsigned kTimeBits = time_bits;
    static constexpr TimeRange kTime{epoch_ms, tick_ms, std::int64_t{1} << time_bits};

    static UnixMs time_of(const Value& id) { return kTime.start_of(load_word(id, 0) >> (64 - time_bits)); }

    // Replaces the time of `id` with one in kTime.
    static Value with_time(Value id, UnixMs time) {
        store_word(id, 0,
                   kTime.tick_of(time) << (64 - time_bits) | (load_word(id, 0) & low_bits(64 - time_bits)));
        return id;
    }

    // The smallest ID of the tick that holds `time`; outside kTime, the smallest or the largest of all.
    static Value boundary(UnixMs time) {
        Value id{};
        if (time >= kTime.end_ms()) {
            id.fill(0xFF);
            return id;
        }
        return with_time(id, std::max(time, kTime.first_ms));
    }

    // An ID that starts with `word` (see draw_tail) and takes the rest from `random()`, 64 bits at a time.
    template <class Random>
    static Value pack(std::uint64_t word, Random&& random) {
        Value id;
        for (std::size_t offset = 8; offset < size; offset += 8) {
            store_word(id, std::min(offset, size - 8), random());
        }
        store_word(id, 0, word);
        return id;
    }

    // An ID for a time in kTime, with every other bit random.
    template <class Random>
    static Value at(UnixMs time, Random&& random) {
        return with_time(pack(random(), random), time);
    }

    // A key that never contradicts byte order. `sample` is any one of the values being sorted.
    static std::uint64_t sort_key(const Value& id, const Value& /*sample*/) { return load_word(id, 0); }

protected:
    // Reads the format's own text, or else plain hex, or for 16 bytes a UUID. Their lengths tell them apart.
    template <class Text>
    static constexpr Parsed<Value> from_text_or_hex(std::string_view text, const char* expected_length) {
        text = trim(text);
        if (text.size() == 2 * size) {
            return BitText<size, kHex>::decode(text, expected_length);
        }
        if constexpr (size == 16) {
            if (text.size() == Uuid::kTextLength) {
                return Uuid::from_text(text);
            }
        }
        return Text::decode(text, expected_length);
    }
};

}  // namespace idgen
