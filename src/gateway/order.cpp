#include "gateway/order.hpp"

#include "core/formats/typeid.hpp"
#include "gateway/failure.hpp"
#include "library/errors.hpp"

namespace idgen::gateway {
namespace {

Format named_format(const std::string& name) {
    check_text("format", name);
    const Parsed<Format> format = find_format(name);
    if (!format) {
        throw Failure(Fault::kInvalid, library::describe("format or layout", name, format.error()));
    }
    return *format;
}

// The end of a sentence.
std::string formats_that(bool (*qualify)(const Format&)) {
    std::string names;
    for (const Format& format : kFormats) {
        if (qualify(format)) {
            names.append(names.empty() ? "" : " and ").append(format.name);
        }
    }
    return (names.find(' ') == std::string::npos ? "the format " : "the formats ") + names + ".";
}

}  // namespace

void check_text(const char* name, std::string_view value) {
    constexpr std::size_t kMaxBytes = 256;
    if (value.empty() || value.size() > kMaxBytes) {
        throw Failure(Fault::kInvalid,
                      name + (" must be 1 to " + std::to_string(kMaxBytes)) + " bytes long.");
    }
    if (value.find('\0') != std::string_view::npos) {
        throw Failure(Fault::kInvalid, std::string(name) + " must not contain a NUL character.");
    }
}

Order::Order(std::string format_name, std::optional<std::int64_t> shard_number, std::string id_prefix)
    : name(std::move(format_name)),
      format(named_format(name)),
      shard(shard_number),
      prefix(std::move(id_prefix)) {
    if (format.generation == Format::Generation::never) {
        throw Failure(Fault::kInvalid, "IDs of the format " + library::quote(name) + " can only be read.");
    }
    if (shard && format.scope != Format::Scope::shard) {
        throw Failure(Fault::kInvalid, "A shard goes only with " + formats_that([](const Format& row) {
                                           return row.scope == Format::Scope::shard;
                                       }));
    }
    if (!prefix.empty() && !format.takes_prefix) {
        throw Failure(Fault::kInvalid, "A prefix goes only with " +
                                           formats_that([](const Format& row) { return row.takes_prefix; }));
    }
    if (const auto error = TypeId::check_prefix(prefix)) {
        throw Failure(Fault::kInvalid, library::describe("prefix", prefix, *error));
    }
}

}  // namespace idgen::gateway
