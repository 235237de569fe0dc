// The command line: a thin program over the library.
#include <iostream>

#include <idgen/idgen.hpp>

#include "commands.hpp"
#include "core/release.hpp"

namespace idgen::cli {
namespace {

constexpr std::string_view kUsage = R"(usage: idgen generate [FORMAT] [-n COUNT] [OPTION...]
       idgen inspect [--json | --csv] [--format FORMAT] [--column COLUMN] [ID...]
       idgen doctor [--json] [--timeout SECONDS] CONNINFO...
       idgen --help | --version

generate prints new IDs, one on each line. The default is one snowflake.
  -n, --count COUNT     how many
  --registry CONNINFO   lease a node ID from this registry
  --node-id N           use this node ID; without it or a registry, one is drawn
  --mark-file FILE      never repeat an earlier run, whatever the clock does
  --shard N             the shard of instagram or smalltimeid
  --shard-count N       the number of shards of smalltimeid
  --prefix PREFIX       the prefix of typeid
  --sole-generator      with a node ID, allow formats that it does not protect

inspect explains each ID, or those of the list, table or JSON on standard input.
  -f, --format FORMAT   read IDs as this format only
  -c, --column COLUMN   read this column, by name or number, or this JSON field
  --json                print a line of JSON for each ID, with every reading
  --csv                 print a row for each ID, for a spreadsheet

doctor checks each database, and compares their nodes, clocks and releases.
  --json                print the report as JSON
  --timeout SECONDS     how long each server may take; the default is 30

FORMAT is a layout, such as 'epoch=2025-01-01 node=8 sequence=14', or one of:
)";

void show_help() {
    std::string names = " ";
    for (const Format& format : kFormats) {
        if (names.size() - names.rfind('\n') > 66) {
            names += "\n ";
        }
        names.append(" ").append(format.name);
    }
    std::cout << kUsage << names << '\n';
}

int run(const std::vector<std::string>& words) {
    const std::string command = words.empty() ? "" : words.front();
    const auto asks_for_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
    if (command == "help" || std::any_of(words.begin(), std::ranges::find(words, "--"), asks_for_help)) {
        show_help();
        return 0;
    }
    if (command == "--version") {
        std::cout << "idgen " << kRelease << '\n';
        return 0;
    }
    if (command == "generate" || command == "inspect") {
        return (command == "generate" ? generate : inspect)(std::span{words}.subspan(1));
    }
    if (command == "doctor") {
        return doctor(std::span{words}.subspan(1));
    }
    throw InvalidArgumentError{words.empty() ? "expected a command: generate, inspect or doctor"
                                             : "unknown command " + library::quote(command)};
}

}  // namespace
}  // namespace idgen::cli

int main(int argc, char** argv) {
    try {
        idgen::library::reserve_standard_descriptors();
        return idgen::cli::run({argv + 1, argv + argc});
    } catch (const idgen::InvalidArgumentError& error) {
        std::cerr << "idgen: " << error.what() << "\nSee idgen --help.\n";
        return 2;
    } catch (const std::exception& error) {
        std::cerr << "idgen: " << error.what() << '\n';
        return 1;
    }
}
