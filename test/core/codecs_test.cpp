// The formats wider than 64 bits, NanoID and the random pool. Worked values come from each format's
// specification or reference implementation, or from Python's base64 and integer arithmetic.
#include <random>
#include <set>

#include "core/formats/formats.hpp"
#include "core/formats/nanoid.hpp"
#include "core/formats/typeid.hpp"
#include "core/random_pool.hpp"
#include "properties.hpp"

namespace idgen {
namespace {

using Random = std::mt19937_64;

// Here an ID is its hex digits, which sort as its bytes do. One set of tests then serves every width.
template <std::size_t N>
std::string hex(const Bytes<N>& bytes) {
    std::string text;
    for (const std::uint8_t byte : bytes) {
        text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    }
    return text;
}

template <std::size_t N>
Bytes<N> bytes(const std::string& hex) {
    Bytes<N> bytes{};
    for (std::size_t i = 0; i < N; ++i) {
        bytes[i] = static_cast<std::uint8_t>(std::stoi(hex.substr(2 * i, 2), nullptr, 16));
    }
    return bytes;
}

// "length", or "character 3" with the position from 0.
std::string describe(const TextError& error, std::string_view text) {
    if (error.kind == TextError::Kind::character) {
        return "character " + std::to_string(error.where.data() - text.data());
    }
    return error.kind == TextError::Kind::length ? "length" : "phrase";
}

template <class F>
std::string read(std::string_view text) {
    const auto id = F::from_text(text);
    return id ? hex(*id) : describe(id.error(), text);
}

struct Facts {
    const char* name;
    UnixMs first_ms, last_ms, tick_ms;
    const char *text, *id;
    UnixMs time;
    const char *smallest, *largest;
};

struct Codec : Facts {
    std::size_t size;
    std::string (*read)(std::string_view);
    std::string (*write)(const std::string&);
    UnixMs (*time_of)(const std::string&);
    std::string (*boundary)(UnixMs);
    std::string (*at)(UnixMs, std::uint64_t seed);
    std::uint64_t (*sort_key)(const std::string&, const std::string&);
};

std::ostream& operator<<(std::ostream& stream, const Codec& codec) {
    return stream << codec.name;
}

template <class F>
Codec codec(const Facts& facts) {
    using Id = const std::string&;
    return {facts,
            F::kSize,
            read<F>,
            [](Id id) { return std::string{view(F::to_text(bytes<F::kSize>(id)))}; },
            [](Id id) { return F::time_of(bytes<F::kSize>(id)); },
            [](UnixMs time) { return hex(F::boundary(time)); },
            [](UnixMs time, std::uint64_t seed) { return hex(F::at(time, Random{seed})); },
            [](Id id, Id sample) { return F::sort_key(bytes<F::kSize>(id), bytes<F::kSize>(sample)); }};
}

constexpr UnixMs kLastSecond = 4'294'967'295'000;

std::vector<Codec> codecs() {
    return {
        codec<UuidV7>({"uuid_v7", 0, (1LL << 48) - 1, 1, "017f22e2-79b0-7cc3-98c4-dc0c0c07398f",
                       "017f22e279b07cc398c4dc0c0c07398f", 1'645'557'742'000,
                       "00000000-0000-7000-8000-000000000000", "ffffffff-ffff-7fff-bfff-ffffffffffff"}),
        codec<Ulid>({"ulid", 0, (1LL << 48) - 1, 1, "01ARZ3NDEKTSV4RRFFQ69G5FAV",
                     "01563e3ab5d3d6764c61efb99302bd5b", 1'469'922'850'259, "00000000000000000000000000",
                     "7ZZZZZZZZZZZZZZZZZZZZZZZZZ"}),
        codec<TimeId>({"timeid", 0, (1LL << 42) - 1, 1, "Y0nYsH7BI0VniavN7wEjRQ",
                       "6349d8b07ec123456789abcdef012345", 1'705'762'800'123, "AAAAAAAAAAAAAAAAAAAAAA",
                       "_____________________w"}),
        codec<ObjectId>({"objectid", 0, kLastSecond, 1000, "507f1f77bcf86cd799439011",
                         "507f1f77bcf86cd799439011", 1'350'508'407'000, "000000000000000000000000",
                         "ffffffffffffffffffffffff"}),
        codec<Xid>({"xid", 0, kLastSecond, 1000, "9m4e2mr0ui3e8a215n4g", "4d88e15b60f486e428412dc9",
                    1'300'816'219'000, "00000000000000000000", "vvvvvvvvvvvvvvvvvvvg"}),
        codec<SnowCrystal>({"snowcrystal", 0, (1LL << 60) - 1, 1, "000OqdOi7x--200h0G83",
                            "000018d2762c1fbfbe08002b010203", 1'705'762'800'123, "00000000000000000000",
                            "____________________"}),
        codec<Ksuid>({"ksuid", 1'400'000'000'000, 1'400'000'000'000 + kLastSecond, 1000,
                      "0ujtsYcgvSTl8PAuAdqWYSMnLOv", "0669f7efb5a1cd34b5f99d1154fb6853345c9735",
                      1'507'608'047'000, "000000000000000000000000000", "aWgEPTl1tmebfsQzFP4bxwgy80V"}),
    };
}

class Wide : public testing::TestWithParam<Codec> {
protected:
    const Codec& f = GetParam();

    // Keeps some of the start of `near`, since independent IDs nearly always differ in their first byte.
    std::string any_id(const std::string& near = "") const {
        Random random{any_word()};
        std::string id = near.substr(0, random() % (2 * f.size + 1));
        const std::string_view digits = random() % 2 == 0 ? "0123456789abcdef" : "0000000f";
        while (id.size() < 2 * f.size) {
            id += digits[random() % digits.size()];
        }
        return id;
    }

    UnixMs any_time() const { return f.first_ms + static_cast<UnixMs>(below(f.last_ms - f.first_ms)); }
};

INSTANTIATE_TEST_SUITE_P(Formats, Wide, testing::ValuesIn(codecs()), testing::PrintToStringParamName());

TEST_P(Wide, AgreesWithItsWorkedValueAndItsEnds) {
    EXPECT_EQ(f.read(f.text), f.id);
    EXPECT_EQ(f.write(f.id), f.text);
    EXPECT_EQ(f.time_of(f.id), f.time);
    for (const UnixMs time : {kDistantPast, f.first_ms - 1, f.first_ms}) {
        EXPECT_EQ(f.write(f.boundary(time)), f.smallest);
    }
    for (const UnixMs time : {f.last_ms + f.tick_ms, kDistantFuture}) {
        EXPECT_EQ(f.write(f.boundary(time)), f.largest);
    }
    EXPECT_EQ(f.time_of(f.read(f.smallest)), f.first_ms);
    EXPECT_EQ(f.time_of(f.read(f.largest)), f.last_ms);
    EXPECT_LT(f.boundary(f.last_ms + f.tick_ms - 1), f.read(f.largest));
}

TEST_P(Wide, TextRoundTrips) {
    check([&] {
        const std::string id = any_id(), text = f.write(id);
        RC_ASSERT(f.read(text) == id);
        RC_ASSERT(f.read(" \t" + text + "\r\n") == id);
        RC_ASSERT(f.read(text.substr(1)) == "length");
        RC_ASSERT(f.read(text + "0") == "length");
        std::string damaged = text;
        const std::size_t position = below(text.size());
        damaged[position] = "!/:@[`{\0\x80\xff"[below(10)];
        RC_ASSERT(f.read(damaged) == "character " + std::to_string(position));
    });
}

TEST_P(Wide, ByteOrderIsTimeOrder) {
    const bool text_sorts = kFormats[format_index(f.name)].text_sorts;
    check([&] {
        const std::string a = any_id(), b = any_id(a);
        RC_ASSERT(f.time_of(std::min(a, b)) <= f.time_of(std::max(a, b)));
        RC_ASSERT(!text_sorts || (a < b) == (f.write(a) < f.write(b)));
    });
}

TEST_P(Wide, AnIdLiesBetweenTheBoundariesOfItsTick) {
    check([&] {
        const UnixMs time = any_time(), start = time - time % f.tick_ms;
        const std::string id = f.at(time, any_word());
        RC_ASSERT(f.time_of(id) == start);
        RC_ASSERT(f.time_of(f.boundary(time)) == start);
        RC_ASSERT(f.boundary(time) <= id);
        RC_ASSERT(id < f.boundary(start + f.tick_ms));
    });
}

TEST_P(Wide, SortKeyNeverContradictsByteOrder) {
    check([&] {
        const std::string sample = any_id(f.id);
        std::set<std::string> ids{sample, f.read(f.smallest), f.read(f.largest)};
        for (int i = 0; i < 10; ++i) {
            ids.insert(any_id(sample));
        }
        std::uint64_t previous = 0;
        for (const std::string& id : ids) {
            RC_ASSERT(std::exchange(previous, f.sort_key(id, sample)) <= f.sort_key(id, sample));
        }
    });
}

TEST(ObjectId, SortKeyKeepsOrderAtTheEdgesOfTheSamplesNeighbourhood) {
    const auto with_tail = [](std::uint64_t tail) {
        ObjectId::Value id{};
        store_word(id, 4, tail);
        return id;
    };
    constexpr std::uint64_t kNear = 1ULL << 30;
    for (const std::uint64_t sample : {0UL, kNear - 1, kNear, 1UL << 40, ~0UL - kNear, ~0UL}) {
        std::set<std::uint64_t> tails;  // These sums may wrap.
        for (const std::uint64_t edge : {0UL, 2 * kNear, sample - kNear, sample, sample + kNear}) {
            tails.insert({edge - 1, edge, edge + 1});
        }
        std::uint64_t previous = 0;
        for (const std::uint64_t tail : tails) {
            const std::uint64_t key = ObjectId::sort_key(with_tail(tail), with_tail(sample));
            EXPECT_LE(std::exchange(previous, key), key) << sample << ' ' << tail;
            EXPECT_EQ(key >> 32, 0U) << "the key spills into the time";
        }
    }
    EXPECT_LT(ObjectId::sort_key(with_tail(1ULL << 40), with_tail(1ULL << 40)),
              ObjectId::sort_key(with_tail((1ULL << 40) + 1), with_tail(1ULL << 40)));
}

TEST(ObjectId, CounterCarriesIntoTheProcessField) {
    const auto origin = [] { return 0xbcf86cd799ULL; };
    EXPECT_EQ(hex(ObjectId::pack(0x507f1f77'00439011, origin)), "507f1f77bcf86cd799439011");
    EXPECT_EQ(hex(ObjectId::pack(0x507f1f77'01000000, origin)), "507f1f77bcf86cd79a000000");
}

// The bits that take both values over many IDs, as hex.
template <class Make>
std::string varying_bits(Make&& make) {
    Random random{1};
    const auto first = make(random);
    decltype(make(random)) bits{};
    for (int i = 0; i < 64; ++i) {
        const auto id = make(random);
        for (std::size_t byte = 0; byte < id.size(); ++byte) {
            bits[byte] |= id[byte] ^ first[byte];
        }
    }
    return hex(bits);
}

TEST(FreshBits, FillAllThatTheLaneLeaves) {
    EXPECT_EQ(varying_bits([](Random& r) { return UuidV7::pack(7, r); }), "000000000000000003ffffffffffffff");
    EXPECT_EQ(varying_bits([](Random& r) { return Ulid::pack(7, r); }), "0000000000000000ffffffffffffffff");
    EXPECT_EQ(varying_bits([](Random& r) { return TimeId::pack(7, r); }), "0000000000000000ffffffffffffffff");
    EXPECT_EQ(varying_bits([](Random& r) { return Ksuid::pack(7, r); }),
              "0000000000000000ffffffffffffffffffffffff");
}

TEST(FreshBits, FillAllThatTheTimeLeaves) {
    EXPECT_EQ(varying_bits([](Random& r) { return UuidV7::at(7, r); }), "0000000000000fff3fffffffffffffff");
    EXPECT_EQ(varying_bits([](Random& r) { return Ulid::at(7, r); }), "000000000000ffffffffffffffffffff");
    EXPECT_EQ(varying_bits([](Random& r) { return TimeId::at(7, r); }), "00000000003fffffffffffffffffffff");
    EXPECT_EQ(varying_bits([](Random& r) { return ObjectId::at(7, r); }), "00000000ffffffffffffffff");
    EXPECT_EQ(varying_bits([](Random& r) { return Uuid::v4(r); }), "ffffffffffff0fff3fffffffffffffff");
}

TEST(UuidV7, NextWordOfTheLaneIsLargerWhateverTheRandomBits) {
    check([] {
        const std::uint64_t word = any_word() / 2 | low_bits(static_cast<unsigned>(below(20)));
        const auto id = UuidV7::pack(word, [] { return ~0ULL; });
        RC_ASSERT(hex(id) < hex(UuidV7::pack(word + 1, [] { return 0ULL; })));
        RC_ASSERT(UuidV7::holds(id) && UuidV7::time_of(id) == static_cast<UnixMs>(word >> 16));
    });
}

TEST(Uuid, HasAVersionOnlyInTheVariantOfTheRfc) {
    EXPECT_EQ(Uuid::version(bytes<16>("017f22e279b07cc398c4dc0c0c07398f")), 7U);
    EXPECT_EQ(Uuid::version(bytes<16>("017f22e279b07cc378c4dc0c0c07398f")), 0U);
    EXPECT_EQ(Uuid::version(bytes<16>("017f22e279b07cc3c8c4dc0c0c07398f")), 0U);
    EXPECT_EQ(Uuid::version(Uuid::v4(Random{1})), 4U);
}

TEST(Text, OtherSpellingsAreRead) {
    const std::string ulid = "01563e3ab5d3d6764c61efb99302bd5b";
    for (const char* text :
         {"01arz3ndektsv4rrffq69g5fav", "OIARZ3NDEKTSV4RRFFQ69G5FAV", "olARZ3NDEKTSV4RRFFQ69G5FAV",
          "01563E3AB5D3D6764C61EFB99302BD5B", "01563e3a-b5d3-d676-4c61-efb99302bd5b"}) {
        EXPECT_EQ(read<Ulid>(text), ulid) << text;
    }
    EXPECT_EQ(read<TimeId>(ulid), ulid);
    EXPECT_EQ(read<Uuid>(ulid), ulid);
    EXPECT_EQ(read<SnowCrystal>(ulid.substr(2)), ulid.substr(2));
    EXPECT_EQ(read<ObjectId>("507F1F77BCF86CD799439011"), "507f1f77bcf86cd799439011");
}

TEST(Text, NothingWrapsAndNoValueHasTwoEndings) {
    EXPECT_EQ(read<Ulid>("80000000000000000000000000"), "character 0");
    EXPECT_EQ(read<Ulid>("0000U000000000000000000000"), "character 4");
    EXPECT_EQ(read<TimeId>("AAAAAAAAAAAAAAAAAAAAAB"), "character 21");
    EXPECT_EQ(read<Xid>("00000000000000000001"), "character 19");
    EXPECT_EQ(read<Ksuid>("aWgEPTl1tmebfsQzFP4bxwgy80W"), "phrase");
}

TEST(SnowCrystal, FieldsRoundTrip) {
    const auto worked = SnowCrystal::make(1'705'762'800'123, 0xfbe, 0x08002b010203);
    EXPECT_EQ(view(SnowCrystal::to_base64url(worked)), "AAAY0nYsH7--CAArAQID");
    check([] {
        const auto time = static_cast<UnixMs>(below(1ULL << 60));
        const std::uint64_t sequence = below(4096), node = below(1ULL << 48);
        const auto id = SnowCrystal::make(time, sequence, node);
        RC_ASSERT(SnowCrystal::time_of(id) == time && SnowCrystal::sequence(id) == sequence);
        RC_ASSERT(SnowCrystal::node(id) == node &&
                  SnowCrystal::node_of_address(SnowCrystal::address(id)) == node);
        RC_ASSERT(hex(*SnowCrystal::from_base64url(view(SnowCrystal::to_base64url(id)))) == hex(id));
    });
}

TEST(SnowCrystal, NodeIsAMacAddress) {
    for (const char* text : {"08:00:2b:01:02:03", "08-00-2B-01-02-03", "0800.2b01.0203", " 08002b010203 "}) {
        EXPECT_EQ(*SnowCrystal::node_from_text(text), 0x08002b010203U) << text;
    }
    for (const char* text : {"", "08002b01020", "08002b0102030", ":08002b010203",
                             "08002b010203:", "0:8002b010203", "08::002b010203", "08002b01020g"}) {
        EXPECT_FALSE(SnowCrystal::node_from_text(text)) << text;
    }
}

std::string read_typeid(const std::string& text) {
    const auto id = TypeId::from_text(text);
    return id ? std::string{id->prefix} + ' ' + hex(id->uuid) : describe(id.error(), text);
}

TEST(TypeId, FollowsItsSpecification) {
    const std::string suffix = "01h455vb4pex5vsknk084sn02q", uuid = "01890a5dac96774bbcceb302099a8057";
    const std::string longest(63, 'a');
    std::string accents;
    while (accents.size() < 80) {
        accents += "é";
    }
    const std::vector<std::pair<std::string, std::string>> cases{
        {suffix, " " + uuid},
        {"api__key_" + suffix, "api__key " + uuid},
        {longest + "_" + suffix, longest + " " + uuid},
        {longest + "a_" + suffix, "length"},
        {accents + "_" + suffix, "character 0"},
        {"_" + suffix, "character 0"},
        {"_a_" + suffix, "character 0"},
        {"a__" + suffix, "character 1"},
        {"aB_" + suffix, "character 1"},
        {"a1_" + suffix, "character 1"},
        {" a_" + suffix, "character 0"},
        {"a_01H455vb4pex5vsknk084sn02q", "character 4"},
        {"a_0lh455vb4pex5vsknk084sn02q", "character 3"},
        {"a_8zzzzzzzzzzzzzzzzzzzzzzzzz", "character 2"},
        {"a_", "length"},
        {"", "length"},
    };
    for (const auto& [text, expected] : cases) {
        EXPECT_EQ(read_typeid(text), expected) << text;
    }
    check([] {
        const std::string prefix(below(64), 'x');
        const TypeId id{prefix, Ulid::pack(any_word(), any_word)};
        RC_ASSERT(read_typeid(std::string{view(id.to_text())}) == prefix + ' ' + hex(id.uuid));
    });
}

// Any bias shows as unequal counts once every value of a draw has come up equally often.
TEST(NanoId, HasNoBiasWithAnyAlphabet) {
    for (std::size_t size = 2; size <= 256; ++size) {
        unsigned width = 1;
        while (std::size_t{1} << width < size) {
            ++width;
        }
        std::uint64_t next = 0;
        const auto every_value_in_turn = [&] {
            std::uint64_t word = 0;
            for (unsigned shift = 0; shift + width <= 64; shift += width) {
                word |= (next++ & low_bits(width)) << shift;
            }
            return word;
        };
        std::vector<int> counts(size);
        NanoId::generate(70 * size, size, every_value_in_turn, [&](std::size_t i) { ++counts.at(i); });
        ASSERT_EQ(counts, std::vector<int>(size, 70)) << size;
    }
}

TEST(RandomPool, GivesEachWordOnceAndKeepsNone) {
    RandomPool pool;
    std::uint64_t filled = 0;
    const std::uint64_t* buffer = nullptr;
    std::size_t words = 0;
    const auto fill = [&](void* bytes, std::size_t size) {
        buffer = static_cast<std::uint64_t*>(bytes);
        words = size / 8;
        std::generate_n(static_cast<std::uint64_t*>(bytes), words, [&] { return ++filled; });
    };
    std::set<std::uint64_t> taken;
    for (std::ptrdiff_t i = 0; i < 2048; ++i) {
        taken.insert(pool.take(fill));
        ASSERT_EQ(std::count(buffer, buffer + words, 0U), i % 512 + 1);
    }
    EXPECT_EQ(taken.size(), 2048U);
    EXPECT_EQ(filled, 2048U);
}

TEST(RandomPool, StaysEmptyWhenTheSourceFails) {
    RandomPool pool;
    EXPECT_THROW(pool.take([](void*, std::size_t) { throw std::runtime_error("no entropy"); }),
                 std::runtime_error);
    EXPECT_EQ(pool.take([](void* bytes, std::size_t size) { std::memset(bytes, 0xFF, size); }), ~0ULL);
}

}  // namespace
}  // namespace idgen
