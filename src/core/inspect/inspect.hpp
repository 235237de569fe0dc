// Finds out what an ID is.
#pragma once

#include "../formats/formats.hpp"
#include "pasted.hpp"
#include "reading.hpp"

namespace idgen {

// Formats that can be inspected, but not generated.
inline constexpr std::array kOtherUuids{
    uuid_format("uuid_v1"), uuid_format("uuid_v2"), uuid_format("uuid_v3"), uuid_format("uuid_v5"),
    uuid_format("uuid_v6"), uuid_format("uuid_v8"), uuid_format("uuid")};

// Likewise. Unless a link or the caller names one of these, its reading needs a believable date.
inline constexpr std::array kSources{
    layout_format("linkedin", "snowflake", kLinkedIn).with({{{"rest", 22}}}),
    layout_format("tiktok", "snowflake", kTikTok).with({{{"rest", 32}}}),
    layout_format("yitter", "snowflake", kYitter),
    Format{.name = "bluesky", .sql_type = "text", .bits = 64, .read = read_bluesky},
    Format{.name = "firebase",
           .sql_type = "text",
           .bits = 120,
           .time = TimeRange{0, 1, std::int64_t{1} << 48},
           .read = read_firebase,
           .fields = {{{"randomness", 72, Field::Kind::bytes}}}},
    uuid_format("uuid_v7_draft").read_by(read_draft_uuid),
};

// Like find_format, but also knows those.
Parsed<Format> find_readable_format(std::string_view text);

// How likely it is that an ID was made at the time that a reading gives. Likeliest first.
enum class Credibility {
    fresh,       // in the last week
    believable,  // between the year 2000 and tomorrow, and not in the format's first 30 days
    undated,
    unbelievable,
};

Credibility credibility(const Reading& reading, UnixMs now);

inline bool is_believable(const Reading& reading, UnixMs now) {
    return credibility(reading, now) <= Credibility::believable;
}

// What the other IDs of a column tell of one; see column.hpp.
struct ColumnFormat {
    std::string format{};               // empty if they have no one format
    std::vector<std::string> rivals{};  // the other formats that nearly all could have
};

// A format can read a text in two bases or byte orders, and each with and without a prefix.
inline constexpr std::size_t kMaxReadings = 4 * (kFormats.size() + kOtherUuids.size() + kSources.size());

// Every reading of the ID, the most plausible first; with a format, at most one. Empty if nothing fits.
std::vector<Reading> inspect(const Pasted& id, const std::optional<Format>& format, UnixMs now,
                             const ColumnFormat& column = {});

// Why inspect() found no reading.
struct Misfit {
    enum class Kind {
        empty,
        several,
        lost_digits,
        out_of_range,  // an integer outside 0 to `max_id`
        bad_text,      // `error` is what the format `closest` says of it
        too_long,      // beyond kMaxPastedBytes
    };
    Kind kind;
    std::int64_t max_id = std::numeric_limits<std::int64_t>::max();
    std::string_view closest{};
    TextError error{};
};

Misfit explain_misfit(const Pasted& id, const std::optional<Format>& format, UnixMs now);

// Draws the first of one or more readings in ASCII, and names the others that are believable. Only an ID's
// text, a layout's description, a prefix or a field's name can make a line wider than kDiagramWidth.
std::string diagram(const std::vector<Reading>& readings, UnixMs now);

// With what psql adds on both sides, this fits 80 columns.
inline constexpr std::size_t kDiagramWidth = 77;

}  // namespace idgen
