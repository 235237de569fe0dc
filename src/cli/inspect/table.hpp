// Finds out from its first rows how a file is laid out, and which column holds the IDs.
#pragma once

#include "rows.hpp"

namespace idgen::cli {

struct Table {
    char delimiter = kWholeLines;
    std::size_t width = 1;
    std::size_t column = 0;
    std::size_t first_line = 0;  // after the titles and the header
    std::string heading{};       // of the column
    std::string json_path{};     // if the caller named a field rather than a column
};

// `wanted` is a column's name or number, or empty. Throws if there is no such column, or if it takes one to
// tell which is meant.
Table find_table(Lines& lines, const std::string& wanted);

}  // namespace idgen::cli
