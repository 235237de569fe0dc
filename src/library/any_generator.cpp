#include "any_generator.hpp"

#include <charconv>

#include "../core/formats/typeid.hpp"
#include "node_sequencer.hpp"
#include "random_generators.hpp"
#include "shard_generators.hpp"

namespace idgen {
namespace {

using library::NodeSequencer;

// The process's one generator of a kind, which keeps order across every AnyGenerator.
template <class Generator>
auto next_shared() {
    static Generator generator;
    return generator.next_id();
}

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
    if (options.shard && unique != UniqueBy::shard) {
        refuse(" takes no shard");
    }
    if (!options.prefix.empty() && format.name != "typeid") {
        refuse(" takes no prefix");
    }
    if (unique == UniqueBy::node && !options.node) {
        refuse(" needs a node");
    }
    if (unique == UniqueBy::shard && !options.shard && !options.sole_generator) {
        refuse(" has a shard in place of a node, so it needs a shard that no other generator uses");
    }
    if (unique == UniqueBy::nothing && !options.sole_generator) {
        refuse(" has no node field, so only a process that is declared its sole generator may make it");
    }
}

NodeSequencer sequencer_of(const Format& format, const GeneratorOptions& options) {
    const ClockPolicy policy = library::clock_policy(options.clock_tolerance, options.on_clock_regression);
    const NodeSource source = options.node ? *options.node : NodeSource::fixed(0);
    if (!format.layout) {
        return NodeSequencer::of_snowcrystal(source, policy);
    }
    if (format.name == "smalltimeid") {
        return NodeSequencer::of_smalltimeid(source, options.shard.value_or(0), options.shard_count, policy);
    }
    if (unique_by(format) == UniqueBy::node) {
        return NodeSequencer::of_node(source, *format.layout, policy);
    }
    return NodeSequencer::of_shard(source, *format.layout, options.shard.value_or(0), policy);
}

}  // namespace

UniqueBy unique_by(const Format& format) {
    if (!format.layout) {
        return UniqueBy::randomness;
    }
    if (format.ordering == kOrderPerShard) {
        return UniqueBy::shard;
    }
    return format.layout->node_bits > 0 ? UniqueBy::node : UniqueBy::nothing;
}

class AnyGenerator::State {
public:
    State(const Format& row, const GeneratorOptions& options)
        : format(row), writer_(writer_of(row)), prefix_(library::checked_prefix(options.prefix)) {
        if (format.layout || format.name == "snowcrystal") {
            sequencer_.reset(new NodeSequencer{sequencer_of(format, options)});
        }
        if (format.layout) {
            layout_ = format.name == "smalltimeid" ? library::smalltimeid_layout(options.shard_count)
                                                   : *format.layout;
        } else if (sequencer_) {
            snowcrystal_node_ = library::snowcrystal_node(options.snowcrystal_node);
        }
    }

    std::int64_t next_integer() const { return sequencer_->next_id(layout_); }
    void append_text(std::string& out) const { writer_(*this, out); }

    const Format format;

private:
    using Writer = void (*)(const State&, std::string&);

    template <class F, class Generator>
    static void write(const State& /*state*/, std::string& out) {
        out += view(F::to_text(next_shared<Generator>()));
    }

    static void write_integer(const State& state, std::string& out) {
        std::array<char, 20> digits;
        const char* end =
            std::to_chars(digits.data(), digits.data() + digits.size(), state.next_integer()).ptr;
        out.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
    }

    static void write_snowcrystal(const State& state, std::string& out) {
        const Slot slot = state.sequencer_->next().slot;
        out +=
            view(SnowCrystal::to_text(SnowCrystal::make(slot.tick, slot.sequence, state.snowcrystal_node_)));
    }

    static void write_typeid(const State& state, std::string& out) {
        out += view(TypeId{state.prefix_, next_shared<UuidV7Generator>()}.to_text());
    }

    static Writer writer_of(const Format& format) {
        static constexpr auto kWriters = std::to_array<std::pair<std::string_view, Writer>>({
            {"uuid_v7", write<UuidV7, UuidV7Generator>},
            {"ulid", write<Ulid, UlidGenerator>},
            {"objectid", write<ObjectId, ObjectIdGenerator>},
            {"snowcrystal", write_snowcrystal},
            {"timeid", write<TimeId, TimeIdGenerator>},
            {"typeid", write_typeid},
            {"ksuid", write<Ksuid, KsuidGenerator>},
            {"xid", write<Xid, XidGenerator>},
            {"uuid_v4", [](const State&, std::string& out) { out += view(Uuid::to_text(make_uuid_v4())); }},
            {"nanoid", [](const State&, std::string& out) { out += make_nanoid(); }},
        });
        static_assert(std::ranges::count_if(kFormats, [](const Format& row) { return !row.layout; }) ==
                      std::ssize(kWriters));
        return format.layout
                   ? write_integer
                   : std::ranges::find(kWriters, format.name, [](auto row) { return row.first; })->second;
    }

    Writer writer_;
    std::string prefix_;
    std::unique_ptr<NodeSequencer> sequencer_;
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
