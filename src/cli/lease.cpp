#include "lease.hpp"

#include <csignal>
#include <thread>

namespace idgen::cli {
namespace {

// Those that are ignored, as under nohup, stay so.
sigset_t block_ending_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
        if (struct sigaction action{};
            sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&signals, number);
        }
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    return signals;
}

}  // namespace

RunLease::RunLease(const std::string& conninfo, LeaseOptions options) {
    const sigset_t signals = block_ending_signals();
    options.wait = {};
    shared_.reset(new Shared{NodeSource::lease(conninfo, std::move(options))});
    std::thread{[shared = shared_, signals] {
        int received = 0;
        sigwait(&signals, &received);
        const std::lock_guard until_the_end{shared->ending};
        shared->source.release();
        pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
        std::raise(received);
    }}.detach();
}

// After a signal this never returns, so the run does not complain of the lease that it has lost.
RunLease::~RunLease() {
    shared_->source.release();
    const std::lock_guard unless_signalled{shared_->ending};
}

NodeSource RunLease::await() const {
    if (!shared_->source.await_node(LeaseOptions{}.wait)) {
        throw LeaseError{shared_->source.status().problem};
    }
    return shared_->source;
}

}  // namespace idgen::cli
