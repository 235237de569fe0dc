// Embedded generators of UUIDv7 and ULID.
#pragma once

#include "../core/clock.hpp"
#include "../core/formats/ulid.hpp"
#include "../core/formats/uuid_v7.hpp"
#include "contention.hpp"
#include "errors.hpp"
#include "generator.hpp"
#include "random.hpp"

namespace idgen {
namespace library {

// Thread-safe and lock-free, and never waits for the clock. One generator's IDs increase. A forked child
// counts on from its copy of the lane, with random bits of its own.
template <class F>
class TailGenerator {
public:
    using Value = typename F::Value;

    Value next_id() {
        contention.before_draw();
        const auto slot = draw_tail<F>(lane_, wall_clock_ms, random_bits, [] {});
        if (!slot) [[unlikely]] {
            throw TimeRangeError{wall_clock_ms(), F::kTime};
        }
        contention.after_draw(&lane_, slot->word);
        return F::pack(slot->word, random_bits);
    }

    std::vector<Value> next_ids(std::size_t count) { return library::next_ids(*this, count); }

    static Instant created_at(const Value& id) {
        if constexpr (std::is_same_v<F, UuidV7>) {
            if (!UuidV7::holds(id)) {
                throw InvalidIdError{std::string{view(Uuid::to_text(id))} + " is not a UUID of version 7"};
            }
        }
        return instant(F::time_of(id));
    }

private:
    alignas(kCacheLine) std::atomic<std::uint64_t> lane_{0};
};

}  // namespace library

using UuidV7Generator = library::TailGenerator<UuidV7>;
using UlidGenerator = library::TailGenerator<Ulid>;

}  // namespace idgen
