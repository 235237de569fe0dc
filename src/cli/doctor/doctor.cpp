// idgen doctor: asks several servers at once, and compares their answers.
#include <algorithm>
#include <future>
#include <iostream>
#include <thread>

#include <idgen/idgen.hpp>

#include "../arguments.hpp"
#include "../commands.hpp"
#include "report.hpp"

namespace idgen::cli {
namespace {

constexpr std::int64_t kDefaultTimeoutSeconds = 30, kLongestTimeoutSeconds = 86'400;

// A mistyped string can leave its password in another setting, which messages would then show: in
// "host= password=x" the host is "password=x", and in a URI an unescaped "@" or "/" cuts the password in two.
bool may_hold_a_stray_password(const std::string& key, const std::string& value) {
    if (key == "password" || key == "sslpassword") {
        return false;
    }
    return value.find("password=") != std::string::npos || value.find("://") != std::string::npos ||
           ((key == "host" || key == "port" || key == "dbname") && value.find('@', 1) != std::string::npos) ||
           (key == "port" && value.find_first_not_of("0123456789,") != std::string::npos);
}

libpq::Settings settings_of(const std::string& conninfo, std::size_t number) {
    std::optional<libpq::Settings> settings = libpq::parse_conninfo(conninfo.c_str());
    if (!settings || std::ranges::any_of(*settings, [](const auto& setting) {
            return may_hold_a_stray_password(setting.first, setting.second);
        })) {
        throw InvalidArgumentError{"connection string " + std::to_string(number) +
                                   " is invalid: write \"host=db1 dbname=shop\" as one argument, or a URI "
                                   "in which the password's @ and / are %40 and %2F"};
    }
    settings->try_emplace("application_name", "idgen doctor");
    (*settings)["client_encoding"] = "UTF8";
    return *settings;
}

std::string name_of(const libpq::Settings& settings) {
    std::string name;
    for (const char* key : {"service", "host", "hostaddr", "port", "dbname"}) {
        if (const auto found = settings.find(key); found != settings.end()) {
            name += (name.empty() ? "" : " ") + found->first + '=' + found->second;
        }
    }
    return name.empty() ? "the default server" : name;
}

// Looking up a host's name can outlast any deadline, so a thread that is late is left behind.
std::vector<Server> examine_all(const std::vector<libpq::Settings>& all, std::chrono::seconds timeout) {
    const libpq::Deadline deadline = libpq::Deadline::clock::now() + timeout;
    std::vector<std::future<ServerReport>> reports;
    for (const libpq::Settings& settings : all) {
        std::packaged_task<ServerReport()> task{[=] { return examine(settings, deadline); }};
        reports.push_back(task.get_future());
        std::thread{std::move(task)}.detach();
    }
    std::vector<Server> servers;
    for (std::size_t i = 0; i < all.size(); ++i) {
        const bool is_late =
            reports[i].wait_until(deadline + std::chrono::seconds{1}) != std::future_status::ready;
        servers.push_back({is_late ? ServerReport{{}, {unreachable("the host's name was not found in time")}}
                                   : reports[i].get(),
                           name_of(all[i])});
    }
    return servers;
}

}  // namespace

int doctor(std::span<const std::string> words) {
    const Arguments arguments{words, {{"--json", false}, {"--timeout"}}};
    const std::int64_t timeout = arguments.number("--timeout").value_or(kDefaultTimeoutSeconds);
    if (timeout < 1 || timeout > kLongestTimeoutSeconds) {
        throw InvalidArgumentError{"--timeout needs a number of seconds from 1 to 86400"};
    }
    if (arguments.operands().empty()) {
        throw InvalidArgumentError{
            "doctor needs a connection string for each server, such as \"host=db1 dbname=shop\""};
    }
    std::vector<libpq::Settings> all;
    for (const std::string& conninfo : arguments.operands()) {
        all.push_back(settings_of(conninfo, all.size() + 1));
    }

    FleetReport report{.servers = examine_all(all, std::chrono::seconds{timeout})};
    report.findings = compare(report.servers);
    (arguments.has("--json") ? print_json : print_text)(report);
    // A thread that was left behind may still be using what exit() would destroy.
    std::_Exit(!std::cout.flush() || has_failure(report) ? 1 : 0);
}

}  // namespace idgen::cli
