#include "gateway/address.hpp"

#include <netdb.h>
#include <netinet/in.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace idgen::gateway {

Address::Address(const std::string& text) {
    const std::size_t colon = text.rfind(':');
    std::string host = text.substr(0, colon);
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    if (bracketed) {
        host = host.substr(1, host.size() - 2);
    }
    std::uint16_t port = 0;
    const char* end = text.data() + text.size();
    const auto parsed =
        std::from_chars(colon == std::string::npos ? end : text.data() + colon + 1, end, port);
    if (parsed.ec != std::errc() || parsed.ptr != end || host.empty() ||
        (!bracketed && host.find(':') != std::string::npos)) {
        throw std::runtime_error("\"" + text + "\" is not HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080");
    }

    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
        throw std::runtime_error("cannot resolve \"" + host + "\": " + gai_strerror(error));
    }
    const addrinfo* chosen = found;
    for (const addrinfo* entry = found; entry != nullptr && chosen->ai_family != AF_INET;
         entry = entry->ai_next) {
        chosen = entry->ai_family == AF_INET ? entry : chosen;
    }
    size_ = chosen->ai_addrlen;
    std::memcpy(&storage_, chosen->ai_addr, size_);
    freeaddrinfo(found);
}

bool Address::is_loopback() const {
    if (storage_.ss_family == AF_INET) {
        return ntohl(reinterpret_cast<const sockaddr_in&>(storage_).sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    }
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6&>(storage_).sin6_addr);
}

Address Address::with_port(int port) const {
    Address copy = *this;
    in_port_t& field = storage_.ss_family == AF_INET
                           ? reinterpret_cast<sockaddr_in&>(copy.storage_).sin_port
                           : reinterpret_cast<sockaddr_in6&>(copy.storage_).sin6_port;
    field = htons(static_cast<std::uint16_t>(port));
    return copy;
}

std::string Address::to_string() const {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getnameinfo(data(), size_, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
    const std::string name = host.data();
    return (storage_.ss_family == AF_INET6 ? "[" + name + "]" : name) + ":" + port.data();
}

}  // namespace idgen::gateway
