// The libFuzzer target. Every parser of the core reads each input, and what one accepts must survive being
// written and read again. With --inspect, which is far slower, the input is an ID as it might be pasted, and
// perhaps a format on a second line. With --files, it is a column's name on one line, and then a file.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "cli/inspect/entries.hpp"
#include "core/formats/tsid.hpp"
#include "core/formats/typeid.hpp"
#include "core/inspect/column.hpp"
#include "library/json.hpp"

#define CHECK(condition)                                                 \
    do {                                                                 \
        if (!(condition)) {                                              \
            std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
            std::abort();                                                \
        }                                                                \
    } while (false)

namespace idgen {
namespace {

using Text = std::string_view;

constexpr UnixMs kNow = 1'790'000'000'000;

bool is_part_of(Text part, Text text) {
    return part.data() >= text.data() && part.data() + part.size() <= text.data() + text.size();
}

// The server makes its message from these pointers.
void check_error(const TextError& error, Text text) {
    CHECK(std::strlen(error.expected) > 0);
    CHECK(is_part_of(error.where, text));
    CHECK(error.kind != TextError::Kind::character || !error.where.empty());
}

template <class T>
bool accepted(const Parsed<T>& parsed, Text text) {
    if (!parsed) {
        check_error(parsed.error(), text);
    }
    return static_cast<bool>(parsed);
}

// With `one_spelling`, a text of the canonical length can differ from it only in case.
template <class Read, class Write>
void round_trip(Text text, Read read, Write write, bool one_spelling = true) {
    if (const auto id = read(text); accepted(id, text)) {
        const auto written = write(*id);
        const auto again = read(view(written));
        CHECK(again && *again == *id);
        CHECK(!one_spelling || trim(text).size() != written.size() ||
              equal_ignoring_case(trim(text), view(written)));
    }
}

template <class... F>
void check_codecs(Text text) {
    (round_trip(text, F::from_text, F::to_text), ...);
}

void check_ids(Text text) {
    check_codecs<Uuid, ObjectId, Xid, SnowCrystal, TimeId, Ksuid, SmallTimeId>(text);
    round_trip(text, Ulid::from_text, Ulid::to_text, text.find_first_of("ILOilo") == Text::npos);
    round_trip(text, Tsid::from_text, Tsid::to_text, text.find_first_of("ILOilo") == Text::npos);
    round_trip(text, SnowCrystal::from_base64url, SnowCrystal::to_base64url);
    if (const auto id = TypeId::from_text(text); accepted(id, text)) {
        CHECK(view(id->to_text()) == text);
    }
}

void check_address(Text text) {
    if (const auto node = SnowCrystal::node_from_text(text); accepted(node, text)) {
        std::string digits{trim(text)};
        std::erase_if(digits, [](char c) { return c == ':' || c == '-' || c == '.'; });
        CHECK(digits.size() == 12 && std::strtoull(digits.c_str(), nullptr, 16) == *node);
    }
}

void check_time(Text text) {
    if (const auto time = from_iso_time(text)) {
        CHECK(from_iso_time(to_iso_time(*time)) == time);
    }
}

void check_layout(Text text) {
    if (const auto layout = Layout::from_text(text); accepted(layout, text)) {
        CHECK(layout->flaw() == nullptr);
        const std::string written = layout->to_text();
        const auto again = Layout::from_text(written);
        CHECK(again && *again == *layout);
        const UnixMs last = layout->time().last_ms();
        CHECK(layout->make(last, layout->max_node(), layout->max_sequence()) == layout->max_id());
        CHECK(layout->time_of(layout->max_id()) == last);
    }
}

std::optional<Format> format_named(Text name) {
    const Parsed<Format> format = find_readable_format(name);
    return accepted(format, name) ? std::optional{*format} : std::nullopt;
}

// A reading's format and text must name the same reading.
void check_reading(Reading reading) {
    CHECK(library::is_json(reading.components_json()));
    CHECK(credibility(reading, kNow) != Credibility::unbelievable || reading.time < kNow ||
          !reading.remark("doubt").empty());
    const std::optional<Format> format = format_named(reading.format);
    CHECK(format.has_value());
    const Pasted id =
        format && format->layout ? Pasted::from_number(reading.text) : Pasted::from_text(reading.text);
    std::vector<Reading> again = inspect(id, format, kNow);
    CHECK(again.size() == 1 && again[0].format == reading.format && again[0].time == reading.time);
    again[0].remarks = reading.remarks = {};
    CHECK(again[0].components_json() == reading.components_json());
    for (const Part& part : reading.parts) {
        CHECK(part.bits.size() == part.field.bits);
    }
}

void check_diagram(const std::vector<Reading>& readings) {
    const std::string drawing = diagram(readings, kNow);
    CHECK(std::all_of(drawing.begin(), drawing.end(),
                      [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
    for (std::size_t start = drawing.find('\n'); start < drawing.size();) {
        const std::size_t end = std::min(drawing.find('\n', start + 1), drawing.size());
        CHECK(end - start - 1 <= kDiagramWidth || drawing.substr(start + 1).starts_with("prefix"));
        start = end;
    }
}

void check_inspect(const Pasted& id, const std::optional<Format>& format) {
    const std::vector<Reading> readings = inspect(id, format, kNow);
    CHECK(readings.size() <= (format ? 1 : kMaxReadings));
    if (!readings.empty()) {
        std::for_each(readings.begin(), readings.end(), check_reading);
        check_diagram(readings);
    } else if (const Misfit misfit = explain_misfit(id, format, kNow);
               misfit.kind == Misfit::Kind::bad_text) {
        CHECK(!misfit.closest.empty());
        check_error(misfit.error, id.text);
    }
}

void check_file(const std::string& column, Text text) {
    static const int file = dup2(memfd_create("input", 0), STDIN_FILENO);
    CHECK(ftruncate(file, 0) == 0 && pwrite(file, text.data(), text.size(), 0) == std::ssize(text));
    lseek(file, 0, SEEK_SET);
    try {
        cli::Lines lines;
        const cli::Table table = cli::find_table(lines, column);
        ColumnSurvey survey;
        std::size_t line = 1;
        lines.go_on();
        cli::for_each_entry(lines, table, [&](const cli::Entry& entry) {
            CHECK(std::exchange(line, entry.line) <= entry.line && entry.line <= text.size());
            survey.add(entry.id, kNow);
        });
        survey.result();
    } catch (const std::runtime_error& error) {
        CHECK(std::strlen(error.what()) > 0);
    }
}

bool inspecting = false, reading_files = false;

}  // namespace
}  // namespace idgen

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    idgen::inspecting = std::count(*arguments, *arguments + *count, idgen::Text{"--inspect"}) > 0;
    idgen::reading_files = std::count(*arguments, *arguments + *count, idgen::Text{"--files"}) > 0;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace idgen;
    const Text input{reinterpret_cast<const char*>(data), size};
    const Text text = input.substr(0, input.find('\n'));
    if (reading_files) {
        check_file(std::string{text}, input.substr(std::min(text.size() + 1, size)));
    } else if (inspecting) {
        const std::optional<Format> format =
            text.size() < input.size() ? format_named(input.substr(text.size() + 1)) : std::nullopt;
        library::find_id(text, [&](const Pasted& id) { check_inspect(id, format); });
    } else {
        for (const auto check : {check_ids, check_address, check_time, check_layout}) {
            check(input);
        }
        format_named(input);
    }
    return 0;
}
