// A program that leases its node, and answers a line for each command on its standard input.
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <iostream>

#include <idgen/idgen.hpp>

namespace {

// Two threads draw at once, each in order.
std::string batch(idgen::SnowflakeGenerator& keys) {
    auto other = std::async(std::launch::async, [&] { return keys.next_ids(25); });
    std::vector<std::int64_t> ids = keys.next_ids(25);
    std::ranges::copy(other.get(), std::back_inserter(ids));
    std::string line = "ids";
    for (const std::int64_t id : ids) {
        line += ' ' + std::to_string(id);
    }
    return line;
}

// Draws in turn with a generator that has the leased node as a fixed one.
std::string mixed(const idgen::NodeSource& node, idgen::SnowflakeGenerator& keys) {
    idgen::SnowflakeGenerator fixed{idgen::NodeId{node.status().node_id.value()}};
    std::string line;
    for (int i = 0; i < 4000; ++i) {
        line += std::to_string((i % 2 == 0 ? keys : fixed).next_id()) + ' ';
    }
    return line;
}

std::string status(const idgen::NodeSource& node) {
    const idgen::NodeStatus now = node.status();
    return std::array{"healthy ", "warning ", "failing "}[static_cast<std::size_t>(now.health)] + now.problem;
}

// The child tries to generate, and then ends as a program does, with its destructors.
std::string forked(std::optional<idgen::NodeSource>& node, std::optional<idgen::SnowflakeGenerator>& keys) {
    if (fork() == 0) {
        try {
            keys->next_id();
        } catch (const idgen::ForkError&) {
            keys.reset();
            node.reset();
            _exit(0);
        }
        _exit(1);
    }
    int result = 1;
    wait(&result);
    return result == 0 ? "refused" : "generated";
}

}  // namespace

// The arguments are the connection string, the term in ms, the wait in ms, and perhaps a node ID.
int main(int argc, char** argv) try {
    std::optional<idgen::NodeSource> node = idgen::NodeSource::lease(
        argv[1], {.term = std::chrono::milliseconds{std::stol(argv[2])},
                  .node_id = argc > 4 ? std::optional<std::int64_t>{std::stol(argv[4])} : std::nullopt,
                  .name = "lessee",
                  .wait = std::chrono::milliseconds{std::stol(argv[3])}});
    std::optional<idgen::SnowflakeGenerator> keys{std::in_place, *node};
    for (std::string command; std::getline(std::cin, command); std::cout << std::endl) {
        try {
            if (command == "release") {
                node->release();
                continue;
            }
            std::cout << (command == "batch"    ? batch(*keys)
                          : command == "mixed"  ? mixed(*node, *keys)
                          : command == "status" ? status(*node)
                          : command == "fork"   ? forked(node, keys)
                                                : idgen::AnyGenerator{command, {.node = node}}.next_text());
        } catch (const idgen::Error& error) {
            std::cout << (error.permanent() ? "permanent " : "temporary ") << error.what();
        }
    }
} catch (const idgen::Error& error) {
    std::cout << error.what() << '\n';
    return 1;
}
