// A generator of whichever format is named at run time.
#pragma once

#include "../core/formats/formats.hpp"
#include "errors.hpp"
#include "node_source.hpp"

namespace idgen {

// What keeps a format's IDs apart from those of other processes.
enum class UniqueBy { randomness, node, shard, nothing };

UniqueBy unique_by(const Format& format);

namespace library {

// Whether the width of the format's shard follows from the number of shards.
constexpr bool counts_shards(const Format& format) {
    return format.scope == Format::Scope::shard && format.layout->node_bits == 0;
}

}  // namespace library

struct GeneratorOptions {
    // For formats that are unique by their node, which is automatic without it. Others with a sequence take
    // only its mark.
    std::optional<NodeSource> node{};
    std::optional<std::int64_t> shard{};
    std::int64_t shard_count = 1;  // of smalltimeid
    std::string prefix{};          // of typeid
    // The caller vouches that no other process makes this format. Then the shard may be left out, and is 0,
    // and a layout needs no node field.
    bool sole_generator = false;
    std::optional<std::uint64_t> snowcrystal_node{};
    std::chrono::milliseconds clock_tolerance{ClockPolicy{}.tolerance_ms};
    OnClockRegression on_clock_regression = OnClockRegression::automatic;
};

// Thread-safe, and cheap to make and to copy: what must last is in the NodeSource and the process.
class AnyGenerator {
public:
    // `format` is a name that idgen_formats lists, a preset's, or the description of a layout.
    explicit AnyGenerator(std::string_view format, const GeneratorOptions& options = {});

    const Format& format() const;

    std::string next_text() const;
    void append_text(std::string& out) const;

    // Only for a format that has a layout.
    std::int64_t next_integer() const;

private:
    class State;
    std::shared_ptr<const State> state_;
};

}  // namespace idgen
