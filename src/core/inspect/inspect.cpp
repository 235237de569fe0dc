#include "inspect.hpp"

#include <cstdlib>
#include <tuple>

#include "doubts.hpp"
#include "spellings.hpp"

namespace idgen {
namespace {

constexpr UnixMs kDayMs = 86'400'000;
constexpr UnixMs kYear10000 = 253'402'300'800'000;
constexpr UnixMs kRecentMs = 3653 * kDayMs;

bool is_recent_ulid(const Reading& reading, UnixMs now) {
    return reading.format == "ulid" && is_believable(reading, now) && reading.time > now - kRecentMs;
}

// Stable, so the table's order decides what is left.
void sort_by_plausibility(std::vector<Reading>& readings, const Pasted& id, const ColumnFormat& column,
                          UnixMs now) {
    const auto any = [&](auto&& test) { return std::any_of(readings.begin(), readings.end(), test); };
    // One value in eight has the bits of some version by chance.
    const bool recent_ulid = any([&](const Reading& one) { return is_recent_ulid(one, now); });
    const bool likely_uuid = any([&](const Reading& one) { return is_likely_uuid(one, now); });
    const auto key = [&](const Reading& reading) {
        const Credibility date = credibility(reading, now);
        const bool own_version = reading.fit == Reading::Fit::versioned &&
                                 (is_likely_uuid(reading, now) ||
                                  !(likely_uuid || (recent_ulid && date == Credibility::unbelievable)));
        // One hash in five is a believable TimeId, so that tells less than no date. For a ULID it is one in
        // 700.
        const bool chance =
            date == Credibility::believable && reading.may_be_chance && !is_recent_ulid(reading, now);
        const UnixMs age = date == Credibility::fresh ? std::abs(now - reading.time.value_or(now)) : 0;
        // Without a prefix, a TypeID is a ULID in lower case. So letter case counts before the table's order.
        return std::tuple{!is_of_source(reading, id, now),
                          reading.format != column.format,
                          !own_version,
                          chance ? Credibility::undated : date,
                          chance,
                          age,
                          reading.fit};
    };
    for (auto next = readings.begin(); next != readings.end(); ++next) {
        const auto place =
            std::upper_bound(readings.begin(), next, *next,
                             [&](const Reading& a, const Reading& b) { return key(a) < key(b); });
        std::rotate(place, next, next + 1);
    }
    // TSIDs are mostly passed on as text, and each number is as believable a Snowflake of nine years before.
    if (readings.size() > 1 && readings[0].format == "tsid" && id.decimal && column.format != "tsid") {
        std::swap(readings[0], readings[1]);
    }
}

}  // namespace

Credibility credibility(const Reading& reading, UnixMs now) {
    if (!reading.time) {
        return Credibility::undated;
    }
    const UnixMs time = *reading.time;
    if (time > now + kDayMs) {
        return Credibility::unbelievable;
    }
    if (time > now - 7 * kDayMs) {
        return Credibility::fresh;
    }
    return time >= std::max(kYear2000, reading.epoch_ms + kAfterEpochMs) ? Credibility::believable
                                                                         : Credibility::unbelievable;
}

bool is_of_source(const Reading& reading, const Pasted& id, UnixMs now) {
    if (id.source_format == "uuid") {
        return reading.format.starts_with("uuid");
    }
    return reading.format == id.source_format && (!id.source_is_guess || is_believable(reading, now));
}

Parsed<Format> find_readable_format(std::string_view text) {
    for (const std::span<const Format> formats : {std::span<const Format>{kOtherUuids}, {kSources}}) {
        for (const Format& format : formats) {
            if (equal_ignoring_case(format.name, trim(text))) {
                return format;
            }
        }
    }
    return find_format(text);
}

std::vector<Reading> inspect(const Pasted& id, const std::optional<Format>& format, UnixMs now,
                             const ColumnFormat& column) {
    if (id.too_long() || id.several || is_blank(id, format)) {
        return {};
    }
    std::vector<Reading> readings = read_spellings(id, format, now);
    if (readings.empty()) {
        return {};
    }
    sort_by_plausibility(readings, id, column, now);
    // Many drivers fail on a year of five digits, so such a reading is given only if it is the best.
    const auto unwanted = [&](const Reading& reading) { return format || reading.time >= kYear10000; };
    readings.erase(std::remove_if(readings.begin() + 1, readings.end(), unwanted), readings.end());
    if (!id.field.empty()) {
        for (Reading& reading : readings) {
            reading.remarks.push_back({"field", id.field, true});
        }
    }
    add_doubts(readings, id, format.has_value(), column, now);
    return readings;
}

}  // namespace idgen
