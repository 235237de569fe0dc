// The commands. Each takes the words after its name, and returns the exit status.
#pragma once

#include <span>
#include <string>

namespace idgen::cli {

int doctor(std::span<const std::string> words);
int generate(std::span<const std::string> words);
int inspect(std::span<const std::string> words);

}  // namespace idgen::cli
