#include "connection.hpp"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "../clock.hpp"

namespace idgen {
namespace {

using Settings = RegistryConnection::Settings;

constexpr std::int64_t kInterruptCheckMs = 50;
constexpr std::size_t kMostSilentEndpoints = 64;

struct Endpoint {
    std::string host, address, port;

    std::string name() const { return (address.empty() ? host : address) + ' ' + port; }
};

std::string_view or_empty(const char* text) {
    return text != nullptr ? text : "";
}

Settings take_settings(const Libpq& pq, Libpq::Option* options) {
    const std::unique_ptr<Libpq::Option, void (*)(Libpq::Option*)> owner{options, pq.conninfo_free};
    Settings settings;
    for (; options != nullptr && options->keyword != nullptr; ++options) {
        if (options->val != nullptr) {
            settings[options->keyword] = options->val;
        }
    }
    return settings;
}

std::vector<std::string> split(const std::string& list) {
    std::vector<std::string> entries(1);
    for (const char c : list) {
        if (c == ',') {
            entries.emplace_back();
        } else {
            entries.back() += c;
        }
    }
    return entries;
}

// Adds an endpoint for each address of the host, or else the endpoint as it is.
void add_resolved(std::vector<Endpoint>& endpoints, const Endpoint& endpoint) {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    const bool is_socket = endpoint.host.empty() || endpoint.host[0] == '/' || endpoint.host[0] == '@';
    if (!endpoint.address.empty() || is_socket ||
        getaddrinfo(endpoint.host.c_str(), nullptr, &hints, &found) != 0) {
        endpoints.push_back(endpoint);
        return;
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{found, freeaddrinfo};
    for (; found != nullptr; found = found->ai_next) {
        std::array<char, 128> address{};
        getnameinfo(found->ai_addr, found->ai_addrlen, address.data(), address.size(), nullptr, 0,
                    NI_NUMERICHOST);
        endpoints.push_back({endpoint.host, address.data(), endpoint.port});
    }
}

// Empty if the lists do not match, which libpq reports itself.
std::vector<Endpoint> endpoints_of(Settings settings) {
    auto hosts = split(settings["host"]), addresses = split(settings["hostaddr"]),
         ports = split(settings["port"]);
    const std::size_t count = std::max(hosts.size(), addresses.size());
    hosts.resize(settings["host"].empty() ? count : hosts.size());
    addresses.resize(settings["hostaddr"].empty() ? count : addresses.size());
    ports.resize(ports.size() == 1 ? count : ports.size(), std::string{ports[0]});
    std::vector<Endpoint> endpoints;
    for (std::size_t i = 0; i < count && hosts.size() == addresses.size() && ports.size() == count; ++i) {
        add_resolved(endpoints, {hosts[i], addresses[i], ports[i]});
    }
    return endpoints;
}

}  // namespace

// The parser's own message quotes the text, so it is not asked for.
std::optional<Settings> RegistryConnection::parse(const Libpq& pq, const char* conninfo) {
    Libpq::Option* options = pq.conninfo_parse(conninfo, nullptr);
    return options != nullptr ? std::optional{take_settings(pq, options)} : std::nullopt;
}

RegistryConnection::RegistryConnection(const Libpq& pq, const char* conninfo, Patience patience,
                                       SilentEndpoints& silent)
    : pq_(pq), patience_(std::move(patience)), silent_(silent), connection_(nullptr, pq.finish) {
    std::optional<Settings> parsed = parse(pq, conninfo);
    if (!parsed) {
        // The library has checked its string by now.
        throw std::runtime_error{"idgen.registry is not a valid connection string"};
    }
    Settings& settings = *parsed;
    settings.insert({{"fallback_application_name", "idgen lease"}, {"target_session_attrs", "read-write"}});
    if (!silent_.empty()) {
        put_silent_endpoints_last(settings);
    }
    connection_ = start(settings);
    if (pq_.status(connection_.get()) == Libpq::kConnectionBad) {
        fail();
    }
    // A commit whose wait for a synchronous standby was cancelled succeeds with a warning, and may yet be
    // lost. That warning has no SQLSTATE of its own, and its text is translated.
    const Libpq::NoticeReceiver on_notice = [](void* argument, const Libpq::Result* notice) {
        auto* self = static_cast<RegistryConnection*>(argument);
        self->commit_in_doubt_ |=
            or_empty(self->pq_.result_field(notice, Libpq::kSourceFunction)) == "SyncRepWaitForLSN";
    };
    pq_.set_notice_receiver(connection_.get(), on_notice, this);
    begin_step();
    for (int state = Libpq::kPollingWriting; state != Libpq::kPollingOk;
         state = pq_.connect_poll(connection_.get())) {
        if (state == Libpq::kPollingFailed) {
            fail();
        }
        wait(state == Libpq::kPollingReading ? POLLIN : POLLOUT);
    }
    pq_.set_nonblocking(connection_.get(), 1);

    const Row found = query(
        "SELECT extnamespace::pg_catalog.regnamespace FROM pg_catalog.pg_extension "
        "WHERE extname OPERATOR(pg_catalog.=) 'idgen'",
        {});
    if (found.empty()) {
        throw std::runtime_error{"extension \"idgen\" is not installed in the registry's database"};
    }
    schema_ = found.front();
}

RegistryConnection::Handle RegistryConnection::start(const Settings& settings) const {
    std::vector<const char*> keys, values;
    for (const auto& [key, value] : settings) {
        keys.push_back(key.c_str());
        values.push_back(value.c_str());
    }
    keys.push_back(nullptr);
    values.push_back(nullptr);
    return {pq_.connect_start(keys.data(), values.data(), 0), pq_.finish};
}

// Without blocking, libpq never gives up on a silent address for the next one. So it is given every address
// in a list, whether the hosts come from the connection string, a service file or the environment.
void RegistryConnection::put_silent_endpoints_last(Settings& settings) const {
    // With an invalid mode, libpq gathers its settings and then stops short of connecting.
    Settings dry_run = settings;
    dry_run["sslmode"] = "invalid";
    std::vector<Endpoint> endpoints = endpoints_of(take_settings(pq_, pq_.conninfo(start(dry_run).get())));
    for (const std::string& name : silent_) {
        std::stable_partition(endpoints.begin(), endpoints.end(),
                              [&](const Endpoint& endpoint) { return endpoint.name() != name; });
    }
    if (endpoints.size() < 2) {
        return;
    }
    for (const auto& [key, field] :
         {std::pair{"host", &Endpoint::host}, {"hostaddr", &Endpoint::address}, {"port", &Endpoint::port}}) {
        std::string list;
        for (const Endpoint& endpoint : endpoints) {
            list += ',' + endpoint.*field;
        }
        settings[key] = list.substr(1);
    }
}

void RegistryConnection::fail() const {
    throw std::runtime_error{pq_.error_message(connection_.get())};
}

void RegistryConnection::begin_step() {
    deadline_us_ = monotonic_us() + patience_.step_ms * 1000;
}

void RegistryConnection::wait(short event) {
    Libpq::Connection* connection = connection_.get();
    for (;;) {
        if (patience_.interrupted()) {
            throw std::runtime_error{"the holder is stopping"};
        }
        const std::int64_t left_ms = (deadline_us_ - monotonic_us()) / 1000;
        pollfd socket{pq_.socket(connection), event, 0};
        if (poll(&socket, 1, static_cast<int>(std::clamp<std::int64_t>(left_ms, 0, kInterruptCheckMs))) > 0) {
            return;
        }
        if (left_ms <= 0) {
            break;
        }
    }
    const std::string name =
        Endpoint{pq_.host(connection), pq_.hostaddr(connection), pq_.port(connection)}.name();
    std::erase(silent_, name);
    silent_.push_back(name);
    if (silent_.size() > kMostSilentEndpoints) {
        silent_.erase(silent_.begin());
    }
    throw std::runtime_error{"the registry did not answer within " + std::to_string(patience_.step_ms) +
                             " ms"};
}

RegistryConnection::Row RegistryConnection::query(const std::string& sql, const Row& arguments) {
    Libpq::Connection* connection = connection_.get();
    std::vector<const char*> values(arguments.size());
    std::transform(arguments.begin(), arguments.end(), values.begin(),
                   [](const std::string& argument) { return argument.c_str(); });
    begin_step();
    if (pq_.send_query(connection, sql.c_str(), static_cast<int>(values.size()), nullptr, values.data(),
                       nullptr, nullptr, 0) == 0) {
        fail();
    }
    while (pq_.flush(connection) > 0) {
        wait(POLLOUT);
    }
    // The row comes before the commit. Only the end of all results says that it counts.
    for (Row row;;) {
        while (pq_.is_busy(connection) != 0) {
            wait(POLLIN);
            if (pq_.consume_input(connection) == 0) {
                fail();
            }
        }
        const std::unique_ptr<Libpq::Result, void (*)(Libpq::Result*)> result{pq_.get_result(connection),
                                                                              pq_.clear};
        if (result == nullptr) {
            return row;
        }
        if (pq_.result_status(result.get()) != Libpq::kTuplesOk) {
            const std::string_view sqlstate = or_empty(pq_.result_field(result.get(), Libpq::kSqlstate));
            if (sqlstate.empty()) {
                throw std::runtime_error{pq_.result_message(result.get())};
            }
            // Another holder has the node (object_in_use), or the pool is full
            // (configuration_limit_exceeded).
            throw Refusal{"the registry answered: " +
                              std::string{or_empty(pq_.result_field(result.get(), Libpq::kMessage))},
                          sqlstate == "55006" || sqlstate == "53400"};
        }
        for (int i = 0; pq_.rows(result.get()) == 1 && i < pq_.columns(result.get()); ++i) {
            row.emplace_back(pq_.value(result.get(), 0, i));
        }
    }
}

// The statement sets the level of messages itself, so that neither a role's setting nor a pooler hides one.
RegistryConnection::Row RegistryConnection::call(const char* function, const Row& arguments) {
    Row row = query("SELECT answer.* FROM pg_catalog.set_config('client_min_messages', 'warning', true), " +
                        schema_ + '.' + function + " AS answer",
                    arguments);
    if (commit_in_doubt_) {
        throw std::runtime_error{"the registry's wait for synchronous replication was cancelled"};
    }
    return row;
}

}  // namespace idgen
