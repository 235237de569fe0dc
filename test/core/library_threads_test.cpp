// The embedded generators, on the real clock. test/install/test_library.py moves the clock under them.
#include <sys/mman.h>

#include <set>

#include "core/clock.hpp"
#include "library_helpers.hpp"

namespace idgen {
namespace {

using std::chrono::milliseconds;

constexpr std::int64_t kHourMs = 3'600'000;

DurableMark mark_in(UnixMs& disk) {
    return {disk, [&disk](UnixMs mark) { disk = mark; }};
}

// A lane outlives its generators, so each test has nodes of its own.

TEST(Snowflake, PutsEachFieldWhereTwitterDoes) {
    const UnixMs before = wall_clock_ms();
    const std::int64_t id = SnowflakeGenerator{1, 3}.next_id();
    EXPECT_GE((id >> 22) + 1'288'834'974'657, before);
    EXPECT_LE((id >> 22) + 1'288'834'974'657, wall_clock_ms());
    EXPECT_EQ(id >> 17 & 31, 1);
    EXPECT_EQ(id >> 12 & 31, 3);
}

TEST(Snowflake, TakesAnEpochOrALayout) {
    const UnixMs before = wall_clock_ms();
    const std::int64_t own_epoch = SnowflakeGenerator{2, 1, 1'704'067'200'000}.next_id();
    const std::int64_t sony = SnowflakeGenerator{NodeId{60'000}, kSonyflake}.next_id();
    for (const UnixMs time : {(own_epoch >> 22) + 1'704'067'200'000, (sony >> 24) * 10 + 1'409'529'600'000}) {
        EXPECT_GE(time, before);
        EXPECT_LE(time, wall_clock_ms());
    }
    EXPECT_EQ(sony & 0xFFFF, 60'000);
    EXPECT_EQ(SnowflakeGenerator(2, 5, kPgEdge).next_id() >> 12 & 1023, 2 * 32 + 5);
    EXPECT_EQ(SnowflakeGenerator(2, 100, parse_layout("datacenter=3 worker=7")).next_id() >> 12 & 1023,
              2 * 128 + 100);
}

TEST(Snowflake, ParsesAnyNodesIds) {
    const SnowflakeGenerator generator{0, 0};
    const SnowflakeParts parts = generator.parse(1'748'722'046'063'489'066);
    EXPECT_EQ(to_iso_time(parts.unix_ms), "2024-01-20T15:00:00.123Z");
    EXPECT_EQ(parts.datacenter_id, 1U);
    EXPECT_EQ(parts.worker_id, 3U);
    EXPECT_EQ(parts.node_id, 35U);
    EXPECT_EQ(parts.sequence, 42U);
    EXPECT_EQ(generator.created_at(1'748'722'046'063'489'066).time_since_epoch().count(), 1'705'762'800'123);
    EXPECT_FALSE(SnowflakeGenerator(0, 0, kJs53).parse(1).worker_id);
}

TEST(Snowflake, RefusesWhatIsOutOfRange) {
    EXPECT_EQ(message_of<InvalidArgumentError>([] { return SnowflakeGenerator(0, 32); }),
              "worker ID 32 is outside the range 0 to 31");
    EXPECT_THROW(SnowflakeGenerator(32, 0), InvalidArgumentError);
    EXPECT_THROW(SnowflakeGenerator(-1, 0), InvalidArgumentError);
    EXPECT_THROW(SnowflakeGenerator(0, 16, kJs53), InvalidArgumentError);
    EXPECT_THROW(SnowflakeGenerator(NodeId{1024}), InvalidArgumentError);
    EXPECT_THROW(SnowflakeGenerator(0, 0, -1), InvalidArgumentError);
    EXPECT_THROW(SnowflakeGenerator(0, 0, Layout{.node_bits = 200}), InvalidArgumentError);
    EXPECT_THROW(SnowflakeGenerator(0, 0, kTwitter, {.clock_tolerance = milliseconds{-1}}),
                 InvalidArgumentError);
    EXPECT_THROW(SnowflakeGenerator(0, 0, kTwitter, {.mark = DurableMark{}}), InvalidArgumentError);
    UnixMs garbage = std::numeric_limits<UnixMs>::max();
    EXPECT_THROW(SnowflakeGenerator(0, 0, kTwitter, {.mark = mark_in(garbage)}), InvalidArgumentError);

    EXPECT_THROW(SnowflakeGenerator(0, 0).parse(-1), InvalidIdError);
    EXPECT_THROW(SnowflakeGenerator(0, 0, kJs53).created_at(std::int64_t{1} << 53), InvalidIdError);

    EXPECT_THROW(SnowflakeGenerator(0, 0, wall_clock_ms() + kHourMs).next_id(), TimeRangeError);
    EXPECT_THROW(SnowflakeGenerator(0, 0, parse_layout("time=30")).next_id(), TimeRangeError);
}

TEST(Snowflake, IsUniqueAcrossThreads) {
    SnowflakeGenerator generator{3, 0};
    from_threads([&] { return generator.next_ids(4000); });
    EXPECT_EQ(generator.stats().ids_generated, kThreads * 4000);
    EXPECT_EQ(generator.stats().clock_drift_events, 0U);
    EXPECT_TRUE(generator.next_ids(0).empty());
}

TEST(Snowflake, NodeZeroGivesNoTimeBoundary) {
    SnowflakeGenerator generator{0, 0};
    for (int tick = 0; tick < 500; ++tick) {
        ASSERT_GE(generator.parse(generator.next_id()).sequence, 1U);
        std::this_thread::sleep_for(milliseconds{1});
    }
}

TEST(Snowflake, WaitsWhenATickIsUsedUp) {
    SnowflakeGenerator generator{3, 1, parse_layout("tick=10ms epoch=2025-01-01 sequence=1")};
    const auto ids = from_threads([&] { return generator.next_ids(5); });
    EXPECT_LE(generator.parse(ids.back()).unix_ms, wall_clock_ms());
    EXPECT_GT(generator.stats().sequence_overflows, 0U);
    EXPECT_GE(generator.stats().uptime, milliseconds{190});  // 40 IDs fill 20 ticks.
}

TEST(Snowflake, GeneratorsOfOneNodeDoNotRepeatEachOther) {
    SnowflakeGenerator one{3, 2}, other{3, 2};
    std::vector<std::int64_t> ids;
    for (int i = 0; i < 1000; ++i) {
        ids.insert(ids.end(), {one.next_id(), other.next_id()});
    }
    EXPECT_TRUE(strictly_increasing(ids));
    from_threads([] { return SnowflakeGenerator(3, 3).next_ids(4000); });
}

TEST(Snowflake, SkipsTheTickThatAnEarlierProcessMayHaveUsed) {
    for (int node = 0; node < 5; ++node) {
        const UnixMs before = wall_clock_ms();
        SnowflakeGenerator generator{NodeId{node}, kSonyflake};
        EXPECT_GT(generator.parse(generator.next_id()).unix_ms, before);
    }
}

TEST(AutomaticNode, IsInTheUpperHalfAndTheSameForTheWholeProcess) {
    SnowflakeGenerator one, other;
    const AnyGenerator named{"snowflake"};
    std::vector<std::int64_t> ids;
    for (int i = 0; i < 1000; ++i) {
        ids.insert(ids.end(), {one.next_id(), other.next_id(), named.next_integer()});
    }
    EXPECT_TRUE(strictly_increasing(ids));
    const std::int64_t node = ids.back() >> 12 & 1023, small = SnowflakeGenerator{kJs53}.next_id() >> 8 & 15;
    EXPECT_TRUE(node >= 512 && node <= 1022) << node;
    EXPECT_TRUE(small >= 8 && small <= 14) << small;
    EXPECT_EQ(NodeSource::automatic().status().node_id, node);

    SnowflakeGenerator fixed{NodeId{node}};
    for (int i = 0; i < 1000; ++i) {
        ids.insert(ids.end(), {one.next_id(), fixed.next_id()});
    }
    EXPECT_TRUE(strictly_increasing(ids));
}

TEST(AutomaticNode, OfAChildIsNeverItsParents) {
    const auto small_node = [] { return SnowflakeGenerator{kJs53}.next_id() >> 8 & 15; };
    const std::int64_t parents = small_node();
    std::set<std::int64_t> childrens;
    for (int i = 0; i < 30; ++i) {
        childrens.insert(in_child(small_node));
    }
    EXPECT_FALSE(childrens.contains(parents));
    EXPECT_GE(childrens.size(), 3U);
}

TEST(AutomaticNode, IsRefusedWhereItCannotKeepProcessesApart) {
    for (const Layout& layout : {kInstagram, kMastodon, parse_layout("node=2")}) {
        EXPECT_THROW(SnowflakeGenerator{layout}, InvalidArgumentError);
    }
    EXPECT_THROW(AnyGenerator{"node=1"}, InvalidArgumentError);
    EXPECT_GT(AnyGenerator("node=1", {.sole_generator = true}).next_integer(), 0);
}

// A mark that is ahead gives each child the same tick for its first ID.
TEST(Snowflake, ProcessesOnOneNodeStartATickInDifferentPlaces) {
    const UnixMs ahead = wall_clock_ms() + 50'000;
    std::set<std::int64_t> ids;
    for (int i = 0; i < 10; ++i) {
        const std::int64_t id = in_child([&] {
            UnixMs disk = ahead;
            return InstagramGenerator{9, {.mark = mark_in(disk)}}.next_id();
        });
        EXPECT_EQ(kInstagram.time_of(id), ahead + 1);
        EXPECT_LT(id & 1023, 256);
        ids.insert(id);
    }
    EXPECT_GT(ids.size(), 5U);
}

TEST(Mark, IsStoredBeforeAnyIdThatNeedsIt) {
    std::atomic<UnixMs> disk = 0;
    std::vector<UnixMs> writes;  // TSan checks that one thread at a time gets here.
    const auto store = [&](UnixMs mark) {
        writes.push_back(mark);
        std::this_thread::sleep_for(milliseconds{5});
        disk = mark;
    };
    SnowflakeGenerator generator{4, 0, kTwitter, {.mark = DurableMark{0, store}}};
    EXPECT_TRUE(writes.empty());
    const UnixMs until = wall_clock_ms() + 1200;
    from_threads([&] {
        std::vector<std::int64_t> ids;
        do {
            ids.push_back(generator.next_id());
            EXPECT_GE(disk, generator.parse(ids.back()).unix_ms);
            std::this_thread::sleep_for(milliseconds{2});
        } while (generator.parse(ids.back()).unix_ms < until);
        return ids;
    });
    for (std::size_t i = 1; i < writes.size(); ++i) {
        EXPECT_GT(writes[i], writes[i - 1] + 1000);
    }
}

TEST(Mark, ANearOneIsWaitedOut) {
    const UnixMs stored = wall_clock_ms() + 200;
    UnixMs disk = stored;
    SnowflakeGenerator generator{4, 1, kTwitter, {.mark = mark_in(disk)}};
    const UnixMs time = generator.parse(generator.next_id()).unix_ms;
    EXPECT_GT(time, stored);
    EXPECT_LE(time, wall_clock_ms());
    EXPECT_EQ(generator.stats().clock_drift_events, 0U);
}

TEST(Mark, AFarOneIsAClockRegression) {
    const UnixMs stored = wall_clock_ms() + kHourMs;
    UnixMs disk = stored;
    SnowflakeGenerator strict{4, 2, kTwitter, {.mark = mark_in(disk)}};
    try {
        strict.next_id();
        ADD_FAILURE() << "an ID was given behind the mark";
    } catch (const ClockRegressionError& error) {
        EXPECT_LE(error.behind_ms(), kHourMs + 1);
        EXPECT_GE(error.behind_ms(), stored - wall_clock_ms());
    }
    EXPECT_EQ(disk, stored);
    EXPECT_EQ(strict.stats().clock_drift_events, 1U);
    EXPECT_EQ(strict.stats().ids_generated, 0U);

    SnowflakeGenerator lenient{
        4, 2, kTwitter, {.on_clock_regression = OnClockRegression::count_on, .mark = mark_in(disk)}};
    const auto ids = from_threads([&] { return lenient.next_ids(1500); });
    EXPECT_GT(lenient.parse(ids.front()).unix_ms, stored);
    EXPECT_GE(disk, lenient.parse(ids.back()).unix_ms);
}

TEST(Mark, OneWithinAMinuteIsContinuedFromUnlessThePolicyIsError) {
    const UnixMs stored = wall_clock_ms() + 55'000;
    UnixMs disk = stored, beyond = stored + 30'000;
    const auto next = [](SnowflakeOptions options) {
        return SnowflakeGenerator{4, 4, kTwitter, std::move(options)}.next_id();
    };
    EXPECT_THROW(next({.on_clock_regression = OnClockRegression::error, .mark = mark_in(disk)}),
                 ClockRegressionError);
    EXPECT_THROW(next({.mark = mark_in(beyond)}), ClockRegressionError);
    EXPECT_EQ(NodeSource::fixed(4, mark_in(disk)).status().health, NodeStatus::Health::warning);
    EXPECT_EQ(kTwitter.time_of(next({.mark = mark_in(disk)})), stored + 1);
    EXPECT_GT(disk, stored);
}

TEST(Mark, AFailedStoreGivesNoIdAndIsTriedAgain) {
    int attempts = 0;
    const auto store = [&](UnixMs) {
        if (++attempts <= 2) {
            throw std::overflow_error{"the disk is full"};
        }
    };
    SnowflakeGenerator generator{4, 3, kTwitter, {.mark = DurableMark{0, store}}};
    EXPECT_THROW(generator.next_id(), std::overflow_error);
    EXPECT_THROW(generator.next_id(), std::overflow_error);
    EXPECT_GT(generator.next_id(), 0);
    EXPECT_EQ(generator.stats().ids_generated, 1U);
}

// _Fork() runs no pthread_atfork handlers, so only the kernel can tell its child. qemu-user cannot: it
// accepts any advice, even one that does not exist, and follows none.
pid_t fork_without_handlers() {
    const bool follows_advice = madvise(nullptr, 0, -1) != 0;
    return follows_advice ? _Fork() : fork();
}

const std::array<pid_t (*)(), 2> kForks{fork, fork_without_handlers};

TEST(Fork, AChildIsRefusedItsParentsSnowflakeGenerator) {
    SnowflakeGenerator parents{5, 0};
    const std::int64_t id = parents.next_id();
    const auto refuses = [](SnowflakeGenerator& generator) {
        return !message_of<ForkError>([&] { generator.next_id(); }).empty();
    };
    for (const auto spawn : kForks) {
        EXPECT_TRUE(in_child([&] { return refuses(parents); }, spawn));
    }
    EXPECT_TRUE(in_child([&] {
        SnowflakeGenerator own{5, 1};
        return own.parse(own.next_id()).worker_id == 1U && parents.parse(id).worker_id == 0U &&
               refuses(parents) && in_child([&] { return refuses(own) && refuses(parents); });
    }));
    EXPECT_GT(parents.next_id(), id);
}

template <class Generator>
void check_tail_generator() {
    Generator generator;
    const Instant before{milliseconds{wall_clock_ms()}};
    const auto first = generator.next_id();
    EXPECT_GE(Generator::created_at(first), before);
    EXPECT_LE(Generator::created_at(first).time_since_epoch().count(), wall_clock_ms());

    // The parent's pool of random bits is full of unused ones by now.
    const auto random_part = [&] { return load_word(generator.next_id(), 8) & low_bits(56); };
    std::vector<std::uint64_t> parts{in_child(random_part), in_child(random_part),
                                     in_child(random_part, fork_without_handlers)};
    std::generate_n(std::back_inserter(parts), 2000, random_part);
    std::sort(parts.begin(), parts.end());
    EXPECT_TRUE(strictly_increasing(parts));

    const auto ids = from_threads([&] { return generator.next_ids(2000); });
    EXPECT_LT(first, ids.front());
    EXPECT_LT(ids.back(), generator.next_id());
}

TEST(UuidV7, IsOrderedAcrossThreadsAndFreshAfterFork) {
    check_tail_generator<UuidV7Generator>();
    const std::string text = to_string<UuidV7>(UuidV7Generator{}.next_id());
    EXPECT_EQ(text[14], '7');
    EXPECT_NE(std::string_view{"89ab"}.find(text[19]), std::string_view::npos);
}

TEST(Ulid, IsOrderedAcrossThreadsAndFreshAfterFork) {
    check_tail_generator<UlidGenerator>();
}

TEST(Text, ReadsAndWritesPublishedIds) {
    const auto uuid = from_string<UuidV7>("017F22E2-79B0-7CC3-98C4-DC0C0C07398F");  // RFC 9562, A.6
    EXPECT_EQ(UuidV7Generator::created_at(uuid).time_since_epoch().count(), 1'645'557'742'000);
    EXPECT_EQ(to_string<UuidV7>(uuid), "017f22e2-79b0-7cc3-98c4-dc0c0c07398f");
    EXPECT_EQ(to_string<Ulid>(from_string<Ulid>("01arz3ndektsv4rrffq69g5fav")), "01ARZ3NDEKTSV4RRFFQ69G5FAV");
    EXPECT_EQ(from_string<SmallTimeId>("609c2cf98dc9fa21"), 0x609c2cf98dc9fa21);
    const TypeId typed = from_string<TypeId>("prefix_01h455vb4pex5vsknk084sn02q");  // from its specification
    EXPECT_EQ(to_string<Uuid>(typed.uuid), "01890a5d-ac96-774b-bcce-b302099a8057");
    EXPECT_EQ(to_string<TypeId>(typed), "prefix_01h455vb4pex5vsknk084sn02q");
}

TEST(Text, NamesWhatIsWrong) {
    EXPECT_EQ(message_of<InvalidIdError>([] { from_string<ObjectId>(" 507f1f77bcf86cd79943901\x01"); }),
              R"(invalid ID " 507f1f77bcf86cd79943901?": expected a hex digit, not "?" at position 25)");
    EXPECT_EQ(message_of<InvalidIdError>([] { from_string<Xid>(""); }),
              R"(invalid ID "": expected 20 characters, not a length of 0)");
    EXPECT_THROW(from_string<Ulid>("81ARZ3NDEKTSV4RRFFQ69G5FAV"), InvalidIdError);
    EXPECT_THROW(from_string<SmallTimeId>("809c2cf98dc9fa21"), InvalidIdError);
    EXPECT_THROW(to_string<TypeId>(TypeId{std::string(200, 'a'), {}}), InvalidIdError);
    EXPECT_THROW(UuidV7Generator::created_at(from_string<Uuid>("919108f7-52d1-4320-9bac-f847db4148a8")),
                 InvalidIdError);
    EXPECT_THROW(parse_layout("time=64"), InvalidArgumentError);
}

}  // namespace
}  // namespace idgen
