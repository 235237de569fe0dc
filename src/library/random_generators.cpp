#include "random_generators.hpp"

#include <bitset>

#include "../core/formats/typeid.hpp"

namespace idgen {

using library::random_bits;

ObjectIdGenerator::ObjectIdGenerator() : origin_(random_bits()), owner_(library::process_token()) {}

ObjectId::Value ObjectIdGenerator::next_id() {
    if (const library::ProcessToken process = library::process_token(); owner_ != process) [[unlikely]] {
        origin_ = random_bits();
        owner_ = process;
    }
    library::contention.before_draw();
    const auto slot =
        draw_tail<ObjectId>(lane_, wall_clock_ms, random_bits, [&] { origin_ = random_bits(); });
    if (!slot) [[unlikely]] {
        throw TimeRangeError{wall_clock_ms(), ObjectId::kTime};
    }
    library::contention.after_draw(&lane_, slot->word);
    return ObjectId::pack(slot->word, [&] { return origin_.load(); });
}

std::string library::checked_prefix(std::string prefix) {
    if (const auto error = TypeId::check_prefix(prefix)) {
        throw InvalidArgumentError{describe("prefix", prefix, *error)};
    }
    return prefix;
}

TypeIdGenerator::TypeIdGenerator(std::string prefix) : prefix_(library::checked_prefix(std::move(prefix))) {}

std::string TypeIdGenerator::next_id() {
    return std::string{view(TypeId{prefix_, uuids_.next_id()}.to_text())};
}

Uuid::Value make_uuid_v4() {
    return Uuid::v4(random_bits);
}

std::string make_nanoid(std::size_t size, std::string_view alphabet) {
    std::bitset<128> seen;
    for (const char c : alphabet) {
        const auto code = static_cast<unsigned char>(c);
        if (code >= seen.size() || seen[code] || alphabet.size() == 1) {
            throw InvalidArgumentError{"a NanoID's alphabet must be 2 or more different ASCII characters"};
        }
        seen[code] = true;
    }
    if (size == 0) {
        throw InvalidArgumentError{"a NanoID needs at least one character"};
    }
    std::string id(size, '\0');
    NanoId::generate(size, alphabet.empty() ? 64 : alphabet.size(), random_bits,
                     [&, next = id.begin()](std::size_t index) mutable {
                         *next++ = alphabet.empty() ? NanoId::kDefaultAlphabet.digit(index) : alphabet[index];
                     });
    return id;
}

}  // namespace idgen
