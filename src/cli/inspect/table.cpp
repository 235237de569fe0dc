#include "table.hpp"

#include <charconv>
#include <tuple>
#include <utility>

#include "core/clock.hpp"
#include "core/inspect/finding.hpp"
#include "core/inspect/inspect.hpp"
#include "library/errors.hpp"
#include "library/json.hpp"

namespace idgen::cli {
namespace {

using Text = std::string_view;
using library::quote;

// Whether text has enough of both cases to be random, though it has no digit.
bool has_mixed_case(Text text) {
    const auto count = [&](char first, char last) {
        return std::count_if(text.begin(), text.end(), [&](char c) { return c >= first && c <= last; });
    };
    return count('A', 'Z') >= 4 && count('a', 'z') >= 4;
}

// Whether a cell holds an ID, or what a spreadsheet has left of one, rather than a word, a count or a time.
bool holds_id(Text cell, bool may_be_in_field) {
    constexpr std::size_t kShortest = 10, kLongerThanUnixMicroseconds = 17;
    if (cell.size() < kShortest) {
        return false;
    }
    const Pasted id = Pasted::from_text(cell);
    if (id.looks_like_float()) {
        return cell.find("+1") != Text::npos;
    }
    if (id.in_field && id.source_format.empty() && !may_be_in_field) {
        return false;
    }
    const UnixMs now = wall_clock_ms();
    const std::vector<Reading> readings = inspect(id, std::nullopt, now);
    if (readings.empty() || is_believable(readings.front(), now)) {
        return !readings.empty();
    }
    return id.decimal ? id.decimal->size() >= kLongerThanUnixMicroseconds
                      : has_shape_of_id(id.text) || has_mixed_case(id.text);
}

// Whether a cell above the first ID is rather a small or a damaged one than a title.
bool is_meant_as_id(Text cell) {
    const Pasted id = Pasted::from_text(cell);
    return id.too_long() || id.several || id.decimal || id.looks_like_float() || has_shape_of_id(id.text) ||
           (id.in_field && is_digit(cell.back())) || cell.find("://") != Text::npos ||
           cell.starts_with('{') ||
           std::any_of(cell.begin(), cell.end(), [](char c) { return (c & 0xE0) == 0 && !is_space(c); });
}

Text cell_of(const Row& row, std::size_t column) {
    return column < row.cells.size() ? Text{row.cells[column]} : Text{};
}

// The first rows, as one delimiter splits them.
struct Sample {
    char delimiter;
    std::vector<Row> rows{};
    std::vector<std::size_t> ids{};  // how many each column has
    std::size_t rows_with_ids = 0;
    std::size_t rows_above = 0;  // those above the first ID

    bool fits(const Row& row) const { return row.cells.size() > (delimiter == kWholeLines ? 0 : 1); }
};

Sample take_sample(Lines& lines, char delimiter) {
    constexpr std::size_t kRows = 100, kCells = 5000, kColumns = 1600;
    Sample sample{delimiter};
    lines.go_back({});
    Rows rows{lines, delimiter};
    std::optional<Row> row;
    // A column can start with many NULLs or serial keys.
    const auto wants_more = [&] { return sample.rows.size() < kRows || sample.rows_with_ids == 0; };
    for (std::size_t cells = 0; wants_more() && cells < kCells && (row = rows.next());) {
        // The commas of a document separate no cells.
        const bool is_document = delimiter == ',' && cell_of(*row, 0).starts_with('{') &&
                                 cell_of(*row, 0).find(':') != Text::npos && row->cells.back().ends_with('}');
        const std::size_t width =
            sample.fits(*row) && !is_document ? std::min(row->cells.size(), kColumns) : 0;
        bool has_id = false;
        for (std::size_t column = 0; column < width; ++column) {
            if (holds_id(row->cells[column], delimiter == kWholeLines)) {
                sample.ids.resize(std::max(sample.ids.size(), column + 1));
                ++sample.ids[column];
                has_id = true;
            }
        }
        cells += std::max(width, std::size_t{1});
        sample.rows_with_ids += has_id ? 1 : 0;
        sample.rows_above += sample.rows_with_ids == 0 ? 1 : 0;
        sample.rows.push_back(std::move(*row));
    }
    return sample;
}

// The row that most looks like a header. A title has fewer cells, and data has no names.
struct Header {
    const Row* row = nullptr;
    bool has_wanted = false;
    bool is_certain = false;  // it names an ID, or has a rule under it
};

Header find_header(const Sample& sample, Text wanted) {
    Header best;
    std::tuple<bool, bool, bool, bool, std::ptrdiff_t> best_merit{};
    for (std::size_t i = 0; i < sample.rows_above; ++i) {
        const Row& row = sample.rows[i];
        const auto count = [&](auto&& test) {
            return std::count_if(row.cells.begin(), row.cells.end(), test);
        };
        const bool has_wanted =
            count([&](Text cell) {
                return !wanted.empty() && !finding::is_integer(wanted) &&
                       equal_ignoring_case(finding::unwrap(cell), finding::unwrap(wanted));
            }) > 0;
        const bool names_id = count([](Text cell) { return is_name_of_id(finding::unwrap(cell)); }) > 0;
        const bool ruled = i + 1 < sample.rows.size() && sample.rows[i + 1].is_rule;
        const auto words = count([](Text cell) { return !is_null(cell) && !is_meant_as_id(cell); });
        const bool only_words = words == count([](Text cell) { return !cell.empty(); });
        const std::tuple merit{has_wanted, words > 1, names_id, ruled, words};
        if (sample.fits(row) && words > 0 && (has_wanted || names_id || ruled || only_words) &&
            merit > best_merit) {
            best = {&row, has_wanted, has_wanted || names_id || ruled};
            best_merit = merit;
        }
    }
    return best;
}

// The delimiter that lays bare the column that is wanted, or else the most IDs.
Sample best_sample(Lines& lines, Text wanted) {
    const bool wants_table = finding::is_integer(wanted) && wanted != "1";
    Sample best{kWholeLines};
    std::tuple<bool, std::size_t, bool, std::ptrdiff_t> best_merit{false, 0, false, -1};
    for (const char delimiter : {kWholeLines, '\t', '|', ';', ','}) {
        Sample sample = take_sample(lines, delimiter);
        const Header header = find_header(sample, wanted);
        const auto split = std::count_if(sample.rows.begin(), sample.rows.end(),
                                         [](const Row& row) { return row.cells.size() > 1; });
        const bool is_table = split > 0 && (sample.rows_with_ids > 0 || header.is_certain || wants_table ||
                                            (header.row != nullptr && std::ssize(sample.rows) == split));
        const std::tuple merit{header.has_wanted || (wants_table && is_table), sample.rows_with_ids,
                               is_table && header.is_certain, split};
        if ((is_table || delimiter == kWholeLines) && merit > best_merit) {
            best = std::move(sample);
            best_merit = merit;
        }
    }
    return best;
}

std::string list_of(const std::vector<std::size_t>& columns, const Header& header) {
    constexpr std::size_t kMostShown = 12;
    std::string list;
    for (const std::size_t column : std::span{columns}.first(std::min(columns.size(), kMostShown))) {
        const Text name = header.row != nullptr ? cell_of(*header.row, column) : Text{};
        list +=
            (list.empty() ? "" : ", ") + std::to_string(column + 1) + (name.empty() ? "" : ' ' + quote(name));
    }
    return columns.size() > kMostShown ? list + ", ..." : list;
}

template <class Test>
std::vector<std::size_t> columns_where(std::size_t width, Test&& test) {
    std::vector<std::size_t> columns;
    for (std::size_t column = 0; column < width; ++column) {
        if (test(column)) {
            columns.push_back(column);
        }
    }
    return columns;
}

Text heading_of(const Header& header, std::size_t column) {
    return header.row != nullptr ? finding::unwrap(cell_of(*header.row, column)) : Text{};
}

std::size_t named_column(const Header& header, std::size_t width, Text wanted) {
    if (finding::is_integer(wanted)) {
        std::size_t number = 0;
        std::from_chars(wanted.data(), wanted.data() + wanted.size(), number);
        if (number < 1 || number > width) {
            throw InvalidArgumentError{"there is no column " + std::string{wanted} +
                                       ": the input has columns 1 to " + std::to_string(width)};
        }
        return number - 1;
    }
    const std::vector<std::size_t> found = columns_where(width, [&](std::size_t column) {
        return equal_ignoring_case(heading_of(header, column), finding::unwrap(wanted));
    });
    if (header.row == nullptr) {
        throw InvalidArgumentError{"no column is called " + quote(wanted) +
                                   ": the input has no header, so pass a number"};
    }
    const std::string where = "line " + std::to_string(header.row->line) + ": ";
    if (found.empty()) {
        throw InvalidArgumentError{where + "no column is called " + quote(wanted) + "; there are " +
                                   list_of(columns_where(width, [](std::size_t) { return true; }), header)};
    }
    if (found.size() > 1) {
        throw InvalidArgumentError{where + "several columns have that name (" + list_of(found, header) +
                                   "); pass a number"};
    }
    return found.front();
}

// The only column with IDs, or else the one called "id", as in a document.
std::size_t guessed_column(const Sample& sample, const Header& header, std::size_t width) {
    const auto is_called_id = [&](std::size_t column) {
        return equal_ignoring_case(heading_of(header, column), "id") || heading_of(header, column) == "_id";
    };
    std::vector<std::size_t> found =
        columns_where(sample.ids.size(), [&](std::size_t column) { return sample.ids[column] > 0; });
    // A column of text has an ID now and then.
    const auto is_stray = [&](std::size_t column) {
        const auto filled = std::count_if(sample.rows.begin(), sample.rows.end(),
                                          [&](const Row& row) { return !is_null(cell_of(row, column)); });
        return !is_name_of_id(heading_of(header, column)) && std::cmp_less(sample.ids[column] * 4, filled);
    };
    if (!std::all_of(found.begin(), found.end(), is_stray)) {
        std::erase_if(found, is_stray);
    }
    if (found.empty()) {
        found = columns_where(width,
                              [&](std::size_t column) { return is_name_of_id(heading_of(header, column)); });
    }
    if (std::count_if(found.begin(), found.end(), is_called_id) == 1) {
        return *std::find_if(found.begin(), found.end(), is_called_id);
    }
    if (found.size() != 1) {
        const std::size_t line =
            header.row != nullptr ? header.row->line : sample.rows[sample.rows_above].line;
        throw error_in_line(line, found.empty() ? "no column seems to hold IDs; pick one with --column"
                                                : "several columns hold IDs (" + list_of(found, header) +
                                                      "); pick one with --column");
    }
    return found.front();
}

// Words between the header and the first ID are titles, unless the header is beyond doubt.
std::size_t first_line_of_data(const Sample& sample, const Header& header, std::size_t column) {
    if (header.is_certain) {
        return header.row->line + 1;
    }
    // With no ID to go by, a word in a list is an error rather than a title.
    if (sample.rows_with_ids == 0) {
        return header.row != nullptr && sample.delimiter != kWholeLines ? header.row->line + 1 : 0;
    }
    // In a list, any word would pass for the header, and hide a damaged ID above it.
    const Row* first =
        header.row != nullptr && sample.delimiter != kWholeLines ? header.row + 1 : sample.rows.data();
    while (first != &sample.rows[sample.rows_above] && !is_meant_as_id(cell_of(*first, column))) {
        ++first;
    }
    return first->line;
}

bool starts_json(Text line) {
    return line == "{" || line == "[" ||
           ((line.starts_with('{') || line.starts_with('[')) && library::is_json(line));
}

}  // namespace

Table find_table(Lines& lines, const std::string& wanted) {
    Rows rows{lines, kWholeLines};
    std::optional<Row> first = rows.next();
    while (first && is_null(cell_of(*first, 0)) && !starts_json(cell_of(*first, 0))) {
        first = rows.next();
    }
    if (!first || starts_json(cell_of(*first, 0))) {
        return {.json_path = wanted};
    }
    if (cell_of(*first, 0).find("-[ RECORD 1 ]") != Text::npos) {
        throw error_in_line(first->line,
                            "this is psql's expanded display; turn it off with \\x, or use --csv");
    }
    const Sample sample = best_sample(lines, wanted);
    const Header header = find_header(sample, wanted);
    Table table{.delimiter = sample.delimiter};
    if (header.is_certain) {
        table.width = header.row->cells.size();
    } else {
        for (const Row& row :
             std::span{sample.rows}.first(std::min(sample.rows_above + 1, sample.rows.size()))) {
            table.width = std::max(table.width, row.cells.size());
        }
    }
    const bool has_documents = std::any_of(sample.rows.begin(), sample.rows.end(),
                                           [](const Row& row) { return !json_in(cell_of(row, 0)).empty(); });
    if (wanted.empty()) {
        table.column = table.delimiter == kWholeLines ? 0 : guessed_column(sample, header, table.width);
    } else if (table.delimiter == kWholeLines && has_documents && !header.has_wanted && wanted != "1") {
        table.json_path = wanted;
    } else {
        table.column = named_column(header, table.width, wanted);
    }
    table.first_line = first_line_of_data(sample, header, table.column);
    if (header.row != nullptr && header.row->line < table.first_line) {
        table.heading = cell_of(*header.row, table.column);
    }
    return table;
}

}  // namespace idgen::cli
