// The kind of IDs that a request asks for, apart from any protocol.
#pragma once

#include <optional>
#include <string>

#include "core/formats/formats.hpp"

namespace idgen::gateway {

inline constexpr const char* kDefaultFormat = "snowflake";

struct Order {
    // Throws Failure for an unknown format, or a shard or prefix that it does not take.
    Order(std::string format_name, std::optional<std::int64_t> shard_number, std::string id_prefix);

    // As the request wrote it.
    std::string name;
    Format format;
    std::optional<std::int64_t> shard;
    std::string prefix;
};

// Throws Failure for a text that is empty, too long for an error to quote, or has a NUL.
void check_text(const char* name, std::string_view value);

}  // namespace idgen::gateway
