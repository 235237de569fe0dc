#include "gateway/session.hpp"

#include <poll.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <vector>

#include "gateway/log.hpp"

namespace idgen::gateway {
namespace {

// The server's own time limit ends a statement that the gateway has given up on.
constexpr const char* kSetUp = R"(
    SELECT pg_catalog.has_schema_privilege(extnamespace, 'USAGE'),
           pg_catalog.set_config('search_path', extnamespace::pg_catalog.regnamespace::pg_catalog.text, false),
           pg_catalog.set_config('statement_timeout', $1, false),
           pg_catalog.set_config('plan_cache_mode', 'force_generic_plan', false)
    FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) 'idgen')";

PGconn* connect_to(const DatabaseOptions& options, const char* kind_of_host) {
    const std::string seconds =
        std::to_string(std::chrono::ceil<std::chrono::seconds>(options.timeout).count());
    const char* timeout = std::getenv("PGCONNECT_TIMEOUT") != nullptr ? nullptr : seconds.c_str();
    // The connection string overrides what comes before it, and not what comes after. The TCP settings end a
    // connection to a host that has vanished, which would otherwise keep its place in the pool for hours.
    const std::initializer_list<std::pair<const char*, const char*>> settings{
        {"fallback_application_name", "idgen-gateway"},
        {"connect_timeout", timeout},
        {"target_session_attrs", kind_of_host},
        {"keepalives_idle", "5"},
        {"keepalives_interval", "2"},
        {"tcp_user_timeout", "10000"},
        {"dbname", options.conninfo.c_str()},
        {"client_encoding", "UTF8"},
        {nullptr, nullptr}};
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : settings) {
        keys.push_back(key);
        values.push_back(value);
    }
    return PQconnectdbParams(keys.data(), values.data(), 1);
}

// The server reports these two whenever they change.
bool is_read_only(const PGconn* connection) {
    const auto is_on = [&](const char* name) {
        const char* value = PQparameterStatus(connection, name);
        return value != nullptr && std::string_view(value) == "on";
    };
    return is_on("in_hot_standby") || is_on("default_transaction_read_only");
}

// Prefers a writable host. A read-only one can still make the formats that need no node.
PGconn* connect_to_best(const DatabaseOptions& options) {
    PGconn* best = connect_to(options, nullptr);
    if (PQstatus(best) == CONNECTION_OK && is_read_only(best)) {
        PGconn* other = connect_to(options, "read-write");
        if (PQstatus(other) == CONNECTION_OK) {
            std::swap(best, other);
        }
        PQfinish(other);
    }
    return best;
}

std::string error_field(const PGresult* error, char field) {
    const char* value = PQresultErrorField(error, field);
    return value != nullptr ? value : "";
}

std::string describe(const PGresult* error) {
    std::string text = error_field(error, PG_DIAG_MESSAGE_PRIMARY) + ".";
    for (const char field : {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_MESSAGE_HINT}) {
        if (const std::string sentence = error_field(error, field); !sentence.empty()) {
            text += " " + sentence;
        }
    }
    return text;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](auto prefix) { return text.starts_with(prefix); });
}

}  // namespace

std::optional<std::int64_t> Rows::integer(int row, int column) const {
    if (is_null(row, column)) {
        return std::nullopt;
    }
    return std::strtoll(PQgetvalue(result_.get(), row, column), nullptr, 10);
}

void check_conninfo(const std::string& conninfo) {
    if (conninfo.find('=') == std::string::npos &&
        !starts_with_any(conninfo, {"postgresql://", "postgres://"})) {
        return;  // A database's name.
    }
    char* error = nullptr;
    PQconninfoOption* parsed = PQconninfoParse(conninfo.c_str(), &error);
    if (parsed == nullptr) {
        const std::string reason = error != nullptr ? error : "out of memory";
        PQfreemem(error);
        throw std::runtime_error("--database: " + reason);
    }
    PQconninfoFree(parsed);
}

Session::Session(const DatabaseOptions& options) : connection_(connect_to_best(options), PQfinish) {
    if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0) {
        lose_connection();
    }
    PQsetNoticeProcessor(
        connection_.get(), [](void*, const char* notice) { log(std::string("database: ") + notice); },
        nullptr);
    Rows found(nullptr);
    try {
        found =
            run(kSetUp, {std::to_string(options.timeout.count()).c_str()}, Clock::now() + options.timeout);
    } catch (const Abandoned&) {
        cancel_and_wait();
        throw;
    }
    if (found.size() == 0) {
        throw Failure(Fault::kUnavailable, "The database lacks the extension; run CREATE EXTENSION idgen.");
    }
    if (found.text(0, 0) != "t") {
        throw Failure(Fault::kUnavailable, "The gateway's role lacks USAGE on the extension's schema.");
    }
}

Rows Session::run(const char* statement, Parameters parameters, Deadline deadline) {
    auto prepared = prepared_names_.find(statement);
    if (prepared == prepared_names_.end()) {
        const std::string name = "idgen_gateway_" + std::to_string(names_used_++);
        finish(PQsendPrepare(connection_.get(), name.c_str(), statement, 0, nullptr), deadline);
        prepared = prepared_names_.emplace(statement, name).first;
    }
    return finish(
        PQsendQueryPrepared(connection_.get(), prepared->second.c_str(), static_cast<int>(parameters.size()),
                            parameters.begin(), nullptr, nullptr, 0),
        deadline);
}

void Session::cancel_and_wait() {
    const std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> request(PQgetCancel(connection_.get()),
                                                                     PQfreeCancel);
    while (true) {
        if (std::array<char, 256> error{}; PQcancel(request.get(), error.data(), error.size()) == 0) {
            log(std::string("database: ") + error.data());
        }
        try {
            await_result(Clock::now() + std::chrono::seconds(1));
            return;
        } catch (const Abandoned&) {
            continue;  // The request was lost, or came before the statement had started.
        } catch (const Failure&) {
            return;
        }
    }
}

Rows Session::finish(int sent, Deadline deadline) {
    usable_ = false;  // Until the server is ready for another statement.
    if (sent == 0) {
        lose_connection();
    }
    Rows last = await_result(deadline);
    const ExecStatusType status = PQresultStatus(last.result_.get());
    if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) {
        // The server's time limit can be the first to be noticed.
        if (error_field(last.result_.get(), PG_DIAG_SQLSTATE) == "57014" && Clock::now() >= deadline) {
            throw Abandoned();
        }
        raise(last.result_.get());
    }
    return last;
}

// Reads up to the server's ReadyForQuery: rows can be followed by an error, if the commit fails.
Rows Session::await_result(Deadline deadline) {
    PGconn* connection = connection_.get();
    while (const int unsent = PQflush(connection)) {
        if (unsent < 0) {
            lose_connection();
        }
        exchange(POLLIN | POLLOUT, deadline);
    }
    Rows last(nullptr);
    while (true) {
        while (PQisBusy(connection) != 0) {
            exchange(POLLIN, deadline);
        }
        PGresult* next = PQgetResult(connection);
        if (next == nullptr) {
            break;
        }
        last = Rows(next);
    }
    if (PQstatus(connection) != CONNECTION_OK) {
        lose_connection();
    }
    // A server that has become read-only has probably handed over to another.
    const bool writable = !is_read_only(connection);
    usable_ = writable || !was_writable_;
    was_writable_ = writable;
    return last;
}

void Session::exchange(short events, Deadline deadline) {
    pollfd socket{PQsocket(connection_.get()), events, 0};
    const int ready = poll(&socket, 1, milliseconds_until(deadline));
    if (ready == 0) {
        throw Abandoned();
    }
    if ((ready < 0 && errno != EINTR) || PQconsumeInput(connection_.get()) == 0) {
        lose_connection();
    }
}

void Session::lose_connection() {
    log(std::string("database: ") + PQerrorMessage(connection_.get()));
    throw Failure(Fault::kUnavailable, "The database cannot be reached.");
}

void Session::raise(const PGresult* error) {
    const std::string state = error_field(error, PG_DIAG_SQLSTATE);
    // The request was checked before it was sent, so a bad value is one of the server's settings.
    if (starts_with_any(state, {"22", "0A"})) {
        throw Failure(Fault::kUnfit, describe(error));
    }
    // An undefined function or view: the extension was dropped or moved since this session looked for it.
    const bool moved = starts_with_any(state, {"42883", "42P01"});
    // No host was writable when this session began. Look for one again, but not for every request.
    const bool look_again = state == "25006" && Clock::now() - opened_ > std::chrono::seconds(1);
    usable_ = usable_ && !moved && !look_again;
    // Connection, read-only, rollback, privilege, resources, clock or lease, shutdown or time limit, system.
    if (moved || starts_with_any(state, {"08", "25", "40", "42501", "53", "55", "57", "58"})) {
        throw Failure(Fault::kUnavailable, describe(error));
    }
    throw internal_failure("SQLSTATE " + state + ": " + PQresultErrorMessage(error));
}

}  // namespace idgen::gateway
