#include <csignal>
#include <cstdio>

#include <idgen/idgen.hpp>

#include "arguments.hpp"
#include "commands.hpp"
#include "lease.hpp"
#include "turn.hpp"

namespace idgen::cli {
namespace {

// How many IDs are made before they are written. Other runs may be waiting, so a slow format gets fewer.
std::int64_t chunk_size(const Format& format, std::int64_t shard_count) {
    constexpr double kMost = 16'384, kLongestMs = 100;
    const double per_ms =
        format.ids_per_ms / (library::counts_shards(format) ? static_cast<double>(shard_count) : 1);
    return static_cast<std::int64_t>(per_ms > 0 ? std::clamp(per_ms * kLongestMs, 1.0, kMost) : kMost);
}

NodeSource unleased(std::optional<std::int64_t> node_id, std::optional<DurableMark> mark) {
    return node_id ? NodeSource::fixed(*node_id, std::move(mark)) : NodeSource::automatic(std::move(mark));
}

LeaseOptions lease_options(const Layout& layout, std::optional<std::int64_t> node_id,
                           std::optional<DurableMark> mark) {
    // A short term soon frees the node of a run that was killed.
    return {.term = std::chrono::minutes{1},
            .node_bits = std::min<unsigned>(layout.node_bits, LeaseOptions{}.node_bits),
            .node_id = node_id,
            .name = "idgen generate",
            .mark = std::move(mark)};
}

std::string lines_of(const AnyGenerator& generator, std::int64_t count) {
    std::string lines;
    for (; count > 0; --count) {
        generator.append_text(lines);
        lines += '\n';
    }
    return lines;
}

std::string lines_in_turn(const std::string& format, GeneratorOptions options,
                          std::optional<std::int64_t> node_id, std::int64_t count) {
    const Turn turn;
    options.node = unleased(node_id, turn.mark());
    const AnyGenerator generator{format, options};
    const std::string lines = lines_of(generator, count - 1);
    const std::int64_t last = generator.next_integer();
    turn.record(generator.format().layout.value().time_of(last));
    return lines + std::to_string(last) + '\n';
}

}  // namespace

int generate(std::span<const std::string> words) {
    const Arguments arguments{words,
                              {{"--count", true, "-n"},
                               {"--node-id"},
                               {"--mark-file"},
                               {"--registry"},
                               {"--shard"},
                               {"--shard-count"},
                               {"--prefix"},
                               {"--sole-generator", false}}};
    if (arguments.operands().size() > 1) {
        throw InvalidArgumentError{"generate takes one format; put the description of a layout in quotes"};
    }
    const std::string name = arguments.operands().empty() ? "snowflake" : arguments.operands().front();
    const bool in_fleet = arguments.has("--node-id") || arguments.has("--registry");
    GeneratorOptions options{.node = NodeSource::fixed(0),
                             .shard = arguments.number("--shard"),
                             .shard_count = arguments.number("--shard-count").value_or(1),
                             .prefix = arguments.text("--prefix").value_or(""),
                             .sole_generator = arguments.has("--sole-generator") || !in_fleet};
    // Mistakes are found here, before a lease is taken.
    const Format format = AnyGenerator{name, options}.format();
    std::int64_t left = arguments.number("--count").value_or(1);
    const std::optional<std::int64_t> node_id = arguments.number("--node-id");
    const std::optional<std::string> mark_file = arguments.text("--mark-file");
    const std::optional<DurableMark> mark =
        mark_file ? std::optional{open_mark_file(*mark_file)} : std::nullopt;
    std::optional<RunLease> lease;
    if (const auto registry = arguments.text("--registry"); registry && unique_by(format) == UniqueBy::node) {
        options.node = lease.emplace(*registry, lease_options(format.layout.value(), node_id, mark)).await();
    } else {
        options.node = unleased(node_id, mark);
    }
    const AnyGenerator generator{name, options};
    const bool takes_turns = format.layout && !lease && !mark;

    std::signal(SIGPIPE, SIG_IGN);  // When the reader leaves early, the lease is still returned.
    for (const std::int64_t most = chunk_size(format, options.shard_count); left > 0; left -= most) {
        const std::int64_t count = std::min(left, most);
        const std::string chunk =
            takes_turns ? lines_in_turn(name, options, node_id, count) : lines_of(generator, count);
        if (std::fwrite(chunk.data(), 1, chunk.size(), stdout) != chunk.size() || std::fflush(stdout) != 0) {
            if (errno == EPIPE) {
                break;
            }
            throw std::system_error{errno, std::generic_category(), "could not write the IDs"};
        }
    }
    return 0;
}

}  // namespace idgen::cli
