#include "reading.hpp"

#include <charconv>

#include "../formats/formats.hpp"
#include "../formats/nanoid.hpp"
#include "../formats/typeid.hpp"

namespace idgen {
namespace {

using Kind = Field::Kind;
using Fit = Reading::Fit;

// The start of the year 294277, where PostgreSQL's times end.
constexpr UnixMs kEndOfTime = 9'224'318'016'000'000;
constexpr UnixMs kGregorianEpochMs = -12'219'292'800'000;
constexpr unsigned kExactJsonBits = 53;

std::uint64_t number_of(std::string_view bits) {
    std::uint64_t number = 0;
    for (const char bit : bits) {
        number = number << 1 | (bit == '1' ? 1U : 0U);
    }
    return number;
}

std::string bits_of(std::uint64_t number, unsigned count) {
    std::string bits;
    while (count-- > 0) {
        bits += (number >> count & 1) != 0 ? '1' : '0';
    }
    return bits;
}

// Whole bytes, the first filled up with zero bits.
std::string hex_of(std::string bits, std::string_view between_bytes) {
    bits.insert(0, (8 - bits.size() % 8) % 8, '0');
    std::string hex;
    for (std::size_t i = 0; i < bits.size(); i += 4) {
        hex += i > 0 && i % 8 == 0 ? between_bytes : "";
        hex += kHex.digit(number_of(std::string_view{bits}.substr(i, 4)));
    }
    return hex;
}

// Cuts an ID into fields, from the most significant bit down, and adds each to a reading.
class Cutter {
public:
    Cutter(const std::uint8_t* id, std::size_t size, Reading& reading) : reading_(reading) {
        for (std::size_t i = 0; i < size; ++i) {
            rest_ += bits_of(id[i], 8);
        }
    }

    // Returns the field's low 64 bits.
    std::uint64_t cut(const Field& field) {
        if (field.bits == 0) {
            return 0;
        }
        const std::string bits = rest_.substr(0, field.bits);
        rest_.erase(0, field.bits);
        const std::string value = field.kind == Kind::bytes     ? "\\x" + hex_of(bits, "")
                                  : field.kind == Kind::address ? hex_of(bits, ":")
                                                                : std::to_string(number_of(bits));
        reading_.parts.push_back({field, bits, value});
        if (field.kind != Kind::time && field.kind != Kind::filler) {
            reading_.components.push_back(
                {field.name, value, field.kind != Kind::number || field.bits > kExactJsonBits});
        }
        return number_of(bits);
    }

    void cut_all(const Fields& fields) {
        for (const Field& field : fields) {
            cut(field);
        }
    }

    void cut_time(const TimeRange& range) {
        const auto bits = static_cast<unsigned>(std::countr_zero(static_cast<std::uint64_t>(range.ticks)));
        reading_.time = range.start_of(cut({"time", bits, Kind::time}));
        reading_.epoch_ms = range.first_ms;
        reading_.parts.back().value += range.tick_ms == 1 ? " ms"
                                       : range.tick_ms == 1000
                                           ? " s"
                                           : " x " + std::to_string(range.tick_ms) + " ms";
    }

private:
    std::string rest_;
    Reading& reading_;
};

// The components are those of snowflake_parse, which has every one of them in every layout.
void cut_snowflake(Cutter& cutter, const Layout& layout, std::int64_t id, Reading& reading) {
    const Field sequence{"sequence", layout.sequence_bits};
    cutter.cut(layout.sequence_first ? sequence : Field{});
    cutter.cut({layout.splits_node() ? "datacenter_id" : "node_id",
                unsigned{layout.node_bits} - layout.worker_bits});
    cutter.cut({"worker_id", layout.worker_bits});
    cutter.cut(layout.sequence_first ? Field{} : sequence);
    if (!layout.splits_node()) {
        reading.components.push_back({"datacenter_id", std::nullopt, false});
        reading.components.push_back({"worker_id", std::nullopt, false});
    }
    if (layout.splits_node() || layout.node_bits == 0) {
        reading.components.push_back({"node_id", std::to_string(layout.node_of(id)), false});
    }
}

// RFC 9562, sections 5.1 and 5.6: versions 1 and 6 hold the same count of 100 ns, in another order.
void cut_gregorian_uuid(Cutter& cutter, unsigned version, Reading& reading) {
    const std::uint64_t first = cutter.cut({version == 1 ? "time_low" : "time_high", 32, Kind::time});
    const std::uint64_t middle = cutter.cut({"time_mid", 16, Kind::time});
    cutter.cut({"version", 4});
    const std::uint64_t last = cutter.cut({version == 1 ? "time_high" : "time_low", 12, Kind::time});
    cutter.cut_all({{{"variant", 2, Kind::filler}, {"clock_sequence", 14}, {"node", 48, Kind::address}}});
    const std::uint64_t count =
        version == 1 ? last << 48 | middle << 32 | first : first << 28 | middle << 12 | last;
    reading.time = kGregorianEpochMs + static_cast<UnixMs>(count / 10'000);
    reading.microseconds = static_cast<unsigned>(count % 10'000 / 10);
    reading.epoch_ms = kGregorianEpochMs;
}

// Only version 7 and, if `gregorian`, versions 1 and 6 are read for their time.
void cut_uuid(const Uuid::Value& id, bool gregorian, Reading& reading) {
    Cutter cutter{id.data(), id.size(), reading};
    const unsigned version = Uuid::version(id);
    const Field variant{"variant", 2, Kind::filler};
    if (version == 7) {
        cutter.cut_time(UuidV7::kTime);
        cutter.cut_all({{{"version", 4}, {"rand_a", 12}, variant, {"rand_b", 62}}});
    } else if (gregorian && (version == 1 || version == 6)) {
        cut_gregorian_uuid(cutter, version, reading);
    } else if (version >= 1 && version <= 8) {
        const char* rest = version == 4 ? "random" : version == 3 || version == 5 ? "hash" : "data";
        cutter.cut({rest, 48, Kind::filler});
        cutter.cut_all({{{"version", 4}, {rest, 12, Kind::filler}, variant, {rest, 62, Kind::filler}}});
    } else {
        cutter.cut({"data", 64, Kind::filler});
        cutter.cut({"data", 64, Kind::filler});
    }
}

}  // namespace

std::optional<TextError> read_fields(const Format& format, const std::uint8_t* id, std::string_view canonical,
                                     std::string_view text, bool named, Reading& reading) {
    Cutter cutter{id, format.bits / 8, reading};
    if (format.time) {
        cutter.cut_time(*format.time);
    }
    if (!named && reading.time >= kEndOfTime) {
        return TextError{TextError::Kind::character, text, "0, since a later time is beyond the calendar"};
    }
    cutter.cut_all(format.fields);
    reading.text = canonical;
    reading.fit = text == canonical                 ? Fit::exact
                  : text.size() == canonical.size() ? Fit::respelled
                                                    : Fit::borrowed;
    return std::nullopt;
}

std::optional<TextError> read_decimal(const Format& format, std::string_view text, bool /*named*/,
                                      Reading& reading) {
    constexpr static Alphabet kDecimal{"0123456789", "a digit"};
    if (const auto error = kDecimal.check(text)) {
        return error;
    }
    std::int64_t id = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), id).ec != std::errc{} || !format.layout ||
        !format.layout->holds(id)) {
        return TextError{TextError::Kind::phrase, text, "a number that the layout holds"};
    }
    const Layout& layout = *format.layout;
    Bytes<8> bytes;
    store_word(bytes, 0, static_cast<std::uint64_t>(id));
    Cutter cutter{bytes.data(), bytes.size(), reading};
    cutter.cut({layout.bits() == 63 ? "sign" : "unused", 64 - layout.bits(), Kind::filler});
    cutter.cut_time(layout.time());
    if (format.fields.front().bits > 0) {
        cutter.cut_all(format.fields);
    } else {
        cut_snowflake(cutter, layout, id, reading);
    }
    reading.text = std::to_string(id);
    if (format.name == kCustomFormatName) {
        reading.format = layout.to_text();
    }
    return std::nullopt;
}

// The format "uuid" stands for those without a version; by name, for all.
std::optional<TextError> read_uuid(const Format& format, std::string_view text, bool named,
                                   Reading& reading) {
    const auto id = Uuid::from_text(text);
    if (!id) {
        return id.error();
    }
    const unsigned version = Uuid::version(*id);
    const bool versioned = version >= 1 && version <= 8;
    reading.format = versioned ? "uuid_v" + std::to_string(version) : "uuid";
    if (reading.format != format.name && !(named && format.name == "uuid")) {
        return TextError{TextError::Kind::phrase, text, "a UUID of that version"};
    }
    cut_uuid(*id, true, reading);
    reading.text = view(Uuid::to_text(*id));
    reading.fit = versioned ? Fit::versioned : text == reading.text ? Fit::exact : Fit::respelled;
    return std::nullopt;
}

std::optional<TextError> read_typeid(const Format& /*format*/, std::string_view text, bool named,
                                     Reading& reading) {
    std::string lower{text};
    std::transform(lower.begin(), lower.end(), lower.begin(), to_lower);
    const auto id = TypeId::from_text(lower);
    if (!id) {
        TextError error = id.error();
        error.where =
            text.substr(static_cast<std::size_t>(error.where.data() - lower.data()), error.where.size());
        return error;
    }
    if (!named && id->prefix.empty() && !UuidV7::holds(id->uuid)) {
        return TextError{TextError::Kind::phrase, text, "a prefix, or a UUID of version 7"};
    }
    cut_uuid(id->uuid, false, reading);
    reading.components = {{"prefix", std::string{id->prefix}, true},
                          {"uuid", std::string{view(Uuid::to_text(id->uuid))}, true}};
    reading.fit = text == lower ? Fit::exact : Fit::respelled;
    reading.text = lower;
    return std::nullopt;
}

// Any word would pass for a NanoID of its size, so other sizes need the format's name.
std::optional<TextError> read_nanoid(const Format& /*format*/, std::string_view text, bool named,
                                     Reading& reading) {
    const Alphabet& alphabet = NanoId::kDefaultAlphabet;
    if (named ? text.empty() || text.size() > 1024 : text.size() != NanoId::kDefaultSize) {
        return alphabet.wrong_length(text, named ? "1 to 1024 characters" : "21 characters");
    }
    if (const auto error = alphabet.check(text)) {
        return error;
    }
    std::string bits;
    for (const char c : text) {
        bits += bits_of(alphabet.value(c), 6);
    }
    reading.parts.push_back({{"random", static_cast<unsigned>(bits.size()), Kind::filler},
                             bits,
                             std::to_string(text.size()) + " characters of 6 bits"});
    reading.text = text;
    return std::nullopt;
}

// A TID is a zero bit, 53 bits of Unix microseconds and a clock ID.
std::optional<TextError> read_bluesky(const Format& /*format*/, std::string_view text, bool /*named*/,
                                      Reading& reading) {
    static constexpr Alphabet kDigits{"234567abcdefghijklmnopqrstuvwxyz",
                                      "a digit from 2 to 7, or a lower-case letter"};
    const auto id = BitText<8, kDigits, Padding::front>::decode(text, "13 characters");
    if (!id && (text.size() != 13 || kDigits.check(text))) {
        return id.error();
    }
    if (!id || id->front() > 0x7F) {
        return TextError{TextError::Kind::character, text, "2 to 7, a or b, since the first bit is zero"};
    }
    Cutter cutter{id->data(), id->size(), reading};
    cutter.cut({"sign", 1, Kind::filler});
    const std::uint64_t microseconds = cutter.cut({"time", 53, Kind::time});
    reading.parts.back().value += " us";
    cutter.cut({"clock_id", 10});
    reading.time = static_cast<UnixMs>(microseconds / 1000);
    reading.microseconds = static_cast<unsigned>(microseconds % 1000);
    reading.text = text;
    return std::nullopt;
}

std::optional<TextError> read_firebase(const Format& format, std::string_view text, bool named,
                                       Reading& reading) {
    static constexpr Alphabet kDigits{"-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz",
                                      "a letter, a digit, \"-\" or \"_\""};
    const auto id = BitText<15, kDigits>::decode(text, "20 characters");
    return id ? read_fields(format, id->data(), text, text, named, reading) : id.error();
}

// The drafts left it to each implementation how to spend the bits after the seconds.
std::optional<TextError> read_draft_uuid(const Format& /*format*/, std::string_view text, bool /*named*/,
                                         Reading& reading) {
    const auto id = Uuid::from_text(text);
    if (!id || !UuidV7::holds(*id)) {
        return id ? TextError{TextError::Kind::phrase, text, "a UUID of version 7"} : id.error();
    }
    Cutter cutter{id->data(), id->size(), reading};
    cutter.cut_time({0, 1000, std::int64_t{1} << 36});
    cutter.cut({"subsec_a", 12});
    cutter.cut_all({{{"version", 4}, {"subsec_b", 12}, {"variant", 2, Kind::filler}, {"rest", 62}}});
    reading.text = view(Uuid::to_text(*id));
    reading.fit = Fit::versioned;
    return std::nullopt;
}

std::string_view Reading::remark(std::string_view name) const {
    for (const Component& found : remarks) {
        if (found.name == name && found.value) {
            return *found.value;
        }
    }
    return {};
}

void Reading::doubt(std::string reason) {
    if (remark("doubt").empty()) {
        remarks.push_back({"doubt", std::move(reason), true});
    }
}

// No value has a character that needs escaping, but for the backslash that starts bytes.
std::string Reading::components_json() const {
    std::string json = "{";
    std::vector<Component> all = components;
    all.insert(all.end(), remarks.begin(), remarks.end());
    for (const Component& component : all) {
        json.append(json.size() > 1 ? ", \"" : "\"").append(component.name).append("\": ");
        if (component.value && component.quoted) {
            json.append(component.value->starts_with('\\') ? "\"\\" : "\"").append(*component.value) += '"';
        } else {
            json += component.value.value_or("null");
        }
    }
    return json + '}';
}

}  // namespace idgen
