// The 64-bit formats, the descriptions of their layouts, and calendar times.
#include <ctime>

#include "core/formats/formats.hpp"
#include "properties.hpp"

namespace idgen {
namespace {

Layout any_layout() {
    Layout layout;
    layout.tick_ms = below(2) == 0 ? 1 : 10;
    const std::uint64_t step = below(2) == 0 ? layout.tick_ms : 86'400'000;
    layout.epoch_ms = static_cast<UnixMs>(below(253'402'300'800'000 / step) * step);
    layout.sequence_bits = static_cast<std::uint8_t>(1 + below(22));
    layout.node_bits = static_cast<std::uint8_t>(below(31));
    layout.time_bits = static_cast<std::uint8_t>(1 + below(std::min(48U, 63 - layout.time_shift())));
    if (layout.node_bits > 0) {
        layout.worker_bits = static_cast<std::uint8_t>(below(layout.node_bits));
        layout.sequence_first = below(2) == 0;
    }
    return layout;
}

// The canonical text, or the part that was refused, in brackets.
std::string read(std::string_view text) {
    const auto layout = Layout::from_text(text);
    return layout ? layout->to_text() : "[" + std::string{layout.error().where} + "]";
}

TEST(Layout, FieldsRoundTripAndLieBetweenBoundaries) {
    check([] {
        const Layout layout = any_layout();
        RC_ASSERT(layout.flaw() == nullptr);
        const auto time =
            layout.epoch_ms + static_cast<UnixMs>(below(std::uint64_t{layout.tick_ms} << layout.time_bits));
        const std::uint64_t node = below(1ULL << layout.node_bits),
                            sequence = below(1ULL << layout.sequence_bits);
        const std::int64_t id = layout.make(time, node, sequence);
        RC_ASSERT(layout.holds(id) && layout.time_of(id) == time - time % layout.tick_ms);
        RC_ASSERT(layout.node_of(id) == node && layout.sequence_of(id) == sequence);
        RC_ASSERT((layout.datacenter_of(id) << layout.worker_bits) + layout.worker_of(id) == node);
        RC_ASSERT(layout.boundary(time) == layout.make(time, 0, 0));
        RC_ASSERT(layout.boundary(time) <= id &&
                  (id < layout.boundary(time + layout.tick_ms) || id == layout.max_id()));
    });
}

TEST(Layout, BoundariesSaturateAtBothEnds) {
    check([] {
        const Layout layout = any_layout();
        const UnixMs end = layout.epoch_ms + (UnixMs{layout.tick_ms} << layout.time_bits);
        const auto largest = static_cast<std::int64_t>((1ULL << layout.bits()) - 1);
        RC_ASSERT(layout.boundary(kDistantPast) == 0 && layout.boundary(layout.epoch_ms - 1) == 0);
        RC_ASSERT(layout.boundary(end) == largest && layout.boundary(kDistantFuture) == largest);
        RC_ASSERT(layout.boundary(end - 1) < largest && layout.time_of(largest) == end - layout.tick_ms);
        RC_ASSERT(layout.time().contains(end - 1) && !layout.time().contains(end));
        RC_ASSERT(!layout.holds(-1) && (layout.bits() == 63 || !layout.holds(largest + 1)));
    });
}

TEST(Layout, DescriptionRoundTrips) {
    check([] {
        const Layout layout = any_layout();
        const std::string text = layout.to_text();
        RC_LOG(text);
        RC_ASSERT(Layout::from_text(text) && *Layout::from_text(text) == layout);
    });
}

TEST(Layout, DescriptionsAreReadAsPeopleWriteThem) {
    const char* const usual = "epoch=2025-01-01 time=41 node=10 sequence=12";
    const std::vector<std::pair<const char*, const char*>> cases{
        {" Twitter\n", "twitter"},
        {"time=41", "twitter"},
        {"epoch=2015-01-01", "discord"},
        {"epoch=2014-09-01 tick=10MS time=39 sequence=8 node=16", "sonyflake"},
        {"epoch=0 time=47 sequence=16 node=0", "mastodon"},
        {"epoch=1735689600000 node=10", usual},
        {"EPOCH = 2025-01-01 00:00, Node = 10,", usual},
        {"node=10\tepoch=2025-01-01T00:00:00.000Z", usual},
        {"epoch=2025-01-01 datacenter=0 worker=10", usual},
        {"epoch=2025-01-01 datacenter=10 worker=0", usual},
        {"worker=3", "epoch=2010-11-04T01:42:54.657Z time=41 datacenter=5 worker=3 sequence=12"},
    };
    for (const auto& [text, expected] : cases) {
        EXPECT_EQ(read(text), expected) << text;
    }
}

TEST(Layout, RefusalsPointAtWhatIsWrong) {
    for (const std::string whole : {"",
                                    "twiter",
                                    "time=42",
                                    "time=0",
                                    "time=53 node=0 sequence=8",
                                    "sequence=0",
                                    "sequence=23 time=30",
                                    "node=31 time=20",
                                    "node=5 worker=5",
                                    "sequence=12 time=41",
                                    "worker=5 datacenter=5",
                                    "datacenter=5 sequence=12 worker=5",
                                    "datacenter=63 worker=63",
                                    "tick=10ms",
                                    "tick=5ms",
                                    "time=",
                                    "time=-1",
                                    "time=256",
                                    "time=4x",
                                    "epoch=-1",
                                    "epoch=1969-12-31",
                                    "epoch=253402300800000",
                                    "epoch=2025-02-30",
                                    "epoch=20250101",
                                    "epoch=1735689600",
                                    "epoch=99999999999999999999"}) {
        EXPECT_EQ(read(whole), "[" + whole + "]");
    }
    EXPECT_EQ(read("time=41 shard=10"), "[shard]");
    EXPECT_EQ(read("time=41 time=40"), "[time=40]");
    EXPECT_EQ(read("time=41 node"), "[node]");
}

TEST(Formats, AreFoundByNamePresetOrDescription) {
    EXPECT_EQ(find_format(" ULID ")->name, "ulid");
    EXPECT_EQ(find_format("twitter")->name, "snowflake");
    EXPECT_EQ(find_format("epoch=2025-01-01 node=4 sequence=8")->family, "js53");
    EXPECT_EQ(find_format("epoch=2025-01-02")->name, "custom");
    EXPECT_FALSE(find_format("custom"));
    for (const Preset& preset : kPresets) {
        EXPECT_TRUE(preset.layout.flaw() == nullptr && find_format(preset.name)->layout == preset.layout)
            << preset.name;
    }
}

TEST(SmallTimeId, ShardTakesTheFewestBitsThatHoldTheCount) {
    for (const auto& [count, bits] : {std::pair{1U, 0U}, {2, 1}, {3, 2}, {4, 2}, {5, 3}, {1U << 19, 19}}) {
        const Layout layout = SmallTimeId::layout(count);
        EXPECT_EQ(layout.make(1, count - 1, 1), 1 << 21 | (count - 1) << (21 - bits) | 1);
        EXPECT_EQ(SmallTimeId::first_backdated_counter(layout), 1U << (20 - bits));
    }
}

TEST(SmallTimeId, TextIsHex) {
    check([] {
        const auto id = static_cast<long long>(any_word() / 2);
        std::array<char, 17> expected{};
        std::snprintf(expected.data(), expected.size(), "%016llx", id);
        RC_ASSERT(std::string{view(SmallTimeId::to_text(id))} == expected.data());
        RC_ASSERT(*SmallTimeId::from_text(expected.data()) == id);
    });
    EXPECT_FALSE(SmallTimeId::from_text("609c2cf98dc9fa2"));
}

TEST(Time, DivisionRoundsTowardsThePast) {
    EXPECT_EQ(floor_div(999, 1000), 0);
    EXPECT_EQ(floor_div(-1, 1000), -1);
    EXPECT_EQ(floor_div(-1000, 1000), -1);
    EXPECT_EQ(floor_div(-1001, 1000), -2);
}

TEST(Time, CalendarAgreesWithTheCLibrary) {
    check([] {
        // From the year 1000 to the year 9999, or on to the last SnowCrystal.
        const bool four_digits = below(2) == 0;
        const std::time_t second =
            -30'610'224'000 + static_cast<std::time_t>(below(four_digits ? 284'012'524'800 : 1ULL << 50));
        const auto ms = static_cast<int>(below(1000));
        std::tm fields{};
        std::array<char, 40> date{};
        std::strftime(date.data(), date.size(), "%Y-%m-%dT%H:%M:%S.", gmtime_r(&second, &fields));
        const std::string expected = date.data() + std::to_string(1000 + ms).substr(1) + "Z";
        RC_ASSERT(to_iso_time(second * 1000 + ms) == expected);
        RC_ASSERT(!four_digits || from_iso_time(expected).value_or(0) == second * 1000 + ms);
    });
}

TEST(Time, OnlyUtcTimesThatExistAreRead) {
    constexpr UnixMs kLeapDay = 1'709'164'800'000;
    EXPECT_EQ(from_iso_time("2024-02-29"), kLeapDay);
    EXPECT_EQ(from_iso_time("2024-02-29 01:02+00"), kLeapDay + 3'720'000);
    EXPECT_EQ(from_iso_time("2024-02-29t00:00:00.5z"), kLeapDay + 500);
    EXPECT_EQ(from_iso_time("2024-02-29T00:00:00.05+00:00"), kLeapDay + 50);
    for (const char* text : {"", "2025-02-29", "2025-13-01", "2025-1-1", "2025-01-01T", "2025-01-01T12",
                             "2025-01-01T24:00", "2025-01-01T00:60", "2025-01-01T00:00:60",
                             "2025-01-01T00:00:00.", "2025-01-01T00:00:00.0001", "2025-01-01T00:00+01:00"}) {
        EXPECT_FALSE(from_iso_time(text)) << text;
    }
}

}  // namespace
}  // namespace idgen
