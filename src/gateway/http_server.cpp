#include "gateway/http_server.hpp"

#include <sys/resource.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <ctime>
#include <deque>
#include <mutex>
#include <thread>

#include "core/parsed.hpp"
#include "gateway/limits.hpp"
#include "gateway/log.hpp"

namespace idgen::gateway {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

// Longer than load balancers keep an idle connection, so that they are the ones to close it.
constexpr auto kIdleTimeout = 75s;
constexpr auto kTransferTimeout = 10s;
constexpr auto kGoodbyeTimeout = 2s;
// How long a client may be silent while its connection is wanted back, and how often deadlines are checked.
constexpr auto kPatience = 500ms;
constexpr std::uint32_t kMaxHeadBytes = 32 * 1024;
constexpr std::size_t kReadBytes = 4096;
constexpr rlim_t kMaxConnections = 4096;
constexpr std::size_t kMaxWorkers = 1024;

// A quarter of the descriptors is left for gRPC, the database and the registry.
int connection_limit() {
    rlimit descriptors{};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return static_cast<int>(std::min(kMaxConnections, descriptors.rlim_cur / 4 * 3));
}

void run_loop(asio::io_context& loop) {
    while (!loop.stopped()) {
        try {
            loop.run();
        } catch (const std::exception& error) {
            log(std::string("dropped a connection: ") + error.what());
        }
    }
}

// Threads for answers that may have to wait. There are as many as have ever been needed at once.
class Workers {
public:
    template <typename Job>
    void run(Job job) {
        const std::lock_guard lock(mutex_);
        if (static_cast<std::size_t>(ticket_.use_count()) > threads_.size() &&
            threads_.size() < kMaxWorkers) {
            threads_.emplace_back(run_loop, std::ref(jobs_));
        }
        asio::post(jobs_, [work = std::move(job), ticket = ticket_]() mutable { work(); });
    }

private:
    // Each unfinished job holds a copy.
    const std::shared_ptr<int> ticket_ = std::make_shared<int>();
    asio::io_context jobs_;
    std::mutex mutex_;
    std::vector<std::jthread> threads_;
    asio::executor_work_guard<Executor> guard_{jobs_.get_executor()};
};

struct Site {
    const Credentials& credentials;
    HttpHandler& handler;
    const int max_connections = connection_limit();
    std::atomic<int> connections = 0;
    // This outlasts the lack of room, so that every idle connection goes and not only the first few.
    std::atomic<Deadline> crowded_until{};
    std::atomic<bool> stopping = false;
    Workers workers{};

    // To make room for others, or to stop.
    bool wants_connections_back() const { return stopping || Clock::now() < crowded_until.load(); }
};

// The value of the Date header. The program stays in the C locale, whose names HTTP uses.
std::string_view http_date() {
    thread_local std::time_t shown = 0;
    thread_local std::array<char, 32> text{};
    if (const std::time_t now = std::time(nullptr); std::exchange(shown, now) != now) {
        std::tm fields{};
        std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &fields));
    }
    return text.data();
}

// A target in the absolute form, which is how clients write it for a proxy, without its scheme and host.
std::string_view origin_form(std::string_view target) {
    for (const std::string_view scheme : {"http://", "https://"}) {
        if (equal_ignoring_case(target.substr(0, scheme.size()), scheme)) {
            return target.substr(std::min(target.find_first_of("/?", scheme.size()), target.size()));
        }
    }
    return target;
}

// Whether it has only the characters of a host and a port (RFC 3986).
bool is_authority(std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("-._~%!$&'()*+,;=:[]").find(static_cast<char>(c)) != std::string_view::npos;
    });
}

std::string_view standard(boost::beast::string_view text) {
    return {text.data(), text.size()};
}

// Lives while an operation is pending, and closes its socket when none is.
class Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(Socket socket, Site& site)
        : socket_(std::move(socket)), timer_(socket_.get_executor()), site_(site) {
        ++site_.connections;
    }
    ~Connection() { --site_.connections; }
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    void start() {
        error_code ignored;
        socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
        const auto identity = site_.credentials.tls();
        if (!identity) {
            await_request(kTransferTimeout);
            return watch();
        }
        SSL_CTX_up_ref(identity->context.get());
        asio::ssl::context context(identity->context.get());
        tls_.emplace(socket_, context);
        allow(kTransferTimeout);
        watch();
        tls_->async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](error_code error) {
            if (!error) {
                self->await_request(kTransferTimeout);
            }
        });
    }

private:
    using Step = void (Connection::*)(error_code, std::size_t);

    // The one type of completion handler, as each further type makes this file much slower to compile.
    struct Then {
        std::shared_ptr<Connection> self;
        Step step;
        void operator()(error_code error, std::size_t bytes) const { (self.get()->*step)(error, bytes); }
    };

    void allow(Clock::duration time) {
        heard_ = Clock::now();
        deadline_ = heard_ + time;
        expired_ = false;
    }

    void watch() {
        timer_.expires_after(kPatience);
        timer_.async_wait([weak = weak_from_this()](error_code /*cancelled*/) {
            if (const auto self = weak.lock()) {
                const auto now = Clock::now();
                if (now >= self->deadline_ || (!self->answering_ && now >= self->heard_ + kPatience &&
                                               self->site_.wants_connections_back())) {
                    self->expired_ = true;
                    error_code ignored;
                    self->socket_.cancel(ignored);
                }
                self->watch();
            }
        });
    }

    void read(Step step) {
        const auto space = input_.prepare(kReadBytes);
        Then then{shared_from_this(), step};
        tls_ ? tls_->async_read_some(space, std::move(then))
             : socket_.async_read_some(space, std::move(then));
    }

    void write(Step step) {
        const asio::const_buffer bytes = asio::buffer(output_);
        Then then{shared_from_this(), step};
        tls_ ? asio::async_write(*tls_, bytes, std::move(then))
             : asio::async_write(socket_, bytes, std::move(then));
    }

    void await_request(Clock::duration time) {
        parser_.emplace();
        parser_->header_limit(kMaxHeadBytes);
        parser_->body_limit(kMaxRequestBytes);
        if (input_.size() > 0) {
            return on_first_bytes({}, 0);
        }
        allow(time);
        read(&Connection::on_first_bytes);
    }

    void on_first_bytes(error_code error, std::size_t bytes) {
        if (!error) {
            allow(kTransferTimeout);
            on_bytes(error, bytes);
        }
    }

    void on_bytes(error_code error, std::size_t bytes) {
        if (expired_) {
            return refuse(408, "The request did not arrive within 10 seconds.");
        }
        if (error) {
            return refuse(400, "The request is cut short.");
        }
        heard_ = Clock::now();
        input_.commit(bytes);
        while (!parser_->is_done()) {
            const bool in_head = !parser_->is_header_done();
            error = input_.size() > 0 ? error_code() : http::error::need_more;
            if (!error) {
                input_.consume(parser_->put(input_.data(), error));
            }
            if (error == http::error::need_more && input_.size() <= kMaxHeadBytes) {
                return read(&Connection::on_bytes);
            }
            if (error) {
                return refuse_malformed(error, in_head);
            }
            if (in_head && parser_->is_header_done() && !on_head()) {
                return;
            }
        }
        answer();
    }

    // Whether to go on reading at once.
    bool on_head() {
        const auto& request = parser_->get();
        const auto is_other_than = [&](http::field name, const char* value) {
            return request.count(name) > 1 ||
                   (request.count(name) == 1 && !boost::beast::iequals(request[name], value));
        };
        if (is_other_than(http::field::transfer_encoding, "chunked") ||
            request.count(http::field::content_length) + request.count(http::field::transfer_encoding) > 1) {
            refuse(400, "Send one valid Content-Length, or Transfer-Encoding: chunked.");
        } else if (const std::size_t hosts = request.count(http::field::host);
                   hosts > 1 || (hosts == 0 && request.version() >= 11) ||
                   !is_authority(standard(request[http::field::host]))) {
            refuse(400, "Send one valid Host header.");
        } else if (parser_->is_done() || request.method() != http::verb::post) {
            answer();
        } else if (is_other_than(http::field::content_encoding, "identity")) {
            refuse(415, "The body must not be compressed: leave out Content-Encoding.");
        } else if (request.version() >= 11 &&
                   boost::beast::iequals(request[http::field::expect], "100-continue")) {
            output_ = "HTTP/1.1 100 Continue\r\n\r\n";
            write(&Connection::on_continued);
        } else {
            return true;
        }
        return false;
    }

    void on_continued(error_code error, std::size_t /*bytes*/) { on_bytes(error, 0); }

    void refuse_malformed(error_code error, bool in_head) {
        const bool too_long = error == http::error::header_limit || error == http::error::need_more;
        if (error == http::error::body_limit || (too_long && !in_head)) {
            refuse(413, kRequestTooLarge);
        } else if (too_long && parser_->get().target().empty()) {
            refuse(414, "The request's URI is too long.");
        } else if (too_long) {
            refuse(431, "The request's headers are larger than 32 kB.");
        } else {
            refuse(400, "The request is not valid HTTP/1.1: " + error.message() + ".");
        }
    }

    void refuse(int status, const std::string& detail) {
        respond(site_.handler.refuse(status, detail), false);
    }

    Answer ask_handler(bool may_wait) const {
        const auto& request = parser_->get();
        const std::string_view target = origin_form(standard(request.target()));
        const std::string_view path = target.substr(0, target.find('?'));
        return site_.handler.answer(
            {standard(request.method_string()), path, target.substr(std::min(path.size() + 1, target.size())),
             standard(request[http::field::authorization]), request.body(), may_wait});
    }

    void answer() {
        if (const Answer response = ask_handler(false)) {
            return respond(*response, parser_->is_done());
        }
        answering_ = true;
        deadline_ = Deadline::max();
        // The worker hands its reference back, so that the connection ends on its own thread.
        site_.workers.run([self = shared_from_this(), loop = socket_.get_executor()]() mutable {
            Answer response = self->ask_handler(true);
            asio::post(loop, [back = std::move(self), ready = std::move(response)] {
                back->respond(ready.value(), back->parser_->is_done());
            });
        });
    }

    // Unless the request was read to its end, the next byte is not known to start another.
    void respond(const HttpResponse& response, bool read_to_end) {
        const auto& request = parser_->get();
        const bool persists = read_to_end && request.version() == 11 && parser_->keep_alive() &&
                              !site_.wants_connections_back();
        output_.assign("HTTP/1.1 ")
            .append(std::to_string(response.status))
            .append(" ")
            .append(standard(http::obsolete_reason(static_cast<http::status>(response.status))))
            .append("\r\nDate: ")
            .append(http_date())
            .append("\r\nCache-Control: no-store\r\nContent-Type: ")
            .append(response.content_type)
            .append("\r\nContent-Length: ")
            .append(std::to_string(response.body.size()))
            .append(response.header.empty() ? "" : "\r\n")
            .append(response.header)
            .append(persists ? "\r\nKeep-Alive: timeout=75\r\n\r\n" : "\r\nConnection: close\r\n\r\n");
        static_assert(kIdleTimeout == 75s);
        if (request.method() != http::verb::head) {
            output_ += response.body;
        }
        answering_ = true;
        allow(kTransferTimeout);
        write(persists ? &Connection::on_sent : &Connection::on_last_sent);
    }

    void on_sent(error_code error, std::size_t /*bytes*/) {
        answering_ = false;
        if (output_.size() > kReadBytes) {
            output_.clear();
            output_.shrink_to_fit();
        }
        if (!error) {
            await_request(kIdleTimeout);
        }
    }

    // Closing a socket with unread input resets it, which can destroy a response that the client has yet to
    // read. So input is discarded until the client is done.
    void on_last_sent(error_code error, std::size_t /*bytes*/) {
        answering_ = false;
        allow(kGoodbyeTimeout);
        if (tls_ && !error) {
            SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);  // Do not wait for the client's.
            tls_->async_shutdown([self = shared_from_this()](error_code /*error*/) { self->say_goodbye(); });
        } else if (!error) {
            say_goodbye();
        }
    }

    void say_goodbye() {
        error_code error;
        socket_.shutdown(Socket::shutdown_send, error);
        input_.clear();
        discard(error, 0);
    }

    void discard(error_code error, std::size_t /*bytes*/) {
        if (!error && !expired_) {
            heard_ = Clock::now();
            socket_.async_read_some(input_.prepare(kMaxHeadBytes),
                                    Then{shared_from_this(), &Connection::discard});
        }
    }

    Socket socket_;
    Timer timer_;
    Site& site_;
    std::optional<asio::ssl::stream<Socket&>> tls_;
    boost::beast::flat_buffer input_;
    std::optional<http::request_parser<http::string_body>> parser_;
    std::string output_;
    Clock::time_point heard_;
    Deadline deadline_;
    bool expired_ = false;
    bool answering_ = false;
};

}  // namespace

class HttpServer::Listener {
public:
    Listener(const Address& address, const Credentials& credentials, HttpHandler& handler)
        : site_{credentials, handler} {
        asio::ip::tcp::endpoint endpoint;
        std::memcpy(endpoint.data(), address.data(), address.size());
        try {
            acceptor_.emplace(loops_.front().get_executor(), endpoint);
        } catch (const boost::system::system_error& error) {
            throw std::runtime_error("cannot listen on " + address.to_string() + ": " +
                                     error.code().message());
        }
        port = acceptor_->local_endpoint().port();
        for (asio::io_context& loop : loops_) {
            guards_.emplace_back(loop.get_executor());
        }
        accept();
        for (asio::io_context& loop : loops_) {
            threads_.emplace_back(run_loop, std::ref(loop));
        }
    }

    void stop() {
        if (!site_.stopping.exchange(true)) {
            asio::post(loops_.front(), [this] { acceptor_->close(); });
        }
    }

    int port = 0;

private:
    void accept() {
        if (!acceptor_->is_open()) {
            guards_.clear();
        } else if (site_.connections >= site_.max_connections) {
            accept_later();
        } else {
            const Executor loop = loops_[accepted_++ % loops_.size()].get_executor();
            acceptor_->async_accept(loop, [this, loop](error_code error, Socket socket) {
                if (!error) {
                    asio::post(loop, [connection = std::make_shared<Connection>(std::move(socket), site_)] {
                        connection->start();
                    });
                    return accept();
                }
                if (!site_.stopping) {  // Out of descriptors or memory, until some connection ends.
                    log("cannot accept a connection: " + error.message());
                }
                accept_later();
            });
        }
    }

    void accept_later() {
        site_.crowded_until = Clock::now() + 2 * kPatience;
        pause_.expires_after(50ms);
        pause_.async_wait([this](error_code /*error*/) { accept(); });
    }

    std::deque<asio::io_context> loops_ =
        std::deque<asio::io_context>(std::clamp(std::thread::hardware_concurrency(), 1U, 16U));
    Site site_;  // Its workers post to the loops, so they end first.
    std::vector<asio::executor_work_guard<Executor>> guards_;
    std::optional<asio::basic_socket_acceptor<asio::ip::tcp, Executor>> acceptor_;
    Timer pause_{loops_.front()};
    std::size_t accepted_ = 0;
    // Last, so that they are joined first. Each ends with its last connection.
    std::vector<std::jthread> threads_;
};

HttpServer::HttpServer(const Address& address, const Credentials& credentials, HttpHandler& handler)
    : listener_(std::make_unique<Listener>(address, credentials, handler)),
      address_(address.with_port(listener_->port)) {}

HttpServer::~HttpServer() {
    stop_accepting();
}

void HttpServer::stop_accepting() {
    listener_->stop();
}

}  // namespace idgen::gateway
