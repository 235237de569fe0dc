// Splits lines into cells: CSV, the text of COPY, and the tables that psql draws.
#pragma once

#include <vector>

#include "lines.hpp"

namespace idgen::cli {

// In place of a delimiter: each line is one cell.
inline constexpr char kWholeLines = '\n';

struct Row {
    std::size_t line;  // its first
    std::vector<std::string> cells{};
    bool is_rule = false;   // a line of dashes, which has no cells
    bool too_long = false;  // its one cell is the start of the line
};

class Rows {
public:
    Rows(Lines& lines, char delimiter) : lines_(lines), delimiter_(delimiter) {}

    // Passes over empty lines, what psql adds to a table, and Markdown's fences.
    std::optional<Row> next();

private:
    using Cells = std::vector<std::string>;

    Cells split(const std::string& line);
    std::optional<Cells> split_under_rule(std::string_view line) const;
    std::optional<Cells> split_quoted(const std::string& line);

    Lines& lines_;
    char delimiter_;
    std::string rule_;       // the last one
    std::size_t width_ = 0;  // of the last row
};

// Whether a cell is empty, or is how some program writes NULL.
bool is_null(std::string_view cell);

}  // namespace idgen::cli
