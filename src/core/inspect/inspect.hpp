// Finds out what an ID is.
#pragma once

#include "../formats/formats.hpp"
#include "pasted.hpp"
#include "reading.hpp"

namespace idgen {

// How likely it is that an ID was made at the time that a reading gives. Likeliest first.
enum class Credibility {
    fresh,       // in the last week
    believable,  // between the year 2000 and tomorrow, and not in the format's first 30 days
    undated,
    unbelievable,
};

Credibility credibility(const Reading& reading, UnixMs now);

// Formats that can be inspected, but not generated.
inline constexpr std::array kReadOnlyFormats{
    uuid_format("uuid_v1"), uuid_format("uuid_v2"), uuid_format("uuid_v3"), uuid_format("uuid_v5"),
    uuid_format("uuid_v6"), uuid_format("uuid_v8"), uuid_format("uuid")};

// Like find_format, but also knows kReadOnlyFormats.
Parsed<Format> find_readable_format(std::string_view text);

// A format can read a text in two ways: in two bases, or with and without a prefix.
inline constexpr std::size_t kMaxReadings = 2 * (kFormats.size() + kReadOnlyFormats.size());

// Every reading of the ID, the most plausible first; with a format, at most one. Empty if nothing fits.
std::vector<Reading> inspect(const Pasted& id, const std::optional<Format>& format, UnixMs now);

// Why inspect() found no reading.
struct Misfit {
    enum class Kind {
        empty,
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
// text or a layout's description can make a line wider than kDiagramWidth.
std::string diagram(const std::vector<Reading>& readings, UnixMs now);

// With what psql adds on both sides, this fits 80 columns.
inline constexpr std::size_t kDiagramWidth = 77;

}  // namespace idgen
