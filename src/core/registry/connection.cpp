#include "connection.hpp"

#include <poll.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "libpq.hpp"

namespace idgen::libpq {
namespace {

using Handle = std::unique_ptr<PGconn, void (*)(PGconn*)>;

Settings take_settings(PQconninfoOption* options) {
    const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> owner{options, pq().PQconninfoFree};
    Settings settings;
    for (; options != nullptr && options->keyword != nullptr; ++options) {
        if (options->val != nullptr) {
            settings[options->keyword] = options->val;
        }
    }
    return settings;
}

Handle start_connecting(const Settings& settings) {
    std::vector<const char*> keys, values;
    for (const auto& [key, value] : settings) {
        keys.push_back(key.c_str());
        values.push_back(value.c_str());
    }
    keys.push_back(nullptr);
    values.push_back(nullptr);
    return {pq().PQconnectStartParams(keys.data(), values.data(), 0), pq().PQfinish};
}

std::string field_of(const PGresult* result, char field) {
    const char* value = pq().PQresultErrorField(result, field);
    return value != nullptr ? value : "";
}

}  // namespace

// The parser's own message quotes the text, so it is not asked for. If a URI's password has an @ or a / that
// is not escaped, a part of it is taken for the host or the port, which the message of a failure would name.
std::optional<Settings> parse_conninfo(const char* conninfo) {
    PQconninfoOption* options = pq().PQconninfoParse(conninfo, nullptr);
    if (options == nullptr) {
        return std::nullopt;
    }
    Settings settings = take_settings(options);
    const auto host = settings.find("host"), port = settings.find("port");
    const bool misread =
        (host != settings.end() && host->second.find('@', 1) != std::string::npos &&
         host->second.find('/') == std::string::npos && host->second.find(",@") == std::string::npos) ||
        (port != settings.end() && port->second.find_first_not_of("0123456789, +") != std::string::npos);
    return misread && std::string_view{conninfo}.find("://") != std::string_view::npos
               ? std::nullopt
               : std::optional{settings};
}

// With an invalid mode, libpq gathers its settings and then stops short of connecting.
Settings with_defaults(Settings settings) {
    settings["sslmode"] = "invalid";
    Settings gathered = take_settings(pq().PQconninfo(start_connecting(settings).get()));
    gathered.erase("sslmode");
    return gathered;
}

ServerMessage::ServerMessage(const PGresult* result)
    : runtime_error(field_of(result, PG_DIAG_MESSAGE_PRIMARY)),
      sqlstate(field_of(result, PG_DIAG_SQLSTATE)),
      detail(field_of(result, PG_DIAG_MESSAGE_DETAIL)),
      hint(field_of(result, PG_DIAG_MESSAGE_HINT)),
      source_function(field_of(result, PG_DIAG_SOURCE_FUNCTION)) {}

Rows::Rows(PGresult* result) : result_(result, pq().PQclear) {}

int Rows::size() const {
    return pq().PQntuples(result_.get());
}

int Rows::columns() const {
    return pq().PQnfields(result_.get());
}

bool Rows::is_null(int row, int column) const {
    return pq().PQgetisnull(result_.get(), row, column) != 0;
}

std::string_view Rows::text(int row, int column) const {
    return is_null(row, column) ? "" : pq().PQgetvalue(result_.get(), row, column);
}

std::optional<std::int64_t> Rows::integer(int row, int column) const {
    const std::string_view digits = text(row, column);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc{} && end == digits.data() + digits.size() ? std::optional{value} : std::nullopt;
}

Connection::Connection(const Settings& settings, Deadline deadline, std::function<bool()> interrupted)
    : interrupted_(std::move(interrupted)), handle_(start_connecting(settings)) {
    receive_notices();
    for (auto state = PGRES_POLLING_WRITING;
         state != PGRES_POLLING_OK && pq().PQstatus(handle()) != CONNECTION_BAD;
         state = pq().PQconnectPoll(handle())) {
        wait(state == PGRES_POLLING_READING ? POLLIN : POLLOUT, deadline);
    }
    stop_blocking();
}

Connection::Connection(PGconn* opened) : handle_(opened, pq().PQfinish) {
    receive_notices();
    stop_blocking();
}

void Connection::receive_notices() {
    const PQnoticeReceiver receiver = [](void* self, const PGresult* notice) {
        if (const auto& listener = static_cast<Connection*>(self)->on_notice) {
            listener(ServerMessage{notice});
        }
    };
    pq().PQsetNoticeReceiver(handle(), receiver, this);
}

void Connection::stop_blocking() {
    if (pq().PQstatus(handle()) != CONNECTION_OK || pq().PQsetnonblocking(handle(), 1) != 0) {
        fail();
    }
}

Rows Connection::query(const char* sql, Parameters parameters, Deadline deadline) {
    return await(pq().PQsendQueryParams(handle(), sql, static_cast<int>(parameters.size()), nullptr,
                                        parameters.begin(), nullptr, nullptr, 0),
                 deadline);
}

Rows Connection::await(int sent, Deadline deadline) {
    if (sent == 0) {
        fail();
    }
    while (const int unsent = pq().PQflush(handle())) {
        if (unsent < 0) {
            fail();
        }
        exchange(POLLIN | POLLOUT, deadline);
    }
    Rows last{nullptr};
    for (;;) {
        while (pq().PQisBusy(handle()) != 0) {
            exchange(POLLIN, deadline);
        }
        PGresult* next = pq().PQgetResult(handle());
        if (next == nullptr) {
            break;
        }
        last = Rows{next};
    }
    const PGresult* result = last.result_.get();
    const ExecStatusType status = pq().PQresultStatus(result);
    const bool succeeded = status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK;
    if (pq().PQstatus(handle()) != CONNECTION_OK ||
        (!succeeded && field_of(result, PG_DIAG_SQLSTATE).empty())) {
        fail();
    }
    if (!succeeded) {
        throw ServerMessage{result};
    }
    return last;
}

void Connection::exchange(short events, Deadline deadline) {
    wait(events, deadline);
    if (pq().PQconsumeInput(handle()) == 0) {
        fail();
    }
}

void Connection::wait(short events, Deadline deadline) const {
    using std::chrono::milliseconds;
    const milliseconds longest{interrupted_ ? 50 : 60'000};
    for (milliseconds left = longest; left.count() > 0;) {
        if (interrupted_ && interrupted_()) {
            throw std::runtime_error{"the request was interrupted"};
        }
        left = std::clamp(std::chrono::ceil<milliseconds>(deadline - Deadline::clock::now()), {}, longest);
        pollfd socket{pq().PQsocket(handle()), events, 0};
        if (poll(&socket, 1, static_cast<int>(left.count())) > 0) {
            return;
        }
    }
    throw Unanswered{{pq().PQhost(handle()), pq().PQhostaddr(handle()), pq().PQport(handle())}};
}

void Connection::fail() const {
    throw std::runtime_error{pq().PQerrorMessage(handle())};
}

}  // namespace idgen::libpq
