#include "report.hpp"

#include <algorithm>
#include <iostream>

#include <nlohmann/json.hpp>

namespace idgen::cli {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const std::vector<Finding>& findings) {
    Json rows = Json::array();
    for (const Finding& f : findings) {
        rows.push_back({{"code", f.code},
                        {"severity", f.severity},
                        {"object", f.object},
                        {"problem", f.problem},
                        {"hint", f.hint}});
    }
    return rows;
}

Json json_of(const Server& server) {
    Json object{{"server", server.name}};
    if (const std::optional<ServerFacts>& facts = server.facts) {
        object.update({{"postgres", facts->postgres},
                       {"release", facts->release},
                       {"edition", facts->is_plain_edition ? "plain" : "extension"},
                       {"standby", facts->is_standby},
                       {"clock_offset_ms", facts->clock_offset_ms},
                       {"nodes", Json::array()}});
        for (const auto& [format, node] : facts->nodes) {
            object["nodes"].push_back(
                {{"format", format}, {"node_id", std::stoll(node.id)}, {"source", node.source}});
        }
    }
    object["findings"] = json_of(server.findings);
    return object;
}

// A table's name can hold line breaks, and a terminal's control codes.
void print_line(std::string_view indent, std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    std::cout << indent << text.erase(text.find_last_not_of(' ') + 1) << '\n';
}

void print(const std::vector<Finding>& findings) {
    for (const Finding& f : findings) {
        print_line("  ", f.severity + ' ' + f.code + ": " + f.problem);
        if (!f.object.empty() && f.problem.find(f.object) == std::string::npos) {
            print_line("    ", f.object);
        }
        if (!f.hint.empty()) {
            print_line("    ", f.hint);
        }
    }
    if (findings.empty()) {
        print_line("  ", "no problems");
    }
}

void print(const Server& server) {
    print_line("", server.name);
    if (const std::optional<ServerFacts>& facts = server.facts) {
        std::string line = "idgen " + facts->release + (facts->is_plain_edition ? " in plain SQL" : "") +
                           ", PostgreSQL " + facts->postgres + (facts->is_standby ? " standby" : "") +
                           ", clock " + (facts->clock_offset_ms < 0 ? "" : "+") +
                           std::to_string(facts->clock_offset_ms) + " ms";
        for (const auto& [format, node] : facts->nodes) {
            line += ", " + format + " node " + node.id + " (" + node.source + ')';
        }
        print_line("  ", line);
    }
    print(server.findings);
}

}  // namespace

bool has_failure(const FleetReport& report) {
    const auto fails = [](const std::vector<Finding>& findings) {
        return std::ranges::any_of(findings,
                                   [](const Finding& finding) { return finding.severity == "failure"; });
    };
    return fails(report.findings) || std::ranges::any_of(report.servers, fails, &Server::findings);
}

void print_json(const FleetReport& report) {
    Json object{
        {"ok", !has_failure(report)}, {"servers", Json::array()}, {"findings", json_of(report.findings)}};
    for (const Server& server : report.servers) {
        object["servers"].push_back(json_of(server));
    }
    std::cout << object.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

void print_text(const FleetReport& report) {
    for (const Server& server : report.servers) {
        print(server);
    }
    if (report.servers.size() > 1) {
        print_line("", "between the servers");
        print(report.findings);
    }
}

}  // namespace idgen::cli
