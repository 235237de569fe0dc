// The generators of every format, the mark file, and what they do across threads and fork().
#include <fstream>
#include <map>
#include <set>

#include "core/clock.hpp"
#include "library_helpers.hpp"

namespace idgen {
namespace {

using std::chrono::milliseconds;

std::vector<std::string> texts(const AnyGenerator& generator, std::size_t count) {
    std::vector<std::string> ids(count);
    std::generate(ids.begin(), ids.end(), [&] { return generator.next_text(); });
    return ids;
}

TEST(AnyGenerator, MakesEveryFormatOnceAcrossThreadsAndGenerators) {
    const GeneratorOptions options{.node = NodeSource::fixed(5), .sole_generator = true};
    for (const Format& format : kFormats) {
        SCOPED_TRACE(format.name);
        const UnixMs start = wall_clock_ms();
        const std::vector<std::string> ids = from_threads([&] {
            std::vector<std::string> batch = texts(AnyGenerator{format.name, options}, 300);
            if (!format.text_sorts) {
                std::sort(batch.begin(), batch.end());
            }
            return batch;
        });
        const Reading reading = inspect_id(ids.back(), format.name).front();
        EXPECT_EQ(reading.text, ids.back());
        if (format.time) {
            EXPECT_GT(*reading.time, start - format.time->tick_ms);
            EXPECT_LE(*reading.time, wall_clock_ms());
        }
    }
}

TEST(AnyGenerator, TwoNodesDifferOrAreRefused) {
    std::map<UniqueBy, std::set<std::string_view>> kinds;
    for (const Format& format : kFormats) {
        kinds[unique_by(format)].insert(format.name);
        const GeneratorOptions options{.node = NodeSource::fixed(6)};
        if (unique_by(format) == UniqueBy::node) {
            EXPECT_EQ(format.layout->node_of(AnyGenerator(format.name, options).next_integer()), 6U);
        } else if (unique_by(format) != UniqueBy::randomness) {
            EXPECT_THROW(AnyGenerator(format.name, options), InvalidArgumentError);
        }
    }
    EXPECT_EQ(kinds[UniqueBy::shard], (std::set<std::string_view>{"instagram", "smalltimeid"}));
    EXPECT_EQ(kinds[UniqueBy::nothing], std::set<std::string_view>{"mastodon"});
    EXPECT_THROW(AnyGenerator("time=41 node=0 sequence=22", {.node = NodeSource::fixed(0)}),
                 InvalidArgumentError);
}

TEST(AnyGenerator, RefusesWhatTheFormatDoesNotTake) {
    const auto refusal = [](const char* format, const GeneratorOptions& options) {
        return message_of<InvalidArgumentError>([&] { AnyGenerator(format, options).next_integer(); });
    };
    EXPECT_TRUE(
        refusal("tick=1s time=32 epoch=2020-01-01 node=10 sequence=12", {}).ends_with("can only be read"));
    EXPECT_EQ(refusal("js53", {.node = NodeSource::fixed(16)}), "node ID 16 is outside the range 0 to 15");
    EXPECT_EQ(refusal("ulid", {.shard = 1}), "format ulid takes no shard");
    EXPECT_EQ(refusal("ulid", {.prefix = "a"}), "format ulid takes no prefix");
    EXPECT_EQ(refusal("ulid", {}), "IDs of format ulid are not integers");
    EXPECT_EQ(refusal("instagram", {.shard = 8192}), "shard 8192 is outside the range 0 to 8191");
    EXPECT_EQ(refusal("smalltimeid", {.shard = 3, .shard_count = 3}), "shard 3 is outside the range 0 to 2");
    EXPECT_TRUE(refusal("typeid", {.prefix = "User"}).starts_with("invalid prefix"));
    EXPECT_TRUE(refusal("uuid_v1", {}).starts_with("unknown format"));
}

TEST(AnyGenerator, SharesASequenceWithWhateverCanGiveTheSameBits) {
    const GeneratorOptions options{.node = NodeSource::fixed(7)};
    const AnyGenerator named{"snowflake", options}, described{"node=10", options},
        sharded{"instagram", {.shard = 7}};
    SnowflakeGenerator typed{0, 7};
    InstagramGenerator instagram{7};
    std::vector<std::int64_t> twitter_ids, instagram_ids;
    for (int i = 0; i < 3000; ++i) {
        twitter_ids.insert(twitter_ids.end(),
                           {named.next_integer(), described.next_integer(), typed.next_id()});
        instagram_ids.insert(instagram_ids.end(), {sharded.next_integer(), instagram.next_id()});
    }
    EXPECT_TRUE(strictly_increasing(twitter_ids));
    EXPECT_TRUE(strictly_increasing(instagram_ids));
    EXPECT_EQ(instagram_ids.back() >> 10 & 8191, 7);
}

TEST(AnyGenerator, SpreadsTheLowBitsAtALowRate) {
    std::vector<std::pair<AnyGenerator, std::array<int, 4>>> tallies;
    for (const Format& format : kFormats) {
        if (format.layout && !format.layout->sequence_first) {
            const GeneratorOptions options{.node = NodeSource::fixed(8), .sole_generator = true};
            tallies.push_back({AnyGenerator{format.name, options}, {}});
        }
    }
    for (int i = 0; i < 400; ++i) {
        for (auto& [generator, counts] : tallies) {
            ++counts[static_cast<std::size_t>(generator.next_integer() % 4)];
        }
        std::this_thread::sleep_for(milliseconds{2});
    }
    for (const auto& [generator, counts] : tallies) {
        EXPECT_GT(std::ranges::min(counts), 45) << generator.format().name;  // Six deviations below 100.
    }
}

TEST(Epoch, InSecondsIsRefused) {
    for (const std::int64_t epoch : {1'704'067'200, 946'684'800, 20'240'101}) {
        EXPECT_THROW(SnowflakeGenerator(1, 3, epoch), InvalidArgumentError);
    }
    EXPECT_EQ(SnowflakeGenerator(1, 3, 0).layout().epoch_ms, 0);
    EXPECT_EQ(parse_layout("epoch=1970-01-20T17:21:07.200Z").epoch_ms, 1'704'067'200);
}

TEST(Instagram, TakesItsShardFromAnAddress) {
    EXPECT_EQ(instagram_shard_for("10.0.255.7"), 31U * 256 + 7);
    EXPECT_EQ(instagram_shard_for("::ffff:10.0.255.7"), 31U * 256 + 7);
    EXPECT_EQ(instagram_shard_for("2001:db8::102"), 0x102U);
    EXPECT_THROW(instagram_shard_for("localhost"), InvalidArgumentError);
    EXPECT_EQ(instagram_shard_of_host("lo"), 1U);
    EXPECT_THROW(instagram_shard_of_host("no such interface"), InvalidArgumentError);
}

TEST(SmallTimeIds, LiveAndBackdatedOnesKeepToTheirHalves) {
    const Instant then{milliseconds{1'600'000'000'123}};
    SmallTimeIdGenerator generator{5, 8192}, twin{5, 8192};
    for (const std::int64_t id : from_threads([&] { return generator.next_ids(200); })) {
        ASSERT_EQ(id >> 7 & 0x3FFF, 5 << 1);
    }
    std::set<std::int64_t> backdated;
    for (int i = 0; i < 64; ++i) {
        backdated.insert({generator.id_at(then), twin.id_at(then)});
    }
    const std::int64_t first = std::int64_t{1'600'000'000'123} << 21 | 5 << 8 | 128;
    EXPECT_EQ(backdated.size(), 128U);
    EXPECT_EQ(*backdated.begin(), first);
    EXPECT_EQ(*backdated.rbegin(), first + 127);
    EXPECT_THROW(generator.id_at(then), InvalidArgumentError);
    EXPECT_THROW(generator.id_at(Instant::max()), TimeRangeError);
    EXPECT_THROW(generator.id_at(Instant::min()), TimeRangeError);

    // FarmHash's Fingerprint64 of the empty string is 0x9AE16A3B2F90404F.
    EXPECT_EQ(SmallTimeIdGenerator::hashed(then, ""), std::int64_t{1'600'000'000'123} << 21 | 0x10404F);
    std::set<std::int64_t> random;
    for (int i = 0; i < 10; ++i) {
        EXPECT_EQ(*random.insert(SmallTimeIdGenerator::random(then)).first >> 21, 1'600'000'000'123);
    }
    EXPECT_GT(random.size(), 5U);
}

TEST(SnowCrystals, HaveTheGivenNodeOrOneOfTheProcess) {
    EXPECT_EQ(SnowCrystal::node(SnowCrystalGenerator{0x0A1B2C3D4E5F}.next_id()), 0x0A1B2C3D4E5FU);
    EXPECT_THROW(SnowCrystalGenerator{std::uint64_t{1} << 48}, InvalidArgumentError);
    const auto node = [] { return SnowCrystal::node(SnowCrystalGenerator{}.next_id()); };
    EXPECT_EQ(node(), node());
    EXPECT_NE(node() & SnowCrystal::kMulticastBit, 0U);
    EXPECT_NE(node(), in_child(node));
}

TEST(ObjectIds, CountUpAndChangeTheirOriginInAChild) {
    ObjectIdGenerator generator;
    const auto ids = from_threads([&] { return generator.next_ids(1000); });
    const auto origin = [&] { return load_word(generator.next_id(), 4) >> 28; };
    EXPECT_NE(in_child(origin), origin());
    EXPECT_NEAR(static_cast<double>(ObjectId::time_of(ids.back())), static_cast<double>(wall_clock_ms()),
                600'000);
}

TEST(TextIds, HaveTheirPrefixOrAlphabet) {
    const std::string id = TypeIdGenerator{"api_key"}.next_id();
    EXPECT_EQ(from_string<TypeId>(id).prefix, "api_key");
    EXPECT_TRUE(UuidV7::holds(from_string<TypeId>(id).uuid));
    EXPECT_THROW(TypeIdGenerator{"_"}, InvalidArgumentError);
    const std::string digits = make_nanoid(200, "abc");
    EXPECT_EQ(std::set(digits.begin(), digits.end()), (std::set{'a', 'b', 'c'}));
    for (const char* alphabet : {"a", "aba", "a\xC3\xA9"}) {
        EXPECT_THROW(make_nanoid(5, alphabet), InvalidArgumentError);
    }
}

class MarkFile : public testing::Test {
protected:
    ~MarkFile() override { std::filesystem::remove(path); }

    bool is_locked() const {
        return message_of<MarkFileError>([&] { open_mark_file(path); }).find("is in use") !=
               std::string::npos;
    }

    const std::filesystem::path path = testing::TempDir() + "idgen-mark-" + std::to_string(getpid());
};

TEST_F(MarkFile, LocksOutOtherProcessesAndForkedChildren) {
    std::optional<DurableMark> mark = open_mark_file(path);
    EXPECT_TRUE(is_locked());
    EXPECT_TRUE(in_child([&] { return is_locked(); }));
    EXPECT_TRUE(in_child([&] {
        return !message_of<ForkError>([&] {
                    SnowflakeGenerator{2, 1, kTwitter, {.mark = mark}}.next_id();
                }).empty();
    }));
    EXPECT_TRUE(in_child([&] {
        mark.reset();
        return true;
    }));
    EXPECT_TRUE(is_locked());
    mark.reset();
    EXPECT_FALSE(is_locked());
}

TEST_F(MarkFile, DoesNotTakeThePlaceOfAClosedOutput) {
    EXPECT_TRUE(in_child([&] {
        close(STDOUT_FILENO);
        const DurableMark mark = open_mark_file(path);
        return write(STDOUT_FILENO, "an ID\n", 6) < 0;
    }));
    EXPECT_EQ(std::filesystem::file_size(path), 0U);
}

TEST_F(MarkFile, NeverGoesBack) {
    const UnixMs ahead = wall_clock_ms() + 3'600'000;
    {
        const DurableMark mark = open_mark_file(path);
        EXPECT_EQ(mark.stored, 0);
        mark.store(ahead);
        mark.store(ahead - 1);
    }
    const NodeSource node = NodeSource::fixed(66, open_mark_file(path));
    EXPECT_EQ(node.status().health, NodeStatus::Health::failing);
    EXPECT_THROW(SnowflakeGenerator{node}.next_id(), ClockRegressionError);
    EXPECT_THROW(AnyGenerator("instagram", {.node = node, .shard = 66}).next_text(), ClockRegressionError);
    SnowflakeGenerator counting{node, kTwitter, {.on_clock_regression = OnClockRegression::count_on}};
    EXPECT_EQ(kTwitter.time_of(counting.next_id()), ahead + 1);
    EXPECT_EQ(node.status().health, NodeStatus::Health::warning);
}

TEST_F(MarkFile, LeavesAnotherFileAlone) {
    for (const std::string content : {"abc", "12345678", "a longer line of text"}) {
        std::ofstream{path} << content;
        EXPECT_THROW(open_mark_file(path), MarkFileError);
        EXPECT_EQ(std::filesystem::file_size(path), content.size());
    }
    EXPECT_THROW(open_mark_file(path / "below a file"), MarkFileError);
}

TEST_F(MarkFile, StopsGenerationOnceItIsDeleted) {
    const NodeSource node = NodeSource::fixed(67, open_mark_file(path));
    EXPECT_EQ(node.status().health, NodeStatus::Health::healthy);
    std::filesystem::remove(path);
    EXPECT_THROW(SnowflakeGenerator{node}.next_id(), MarkFileError);
    EXPECT_EQ(node.status().problem, "the last attempt to store the mark failed");
}

}  // namespace
}  // namespace idgen
