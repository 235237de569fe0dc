#include "endpoints.hpp"

#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

namespace idgen::libpq {
namespace {

constexpr std::size_t kMostSilentEndpoints = 64;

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

void SilentEndpoints::remember(const Unanswered& silence) {
    std::erase(names_, silence.endpoint);
    names_.push_back(silence.endpoint);
    if (names_.size() > kMostSilentEndpoints) {
        names_.erase(names_.begin());
    }
}

void SilentEndpoints::put_last(Settings& settings) const {
    if (names_.empty()) {
        return;
    }
    std::vector<Endpoint> endpoints = endpoints_of(with_defaults(settings));
    for (const std::string& name : names_) {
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

}  // namespace idgen::libpq
