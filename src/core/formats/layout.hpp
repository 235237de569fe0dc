// The bit layout of a 64-bit ID: time, then a node and a sequence in either order, below a zero sign bit.
#pragma once

#include <array>
#include <limits>
#include <string>
#include <string_view>

#include "../bytes.hpp"
#include "../parsed.hpp"
#include "../time.hpp"

namespace idgen {

// These 16 bytes are also how the SQL type snowflake_layout is stored, so they must never move.
struct Layout {
    static constexpr unsigned kMaxTimeBits = 48;               // of a layout that can be generated
    static constexpr unsigned kMaxNodeBits = 30;               // keeps every node within an integer setting
    static constexpr unsigned kMaxSequenceBits = 22;           // leaves a lane 42 bits for Unix ticks
    static constexpr UnixMs kLongestSpanMs = UnixMs{1} << 52;  // keeps every time within timestamptz
    static constexpr std::uint8_t kTickOfSeconds = 0;

    UnixMs epoch_ms = 1'288'834'974'657;
    std::uint8_t tick_ms = 1;  // 1, 10 or kTickOfSeconds. Unless can_generate(), use time().tick_ms.
    std::uint8_t time_bits = 41;
    std::uint8_t node_bits = 10;
    std::uint8_t worker_bits = 0;  // the node's low bits, if it is split into a datacenter and a worker
    std::uint8_t sequence_bits = 12;
    bool sequence_first = false;
    std::uint16_t reserved = 0;

    constexpr bool operator==(const Layout&) const = default;

    constexpr unsigned bits() const { return unsigned{time_bits} + node_bits + sequence_bits; }
    constexpr TimeRange time() const {
        return {epoch_ms, tick_ms == kTickOfSeconds ? 1000 : tick_ms, std::int64_t{1} << time_bits};
    }
    // Other layouts can only be read.
    constexpr bool can_generate() const { return tick_ms != kTickOfSeconds && time_bits <= kMaxTimeBits; }
    constexpr std::int64_t max_id() const { return static_cast<std::int64_t>(low_bits(bits())); }
    constexpr std::uint32_t max_node() const { return static_cast<std::uint32_t>(low_bits(node_bits)); }
    constexpr std::uint32_t max_sequence() const {
        return static_cast<std::uint32_t>(low_bits(sequence_bits));
    }
    constexpr bool holds(std::int64_t id) const { return id >= 0 && id <= max_id(); }
    constexpr bool splits_node() const { return worker_bits > 0; }

    // `tick` is counted from the epoch. Every argument must be in its field's range.
    constexpr std::int64_t pack(std::uint64_t tick, std::uint64_t node, std::uint64_t sequence) const {
        return static_cast<std::int64_t>(tick << time_shift() | node << node_shift() |
                                         sequence << sequence_shift());
    }

    constexpr std::int64_t make(UnixMs instant, std::uint64_t node, std::uint64_t sequence) const {
        return pack(time().tick_of(instant), node, sequence);
    }

    // The smallest ID of the tick that holds `instant`; outside time(), the smallest or the largest of all.
    constexpr std::int64_t boundary(UnixMs instant) const {
        return instant >= time().end_ms() ? max_id() : make(std::max(instant, epoch_ms), 0, 0);
    }

    // These read an ID that the layout holds.
    constexpr UnixMs time_of(std::int64_t id) const {
        return time().start_of(static_cast<std::uint64_t>(id) >> time_shift());
    }
    constexpr std::uint32_t node_of(std::int64_t id) const {
        return static_cast<std::uint32_t>(id >> node_shift()) & max_node();
    }
    constexpr std::uint32_t sequence_of(std::int64_t id) const {
        return static_cast<std::uint32_t>(id >> sequence_shift()) & max_sequence();
    }
    constexpr std::uint32_t datacenter_of(std::int64_t id) const { return node_of(id) >> worker_bits; }
    constexpr std::uint32_t worker_of(std::int64_t id) const {
        return node_of(id) & static_cast<std::uint32_t>(low_bits(worker_bits));
    }

    constexpr unsigned time_shift() const { return unsigned{node_bits} + sequence_bits; }
    constexpr unsigned node_shift() const { return sequence_first ? 0U : sequence_bits; }
    constexpr unsigned sequence_shift() const { return sequence_first ? node_bits : 0U; }

    // What would have to hold for the layout to be usable, or null if it is.
    const char* flaw() const;

    // A preset's name or a description, which from_text reads back.
    std::string to_text() const;

    // Reads a preset's name, or a description such as "epoch=2025-01-01 time=41 node=10 sequence=12".
    static Parsed<Layout> from_text(std::string_view text);
};
static_assert(sizeof(Layout) == 16);

inline constexpr Layout kTwitter{.worker_bits = 5};
// Instagram's 41st time bit is the sign bit.
inline constexpr Layout kInstagram{
    .epoch_ms = 1'314'220'021'721, .time_bits = 40, .node_bits = 13, .sequence_bits = 10};
inline constexpr Layout kDiscord{.epoch_ms = 1'420'070'400'000, .worker_bits = 5};
inline constexpr Layout kSonyflake{.epoch_ms = 1'409'529'600'000,
                                   .tick_ms = 10,
                                   .time_bits = 39,
                                   .node_bits = 16,
                                   .sequence_bits = 8,
                                   .sequence_first = true};
inline constexpr Layout kMastodon{.epoch_ms = 0, .time_bits = 47, .node_bits = 0, .sequence_bits = 16};
inline constexpr Layout kPgEdge{.epoch_ms = 1'672'531'200'000};
inline constexpr Layout kTsid{.epoch_ms = 1'577'836'800'000};
inline constexpr Layout kJs53{.epoch_ms = 1'735'689'600'000, .node_bits = 4, .sequence_bits = 8};
inline constexpr Layout kLinkedIn{.epoch_ms = 0};
// TikTok's and Frostflake's 32nd time bit is the sign bit. TikTok does not say how it divides the other 32.
inline constexpr Layout kTikTok{
    .epoch_ms = 0, .tick_ms = Layout::kTickOfSeconds, .time_bits = 31, .node_bits = 10, .sequence_bits = 22};
inline constexpr Layout kFrostflake{.epoch_ms = 0,
                                    .tick_ms = Layout::kTickOfSeconds,
                                    .time_bits = 31,
                                    .node_bits = 11,
                                    .sequence_bits = 21,
                                    .sequence_first = true};
inline constexpr Layout kYitter{
    .epoch_ms = 1'582'136'402'000, .time_bits = 51, .node_bits = 6, .sequence_bits = 6};

struct Preset {
    std::string_view name;
    Layout layout;
    // False for presets after 1.0. A layout's text can be stored in an index, so it stays a description.
    bool prints_as_name = true;
};

inline constexpr std::array kPresets{
    Preset{"twitter", kTwitter},
    Preset{"instagram", kInstagram},
    Preset{"discord", kDiscord},
    Preset{"sonyflake", kSonyflake},
    Preset{"mastodon", kMastodon},
    Preset{"pgedge", kPgEdge},
    Preset{"js53", kJs53},
    Preset{"tsid", kTsid, false},
    Preset{"linkedin", kLinkedIn, false},
    Preset{"tiktok", kTikTok, false},
    Preset{"frostflake", kFrostflake, false},
    Preset{"yitter", kYitter, false},
};

}  // namespace idgen
