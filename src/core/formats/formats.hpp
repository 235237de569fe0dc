// The table of formats. Whatever works on "any format" reads it, and lists none itself.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "../inspect/reader.hpp"
#include "as_text.hpp"
#include "ksuid.hpp"
#include "layout.hpp"
#include "smalltimeid.hpp"
#include "snowcrystal.hpp"
#include "timeid.hpp"
#include "ulid.hpp"
#include "xid.hpp"

namespace idgen {

struct Format {
    // What a generator's IDs increase within. With a node or a shard, that also keeps generators apart.
    enum class Scope { node, shard, server, none };
    enum class Generation {
        sequenced,  // by the sequencer, under the mark
        tailed,     // by draw_tail, with random bits
        random,     // with no time
        never,
    };

    std::string_view name;
    // F in the SQL functions F_timestamp and F_from_timestamp; empty if there are none. The family
    // "snowflake" takes the layout as an argument.
    std::string_view family{};
    std::string_view sql_type;
    unsigned bits;
    std::optional<TimeRange> time{};
    std::optional<Layout> layout{};  // of a 64-bit format

    Scope scope = Scope::none;
    Generation generation = Generation::never;
    double ids_per_ms = 0;          // per node or shard; 0 if generation never waits
    NextText* next_text = nullptr;  // of a tailed or random format
    std::string_view lane{};        // the format whose lane a tailed one shares, if not its own
    bool takes_prefix = false;
    // The signatures of the SQL functions that a column's default calls for the format, between semicolons.
    std::string_view generators{};
    bool in_plain_edition = false;

    bool text_sorts = false;            // whether its canonical text, compared as bytes, sorts by time
    std::optional<TextKey> text_key{};  // if it is kept in text columns, and sorts there
    bool may_lack_time = false;         // whether F_timestamp is NULL for some valid values

    UnixMs (*time_in_text)(std::string_view id) = nullptr;  // of a wide format, for an ID that was just made
    Reader* read = nullptr;
    Fields fields{};        // after the time; a 64-bit format without any has those of snowflake_parse
    bool hex_text = false;  // whether a 64-bit format is also written as 16 hex digits

    // A copy with one trait changed.
    template <class Trait>
    constexpr Format with(Trait Format::*trait, const std::type_identity_t<Trait>& value) const {
        Format format = *this;
        format.*trait = value;
        return format;
    }
    constexpr Format with(bool Format::*trait) const { return with(trait, true); }
    constexpr Format with(const Fields& after_time) const { return with(&Format::fields, after_time); }
    constexpr Format read_by(Reader* reader) const { return with(&Format::read, reader); }
    constexpr Format made_by(std::string_view signatures) const {
        return with(&Format::generators, signatures);
    }
    constexpr Format per(Scope within) const { return with(&Format::scope, within); }
};

constexpr Format layout_format(std::string_view name, std::string_view family, const Layout& layout) {
    const bool generated = layout.can_generate();
    return Format{.name = name,
                  .family = family,
                  .sql_type = "bigint",
                  .bits = layout.bits(),
                  .time = layout.time(),
                  .layout = layout,
                  .generation = generated ? Format::Generation::sequenced : Format::Generation::never,
                  .ids_per_ms = generated ? (layout.max_sequence() + 1.0) / layout.tick_ms : 0,
                  .in_plain_edition = true,
                  .read = read_decimal}
        .per(Format::Scope::node);
}

// A WideFormat. It is tailed if it has a kTail.
template <class F>
constexpr Format wide_format(std::string_view name, std::string_view sql_type) {
    Format format{.name = name,
                  .family = name,
                  .sql_type = sql_type,
                  .bits = F::kSize * 8,
                  .time = F::kTime,
                  .generation = Format::Generation::sequenced,
                  .time_in_text = time_in_text<F>,
                  .read = read_wide<F>};
    if constexpr (requires { F::kTail; }) {
        format.generation = Format::Generation::tailed;
        format.next_text = next_tailed<F>;
        return format.per(Format::Scope::server);
    } else {
        return format.per(Format::Scope::node);
    }
}

// A WideFormat whose text has a fixed length and sorts by time.
template <class F>
constexpr Format text_format(std::string_view name, const Alphabet& alphabet,
                             std::string_view sql_type = "text") {
    return wide_format<F>(name, sql_type)
        .with(&Format::text_sorts)
        .with(&Format::text_key, text_key<F>(alphabet));
}

constexpr Format random_format(std::string_view name, std::string_view sql_type, unsigned bits,
                               NextText* next, Reader* reader) {
    return {.name = name,
            .sql_type = sql_type,
            .bits = bits,
            .generation = Format::Generation::random,
            .next_text = next,
            .read = reader};
}

constexpr Format uuid_format(std::string_view name) {
    return {.name = name, .sql_type = "uuid", .bits = 128, .read = read_uuid};
}

inline constexpr Fields kObjectIdFields{{{"machine_id", 24}, {"process_id", 16}, {"counter", 24}}};

// Rows are only appended, since each has a slot in shared memory. Of two readings of an ID that are equally
// plausible, the earlier row comes first.
inline constexpr std::array kFormats{
    layout_format("snowflake", "snowflake", kTwitter)
        .made_by("idgen_snowflake();idgen_snowflake(snowflake_layout);"
                 "snowflake_nextval();snowflake_nextval(snowflake_layout)"),
    layout_format("instagram", "instagram", kInstagram)
        .per(Format::Scope::shard)
        .made_by("instagram_id();instagram_id(bigint)")
        .with({{{"shard_id", kInstagram.node_bits}, {"sequence", kInstagram.sequence_bits}}}),
    layout_format("discord", "snowflake", kDiscord),
    layout_format("sonyflake", "snowflake", kSonyflake),
    layout_format("mastodon", "snowflake", kMastodon).per(Format::Scope::server),
    layout_format("pgedge", "snowflake", kPgEdge),
    layout_format("js53", "js53", kJs53).made_by("idgen_js53();js53_nextval()"),
    layout_format("smalltimeid", "smalltimeid", SmallTimeId::layout())
        .per(Format::Scope::shard)
        .made_by("smalltimeid();smalltimeid(bigint, bigint)")
        .with(&Format::ids_per_ms, (SmallTimeId::layout().max_sequence() + 1.0) / 2)
        .with(&Format::in_plain_edition, false)
        .with(&Format::hex_text)
        .with({{{"distinguishing", SmallTimeId::kDistinguishingBits}}}),
    wide_format<UuidV7>("uuid_v7", "uuid")
        .made_by("uuid_v7();pg_catalog.uuidv7()")
        .with(&Format::text_sorts)
        .with(&Format::may_lack_time)
        .with(&Format::in_plain_edition)
        .read_by(read_uuid),
    text_format<Ulid>("ulid", kCrockford, "ulid")
        .made_by("ulid()")
        .with(&Format::in_plain_edition)
        .with({{{"randomness", 80, Field::Kind::bytes}}}),
    wide_format<ObjectId>("objectid", "objectid")
        .made_by("objectid()")
        .with(&Format::text_sorts)
        .with(kObjectIdFields),
    wide_format<SnowCrystal>("snowcrystal", "snowcrystal")
        .made_by("snowcrystal()")
        .with(&Format::ids_per_ms, 1U << SnowCrystal::kSequenceBits)
        .with({{{"sequence", SnowCrystal::kSequenceBits},
                {"node", SnowCrystal::kNodeBits, Field::Kind::address}}}),
    wide_format<TimeId>("timeid", "timeid")
        .made_by("timeid()")
        .with({{{"randomness", 86, Field::Kind::bytes}}}),
    wide_format<UuidV7>("typeid", "text")
        .made_by("typeid(text)")
        .with(&Format::next_text, next_typeid)
        .with(&Format::time_in_text, time_in_typeid)
        .with(&Format::lane, "uuid_v7")
        .with(&Format::takes_prefix)
        .with(&Format::text_sorts)
        .with(&Format::text_key, kTypeIdKey)
        .with(&Format::may_lack_time)
        .with(&Format::in_plain_edition)
        .read_by(read_typeid),
    text_format<Ksuid>("ksuid", kBase62).made_by("ksuid()").with({{{"randomness", 128, Field::Kind::bytes}}}),
    text_format<Xid>("xid", kBase32Hex)
        .made_by("xid_id()")
        .with(&Format::lane, "objectid")
        .with(kObjectIdFields),
    random_format("uuid_v4", "uuid", 128, next_uuid_v4, read_uuid)
        .made_by("pg_catalog.gen_random_uuid();pg_catalog.uuidv4()"),
    random_format("nanoid", "text", 126, next_nanoid, read_nanoid).made_by("nanoid(bigint, text)"),
    layout_format("tsid", "snowflake", kTsid),
};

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

// The row whose lane a tailed format draws from.
constexpr FormatIndex lane_index(const Format& format) {
    return format_index(format.lane.empty() ? format.name : format.lane);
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
