// idgen-gateway: serves IDs over REST and gRPC, until SIGTERM or SIGINT. SIGHUP reloads the credentials.
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "gateway/database_source.hpp"
#include "gateway/grpc_server.hpp"
#include "gateway/http_server.hpp"
#include "gateway/log.hpp"
#include "gateway/options.hpp"
#include "gateway/rest_api.hpp"
#include "library/process.hpp"

namespace idgen::gateway {
namespace {

// Call before any thread starts, so that all of them inherit the mask.
sigset_t block_signals() {
    std::signal(SIGPIPE, SIG_IGN);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    return signals;
}

// The usual soft limit of 1024 descriptors would let clients crowd out the database's connections.
void raise_descriptor_limit() {
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

// Keeps the gauge current, and logs when the status changes.
class HealthWatch {
public:
    HealthWatch(IdSource& source, Metrics& metrics) : source_(source), metrics_(metrics) {}

    bool check() {
        const Health health = source_.examine();
        if (health.status != status_) {
            std::string line = "health: " + health.status + (status_.empty() ? "" : " (was " + status_ + ")");
            for (const std::string& problem : health.problems) {
                line += "; " + problem;
            }
            log(line);
            status_ = health.status;
        }
        metrics_.serving = health.serving();
        return health.serving();
    }

private:
    IdSource& source_;
    Metrics& metrics_;
    std::string status_;
};

void reload(Credentials& credentials, std::optional<GrpcServer>& grpc) {
    static int reloads = 0;  // Numbered, as the log leaves out a line that it has just written.
    const std::string name = "reload " + std::to_string(++reloads);
    try {
        credentials.reload();
        if (const auto tls = credentials.tls(); tls && grpc) {
            grpc->use_certificate(*tls);
        }
        log(name + " is done");
    } catch (const std::exception& error) {
        log(name + " failed, so the old tokens and certificate stay: " + error.what());
    }
}

void serve(const Options& options) {
    const sigset_t signals = block_signals();
    raise_descriptor_limit();
    Credentials credentials(options.credentials);
    const std::unique_ptr<IdSource> source =
        options.local ? open_local_source(*options.local) : open_database_source(options.database);
    Metrics metrics;
    IdService ids(*source, options.timeout);
    RestApi rest(ids, credentials, metrics);
    HealthWatch watch(*source, metrics);
    watch.check();

    std::optional<HttpServer> http;
    std::optional<GrpcServer> grpc;
    std::string listening = "listening on";
    if (options.http) {
        http.emplace(*options.http, credentials, rest);
        listening += (credentials.tls() ? " https://" : " http://") + http->address().to_string();
    }
    if (options.grpc) {
        grpc.emplace(*options.grpc, credentials, ids, metrics);
        listening += (credentials.tls() ? " grpcs://" : " grpc://") + grpc->address().to_string();
    }
    log(listening);

    // Checks run on a thread of their own, so that a database that hangs does not delay the stop.
    std::timed_mutex running;
    std::unique_lock still_running(running);
    const std::jthread watching([&] {
        while (!std::unique_lock(running, std::chrono::seconds(1))) {
            const bool serving = watch.check();
            if (grpc) {
                grpc->set_serving(serving);
            }
        }
    });
    for (int received = 0; sigwait(&signals, &received) == 0 && received == SIGHUP;) {
        reload(credentials, grpc);
    }
    still_running.unlock();
    log("stopping");
    if (http) {
        http->stop_accepting();
    }
    if (grpc) {
        grpc->stop();
    }
}

int run(int argc, const char* const* argv) {
    try {
        library::reserve_standard_descriptors();
        const auto options = read_options(argc, argv);
        if (const int* status = std::get_if<int>(&options)) {
            return *status;
        }
        serve(std::get<Options>(options));
        return EXIT_SUCCESS;
    } catch (const std::exception& error) {
        log(std::string("error: ") + error.what());
        return EXIT_FAILURE;
    }
}

}  // namespace
}  // namespace idgen::gateway

int main(int argc, char** argv) {
    const int status = idgen::gateway::run(argc, argv);
    // The pool's thread may still be inside libpq, which exit handlers would pull OpenSSL away from.
    std::fflush(nullptr);
    std::_Exit(status);
}
