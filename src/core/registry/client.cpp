#include "client.hpp"

#include <charconv>

namespace idgen {
namespace {

// Messages and names travel between databases of any encoding, on one line.
std::string plain(std::string_view text) {
    std::string copy{trim(text)};
    for (char& c : copy) {
        c = static_cast<unsigned char>(c) > '~' ? '?' : std::max(c, ' ');
    }
    return copy;
}

std::string node_or_none(std::optional<std::uint32_t> node) {
    return node ? std::to_string(*node) : "-1";
}

NodeGrant parse_grant(const RegistryConnection::Row& row) {
    const auto parse = [](const std::string& text, auto& value) {
        return std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc{};
    };
    NodeGrant grant;
    if (row.size() < 3 || !parse(row[0], grant.node) || !parse(row[1], grant.window.floor) ||
        !parse(row[2], grant.window.ceiling)) {
        throw std::runtime_error{"the registry's answer is not a lease"};
    }
    return grant;
}

}  // namespace

template <class Work>
RegistryAnswer RegistryClient::ask(const char* conninfo, const Patience& patience, Work&& work) {
    RegistryAnswer answer;
    try {
        RegistryConnection connection{Libpq::load(libpq_directory_), conninfo, patience, silent_};
        answer.grant = work(connection);
    } catch (const std::runtime_error& error) {
        const auto* refusal = dynamic_cast<const RegistryConnection::Refusal*>(&error);
        answer.no_lease = refusal != nullptr && refusal->no_lease;
        const std::string problem = plain(error.what());
        (problem.empty() ? "the request failed" : problem)
            .copy(answer.problem.data(), answer.problem.size() - 1);
    }
    return answer;
}

RegistryAnswer RegistryClient::acquire(const char* conninfo, const Patience& patience,
                                       const LeaseToken& token, const HolderName& holder,
                                       const LeaseRequest& request) {
    return ask(conninfo, patience, [&](RegistryConnection& connection) {
        return parse_grant(connection.call(
            "idgen_lease_acquire($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            {token.data(), plain(holder.key), plain(holder.name), node_or_none(request.wish.exactly),
             std::to_string(request.wish.bits), node_or_none(request.current), std::to_string(request.clock),
             std::to_string(request.reach), std::to_string(request.term_ms)}));
    });
}

RegistryAnswer RegistryClient::give_back(const char* conninfo, const Patience& patience,
                                         const LeaseEnd& end) {
    return ask(conninfo, patience, [&](RegistryConnection& connection) {
        connection.call("idgen_lease_return($1, $2)", {end.token.data(), std::to_string(end.time)});
        return NodeGrant{};
    });
}

}  // namespace idgen
