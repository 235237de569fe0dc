// A command's arguments. An ID can start with "-", so getopt would take some for options.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace idgen::cli {

struct Option {
    std::string_view name;
    bool takes_value = true;
    std::string_view short_name{};
};

// Whatever is wrong with them is an InvalidArgumentError.
class Arguments {
public:
    Arguments(std::span<const std::string> words, std::initializer_list<Option> known);

    std::optional<std::string> text(std::string_view option) const;
    std::optional<std::int64_t> number(std::string_view option) const;
    bool has(std::string_view option) const { return options_.contains(option); }

    const std::vector<std::string>& operands() const { return operands_; }

private:
    std::map<std::string_view, std::string> options_;
    std::vector<std::string> operands_;
};

}  // namespace idgen::cli
