#include "doubts.hpp"

namespace idgen {
namespace {

using Fit = Reading::Fit;

// What is suspect in a reading, whatever the others are. Null if nothing is.
const char* own_doubt(const Reading& reading, const Pasted& id, bool format_known, UnixMs now) {
    const Credibility date = credibility(reading, now);
    const bool is_number = id.decimal && reading.fit != Fit::borrowed;
    if (is_number && id.looks_rounded()) {
        return "probably rounded by a spreadsheet";
    }
    if (is_number && id.may_be_from_float()) {
        return "perhaps rounded by a floating-point type";
    }
    if (date == Credibility::unbelievable) {
        if (reading.time > now) {
            return "the date is in the future";
        }
        const bool first_days = reading.time < reading.epoch_ms + kAfterEpochMs;
        constexpr std::size_t kLongestSerial = 12;
        const bool is_small = is_number || reading.remark("encoding") == "shortcode";
        if (is_small && first_days && (!format_known || reading.text.size() <= kLongestSerial)) {
            return "so small that it is probably a serial key or another number";
        }
        // A format that is known does have IDs of its first days, unless those were before 2000.
        if (!format_known || !first_days || reading.time < kYear2000) {
            return "the date is too early to be likely";
        }
    }
    if (reading.may_be_chance && !(date == Credibility::fresh && reading.fit != Fit::borrowed)) {
        return "a hash or a random ID can have such a date by chance";
    }
    if (reading.remark("encoding").ends_with("dotnet")) {
        return "it has this date only in .NET's byte order";
    }
    if (!format_known && reading.format == "uuid_v7_draft") {
        return "it has this date only by a draft of version 7 from 2021";
    }
    const auto is_upper = [](char c) { return c != to_lower(c); };
    if (!format_known && reading.format == "nanoid" &&
        std::none_of(reading.text.begin(), reading.text.end(), is_upper)) {
        return "any word of this length reads so";
    }
    return nullptr;
}

// Whether someone who sees only the first reading should hear of the other.
bool is_rival(const Reading& other, const Reading& first, const ColumnFormat& column, UnixMs now) {
    if (!is_believable(other, now) || other.time == first.time) {
        return false;
    }
    if (first.format == column.format) {
        return std::find(column.rivals.begin(), column.rivals.end(), other.format) != column.rivals.end();
    }
    // A UUID's version is better evidence than a date that is merely believable.
    return first.fit != Fit::versioned || !other.may_be_chance ||
           credibility(other, now) == Credibility::fresh;
}

// "a", "a or b", "a, b or c", and then "a, b, c or another format".
std::string either(const std::vector<std::string_view>& names) {
    constexpr std::size_t kMostNames = 3;
    std::string text;
    for (std::size_t i = 0; i < std::min(names.size(), kMostNames); ++i) {
        text.append(i == 0 ? "" : i + 1 == names.size() ? " or " : ", ").append(names[i]);
    }
    return names.size() > kMostNames ? text + " or another format" : text;
}

}  // namespace

void add_doubts(std::vector<Reading>& readings, const Pasted& id, bool named, const ColumnFormat& column,
                UnixMs now) {
    Reading& first = readings.front();
    const bool from_source = is_of_source(first, id, now);
    for (Reading& reading : readings) {
        const bool known = named || (&reading == &first && from_source);
        if (const char* reason = own_doubt(reading, id, known, now)) {
            reading.doubt(reason);
        }
    }
    if (named && !from_source && !id.source_format.empty() && !id.source_is_guess &&
        id.source_format != "uuid") {
        first.doubt("its link or mention stands for " + std::string{id.source_format});
    }
    if (!column.format.empty() && first.format != column.format && !from_source) {
        first.doubt("the rest of its column is " + column.format);
    }
    std::vector<std::string_view> rivals;
    for (Reading& other : std::span{readings}.subspan(1)) {
        // A link settles the format, but not a UUID's byte order.
        other.is_rival =
            (!from_source || is_of_source(other, id, now)) && is_rival(other, first, column, now);
        if (other.is_rival && std::find(rivals.begin(), rivals.end(), other.format) == rivals.end()) {
            rivals.emplace_back(other.format);
        }
        if (other.time && other.time != first.time) {
            other.doubt((other.is_rival ? "it could also be " : "it is more likely ") + first.format);
        }
    }
    if (!rivals.empty()) {
        first.doubt("it could also be " + either(rivals));
    }
}

}  // namespace idgen
