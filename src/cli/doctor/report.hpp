// What `idgen doctor` learns from the servers, and prints.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/registry/connection.hpp"

namespace idgen::cli {

// A row of idgen_check(), or a problem of the same shape that only the doctor can see.
struct Finding {
    std::string code, severity, object, problem, hint;
};

struct Node {
    std::string id, source;
};

struct ServerFacts {
    std::string postgres, release;
    bool is_plain_edition = false, is_standby = false;
    // The same for two databases that draw from the same lanes, and so may have the same node.
    std::string generator;
    std::int64_t clock_offset_ms = 0, clock_doubt_ms = 0;  // from this machine's clock
    std::map<std::string, Node> nodes{};                   // by format
};

struct ServerReport {
    std::optional<ServerFacts> facts;  // empty if the server gave none
    std::vector<Finding> findings;
};

struct Server : ServerReport {
    std::string name;
};

struct FleetReport {
    std::vector<Server> servers;
    std::vector<Finding> findings{};  // between the servers
};

// Whatever goes wrong is a finding.
ServerReport examine(const libpq::Settings& settings, libpq::Deadline deadline);

Finding unreachable(const std::string& why);

std::vector<Finding> compare(const std::vector<Server>& servers);

bool has_failure(const FleetReport& report);
void print_json(const FleetReport& report);
void print_text(const FleetReport& report);

}  // namespace idgen::cli
