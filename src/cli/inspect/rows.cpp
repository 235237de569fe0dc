#include "rows.hpp"

#include <csv.h>

#include <array>

#include "core/inspect/finding.hpp"

namespace idgen::cli {
namespace {

using Text = std::string_view;
using Cells = std::vector<std::string>;

// Reads one record with libcsv.
class Record {
public:
    Record(char delimiter, unsigned char options) {
        csv_init(&parser_, options);
        csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    }
    Record(const Record&) = delete;
    Record& operator=(const Record&) = delete;
    ~Record() { csv_free(&parser_); }

    // False at a quote that is out of place.
    bool add_line(const std::string& line) {
        const std::string text = line + '\n';
        return csv_parse(&parser_, text.data(), text.size(), add_cell, end, this) == text.size();
    }
    // Also ends a cell that lacks its closing quote.
    Cells finish() {
        csv_fini(&parser_, add_cell, end, this);
        return std::move(cells_);
    }
    bool is_whole() const { return whole_; }

private:
    static void add_cell(void* text, std::size_t size, void* self) {
        static_cast<Record*>(self)->cells_.emplace_back(trim({static_cast<const char*>(text), size}));
    }
    static void end(int /*terminator*/, void* self) { static_cast<Record*>(self)->whole_ = true; }

    csv_parser parser_{};
    Cells cells_;
    bool whole_ = false;
};

// For text in which quotes mean nothing.
Cells split_plainly(Text line, char delimiter) {
    Cells cells;
    for (std::size_t start = 0, end = 0; end != Text::npos; start = end + 1) {
        end = line.find(delimiter, start);
        cells.emplace_back(trim(line.substr(start, end - start)));
    }
    return cells;
}

// Turns the characters that draw boxes, U+2500 to U+257F, into those of ASCII, and takes off an outer frame.
std::string without_frame(Text line) {
    std::string text;
    while (!line.empty()) {
        const Text next =
            line.substr(0, line.starts_with("\xE2\x94") || line.starts_with("\xE2\x95") ? 3 : 1);
        text += next.size() == 1             ? next[0]
                : next == "│" || next == "║" ? '|'
                : next == "─" || next == "═" ? '-'
                                             : '+';
        line.remove_prefix(next.size());
    }
    const bool framed = text.size() > 2 && (text.starts_with("| ") || text.starts_with("+-")) &&
                        (text.ends_with('|') || text.ends_with("-+"));
    return framed ? text.substr(1, text.size() - 2) : text;
}

bool is_rule(Text line) {
    return line.find_first_not_of("-=+|:,; \t") == Text::npos &&
           (line.find("--") != Text::npos || line.find("==") != Text::npos);
}

// psql's "(3 rows)", in any language, and its timing; or a fence of Markdown.
bool is_aside(Text line) {
    if (line.starts_with("```") || (line.starts_with("Time: ") && line.find(" ms") != Text::npos)) {
        return true;
    }
    const bool bracketed = finding::take_prefix(line, "(") && finding::take_suffix(line, ")");
    return bracketed && finding::is_integer(finding::take_piece(line, " ")) && !line.empty() &&
           std::none_of(line.begin(), line.end(), [](char c) { return is_digit(c) || c == ' '; });
}

}  // namespace

std::optional<Row> Rows::next() {
    lines_.forget();
    for (std::optional<Line> line; (line = lines_.next()); lines_.forget()) {
        if (line->too_long()) {
            return Row{.line = line->number, .cells = {std::move(line->text)}, .too_long = true};
        }
        const std::string text = without_frame(line->text);
        if (is_rule(text)) {
            rule_ = text;
            return Row{.line = line->number, .is_rule = true};
        }
        if (!trim(text).empty() && !is_aside(trim(text))) {
            Row row{line->number, split(text)};
            width_ = row.cells.size();
            return row;
        }
    }
    return std::nullopt;
}

Cells Rows::split(const std::string& line) {
    if (delimiter_ == ',' || delimiter_ == ';') {
        if (std::optional<Cells> cells = split_quoted(line)) {
            return std::move(*cells);
        }
        Record lenient{delimiter_, 0};
        lenient.add_line(line);
        return lenient.finish();
    }
    // Spreadsheets quote between tabs too, but COPY and psql do not.
    const bool aligned = delimiter_ == '|' && !rule_.empty();
    std::optional<Cells> cells = delimiter_ == kWholeLines ? std::nullopt
                                 : aligned                 ? split_under_rule(line)
                                                           : split_quoted(line);
    return cells ? std::move(*cells) : split_plainly(line, delimiter_);
}

// A cell of an aligned table can hold a bar. The true ones are under the crossings of the rule, unless a wide
// character has moved them.
std::optional<Cells> Rows::split_under_rule(Text line) const {
    Cells cells{""};
    std::size_t position = 0;
    for (const char c : line) {
        const bool continues = (c & 0xC0) == 0x80;
        if (continues || position >= rule_.size() || rule_[position] != '+') {
            cells.back() += c;
        } else if (c == '|') {
            cells.emplace_back();
        } else {
            return std::nullopt;
        }
        position += continues ? 0 : 1;
    }
    for (std::string& cell : cells) {
        cell = std::string{trim(cell)};
    }
    return cells.size() > 1 ? std::optional{std::move(cells)} : std::nullopt;
}

// Takes further lines while a quote is open. Nothing if the quotes are not those of CSV.
std::optional<Cells> Rows::split_quoted(const std::string& line) {
    const Lines::Position after_first = lines_.position();
    const auto width_of = [&](Text text) {
        return static_cast<std::size_t>(std::count(text.begin(), text.end(), delimiter_)) + 1;
    };
    Record record{delimiter_, CSV_STRICT};
    bool valid = record.add_line(line);
    // In the text of COPY, one stray quote would swallow every row up to the next.
    const bool may_be_whole =
        (delimiter_ == '\t' || delimiter_ == '|') && (width_ <= 1 || width_of(line) == width_);
    for (std::size_t size = line.size(); valid && !record.is_whole();) {
        const std::optional<Line> more = lines_.next();
        valid = more && !(may_be_whole && size == line.size() && width_of(more->text) == width_of(line));
        size += valid ? more->text.size() + 1 : 0;
        valid = valid && size <= kMaxLineBytes && record.add_line(more->text);
    }
    if (!valid) {
        lines_.go_back(after_first);
        return std::nullopt;
    }
    return record.finish();
}

bool is_null(Text cell) {
    // The last is what is left of the "\." that ends the data of COPY.
    constexpr std::array<Text, 11> kNulls{"",    "\\N",  "null", "None", "NaN", "NA",
                                          "N/A", "#N/A", "∅",    "␀",    "\\"};
    const Text bare = cell.size() <= kMaxPastedBytes ? finding::unwrap(cell) : cell;
    return std::any_of(kNulls.begin(), kNulls.end(),
                       [&](Text null) { return equal_ignoring_case(bare, null); });
}

}  // namespace idgen::cli
