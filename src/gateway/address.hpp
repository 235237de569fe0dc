// Addresses to listen on.
#pragma once

#include <sys/socket.h>

#include <string>

namespace idgen::gateway {

// A name is looked up once, so the address that is checked for being loopback is the one that is bound.
class Address {
public:
    // Reads HOST:PORT or [IPV6]:PORT. Of a name's addresses, it takes an IPv4 one if there is any. Throws
    // std::runtime_error.
    explicit Address(const std::string& text);

    bool is_loopback() const;
    Address with_port(int port) const;
    std::string to_string() const;

    const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage_); }
    socklen_t size() const { return size_; }

private:
    sockaddr_storage storage_{};
    socklen_t size_ = 0;
};

}  // namespace idgen::gateway
