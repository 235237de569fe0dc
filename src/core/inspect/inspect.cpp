#include "inspect.hpp"

#include <cstdlib>
#include <tuple>

#include "../formats/tsid.hpp"

namespace idgen {
namespace {

using Fit = Reading::Fit;

constexpr UnixMs kDayMs = 86'400'000;
constexpr UnixMs kYear2000 = 946'684'800'000;
constexpr UnixMs kYear10000 = 253'402'300'800'000;
constexpr UnixMs kRecentMs = 3653 * kDayMs;
// Every small number reads as a moment just after the epoch.
constexpr UnixMs kAfterEpochMs = 30 * kDayMs;

template <class Visit>
void for_each_format(Visit&& visit) {
    std::for_each(kFormats.begin(), kFormats.end(), visit);
    std::for_each(kReadOnlyFormats.begin(), kReadOnlyFormats.end(), visit);
}

std::optional<TextError> read(const Format& format, std::string_view text, bool named, Reading& reading) {
    reading.format = format.name;
    return format.read(format, text, named, reading);
}

bool is_believable(const Reading& reading, UnixMs now) {
    return credibility(reading, now) <= Credibility::believable;
}

// A number too long for 64 bits can pass for one of the shorter text formats.
bool is_surely_number(const Pasted& id) {
    return id.decimal && id.decimal->size() <= 21 && !id.decimal->starts_with('0');
}

void doubt(Reading& reading, const char* reason) {
    reading.remarks.push_back({"doubt", reason, true});
}

void doubt_number(const Pasted& id, bool named, UnixMs now, Reading& reading) {
    // A format that is named, or known from a link, does have IDs of its first days.
    const bool small = !named || reading.text.size() <= 12;
    if (id.looks_rounded()) {
        doubt(reading, "probably rounded by a spreadsheet");
    } else if (small && reading.time < reading.epoch_ms + kAfterEpochMs && !is_believable(reading, now)) {
        doubt(reading, "so small that it is probably a serial key or another number");
    }
}

// The usual text of a UUID that is written in either alphabet of Base64.
std::optional<std::string> uuid_in_base64(std::string_view text) {
    std::string url_safe{text};
    std::replace(url_safe.begin(), url_safe.end(), '+', '-');
    std::replace(url_safe.begin(), url_safe.end(), '/', '_');
    const auto id = TimeId::Text::decode(url_safe, "22 characters");
    return id ? std::optional{std::string{view(Uuid::to_text(*id))}} : std::nullopt;
}

// One TimeId in eight has the bits of some version, so those with no time count only if they are in wide use.
bool is_likely_uuid(const Reading& reading, UnixMs now) {
    return is_believable(reading, now) || reading.format == "uuid_v4" || reading.format == "uuid_v5" ||
           reading.format == "uuid_v3";
}

void add_readings(const Pasted& id, const Format& format, bool named, UnixMs now,
                  std::vector<Reading>& readings) {
    const auto add = [&](std::string_view text) {
        Reading reading;
        const bool fits = !read(format, text, named, reading);
        if (fits) {
            readings.push_back(std::move(reading));
        }
        return fits;
    };
    if (format.layout) {
        if (id.hex && (format.hex_text || id.marked_hex || (named && !id.decimal)) && add(*id.hex)) {
            readings.back().fit = id.marked_hex || id.decimal ? Fit::borrowed : Fit::exact;
        }
        if (id.decimal && add(*id.decimal)) {
            readings.back().fit = readings.back().text == *id.decimal ? Fit::exact : Fit::respelled;
            doubt_number(id, named || format.name == id.service_format, now, readings.back());
        }
        if (format.layout == kTsid && !id.only_number && !id.marked_hex && !is_surely_number(id)) {
            const auto number = Tsid::from_text(id.text);
            if (number && add(std::to_string(*number)) && !named && !is_believable(readings.back(), now)) {
                readings.pop_back();
            }
        }
    } else if (!id.only_number && (!id.marked_hex || id.text.size() * 4 == format.bits) && add(id.text)) {
        if (!named && is_surely_number(id) && !is_believable(readings.back(), now)) {
            readings.pop_back();
        }
    } else if (format.read == read_uuid && !id.only_number && !id.marked_hex) {
        if (const auto uuid = uuid_in_base64(id.text); uuid && add(*uuid)) {
            const bool url_safe = !kBase64Url.check(id.text);
            readings.back().fit = Fit::borrowed;
            readings.back().remarks.push_back({"encoding", url_safe ? "base64url" : "base64", true});
            if (!named && !is_likely_uuid(readings.back(), now)) {
                readings.pop_back();
            }
        }
    }
}

std::vector<Reading> read_as(const Pasted& id, const std::optional<Format>& format, UnixMs now) {
    std::vector<Reading> readings;
    if (format) {
        add_readings(id, *format, true, now, readings);
    } else {
        for_each_format([&](const Format& known) { add_readings(id, known, false, now, readings); });
    }
    return readings;
}

// Reads what follows a word such as "usr_" or "order-". Much text has such a start, so unless the format is
// named, the rest needs a believable date or a UUID's version.
void add_prefixed_readings(std::string_view text, const std::optional<Format>& format, UnixMs now,
                           std::vector<Reading>& readings) {
    const auto in_word = [](char c) { return c == '_' || (to_lower(c) >= 'a' && to_lower(c) <= 'z'); };
    const auto word =
        static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), in_word) - text.begin());
    const std::size_t before = readings.size();
    for (const std::size_t end : {text.substr(0, word).rfind('_'), word}) {
        if (readings.size() > before || end == 0 || end >= std::min(text.size(), std::size_t{64}) ||
            !(text[end] == '_' || text[end] == '-' || text[end] == ':')) {
            continue;
        }
        for (Reading& reading : read_as(Pasted::from_text(text.substr(end + 1)), format, now)) {
            if (reading.format != "typeid" &&
                (format || reading.fit == Fit::versioned || is_believable(reading, now))) {
                reading.remarks.push_back({"prefix", std::string{text.substr(0, end)}, true});
                readings.push_back(std::move(reading));
            }
        }
    }
}

// "usr_01ARZ…" is a ULID after a prefix, even if its bits make a TypeID with a time.
bool explains_whole_text(const Reading& reading, std::string_view text, UnixMs now) {
    return is_believable(reading, now) &&
           (reading.format != "typeid" || reading.fit == Fit::exact || text.front() != reading.text.front());
}

// A TimeId is written as a UUID is in Base64, and one random UUID in five has a believable date as a TimeId.
void doubt_base64(std::vector<Reading>& readings, UnixMs now) {
    const auto timeid = std::find_if(readings.begin(), readings.end(), [](const Reading& reading) {
        return reading.format == "timeid" && reading.fit == Fit::exact;
    });
    const auto uuid = std::find_if(readings.begin(), readings.end(), [](const Reading& reading) {
        return reading.format.starts_with("uuid") && reading.fit == Fit::borrowed;
    });
    if (timeid == readings.end() || uuid == readings.end()) {
        return;
    }
    if (credibility(*timeid, now) != Credibility::fresh) {
        doubt(*timeid, "it is also a UUID in Base64");
    }
    if (is_believable(*timeid, now)) {
        doubt(*uuid, "it is also a TimeId with a believable date");
    }
}

// Stable, so the table's order decides what is left.
void sort_by_plausibility(std::vector<Reading>& readings, std::string_view service_format, UnixMs now) {
    // One ULID in 32 looks like a UUID of version 1 or 6 by chance, and then has a date like any other
    // number.
    const bool recent_ulid = std::any_of(readings.begin(), readings.end(), [&](const Reading& reading) {
        return reading.format == "ulid" && is_believable(reading, now) && reading.time > now - kRecentMs;
    });
    const auto key = [&](const Reading& reading) {
        const Credibility date = credibility(reading, now);
        const bool own_version =
            reading.fit == Fit::versioned && !(date == Credibility::unbelievable && recent_ulid);
        const UnixMs age = date == Credibility::fresh ? std::abs(now - reading.time.value_or(now)) : 0;
        // Without a prefix, a TypeID is a ULID in lower case. So letter case counts before the table's order.
        return std::tuple{reading.format != service_format, !own_version, date, age, reading.fit};
    };
    for (auto next = readings.begin(); next != readings.end(); ++next) {
        const auto place =
            std::upper_bound(readings.begin(), next, *next,
                             [&](const Reading& a, const Reading& b) { return key(a) < key(b); });
        std::rotate(place, next, next + 1);
    }
    // Release 1.0 knew no TSIDs, and programs that take the first reading keep getting the same one.
    if (readings.size() > 1 && readings[0].format == "tsid") {
        std::swap(readings[0], readings[1]);
    }
}

// Searches for the format that takes a text after the fewest edits. It knows the formats only by their
// readers, whose errors tell a wrong length and point at a wrong character.
class ClosestFormat {
public:
    ClosestFormat(std::string_view text, UnixMs now) : text_(text), now_(now) {
        for (const char c : text.substr(0, kLongestText)) {
            // A character of UTF-8 counts once.
            if ((c & 0xC0) != 0x80) {
                padded_ += (c & 0x80) == 0 ? c : '?';
            }
        }
        size_ = padded_.size();
        padded_.resize(kLongestText, '0');
    }

    void consider(const Format& format) {
        const auto error = try_text(format, text_);
        if (!error) {
            return;
        }
        const std::size_t before = cost_;
        // The nearest lengths that the format has: a UUID has two.
        int lengths = 0;
        for (std::size_t edits = 0; lengths < 2 && edits * kEditCost < cost_; ++edits) {
            lengths += size_ + edits <= kLongestText && try_length(format, size_ + edits, edits) ? 1 : 0;
            lengths += edits > 0 && edits < size_ && try_length(format, size_ - edits, edits) ? 1 : 0;
        }
        if (cost_ < before || misfit.closest.empty()) {
            misfit.closest = format.name;
            misfit.error = *error;
        }
    }

    Misfit misfit{Misfit::Kind::bad_text};

private:
    static constexpr std::size_t kLongestText = 92;
    static constexpr std::size_t kMaxReplacements = 5;
    static constexpr std::size_t kEditCost = 2;
    // The formats with the widest alphabets would otherwise be the closest to nearly anything.
    static constexpr std::size_t kDoubtCost = 3;

    std::optional<TextError> try_text(const Format& format, std::string_view text) {
        if (!reading_.parts.empty()) {
            reading_ = {};
        }
        return read(format, text, false, reading_);
    }

    // Cuts or fills up the text. False if the format has no such length.
    bool try_length(const Format& format, std::size_t length, std::size_t edits) {
        const std::string_view text = std::string_view{padded_}.substr(0, length);
        const auto error = try_text(format, text);
        if (error && error->kind == TextError::Kind::length) {
            return false;
        }
        repair(format, std::string{text}, edits);
        // Unless it was at the end, a character that was lost or added shows where the text first goes wrong.
        if (error && edits == 1) {
            const auto position = static_cast<std::size_t>(error->where.data() - text.data());
            std::string whole = padded_.substr(0, size_);
            repair(format, length > size_ ? whole.insert(position, 1, '0') : whole.erase(position, 1), edits);
        }
        return true;
    }

    void repair(const Format& format, std::string text, std::size_t edits) {
        constexpr std::string_view kReplacements = "0-aA";
        const std::size_t most = edits + kMaxReplacements;
        for (std::size_t last = std::string::npos, tried = 0; edits <= most && edits * kEditCost < cost_;) {
            const auto error = try_text(format, text);
            if (!error) {
                const bool likely = reading_.fit == Fit::versioned || is_believable(reading_, now_);
                if (reading_.fit != Fit::borrowed) {
                    cost_ = std::min(cost_, edits * kEditCost + (likely ? 0 : kDoubtCost));
                }
                return;
            }
            const auto position = static_cast<std::size_t>(error->where.data() - text.data());
            tried = position == last ? tried + 1 : 0;
            if (error->kind != TextError::Kind::character || tried == kReplacements.size()) {
                return;
            }
            edits += tried == 0 ? 1 : 0;
            text[position] = kReplacements[tried];
            last = position;
        }
    }

    std::string_view text_;
    UnixMs now_;
    std::string padded_;  // the text's first `size_` characters, then zeros
    std::size_t size_;
    Reading reading_;
    std::size_t cost_ = kLongestText * kEditCost;
};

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

Parsed<Format> find_readable_format(std::string_view text) {
    for (const Format& format : kReadOnlyFormats) {
        if (equal_ignoring_case(format.name, trim(text))) {
            return format;
        }
    }
    return find_format(text);
}

std::vector<Reading> inspect(const Pasted& id, const std::optional<Format>& format, UnixMs now) {
    if (id.too_long()) {
        return {};
    }
    std::vector<Reading> readings = read_as(id, format, now);
    doubt_base64(readings, now);
    if (std::none_of(readings.begin(), readings.end(), [&](const Reading& reading) {
            return format || reading.fit == Fit::versioned || explains_whole_text(reading, id.text, now);
        })) {
        add_prefixed_readings(id.text, format, now, readings);
    }
    sort_by_plausibility(readings, id.service_format, now);
    // Many drivers fail on a year of five digits, so such a reading is given only if it is the best.
    if (!readings.empty()) {
        const auto unwanted = [&](const Reading& reading) { return format || reading.time >= kYear10000; };
        readings.erase(std::remove_if(readings.begin() + 1, readings.end(), unwanted), readings.end());
    }
    return readings;
}

Misfit explain_misfit(const Pasted& id, const std::optional<Format>& format, UnixMs now) {
    Misfit misfit{Misfit::Kind::bad_text};
    if (id.too_long()) {
        misfit.kind = Misfit::Kind::too_long;
    } else if (id.text.empty()) {
        misfit.kind = Misfit::Kind::empty;
    } else if (id.looks_like_float()) {
        misfit.kind = Misfit::Kind::lost_digits;
    } else if ((id.decimal || id.hex) && (!format || format->layout)) {
        misfit.kind = Misfit::Kind::out_of_range;
        misfit.max_id = format && format->layout ? format->layout->max_id() : misfit.max_id;
    } else if (format && format->layout == kTsid && id.text.size() == Tsid::Text::kLength) {
        const auto number = Tsid::from_text(id.text);
        misfit.kind = number ? Misfit::Kind::out_of_range : misfit.kind;
        misfit.closest = format->name;
        misfit.error = number.error();
    } else if (format) {
        Reading unused;
        misfit.closest = format->name;
        misfit.error = read(*format, id.text, true, unused)
                           .value_or(TextError{TextError::Kind::phrase, id.text, "the format's own text"});
    } else {
        ClosestFormat search{id.text, now};
        for_each_format([&](const Format& known) { search.consider(known); });
        misfit = search.misfit;
    }
    return misfit;
}

}  // namespace idgen
