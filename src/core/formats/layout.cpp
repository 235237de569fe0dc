#include "layout.hpp"

#include <charconv>

namespace idgen {
namespace {

constexpr UnixMs kEndOfEpochs = 253'402'300'800'000;  // the year 10000

enum Key : std::size_t { kEpoch, kTick, kTime, kNode, kDatacenter, kWorker, kSequence, kKeyCount };
constexpr std::array<std::string_view, kKeyCount> kKeyNames{"epoch",      "tick",   "time",    "node",
                                                            "datacenter", "worker", "sequence"};

struct Term {
    std::size_t position = 0;  // from 1, or 0 if the description leaves the key out
    std::int64_t value = 0;
};
using TermsByKey = std::array<Term, kKeyCount>;

TextError wrong(std::string_view where, const char* expected) {
    return {TextError::Kind::phrase, where, expected};
}

std::optional<std::int64_t> read_number(std::string_view text) {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional{value} : std::nullopt;
}

Parsed<std::int64_t> read_value(Key key, std::string_view text, std::string_view term) {
    if (key == kEpoch) {
        // Eight digits are far likelier a date without hyphens, and ten Unix seconds, than a time in 1970.
        const bool is_number = text.size() != 8 && text.size() != 10 && read_number(text);
        if (const auto epoch = is_number ? read_number(text) : from_iso_time(text)) {
            return *epoch;
        }
        return wrong(term, "an epoch such as 2025-01-01, 2025-01-01T12:00:00Z or Unix milliseconds");
    }
    if (key == kTick) {
        if (equal_ignoring_case(text, "1ms") || equal_ignoring_case(text, "10ms")) {
            return text.size() == 3 ? 1 : 10;
        }
        if (equal_ignoring_case(text, "1s") || equal_ignoring_case(text, "1000ms")) {
            return Layout::kTickOfSeconds;
        }
        return wrong(term, "tick=1ms, tick=10ms or tick=1s");
    }
    if (const auto bits = read_number(text); bits && *bits >= 0 && *bits <= 63) {
        return *bits;
    }
    return wrong(term, "a number of bits from 0 to 63");
}

constexpr bool is_separator(char c) {
    return is_space(c) || c == ',';
}

// The length of the value that `text` starts with. A space before a digit stays in it, as in a date and time.
std::size_t value_length(std::string_view text) {
    std::size_t end = 0;
    while (end < text.size() && (!is_separator(text[end]) ||
                                 (text[end] == ' ' && end + 1 < text.size() && is_digit(text[end + 1])))) {
        ++end;
    }
    return end;
}

Parsed<TermsByKey> read_terms(std::string_view text) {
    TermsByKey terms{};
    for (std::size_t position = 1; !text.empty(); ++position) {
        const std::size_t equals = text.find('=');
        if (equals == std::string_view::npos) {
            return wrong(text, position == 1 ? "a preset's name or key=value pairs" : "key=value");
        }
        const std::string_view name = trim(text.substr(0, equals));
        const std::string_view rest = trim(text.substr(equals + 1));
        const std::string_view value = rest.substr(0, value_length(rest));
        const std::string_view term{text.data(), value.data() + value.size()};
        const auto key =
            static_cast<Key>(std::find_if(kKeyNames.begin(), kKeyNames.end(),
                                          [&](auto known) { return equal_ignoring_case(name, known); }) -
                             kKeyNames.begin());
        if (key == kKeyCount) {
            return wrong(name, "epoch, tick, time, node, datacenter, worker or sequence");
        }
        if (terms[key].position != 0) {
            return wrong(term, "each key at most once");
        }
        const auto number = read_value(key, value, term);
        if (!number) {
            return number.error();
        }
        terms[key] = {position, *number};
        text.remove_prefix(term.size());
        while (!text.empty() && is_separator(text.front())) {
            text.remove_prefix(1);
        }
    }
    return terms;
}

Parsed<Layout> assemble(const TermsByKey& terms, std::string_view text) {
    const auto given = [&](Key key) { return terms[key].position != 0; };
    const auto before = [&](Key a, Key b) {
        return given(a) && given(b) && terms[a].position < terms[b].position;
    };
    const auto value = [&](Key key, std::uint8_t otherwise) {
        return given(key) ? static_cast<std::uint8_t>(terms[key].value) : otherwise;
    };
    if (given(kNode) && (given(kDatacenter) || given(kWorker))) {
        return wrong(text, "either node, or datacenter and worker");
    }
    if (before(kNode, kTime) || before(kDatacenter, kTime) || before(kWorker, kTime) ||
        before(kSequence, kTime)) {
        return wrong(text, "time before the other fields");
    }
    if (before(kWorker, kDatacenter) || (before(kDatacenter, kSequence) && before(kSequence, kWorker))) {
        return wrong(text, "worker right after datacenter");
    }

    Layout layout = kTwitter;
    layout.epoch_ms = given(kEpoch) ? terms[kEpoch].value : layout.epoch_ms;
    layout.tick_ms = value(kTick, layout.tick_ms);
    layout.time_bits = value(kTime, layout.time_bits);
    layout.sequence_bits = value(kSequence, layout.sequence_bits);
    const std::uint8_t worker = value(kWorker, kTwitter.worker_bits);
    const std::uint8_t datacenter = value(kDatacenter, kTwitter.node_bits - kTwitter.worker_bits);
    layout.node_bits = value(kNode, static_cast<std::uint8_t>(datacenter + worker));
    layout.worker_bits = given(kNode) || datacenter == 0 ? 0 : worker;
    layout.sequence_first =
        layout.node_bits > 0 &&
        (before(kSequence, kNode) || before(kSequence, kDatacenter) || before(kSequence, kWorker));
    if (const char* flaw = layout.flaw()) {
        return wrong(text, flaw);
    }
    return layout;
}

}  // namespace

const char* Layout::flaw() const {
    if (bits() == 64 && time_bits == 42) {
        return "time=41, since a description with 42 bits of time counts the sign bit, which stays zero";
    }
    if (bits() == 64 && time_bits == 32) {
        return "time=31, since a description with 32 bits of time counts the sign bit, which stays zero";
    }
    if (bits() > 63) {
        return "fields that add up to at most 63 bits, which leaves the sign bit zero";
    }
    if (time_bits < 1 || time_bits > 52 || time().ticks > kLongestSpanMs / time().tick_ms) {
        return "1 to 52 bits of time, or at most 48 with tick=10ms and 42 with tick=1s";
    }
    if (sequence_bits < 1 || sequence_bits > kMaxSequenceBits) {
        return "1 to 22 bits of sequence";
    }
    if (node_bits > kMaxNodeBits) {
        return "at most 30 bits of node";
    }
    if ((splits_node() && worker_bits >= node_bits) || (sequence_first && node_bits == 0) || reserved != 0) {
        return "a node that is wider than its worker part, and no other fields";
    }
    if (epoch_ms < 0 || epoch_ms >= kEndOfEpochs) {
        return "an epoch in the years 1970 to 9999";
    }
    if ((tick_ms != 1 && tick_ms != 10 && tick_ms != kTickOfSeconds) || epoch_ms % time().tick_ms != 0) {
        return "a tick of 1ms, 10ms or 1s, and an epoch that is a multiple of it";
    }
    return nullptr;
}

std::string Layout::to_text() const {
    for (const Preset& preset : kPresets) {
        if (preset.prints_as_name && preset.layout == *this) {
            return std::string{preset.name};
        }
    }
    const auto term = [](Key key, int value) {
        return ' ' + std::string{kKeyNames[key]} + '=' + std::to_string(value);
    };
    std::string epoch = to_iso_time(epoch_ms);
    if (epoch.ends_with("T00:00:00.000Z")) {
        epoch.resize(epoch.find('T'));
    }
    const std::string node = splits_node()
                                 ? term(kDatacenter, node_bits - worker_bits) + term(kWorker, worker_bits)
                                 : term(kNode, node_bits);
    const std::string sequence = term(kSequence, sequence_bits);
    const char* tick = tick_ms == kTickOfSeconds ? " tick=1s" : tick_ms == 10 ? " tick=10ms" : "";
    return "epoch=" + epoch + tick + term(kTime, time_bits) +
           (sequence_first ? sequence + node : node + sequence);
}

Parsed<Layout> Layout::from_text(std::string_view text) {
    text = trim(text);
    for (const Preset& preset : kPresets) {
        if (equal_ignoring_case(text, preset.name)) {
            return preset.layout;
        }
    }
    if (text.empty()) {
        return wrong(text, "a preset's name or key=value pairs");
    }
    const auto terms = read_terms(text);
    return terms ? assemble(*terms, text) : terms.error();
}

}  // namespace idgen
