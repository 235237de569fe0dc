// One libpq connection, on which no statement can outlast its deadline.
#pragma once

#include <libpq-fe.h>

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/failure.hpp"
#include "gateway/limits.hpp"

namespace idgen::gateway {

struct DatabaseOptions {
    std::string conninfo;
    std::size_t pool_size = 8;
    std::chrono::milliseconds timeout{3000};
};

// A statement that was still running at its deadline.
class Abandoned : public Failure {
public:
    Abandoned() : Failure(Fault::kUnavailable, "The database did not answer in time.") {}
};

// The result of a statement that succeeded.
class Rows {
public:
    explicit Rows(PGresult* result) : result_(result, PQclear) {}

    int size() const { return PQntuples(result_.get()); }
    bool is_null(int row, int column) const { return PQgetisnull(result_.get(), row, column) != 0; }
    // Empty for NULL.
    std::string_view text(int row, int column) const { return PQgetvalue(result_.get(), row, column); }
    std::optional<std::int64_t> integer(int row, int column) const;

private:
    friend class Session;
    std::unique_ptr<PGresult, decltype(&PQclear)> result_;
};

// Values for $1, $2 and so on; a null pointer is NULL.
using Parameters = std::initializer_list<const char*>;

// Throws std::runtime_error if libpq could never connect with this string.
void check_conninfo(const std::string& conninfo);

class Session {
public:
    // Connects, and puts the extension's schema on the search path. A name lookup can block for any length
    // of time, so no request's thread calls this. Throws Failure.
    explicit Session(const DatabaseOptions& options);

    // Returns only once the server has ended the statement's transaction without an error. `statement` is a
    // constant, and is prepared on first use. Throws Failure.
    Rows run(const char* statement, Parameters parameters, Deadline deadline);

    // After Abandoned: cancels the statement, and waits for as long as it takes to end or for the connection
    // to break. Closing the connection would not do, as a backend that waits for a standby does not notice.
    void cancel_and_wait();

    // False after a failure that a new connection might not have.
    bool usable() const { return usable_; }

private:
    Rows finish(int sent, Deadline deadline);
    Rows await_result(Deadline deadline);
    void exchange(short events, Deadline deadline);
    [[noreturn]] void lose_connection();
    [[noreturn]] void raise(const PGresult* error);

    std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
    std::map<const char*, std::string> prepared_names_;
    int names_used_ = 0;
    Clock::time_point opened_ = Clock::now();
    bool was_writable_ = false;
    bool usable_ = true;
};

}  // namespace idgen::gateway
