#include "spellings.hpp"

#include "../formats/tsid.hpp"

namespace idgen {
namespace {

using Fit = Reading::Fit;
using Text = std::string_view;

std::size_t count_between(Text text, char first, char last) {
    return static_cast<std::size_t>(
        std::count_if(text.begin(), text.end(), [&](char c) { return c >= first && c <= last; }));
}

// A number too long for 64 bits can pass for one of the shorter text formats.
bool is_surely_number(const Pasted& id) {
    return id.decimal && id.decimal->size() <= 21 && !id.decimal->starts_with('0');
}

// 16 bytes in either alphabet of Base64.
std::optional<Uuid::Value> from_base64(Text text) {
    std::string url_safe{text};
    std::replace(url_safe.begin(), url_safe.end(), '+', '-');
    std::replace(url_safe.begin(), url_safe.end(), '/', '_');
    const auto id = TimeId::Text::decode(url_safe, "22 characters");
    return id ? std::optional{*id} : std::nullopt;
}

// .NET's Guid.ToByteArray() writes the first three groups with their low byte first.
Uuid::Value from_dotnet_order(Uuid::Value id) {
    std::reverse(id.begin(), id.begin() + 4);
    std::reverse(id.begin() + 4, id.begin() + 6);
    std::reverse(id.begin() + 6, id.begin() + 8);
    return id;
}

// Instagram writes an ID as a number in the digits of URL-safe Base64.
std::optional<std::uint64_t> from_shortcode(Text text) {
    constexpr std::size_t kLongest = 11;
    if (text.empty() || text.size() > kLongest || kBase64Url.check(text) ||
        (text.size() == kLongest && kBase64Url.value(text.front()) >= 8)) {
        return std::nullopt;
    }
    std::uint64_t number = 0;
    for (const char digit : text) {
        number = number << 6 | kBase64Url.value(digit);
    }
    return number;
}

// Hashes, trace IDs, GUIDs and tokens are 8, 16 or 20 bytes in hex, or 16 in Base64.
bool is_usual_for_random_bytes(Text text) {
    return ((text.size() == 16 || text.size() == 40) && !kHex.check(text)) || Uuid::from_text(text) ||
           from_base64(text);
}

// Adds the readings that a text has in one format.
class Speller {
public:
    Speller(const Pasted& id, const Format& format, bool named, UnixMs now, std::vector<Reading>& readings)
        : id_(id),
          format_(format),
          named_(named),
          known_(named || (format.name == id.source_format && !id.source_is_guess)),
          now_(now),
          readings_(readings) {}

    // With `rare`, every reading needs a believable date, unless the format is known.
    void read(bool rare) {
        const auto before = std::ssize(readings_);
        if (format_.layout) {
            read_number();
        } else if (!id_.only_number && (!id_.marked_hex || id_.text.size() * 4 == format_.bits)) {
            read_text();
        }
        if (rare && !known_) {
            constexpr UnixMs kYear2010 = 1'262'304'000'000;  // before all of those sources
            const auto unlikely = [&](const Reading& one) {
                return !is_believable(one, now_) || one.time < kYear2010;
            };
            readings_.erase(std::remove_if(readings_.begin() + before, readings_.end(), unlikely),
                            readings_.end());
        }
    }

private:
    void read_number() {
        if (id_.hex && (format_.hex_text || id_.marked_hex || (named_ && !id_.decimal)) && add(*id_.hex)) {
            last().fit = id_.marked_hex || id_.decimal ? Fit::borrowed : Fit::exact;
            last().may_be_chance = !known_ && !id_.marked_hex;
        }
        if (id_.decimal && add(*id_.decimal)) {
            last().fit = last().text == *id_.decimal ? Fit::exact : Fit::respelled;
        }
        if (id_.only_number || id_.marked_hex || is_surely_number(id_)) {
            return;
        }
        if (format_.layout == kTsid) {
            read_tsid_text();
        } else if (format_.layout == kInstagram) {
            read_shortcode();
        }
    }

    void read_tsid_text() {
        const auto number = Tsid::from_text(id_.text);
        if (number && add(std::to_string(*number))) {
            const bool one_case =
                count_between(id_.text, 'a', 'z') == 0 || count_between(id_.text, 'A', 'Z') == 0;
            keep_if(named_ || (one_case && is_believable(last(), now_)));
        }
    }

    // Any short word is a shortcode, so outside a link it must look random, and have a believable date.
    void read_shortcode() {
        const auto number = from_shortcode(id_.text);
        if (number && add(std::to_string(*number), "shortcode")) {
            const bool random = id_.text.size() >= 10 && count_between(id_.text.substr(1), 'A', 'Z') > 0 &&
                                count_between(id_.text, 'a', 'z') > 0;
            last().may_be_chance = !known_;
            keep_if(id_.source_format == format_.name || (random && is_believable(last(), now_)));
        }
    }

    void read_text() {
        const bool as_written = add(id_.text);
        if (as_written) {
            const bool is_uuid = last().fit == Fit::versioned;
            last().may_be_chance =
                !known_ && last().time &&
                (is_uuid ? id_.text.size() == 32 && is_rare_uuid() : is_usual_for_random_bytes(id_.text));
            keep_if(known_ || !is_surely_number(id_) || is_believable(last(), now_));
        }
        if (format_.read == read_uuid) {
            read_encoded_uuid();
        } else if (format_.name == "ksuid") {
            read_ksuid_in_hex();
        }
    }

    // One TimeId in eight has the bits of some version.
    void read_encoded_uuid() {
        const Parsed<Uuid::Value> written = Uuid::from_text(id_.text);
        const std::optional<Uuid::Value> uuid = written ? *written : from_base64(id_.text);
        if (!uuid) {
            return;
        }
        const std::string base64 = kBase64Url.check(id_.text) ? "base64" : "base64url";
        if (!written && add(view(Uuid::to_text(*uuid)), base64)) {
            last().may_be_chance = !known_ && id_.source_format != "uuid" && last().time && is_rare_uuid();
            keep_if(named_ || id_.source_format == "uuid" || is_likely_uuid(last(), now_));
        }
        if (add(view(Uuid::to_text(from_dotnet_order(*uuid))), written ? "dotnet" : base64 + ", dotnet")) {
            keep_if(is_believable(last(), now_));
        }
    }

    void read_ksuid_in_hex() {
        const auto bytes = BitText<Ksuid::kSize, kHex>::decode(id_.text, "40 hex digits");
        if (bytes && add(view(Ksuid::to_text(*bytes)), "hex")) {
            last().may_be_chance = !known_;
            keep_if(named_ || is_believable(last(), now_));
        }
    }

    // `text` is the format's own, which the input may have had in another `encoding`.
    bool add(Text text, const std::string& encoding = {}) {
        Reading reading;
        reading.format = format_.name;
        if (format_.read(format_, text, named_, reading)) {
            return false;
        }
        if (!encoding.empty()) {
            reading.fit = Fit::borrowed;
            reading.remarks.push_back({"encoding", encoding, true});
        }
        readings_.push_back(std::move(reading));
        return true;
    }

    // Without their hyphens, the other versions with a time are met less often than hashes that pass for
    // them.
    bool is_rare_uuid() const { return format_.name != "uuid_v7"; }

    Reading& last() { return readings_.back(); }

    void keep_if(bool wanted) {
        if (!wanted) {
            readings_.pop_back();
        }
    }

    const Pasted& id_;
    const Format& format_;
    bool named_;
    bool known_;  // named, or known from a link
    UnixMs now_;
    std::vector<Reading>& readings_;
};

std::vector<Reading> read_whole(const Pasted& id, const std::optional<Format>& format, UnixMs now) {
    std::vector<Reading> readings;
    const auto read_as = [&](std::span<const Format> formats, bool rare) {
        for (const Format& one : formats) {
            Speller{id, one, format.has_value(), now, readings}.read(rare);
        }
    };
    if (format) {
        read_as({&*format, 1}, false);
    } else {
        read_as(kFormats, false);
        read_as(kOtherUuids, false);
        read_as(kSources, true);
    }
    return readings;
}

// "usr_01ARZ…" is a ULID after a prefix, even if its bits make a TypeID with a time.
bool explains_whole_text(const Reading& reading, Text text, UnixMs now) {
    return reading.fit == Fit::versioned ||
           (is_believable(reading, now) && (reading.format != "typeid" || reading.fit == Fit::exact ||
                                            text.front() != reading.text.front()));
}

// Reads what follows words such as "usr_" or "sales-order-". Much text has such a start, so the rest needs a
// believable date or a UUID's version, unless the format is named and the words have no digit.
void add_prefixed_readings(Text text, const std::optional<Format>& format, UnixMs now,
                           std::vector<Reading>& readings) {
    constexpr std::size_t kLongestPrefix = 63;
    // A NanoID, which is what else the text can be, has digits everywhere.
    const bool takes_digits = readings.empty();
    const std::size_t before = readings.size();
    bool has_digit = false;
    for (std::size_t end = 0; end < std::min(text.size(), kLongestPrefix + 1) && readings.size() == before;
         ++end) {
        const char c = to_lower(text[end]);
        has_digit = has_digit || is_digit(c);
        if ((c >= 'a' && c <= 'z') || (end == 0 && c == '_') || (end > 0 && takes_digits && is_digit(c))) {
            continue;
        }
        if (end == 0 || (c != '_' && c != '-' && c != ':')) {
            return;
        }
        const Pasted rest = Pasted::from_text(text.substr(end + 1));
        if (rest.in_field || rest.several) {
            continue;
        }
        for (Reading& reading : read_whole(rest, format, now)) {
            if (reading.format != "typeid" && reading.remark("encoding") != "shortcode" &&
                ((format && !has_digit) || reading.fit == Fit::versioned || is_believable(reading, now))) {
                reading.remarks.push_back({"prefix", std::string{text.substr(0, end)}, true});
                readings.push_back(std::move(reading));
            }
        }
    }
}

}  // namespace

bool is_likely_uuid(const Reading& reading, UnixMs now) {
    return reading.format.starts_with("uuid_") &&
           (is_believable(reading, now) || reading.format == "uuid_v4" || reading.format == "uuid_v5" ||
            reading.format == "uuid_v3");
}

std::vector<Reading> read_spellings(const Pasted& id, const std::optional<Format>& format, UnixMs now) {
    std::vector<Reading> readings = read_whole(id, format, now);
    if (std::none_of(readings.begin(), readings.end(), [&](const Reading& reading) {
            return format || explains_whole_text(reading, id.text, now);
        })) {
        add_prefixed_readings(id.text, format, now, readings);
    }
    return readings;
}

}  // namespace idgen
