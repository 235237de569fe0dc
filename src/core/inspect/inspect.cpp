#include "inspect.hpp"

#include <cstdlib>
#include <tuple>

namespace idgen {
namespace {

using Fit = Reading::Fit;

constexpr UnixMs kDayMs = 86'400'000;
constexpr UnixMs kYear2000 = 946'684'800'000;
constexpr UnixMs kYear10000 = 253'402'300'800'000;
constexpr UnixMs kRecentMs = 3653 * kDayMs;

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
        if (id.decimal && add(*id.decimal) && readings.back().text != *id.decimal) {
            readings.back().fit = Fit::respelled;
        }
    } else if (!id.only_number && (!id.marked_hex || id.text.size() * 4 == format.bits) && add(id.text)) {
        if (!named && is_surely_number(id) && !is_believable(readings.back(), now)) {
            readings.pop_back();
        }
    }
}

// Stable, so the table's order decides what is left.
void sort_by_plausibility(std::vector<Reading>& readings, UnixMs now) {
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
        return std::tuple{!own_version, date, age, reading.fit};
    };
    for (auto next = readings.begin(); next != readings.end(); ++next) {
        const auto place =
            std::upper_bound(readings.begin(), next, *next,
                             [&](const Reading& a, const Reading& b) { return key(a) < key(b); });
        std::rotate(place, next, next + 1);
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
    // Every small number reads as a moment just after the epoch.
    return time >= std::max(kYear2000, reading.epoch_ms + 30 * kDayMs) ? Credibility::believable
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
    std::vector<Reading> readings;
    if (format) {
        add_readings(id, *format, true, now, readings);
    } else {
        for_each_format([&](const Format& known) { add_readings(id, known, false, now, readings); });
    }
    sort_by_plausibility(readings, now);
    // Many drivers fail on a year of five digits, so such a reading is given only if it is the best.
    if (!readings.empty()) {
        const auto unwanted = [&](const Reading& reading) { return format || reading.time >= kYear10000; };
        readings.erase(std::remove_if(readings.begin() + 1, readings.end(), unwanted), readings.end());
    }
    return readings;
}

Misfit explain_misfit(const Pasted& id, const std::optional<Format>& format, UnixMs now) {
    Misfit misfit{Misfit::Kind::bad_text};
    if (id.text.empty()) {
        misfit.kind = Misfit::Kind::empty;
    } else if (id.looks_like_float()) {
        misfit.kind = Misfit::Kind::lost_digits;
    } else if ((id.decimal || id.hex) && (!format || format->layout)) {
        misfit.kind = Misfit::Kind::out_of_range;
        misfit.max_id = format && format->layout ? format->layout->max_id() : misfit.max_id;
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
