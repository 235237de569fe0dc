// Instagram's shard from an address, as instagram_shard_for() takes it in SQL.
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <map>
#include <system_error>

#include "shard_generators.hpp"

namespace idgen {
namespace {

template <class Address>
std::uint32_t shard_of(const Address& address) {
    const auto bytes = std::bit_cast<Bytes<sizeof address>>(address);
    return (std::uint32_t{bytes[bytes.size() - 2]} << 8 | bytes.back()) & kInstagram.max_node();
}

}  // namespace

std::uint32_t instagram_shard_for(const std::string& address) {
    if (in_addr v4{}; inet_pton(AF_INET, address.c_str(), &v4) == 1) {
        return shard_of(v4);
    }
    if (in6_addr v6{}; inet_pton(AF_INET6, address.c_str(), &v6) == 1) {
        return shard_of(v6);
    }
    throw InvalidArgumentError{library::quote(address) + " is not an IP address"};
}

std::uint32_t instagram_shard_of_host(std::string_view interface) {
    ifaddrs* first = nullptr;
    if (getifaddrs(&first) != 0) {
        throw std::system_error{errno, std::generic_category(), "could not list the host's addresses"};
    }
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner{first, freeifaddrs};
    std::map<std::uint32_t, std::string> v4, v6;  // the interface of each shard
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
        const bool usable = (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP;
        if (entry->ifa_addr == nullptr || !(interface.empty() ? usable : interface == entry->ifa_name)) {
            continue;
        }
        if (entry->ifa_addr->sa_family == AF_INET) {
            const in_addr address = reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr;
            if (ntohl(address.s_addr) >> 16 != 0xA9FE) {
                v4.emplace(shard_of(address), entry->ifa_name);
            }
        } else if (entry->ifa_addr->sa_family == AF_INET6) {
            const in6_addr address = reinterpret_cast<const sockaddr_in6*>(entry->ifa_addr)->sin6_addr;
            if (!IN6_IS_ADDR_LINKLOCAL(&address)) {
                v6.emplace(shard_of(address), entry->ifa_name);
            }
        }
    }
    const auto& shards = v4.empty() ? v6 : v4;
    if (shards.size() == 1) {
        return shards.begin()->first;
    }
    std::string found;
    for (const auto& [shard, name] : shards) {
        found += (found.empty() ? "" : ", ") + std::to_string(shard) + " on " + name;
    }
    throw InvalidArgumentError{found.empty() ? "found no address of this host to take a shard from"
                                             : "this host's addresses give several shards (" + found +
                                                   "); name an interface, or use instagram_shard_for()"};
}

}  // namespace idgen
