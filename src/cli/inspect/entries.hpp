// Goes through the IDs of a file.
#pragma once

#include <functional>

#include "core/inspect/pasted.hpp"
#include "table.hpp"

namespace idgen::cli {

// An ID, or a row that should have had one. Its views last only for the call that it is passed to.
struct Entry {
    std::size_t line;  // 0 for an argument
    std::string_view input;
    Pasted id{};
    std::string problem{};  // why there is no `id`
};

// From the first line on. NULLs are left out.
void for_each_entry(Lines& lines, const Table& table, const std::function<void(const Entry&)>& visit);

}  // namespace idgen::cli
