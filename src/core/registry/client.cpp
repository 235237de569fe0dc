#include "client.hpp"

#include "libpq.hpp"

namespace idgen {
namespace {

using std::chrono::milliseconds;

// For each step of a request.
constexpr milliseconds patience(Urgency urgency) {
    return milliseconds{urgency == Urgency::at_exit ? 1000 : 5000};
}

// Messages and names travel between databases of any encoding, on one line.
std::string plain(std::string_view text) {
    std::string copy{trim(text)};
    for (char& c : copy) {
        c = static_cast<unsigned char>(c) > '~' ? '?' : std::max(c, ' ');
    }
    return copy;
}

RegistryAnswer failure(std::string_view cause, bool no_lease = false) {
    RegistryAnswer answer{.no_lease = no_lease};
    const std::string problem = plain(cause);
    (problem.empty() ? "the request failed" : problem).copy(answer.problem.data(), answer.problem.size() - 1);
    return answer;
}

std::string node_or_none(std::optional<std::uint32_t> node) {
    return node ? std::to_string(*node) : "-1";
}

NodeGrant parse_grant(const libpq::Rows& rows) {
    const auto column = [&](int number) {
        const auto value = rows.size() == 1 && rows.columns() >= 3 ? rows.integer(0, number) : std::nullopt;
        return value ? *value : throw std::runtime_error{"the registry's answer is not a lease"};
    };
    return {static_cast<std::uint32_t>(column(0)), {column(1), column(2)}};
}

}  // namespace

// One connection to the registry.
class RegistryClient::Visit {
public:
    Visit(const RegistryClient& client, const char* conninfo, Urgency urgency)
        : patience_(patience(urgency)),
          connection_(settings_of(client, conninfo), deadline(),
                      urgency == Urgency::at_exit ? nullptr : client.stopping_) {
        // A commit whose wait for a synchronous standby was cancelled succeeds with a warning, and may yet be
        // lost. That warning has no SQLSTATE of its own, and its text is translated.
        connection_.on_notice = [this](const libpq::ServerMessage& notice) {
            commit_in_doubt_ |= notice.source_function == "SyncRepWaitForLSN";
        };
    }

    // Calls one of the extension's functions, and returns its row once the transaction has committed. The
    // statement sets the level of messages itself, so that neither a role's setting nor a pooler hides one.
    libpq::Rows call(const char* function, libpq::Parameters arguments) {
        const std::string sql =
            "SELECT answer.* FROM pg_catalog.set_config('client_min_messages', 'warning', true), " +
            schema() + '.' + function + " AS answer";
        libpq::Rows rows = connection_.query(sql.c_str(), arguments, deadline());
        if (commit_in_doubt_) {
            throw std::runtime_error{"the registry's wait for synchronous replication was cancelled"};
        }
        return rows;
    }

private:
    static libpq::Settings settings_of(const RegistryClient& client, const char* conninfo) {
        libpq::Functions::load(client.libpq_directory_);
        std::optional<libpq::Settings> settings = libpq::parse_conninfo(conninfo);
        if (!settings) {
            // The library has checked its string by now.
            throw std::runtime_error{"idgen.registry is not a valid connection string"};
        }
        settings->insert(
            {{"fallback_application_name", "idgen lease"}, {"target_session_attrs", "read-write"}});
        client.silent_.put_last(*settings);
        return *settings;
    }

    libpq::Deadline deadline() const { return libpq::Deadline::clock::now() + patience_; }

    std::string schema() {
        const libpq::Rows found = connection_.query(
            "SELECT extnamespace::pg_catalog.regnamespace FROM pg_catalog.pg_extension "
            "WHERE extname OPERATOR(pg_catalog.=) 'idgen'",
            {}, deadline());
        if (found.size() == 0) {
            throw std::runtime_error{"extension \"idgen\" is not installed in the registry's database"};
        }
        return std::string{found.text(0, 0)};
    }

    milliseconds patience_;
    bool commit_in_doubt_ = false;
    libpq::Connection connection_;
};

template <class Work>
RegistryAnswer RegistryClient::ask(const char* conninfo, Urgency urgency, Work&& work) noexcept try {
    try {
        Visit visit{*this, conninfo, urgency};
        return {.grant = work(visit)};
    } catch (const libpq::Unanswered& silence) {
        silent_.remember(silence);
        return failure("the registry did not answer within " + std::to_string(patience(urgency).count()) +
                       " ms");
    } catch (const libpq::ServerMessage& error) {
        // Another holder has the node (object_in_use), or the pool is full (configuration_limit_exceeded).
        return failure(std::string{"the registry answered: "} + error.what(),
                       error.sqlstate == "55006" || error.sqlstate == "53400");
    } catch (const std::runtime_error& error) {
        return failure(error.what());
    }
} catch (const std::exception&) {
    return {.problem = {"out of memory"}};
}

RegistryAnswer RegistryClient::acquire(const char* conninfo, const LeaseToken& token,
                                       const HolderName& holder, const LeaseRequest& request) noexcept {
    return ask(conninfo, Urgency::usual, [&](Visit& visit) {
        using std::to_string;
        return parse_grant(
            visit.call("idgen_lease_acquire($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                       {token.data(), plain(holder.key).c_str(), plain(holder.name).c_str(),
                        node_or_none(request.wish.exactly).c_str(), to_string(request.wish.bits).c_str(),
                        node_or_none(request.current).c_str(), to_string(request.clock).c_str(),
                        to_string(request.reach).c_str(), to_string(request.term_ms).c_str()}));
    });
}

RegistryAnswer RegistryClient::give_back(const char* conninfo, const LeaseEnd& end,
                                         Urgency urgency) noexcept {
    return ask(conninfo, urgency, [&](Visit& visit) {
        visit.call("idgen_lease_return($1, $2)", {end.token.data(), std::to_string(end.time).c_str()});
        return NodeGrant{};
    });
}

}  // namespace idgen
