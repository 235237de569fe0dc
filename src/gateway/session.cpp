#include "gateway/session.hpp"

#include <libpq-fe.h>

#include <array>
#include <cstdlib>

#include "gateway/log.hpp"

namespace idgen::gateway {
namespace {

// The plain edition's schema is known by a function that its installer owns, since anyone can take the name.
// The server's own time limit ends a statement that the gateway has given up on.
constexpr const char* kSetUp = R"(
    SELECT pg_catalog.has_schema_privilege(home, 'USAGE'), plain,
           pg_catalog.set_config('search_path', home::pg_catalog.regnamespace::pg_catalog.text, false),
           pg_catalog.set_config('statement_timeout', $1, false),
           pg_catalog.set_config('plan_cache_mode', 'force_generic_plan', false)
    FROM (SELECT extnamespace, false FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) 'idgen'
          UNION ALL
          SELECT pronamespace, true FROM pg_catalog.pg_proc, pg_catalog.pg_namespace
          WHERE proname OPERATOR(pg_catalog.=) 'idgen_version' AND nspname OPERATOR(pg_catalog.=) 'idgen_internal'
                AND pg_catalog.pg_has_role(proowner, nspowner, 'MEMBER')
          ORDER BY 2 LIMIT 1) AS found (home, plain))";

// This waits, since only then does libpq give up on a silent host for the next.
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

std::string describe(const libpq::ServerMessage& error) {
    std::string text = std::string(error.what()) + ".";
    for (const std::string& sentence : {error.detail, error.hint}) {
        if (!sentence.empty()) {
            text += " " + sentence;
        }
    }
    return text;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](auto prefix) { return text.starts_with(prefix); });
}

Failure unreachable(const std::runtime_error& cause) {
    log(std::string("database: ") + cause.what());
    return {Fault::kUnavailable, "The database cannot be reached."};
}

libpq::Connection open_connection(const DatabaseOptions& options) try {
    return libpq::Connection(connect_to_best(options));
} catch (const std::runtime_error& error) {
    throw unreachable(error);
}

}  // namespace

void check_conninfo(const std::string& conninfo) {
    if (conninfo.find('=') == std::string::npos &&
        !starts_with_any(conninfo, {"postgresql://", "postgres://"})) {
        return;  // A database's name.
    }
    char* error = nullptr;
    PQconninfoFree(PQconninfoParse(conninfo.c_str(), &error));
    const std::unique_ptr<char, decltype(&PQfreemem)> reason(error, PQfreemem);
    if (!libpq::parse_conninfo(conninfo.c_str())) {
        // libpq's message quotes the text.
        const bool may_hold_secret = conninfo.find("pass") != std::string::npos ||
                                     conninfo.find("secret") != std::string::npos ||
                                     conninfo.find("://") != std::string::npos;
        throw std::runtime_error(std::string("--database: ") + (reason && !may_hold_secret
                                                                    ? reason.get()
                                                                    : "not a valid connection string"));
    }
}

Session::Session(const DatabaseOptions& options) : connection_(open_connection(options)) {
    connection_.on_notice = [](const libpq::ServerMessage& notice) { log("database: " + describe(notice)); };
    Rows found(nullptr);
    try {
        found = run({kSetUp, {std::to_string(options.timeout.count())}}, Clock::now() + options.timeout);
    } catch (const Abandoned&) {
        cancel_and_wait();
        throw;
    }
    if (found.size() == 0) {
        throw Failure(
            Fault::kUnavailable,
            "The database lacks idgen; run CREATE EXTENSION idgen, or install the plain-SQL edition.");
    }
    if (found.text(0, 0) != "t") {
        throw Failure(Fault::kUnavailable, "The gateway's role lacks USAGE on idgen's schema.");
    }
    edition_ = found.text(0, 1) == "t" ? Edition::kPlain : Edition::kExtension;
}

Rows Session::run(const Statement& statement, Deadline deadline) {
    auto prepared = prepared_names_.find(statement.sql);
    if (prepared == prepared_names_.end()) {
        const std::string name = "idgen_gateway_" + std::to_string(names_used_++);
        finish(PQsendPrepare(connection_.handle(), name.c_str(), statement.sql.c_str(), 0, nullptr),
               deadline);
        prepared = prepared_names_.emplace(statement.sql, name).first;
    }
    std::vector<const char*> values;
    values.reserve(statement.parameters.size());
    for (const std::string& parameter : statement.parameters) {
        values.push_back(parameter.c_str());
    }
    return finish(PQsendQueryPrepared(connection_.handle(), prepared->second.c_str(),
                                      static_cast<int>(values.size()), values.data(), nullptr, nullptr, 0),
                  deadline);
}

void Session::cancel_and_wait() {
    const std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> request(PQgetCancel(connection_.handle()),
                                                                     PQfreeCancel);
    while (true) {
        if (std::array<char, 256> error{}; PQcancel(request.get(), error.data(), error.size()) == 0) {
            log(std::string("database: ") + error.data());
        }
        try {
            connection_.await(1, Clock::now() + std::chrono::seconds(1));
        } catch (const libpq::Unanswered&) {
            continue;  // The request was lost, or came before the statement had started.
        } catch (const std::runtime_error&) {  // Usually the cancellation; also if the statement had ended.
        }
        return note_ready();
    }
}

Rows Session::finish(int sent, Deadline deadline) {
    usable_ = false;  // Until the server is ready for another statement.
    try {
        Rows rows = connection_.await(sent, deadline);
        note_ready();
        return rows;
    } catch (const libpq::Unanswered&) {
        throw Abandoned();
    } catch (const libpq::ServerMessage& error) {
        note_ready();
        // The server's time limit can be the first to be noticed.
        if (error.sqlstate == "57014" && Clock::now() >= deadline) {
            throw Abandoned();
        }
        raise(error);
    } catch (const std::runtime_error& error) {
        throw unreachable(error);
    }
}

void Session::note_ready() {
    // A server that has become read-only has probably handed over to another.
    const bool writable = !is_read_only(connection_.handle());
    usable_ = PQstatus(connection_.handle()) == CONNECTION_OK && (writable || !was_writable_);
    was_writable_ = writable;
}

void Session::raise(const libpq::ServerMessage& error) {
    const std::string& state = error.sqlstate;
    // The request was checked before it was sent, so a bad value is one of the server's settings.
    if (starts_with_any(state, {"22", "0A"})) {
        throw Failure(Fault::kUnfit, describe(error));
    }
    // An undefined function or view: idgen was dropped or moved since this session looked for it.
    const bool moved = starts_with_any(state, {"42883", "42P01"});
    // No host was writable when this session began. Look for one again, but not for every request.
    const bool look_again = state == "25006" && Clock::now() - opened_ > std::chrono::seconds(1);
    usable_ = usable_ && !moved && !look_again;
    // Connection, read-only, rollback, privilege, resources, clock or lease, shutdown or time limit, system.
    if (moved || starts_with_any(state, {"08", "25", "40", "42501", "53", "55", "57", "58"})) {
        throw Failure(Fault::kUnavailable, describe(error));
    }
    throw internal_failure("SQLSTATE " + state + ": " + describe(error));
}

}  // namespace idgen::gateway
