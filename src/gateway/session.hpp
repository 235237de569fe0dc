// A connection to a database that has either edition of idgen, with its failures as the gateway's.
#pragma once

#include <vector>

#include "core/registry/connection.hpp"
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

using libpq::Rows;

enum class Edition { kExtension, kPlain };

struct Statement {
    // Prepared on first use, so there must be few.
    std::string sql;
    std::vector<std::string> parameters{};
};

// Throws std::runtime_error if libpq could never connect with this string.
void check_conninfo(const std::string& conninfo);

class Session {
public:
    // Connects, and puts idgen's schema on the search path. A name lookup can block for any length
    // of time, so no request's thread calls this. Throws Failure.
    explicit Session(const DatabaseOptions& options);

    Edition edition() const { return edition_; }

    // Returns only once the server has ended the statement's transaction without an error. Throws Failure.
    Rows run(const Statement& statement, Deadline deadline);

    // After Abandoned: cancels the statement, and waits for as long as it takes to end or for the connection
    // to break. Closing the connection would not do, as a backend that waits for a standby does not notice.
    void cancel_and_wait();

    // False after a failure that a new connection might not have.
    bool usable() const { return usable_; }

private:
    Rows finish(int sent, Deadline deadline);
    [[noreturn]] void raise(const libpq::ServerMessage& error);
    void note_ready();

    libpq::Connection connection_;
    Edition edition_ = Edition::kExtension;
    std::map<std::string, std::string> prepared_names_;
    int names_used_ = 0;
    Clock::time_point opened_ = Clock::now();
    bool was_writable_ = false;
    bool usable_ = true;
};

}  // namespace idgen::gateway
