// A connection to PostgreSQL, for the registry's client, the gateway and the command line. Apart from looking
// up a host's name, no wait of it outlasts its deadline.
//
// Every failure is a std::runtime_error, whose message holds none of the connection string's secrets.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

// libpq's own types, so that callers need not have its header.
struct pg_conn;
struct pg_result;

namespace idgen::libpq {

using Deadline = std::chrono::steady_clock::time_point;
using Settings = std::map<std::string, std::string>;
// Values for $1, $2 and so on; a null pointer is NULL.
using Parameters = std::initializer_list<const char*>;

// Empty unless the text is a valid connection string or URI.
std::optional<Settings> parse_conninfo(const char* conninfo);

// Adds what a service file, the environment and libpq's defaults say, but leaves out sslmode.
Settings with_defaults(Settings settings);

// One place where a server may listen.
struct Endpoint {
    std::string host, address, port;

    std::string name() const { return (address.empty() ? host : address) + ' ' + port; }
};

// The deadline came first. A statement may still be running.
struct Unanswered : std::runtime_error {
    explicit Unanswered(const Endpoint& silent)
        : runtime_error("the server did not answer in time"), endpoint(silent.name()) {}
    std::string endpoint;
};

// An error or a notice from the server. The connection stays usable.
struct ServerMessage : std::runtime_error {
    explicit ServerMessage(const pg_result* result);
    std::string sqlstate, detail, hint, source_function;
};

// The result of a statement that succeeded.
class Rows {
public:
    explicit Rows(pg_result* result);

    int size() const;
    int columns() const;
    bool is_null(int row, int column) const;
    std::string_view text(int row, int column) const;                // empty for NULL
    std::optional<std::int64_t> integer(int row, int column) const;  // empty unless it is one

private:
    friend class Connection;
    std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
};

class Connection {
public:
    // While it waits, it asks `interrupted` a few times a second whether to give up.
    Connection(const Settings& settings, Deadline deadline, std::function<bool()> interrupted = {});
    // Takes over a connection that libpq has opened, or has failed to.
    explicit Connection(pg_conn* opened);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    // Returns only once the server has ended the statement without an error: rows come before the commit.
    Rows query(const char* sql, Parameters parameters, Deadline deadline);
    // The same, for what the caller has sent through handle(). `sent` is what libpq's function returned.
    Rows await(int sent, Deadline deadline);

    pg_conn* handle() const { return handle_.get(); }

    // Without one, notices are dropped. It must not throw.
    std::function<void(const ServerMessage&)> on_notice;

private:
    void receive_notices();
    void stop_blocking();
    void wait(short events, Deadline deadline) const;
    void exchange(short events, Deadline deadline);
    [[noreturn]] void fail() const;

    std::function<bool()> interrupted_;
    std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
};

}  // namespace idgen::libpq
