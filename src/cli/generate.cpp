#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>

#include <idgen/idgen.hpp>

#include "arguments.hpp"
#include "commands.hpp"

namespace idgen::cli {
namespace {

constexpr std::int64_t kChunk = 16'384;

// Without a mark or a lease, a user's runs on one machine take turns, a chunk at a time. A NodeSource starts
// after the tick in which it is made, so one that is made during a turn repeats nothing of earlier turns.
class Turn {
public:
    Turn() {
        const std::string path = "/tmp/idgen-" + std::to_string(getuid()) + ".lock";
        file_ = open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        if (file_ < 0 || flock(file_, LOCK_EX) != 0) {
            throw std::system_error{errno, std::generic_category(),
                                    "without --mark-file or --registry, idgen must be able to lock " + path};
        }
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { close(file_); }

private:
    int file_;
};

// The source that lasts for the whole run, if the arguments ask for one.
std::optional<NodeSource> lasting_source(const Arguments& arguments, const Format& format) {
    const std::optional<std::string> path = arguments.text("--mark-file");
    std::optional<DurableMark> mark = path ? std::optional{open_mark_file(*path)} : std::nullopt;
    const std::optional<std::int64_t> node_id = arguments.number("--node-id");
    if (const auto registry = arguments.text("--registry"); registry && unique_by(format) == UniqueBy::node) {
        const unsigned bits = std::min<unsigned>(format.layout->node_bits, LeaseOptions{}.node_bits);
        // A short term soon frees the node of a run that was killed.
        return NodeSource::lease(*registry, {.term = std::chrono::minutes{1},
                                             .node_bits = bits,
                                             .node_id = node_id,
                                             .name = "idgen generate",
                                             .mark = std::move(mark)});
    }
    return mark ? std::optional{NodeSource::fixed(node_id.value_or(0), std::move(mark))} : std::nullopt;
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
    const std::int64_t node_id = arguments.number("--node-id").value_or(0);
    const std::optional<NodeSource> lasting = lasting_source(arguments, format);
    if (unique_by(format) == UniqueBy::node && !in_fleet && isatty(STDERR_FILENO) != 0) {
        std::cerr << "idgen: using node 0, as an unconfigured server does; for keys, pass --node-id or "
                     "--registry\n";
    }

    std::signal(SIGPIPE, SIG_IGN);  // When the reader leaves early, the lease is still returned.
    for (std::string chunk; left > 0; chunk.clear()) {
        {
            std::optional<Turn> turn;
            if (!lasting && format.layout) {
                turn.emplace();
            }
            options.node = lasting ? *lasting : NodeSource::fixed(node_id);
            const AnyGenerator generator{name, options};
            for (const std::int64_t end = std::max<std::int64_t>(left - kChunk, 0); left > end; --left) {
                generator.append_text(chunk);
                chunk += '\n';
            }
        }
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
