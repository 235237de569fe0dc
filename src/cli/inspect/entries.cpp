#include "entries.hpp"

#include <sstream>

#include "core/inspect/finding.hpp"
#include "library/errors.hpp"
#include "library/json.hpp"

namespace idgen::cli {
namespace {

using Text = std::string_view;
using Visit = std::function<void(const Entry&)>;

// A document that goes on over the next lines. It takes none before the parser asks for it.
class DocumentLines final : public std::streambuf {
public:
    DocumentLines(Lines& lines, const Line& first) : lines_(lines) { offer(first); }

    std::size_t number() const { return line_.number; }
    Text text() const { return trim(line_.text); }

private:
    int_type underflow() override {
        lines_.forget();
        std::optional<Line> line = lines_.next();
        if (!line) {
            return traits_type::eof();
        }
        offer(*line);
        return line_.too_long() ? traits_type::eof() : traits_type::to_int_type(line_.text.front());
    }

    // The line's end comes first, so that the parser cannot ask for another after the closing bracket.
    void offer(const Line& line) {
        line_ = {line.number, '\n' + line.text};
        setg(line_.text.data(), line_.text.data(), line_.text.data() + line_.text.size());
    }

    Lines& lines_;
    Line line_{};
};

class Walker {
public:
    Walker(Lines& lines, const Table& table, const Visit& visit)
        : lines_(lines), table_(table), visit_(visit) {}

    void read_row(const Row& row) {
        const auto is_filled = [](const std::string& cell) { return !cell.empty(); };
        const auto filled = static_cast<std::size_t>(
            row.cells.rend() - std::find_if(row.cells.rbegin(), row.cells.rend(), is_filled));
        if (filled == 0) {
            return;
        }
        if (row.too_long) {
            visit_({.line = row.line, .input = row.cells[0], .id = {.text = row.cells[0]}});
        } else if (row.cells.size() <= table_.column || (filled > table_.width && table_.column > 0)) {
            // A delimiter too many or too few may have moved another cell into the column.
            visit_({.line = row.line,
                    .input = row.cells[0],
                    .problem = "the table has " + std::to_string(table_.width) +
                               " columns, but this row has " + std::to_string(row.cells.size())});
        } else if (table_.delimiter == kWholeLines && (row.cells[0] == "{" || row.cells[0] == "[")) {
            read_document({row.line, row.cells[0]});
        } else if (row.cells[table_.column] != table_.heading) {
            read_cell(row.line, row.cells[table_.column]);
        }
    }

private:
    void read_cell(std::size_t line, Text cell) {
        if (is_null(cell)) {
            return;
        }
        element_ = 0;
        // Pasted text has one ID and a limit on its size, which JSON in a file need not have.
        const bool whole = cell.starts_with('[') || (cell.starts_with('{') && cell.size() > kMaxPastedBytes);
        const Text json = whole && library::is_json(cell) ? cell
                          : table_.json_path.empty()      ? Text{}
                                                          : json_in(cell);
        if (!json.empty() && library::is_json(json)) {
            std::istringstream stream{std::string{json}};
            library::read_json(stream, [&](JsonTokens value) { read_value(line, value); });
        } else if (!table_.json_path.empty()) {
            visit_({.line = line, .input = cell, .problem = "this is not valid JSON"});
        } else {
            library::find_id(cell, [&](const Pasted& id) { visit_({line, cell, id}); });
        }
    }

    // As jq prints it, each element of an array starts on the line after the last.
    void read_document(const Line& first) {
        std::size_t start = first.number + (first.text == "[" ? 1 : 0);
        element_ = 0;
        DocumentLines document{lines_, first};
        std::istream stream{&document};
        const bool valid = library::read_json(stream, [&](JsonTokens value) {
            read_value(std::min(start, document.number()), value);
            start = document.number() + 1;
        });
        if (!valid) {
            visit_({.line = document.number(), .input = {}, .problem = "the JSON is invalid or cut off"});
            // MongoDB's shell writes the ID where its JSON first goes wrong.
            if (const Pasted id = Pasted::from_text(document.text());
                id.in_field && table_.json_path.empty()) {
                visit_({document.number(), document.text(), id});
            }
        }
    }

    void read_value(std::size_t line, JsonTokens value) {
        // A number picks an element of each array.
        const bool by_number = finding::is_integer(table_.json_path);
        if ((by_number && std::to_string(++element_) != table_.json_path) ||
            (value.size() == 1 && is_null(value.front().text))) {
            return;
        }
        const Text path = by_number ? Text{} : table_.json_path;
        const auto ids =
            path.empty() ? std::vector{Pasted::from_json(value)} : Pasted::from_json(value, path);
        if (!ids) {
            visit_({.line = line, .input = {}, .problem = "there is no field " + library::quote(path)});
            return;
        }
        for (const Pasted& id : *ids) {
            visit_({line, id.text, id,
                    id.several ? "the value has more than one ID; pick a field with --column" : ""});
        }
    }

    Lines& lines_;
    const Table& table_;
    const Visit& visit_;
    std::size_t element_ = 0;  // how many of the present array have been read
};

}  // namespace

void for_each_entry(Lines& lines, const Table& table, const Visit& visit) {
    lines.go_back({});
    Walker walker{lines, table, visit};
    Rows rows{lines, table.delimiter};
    while (const std::optional<Row> row = rows.next()) {
        if (row->line >= table.first_line || row->too_long) {
            walker.read_row(*row);
        }
    }
}

}  // namespace idgen::cli
