#include "any_generator.hpp"

#include <charconv>

#include "../core/formats/typeid.hpp"
#include "process_sequencer.hpp"
#include "random_generators.hpp"
#include "shard_generators.hpp"

namespace idgen {
namespace {

using library::counts_shards;
using library::ProcessSequencer;

// What keeps the order of a tailed format across every AnyGenerator.
Lane& tail_lane(FormatIndex index) {
    struct Spaced {
        alignas(library::kCacheLine) Lane lane{0};
    };
    static constinit std::array<Spaced, kFormats.size()> lanes{};
    return lanes[index].lane;
}

struct Origin {
    std::atomic<std::uint64_t> bits{library::random_bits()};
};

Format format_named(std::string_view text) {
    const Parsed<Format> format = find_format(text);
    if (format) {
        return *format;
    }
    if (text.find('=') != std::string_view::npos) {
        throw InvalidArgumentError{library::describe("layout", text, format.error())};
    }
    std::string names;
    for (const Format& known : kFormats) {
        names.append(known.name).append(", ");
    }
    throw InvalidArgumentError{"unknown format " + library::quote(text) + ": expected " + names +
                               "or the description of a layout"};
}

void check_options(const Format& format, const GeneratorOptions& options) {
    const UniqueBy unique = unique_by(format);
    const auto refuse = [&](const char* why) {
        throw InvalidArgumentError{"format " + std::string{format.name} + why};
    };
    if (format.generation == Format::Generation::never) {
        refuse(" can only be read");
    }
    if (options.shard && unique != UniqueBy::shard) {
        refuse(" takes no shard");
    }
    if (!options.prefix.empty() && !format.takes_prefix) {
        refuse(" takes no prefix");
    }
    if (unique == UniqueBy::shard && !options.shard && !options.sole_generator) {
        refuse(" has a shard in place of a node, so it needs a shard that no other generator uses");
    }
    if (unique == UniqueBy::nothing && !options.sole_generator) {
        refuse(" has no node field, so only a process that is declared its sole generator may make it");
    }
}

ProcessSequencer sequencer_of(const Format& format, const GeneratorOptions& options) {
    const ClockPolicy policy = library::clock_policy(options.clock_tolerance, options.on_clock_regression);
    const NodeSource source = options.node ? *options.node : NodeSource::automatic();
    if (!format.layout) {
        return ProcessSequencer::of_snowcrystal(source, policy);
    }
    if (counts_shards(format)) {
        return ProcessSequencer::of_smalltimeid(source, options.shard.value_or(0), options.shard_count,
                                                policy);
    }
    if (unique_by(format) == UniqueBy::node) {
        return ProcessSequencer::of_node(source, *format.layout, policy, options.sole_generator);
    }
    return ProcessSequencer::of_shard(source, *format.layout, options.shard.value_or(0), policy);
}

}  // namespace

UniqueBy unique_by(const Format& format) {
    if (!format.layout) {
        return UniqueBy::randomness;
    }
    if (format.scope == Format::Scope::shard) {
        return UniqueBy::shard;
    }
    return format.layout->node_bits > 0 ? UniqueBy::node : UniqueBy::nothing;
}

class AnyGenerator::State {
public:
    State(const Format& row, const GeneratorOptions& options)
        : format(row), prefix_(library::checked_prefix(options.prefix)), tail_(lane_index(row)) {
        if (format.generation == Format::Generation::sequenced) {
            sequencer_.reset(new ProcessSequencer{sequencer_of(format, options)});
        }
        if (format.layout) {
            layout_ =
                counts_shards(format) ? library::smalltimeid_layout(options.shard_count) : *format.layout;
        } else if (sequencer_) {
            snowcrystal_node_ = library::snowcrystal_node(options.snowcrystal_node);
        }
    }

    std::int64_t next_integer() const { return sequencer_->next_id(layout_); }

    void append_text(std::string& out) const {
        if (format.layout) {
            std::array<char, 20> digits;
            const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), next_integer()).ptr;
            out.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
        } else if (sequencer_) {
            const Slot slot = sequencer_->next().slot;
            out += view(SnowCrystal::to_text(SnowCrystal::make(slot.tick, slot.sequence, snowcrystal_node_)));
        } else {
            const auto text = format.next_text({tail_lane(tail_), library::of_this_process<Origin>().bits,
                                                wall_clock_ms, library::random_bits, prefix_});
            out += view(text ? *text : throw TimeRangeError{wall_clock_ms(), format.time.value()});
        }
    }

    const Format format;

private:
    static_assert(std::ranges::count_if(kFormats,
                                        [](const Format& row) {
                                            return row.generation == Format::Generation::sequenced &&
                                                   !row.layout;
                                        }) == 1,
                  "SnowCrystal is taken to be the one wide format with a sequence");

    std::string prefix_;
    FormatIndex tail_;
    std::unique_ptr<ProcessSequencer> sequencer_;
    Layout layout_;
    std::uint64_t snowcrystal_node_ = 0;
};

AnyGenerator::AnyGenerator(std::string_view format, const GeneratorOptions& options) {
    const Format row = format_named(format);
    check_options(row, options);
    state_ = std::make_shared<const State>(row, options);
}

const Format& AnyGenerator::format() const {
    return state_->format;
}

std::string AnyGenerator::next_text() const {
    std::string text;
    append_text(text);
    return text;
}

void AnyGenerator::append_text(std::string& out) const {
    state_->append_text(out);
}

std::int64_t AnyGenerator::next_integer() const {
    if (!format().layout) {
        throw InvalidArgumentError{"IDs of format " + std::string{format().name} + " are not integers"};
    }
    return state_->next_integer();
}

}  // namespace idgen
