// The table of formats. Whatever works on "any format" reads it, and lists none itself.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "../inspect/reader.hpp"
#include "ksuid.hpp"
#include "layout.hpp"
#include "objectid.hpp"
#include "smalltimeid.hpp"
#include "snowcrystal.hpp"
#include "timeid.hpp"
#include "ulid.hpp"
#include "uuid_v7.hpp"
#include "xid.hpp"

namespace idgen {

struct Format {
    std::string_view name;
    // F in the SQL functions F_timestamp and F_from_timestamp; empty if there are none. The family
    // "snowflake" takes the layout as an argument.
    std::string_view family{};
    std::string_view sql_type;
    unsigned bits;
    std::optional<TimeRange> time{};
    std::optional<Layout> layout{};  // of a 64-bit format
    double ids_per_ms = 0;           // per node or shard; 0 if generation never waits
    std::string_view ordering;
    bool text_sorts = false;  // whether its canonical text, compared as bytes, sorts by time
    Reader* read = nullptr;
    Fields fields{};        // after the time; a 64-bit format without any has those of snowflake_parse
    bool hex_text = false;  // whether a 64-bit format is also written as 16 hex digits

    constexpr Format with(const Fields& after_time) const {
        Format format = *this;
        format.fields = after_time;
        return format;
    }
    constexpr Format read_by(Reader* reader) const {
        Format format = *this;
        format.read = reader;
        return format;
    }
    constexpr Format also_in_hex() const {
        Format format = *this;
        format.hex_text = true;
        return format;
    }
};

inline constexpr std::string_view kOrderPerNode = "increasing per node";
inline constexpr std::string_view kOrderPerShard = "increasing per shard";
inline constexpr std::string_view kOrderPerServer = "increasing per server";
inline constexpr std::string_view kNoOrder = "none";

constexpr Format layout_format(std::string_view name, std::string_view family, const Layout& layout,
                               std::string_view ordering = kOrderPerNode, double share_of_sequence = 1) {
    return {.name = name,
            .family = family,
            .sql_type = "bigint",
            .bits = layout.bits(),
            .time = layout.time(),
            .layout = layout,
            .ids_per_ms = (layout.max_sequence() + 1.0) * share_of_sequence / layout.tick_ms,
            .ordering = ordering,
            .read = read_decimal};
}

template <class F>
constexpr Format wide_format(std::string_view name, std::string_view family, std::string_view sql_type,
                             bool text_sorts, double ids_per_ms = 0) {
    return {.name = name,
            .family = family,
            .sql_type = sql_type,
            .bits = F::kSize * 8,
            .time = F::kTime,
            .ids_per_ms = ids_per_ms,
            .ordering = ids_per_ms > 0 ? kOrderPerNode : kOrderPerServer,
            .text_sorts = text_sorts,
            .read = read_wide<F>};
}

constexpr Format uuid_format(std::string_view name) {
    return {.name = name, .sql_type = "uuid", .bits = 128, .ordering = kNoOrder, .read = read_uuid};
}

inline constexpr Fields kObjectIdFields{{{"machine_id", 24}, {"process_id", 16}, {"counter", 24}}};

// Rows are only appended, since each has a slot in shared memory. Of two readings of an ID that are equally
// plausible, the earlier row comes first.
inline constexpr std::array kFormats{
    layout_format("snowflake", "snowflake", kTwitter),
    layout_format("instagram", "instagram", kInstagram, kOrderPerShard)
        .with({{{"shard_id", kInstagram.node_bits}, {"sequence", kInstagram.sequence_bits}}}),
    layout_format("discord", "snowflake", kDiscord),
    layout_format("sonyflake", "snowflake", kSonyflake),
    layout_format("mastodon", "snowflake", kMastodon, kOrderPerServer),
    layout_format("pgedge", "snowflake", kPgEdge),
    layout_format("js53", "js53", kJs53),
    layout_format("smalltimeid", "smalltimeid", SmallTimeId::layout(), kOrderPerShard, 0.5)
        .with({{{"distinguishing", SmallTimeId::kDistinguishingBits}}})
        .also_in_hex(),
    wide_format<UuidV7>("uuid_v7", "uuid_v7", "uuid", true).read_by(read_uuid),
    wide_format<Ulid>("ulid", "ulid", "ulid", true).with({{{"randomness", 80, Field::Kind::bytes}}}),
    wide_format<ObjectId>("objectid", "objectid", "objectid", true).with(kObjectIdFields),
    wide_format<SnowCrystal>("snowcrystal", "snowcrystal", "snowcrystal", false,
                             1U << SnowCrystal::kSequenceBits)
        .with({{{"sequence", SnowCrystal::kSequenceBits},
                {"node", SnowCrystal::kNodeBits, Field::Kind::address}}}),
    wide_format<TimeId>("timeid", "timeid", "timeid", false).with({{{"randomness", 86, Field::Kind::bytes}}}),
    wide_format<UuidV7>("typeid", "typeid", "text", true).read_by(read_typeid),
    wide_format<Ksuid>("ksuid", "ksuid", "text", true).with({{{"randomness", 128, Field::Kind::bytes}}}),
    wide_format<Xid>("xid", "xid", "text", true).with(kObjectIdFields),
    uuid_format("uuid_v4"),
    Format{.name = "nanoid", .sql_type = "text", .bits = 126, .ordering = kNoOrder, .read = read_nanoid},
    layout_format("tsid", "snowflake", kTsid),
};

// Formats that can be inspected, but not generated.
inline constexpr std::array kReadOnlyFormats{
    uuid_format("uuid_v1"), uuid_format("uuid_v2"), uuid_format("uuid_v3"), uuid_format("uuid_v5"),
    uuid_format("uuid_v6"), uuid_format("uuid_v8"), uuid_format("uuid")};

// A row of kFormats, or kCustomFormat for a layout that has none.
using FormatIndex = std::size_t;
inline constexpr FormatIndex kCustomFormat = kFormats.size();
inline constexpr std::string_view kCustomFormatName = "custom";

constexpr FormatIndex format_index(std::string_view name) {
    FormatIndex index = 0;
    while (index < kFormats.size() && !equal_ignoring_case(kFormats[index].name, name)) {
        ++index;
    }
    return index;
}

// The row of a preset.
constexpr FormatIndex format_index(const Layout& layout) {
    for (const Preset& preset : kPresets) {
        if (preset.layout == layout) {
            return preset.layout == kTwitter ? format_index("snowflake") : format_index(preset.name);
        }
    }
    return kCustomFormat;
}

// Reads a `format` argument: a format's name, a preset's, or the description of a layout.
inline Parsed<Format> find_format(std::string_view text) {
    if (const FormatIndex index = format_index(trim(text)); index != kCustomFormat) {
        return kFormats[index];
    }
    const auto layout = Layout::from_text(text);
    if (!layout) {
        return layout.error();
    }
    const FormatIndex index = format_index(*layout);
    return index != kCustomFormat ? kFormats[index] : layout_format(kCustomFormatName, "snowflake", *layout);
}

}  // namespace idgen
