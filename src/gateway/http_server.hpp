// HTTP/1.1, with Boost.Asio's sockets and TLS and Boost.Beast's parser.
//
// A thread for each core serves its share of the connections. A request whose answer may have to wait moves
// to a thread of its own, so that it holds up no other.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/address.hpp"
#include "gateway/credentials.hpp"

namespace idgen::gateway {

// The path and the query are still percent-encoded.
struct HttpRequest {
    std::string_view method;
    std::string_view path;
    std::string_view query;
    std::string_view authorization;
    std::string_view body;
    bool may_wait;
};

struct HttpResponse {
    int status;
    std::string_view content_type;
    std::string body;
    // One more, as "Name: value".
    std::string_view header{};
};

// Nothing stands for "ask again, with may_wait".
using Answer = std::optional<HttpResponse>;

class HttpHandler {
public:
    virtual ~HttpHandler() = default;

    virtual Answer answer(const HttpRequest& request) = 0;
    // The answer to a request that could not be read.
    virtual HttpResponse refuse(int status, const std::string& detail) = 0;
};

class HttpServer {
public:
    // Serves from now on. Throws std::runtime_error if it cannot listen.
    HttpServer(const Address& address, const Credentials& credentials, HttpHandler& handler);
    // Answers the requests in progress first.
    ~HttpServer();

    const Address& address() const { return address_; }
    void stop_accepting();

private:
    class Listener;
    std::unique_ptr<Listener> listener_;
    Address address_;
};

}  // namespace idgen::gateway
