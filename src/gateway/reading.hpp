// Reads IDs, in process in every mode.
#pragma once

#include <charconv>
#include <vector>

#include "gateway/order.hpp"

namespace idgen::gateway {

struct IdInfo {
    struct Field {
        std::string name;
        std::optional<std::string> value;
        // Whether JSON has it as a string rather than a number.
        bool quoted;
    };

    std::string format;
    std::optional<UnixMs> time;
    std::vector<Field> fields;
};

// Without a format: as the default format if the ID can be one, and else in the most plausible way. Throws
// Failure.
IdInfo read_id(const std::string& id, const std::optional<std::string>& format);

// These three take an ID that was just made.
std::optional<UnixMs> time_in(const Format& format, std::string_view id);
std::optional<std::uint32_t> node_in(const Format& format, std::string_view id);

inline std::int64_t to_integer(std::string_view id) {
    std::int64_t number = 0;
    std::from_chars(id.data(), id.data() + id.size(), number);
    return number;
}

// As idgen_generator_id() writes it.
std::string generator_name(std::optional<std::uint32_t> node);

}  // namespace idgen::gateway
