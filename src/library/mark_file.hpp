// A durable mark in a file.
#pragma once

#include <filesystem>

#include "node_source.hpp"

namespace idgen {

// Creates the file if it is missing, and locks it until the last copy of the result is gone. Throws
// MarkFileError if it is locked already. In a forked child, storing the mark throws ForkError.
DurableMark open_mark_file(const std::filesystem::path& path);

}  // namespace idgen
