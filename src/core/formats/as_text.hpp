// What a row of the table of formats does with IDs as text, for callers that know the format only at run
// time. Nothing here allocates or throws.
#pragma once

#include "nanoid.hpp"
#include "objectid.hpp"
#include "typeid.hpp"
#include "uuid_v7.hpp"

namespace idgen {

// The text of any ID. A TypeID's is the longest.
using IdText = TypeId::Text;

template <std::size_t N>
constexpr IdText id_text(const std::array<char, N>& characters) {
    IdText text{.characters = {}, .size = N};
    static_assert(N <= text.characters.size());
    std::copy(characters.begin(), characters.end(), text.characters.begin());
    return text;
}

// The time in a text that is known to be an ID of format F.
template <class F>
UnixMs time_in_text(std::string_view id) {
    return F::time_of(*F::from_text(id));
}

inline UnixMs time_in_typeid(std::string_view id) {
    return UuidV7::time_of(TypeId::from_text(id)->uuid);
}

// How a format is kept in a text column, where its canonical text sorts by time.
struct TextKey {
    const Alphabet* alphabet;
    std::size_t length;  // after the prefix, if the format takes one
    // See WideFormat. Only a format that takes a prefix looks at `prefix`.
    IdText (*boundary)(std::string_view prefix, UnixMs time);
    Parsed<IdText> (*with_time)(std::string_view id, UnixMs time);
};

template <class F>
constexpr TextKey text_key(const Alphabet& alphabet) {
    return {&alphabet, std::tuple_size_v<decltype(F::to_text({}))>,
            [](std::string_view, UnixMs time) { return id_text(F::to_text(F::boundary(time))); },
            [](std::string_view text, UnixMs time) -> Parsed<IdText> {
                const auto id = F::from_text(text);
                return id ? Parsed{id_text(F::to_text(F::with_time(*id, time)))} : id.error();
            }};
}

inline constexpr TextKey kTypeIdKey{
    &kTypeIdDigits, TypeId::Suffix::kLength,
    [](std::string_view prefix, UnixMs time) {
        return TypeId{prefix, UuidV7::boundary(time)}.to_text();
    },
    [](std::string_view text, UnixMs time) -> Parsed<IdText> {
        const auto id = TypeId::from_text(text);
        return id ? Parsed{TypeId{id->prefix, UuidV7::with_time(id->uuid, time)}.to_text()} : id.error();
    }};

// What a host lends to a format that randomness keeps unique.
struct TailSource {
    std::atomic<std::uint64_t>& lane;
    std::atomic<std::uint64_t>& origin;  // random, and new in each process that has a copy of the lane
    UnixMs (*clock)();
    std::uint64_t (*random)();
    std::string_view prefix;  // must pass TypeId::check_prefix
};

// Makes an ID, unless the format's time has run out.
using NextText = std::optional<IdText>(const TailSource&);

template <class F>
std::optional<typename F::Value> next_value(const TailSource& source) {
    const auto slot =
        draw_tail<F>(source.lane, source.clock, source.random, [&] { source.origin = source.random(); });
    if (!slot) {
        return std::nullopt;
    }
    if constexpr (std::is_base_of_v<ObjectId, F>) {
        return F::pack(slot->word, [&] { return source.origin.load(); });
    } else {
        return F::pack(slot->word, source.random);
    }
}

template <class F>
std::optional<IdText> next_tailed(const TailSource& source) {
    const auto id = next_value<F>(source);
    return id ? std::optional{id_text(F::to_text(*id))} : std::nullopt;
}

inline std::optional<IdText> next_typeid(const TailSource& source) {
    const auto uuid = next_value<UuidV7>(source);
    return uuid ? std::optional{TypeId{source.prefix, *uuid}.to_text()} : std::nullopt;
}

inline std::optional<IdText> next_uuid_v4(const TailSource& source) {
    return id_text(Uuid::to_text(Uuid::v4(source.random)));
}

inline std::optional<IdText> next_nanoid(const TailSource& source) {
    IdText text{};
    NanoId::generate(
        NanoId::kDefaultSize, NanoId::kDefaultAlphabet.size(), source.random,
        [&](std::size_t n) { text.characters[text.size++] = NanoId::kDefaultAlphabet.digit(n); });
    return text;
}

}  // namespace idgen
