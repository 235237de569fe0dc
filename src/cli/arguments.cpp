#include "arguments.hpp"

#include <charconv>

#include <idgen/idgen.hpp>

namespace idgen::cli {
namespace {

// A negative number is no option, and neither is a word as long as the IDs that can start with "-".
bool looks_like_option(std::string_view word) {
    constexpr std::size_t kFirebaseIdSize = 20;
    return word.size() > 1 && word.size() < kFirebaseIdSize && word[0] == '-' && !is_digit(word[1]);
}

}  // namespace

Arguments::Arguments(std::span<const std::string> words, std::initializer_list<Option> known) {
    for (auto word = words.begin(); word != words.end(); ++word) {
        if (*word == "--") {
            operands_.insert(operands_.end(), word + 1, words.end());
            break;
        }
        const std::string name = word->substr(0, word->find('='));
        const Option* option = std::ranges::find_if(known, [&](const Option& candidate) {
            return !name.empty() && (name == candidate.name || name == candidate.short_name);
        });
        if (option == known.end()) {
            if (looks_like_option(name)) {
                throw InvalidArgumentError{"unknown option " + library::quote(name)};
            }
            operands_.push_back(*word);
        } else if (!option->takes_value) {
            if (name != *word) {
                throw InvalidArgumentError{name + " takes no value"};
            }
            options_[option->name];
        } else if (name != *word) {
            options_[option->name] = word->substr(name.size() + 1);
        } else if (++word != words.end()) {
            options_[option->name] = *word;
        } else {
            throw InvalidArgumentError{name + " needs a value"};
        }
    }
}

std::optional<std::string> Arguments::text(std::string_view option) const {
    const auto found = options_.find(option);
    return found != options_.end() ? std::optional{found->second} : std::nullopt;
}

std::optional<std::int64_t> Arguments::number(std::string_view option) const {
    const std::optional<std::string> digits = text(option);
    if (!digits) {
        return std::nullopt;
    }
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits->data(), digits->data() + digits->size(), value);
    if (error != std::errc{} || *end != '\0' || value < 0) {
        throw InvalidArgumentError{std::string{option} + " needs a whole number of 0 or more, not " +
                                   library::quote(*digits)};
    }
    return value;
}

}  // namespace idgen::cli
