// One connection to a registry. Apart from looking up a host's name, no wait of it is unbounded.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "libpq.hpp"

namespace idgen {

// How long each step may take, and what ends it sooner.
struct Patience {
    std::int64_t step_ms;
    std::function<bool()> interrupted = [] { return false; };
};

// The endpoints that left a step unanswered, the most recent last.
using SilentEndpoints = std::vector<std::string>;

// Every failure is a std::runtime_error, whose message holds none of the connection string's secrets.
class RegistryConnection {
public:
    using Settings = std::map<std::string, std::string>;
    using Row = std::vector<std::string>;

    // An error that the registry raised.
    struct Refusal : std::runtime_error {
        Refusal(const std::string& message, bool has_no_lease)
            : runtime_error(message), no_lease(has_no_lease) {}
        bool no_lease;  // whether it says that the caller's token has no lease
    };

    static std::optional<Settings> parse(const Libpq& pq, const char* conninfo);

    RegistryConnection(const Libpq& pq, const char* conninfo, Patience patience, SilentEndpoints& silent);
    RegistryConnection(const RegistryConnection&) = delete;
    RegistryConnection& operator=(const RegistryConnection&) = delete;

    // Calls one of the extension's functions, and returns its row once the transaction has committed.
    Row call(const char* function, const Row& arguments);

private:
    using Handle = std::unique_ptr<Libpq::Connection, void (*)(Libpq::Connection*)>;

    Handle start(const Settings& settings) const;
    void put_silent_endpoints_last(Settings& settings) const;
    void begin_step();
    void wait(short event);
    Row query(const std::string& sql, const Row& arguments);
    [[noreturn]] void fail() const;

    const Libpq& pq_;
    Patience patience_;
    SilentEndpoints& silent_;
    std::int64_t deadline_us_ = 0;
    bool commit_in_doubt_ = false;
    std::string schema_;
    Handle connection_;
};

}  // namespace idgen
