#include "lease_keeper.hpp"

#include <unistd.h>

#include <csignal>

#include "../core/clock.hpp"
#include "../core/formats/uuid.hpp"
#include "errors.hpp"
#include "random.hpp"

namespace idgen::library {
namespace {

std::int64_t monotonic_ms() {
    return monotonic_us() / 1000;
}

NodeWish wish_of(const LeaseOptions& options) {
    return {
        options.node_id ? std::optional{checked_node(*options.node_id)} : std::nullopt,
        static_cast<unsigned>(in_range("the number of node bits", options.node_bits, 1, NodeWish::kMaxBits))};
}

std::string checked_conninfo(std::string conninfo) {
    std::optional<RegistryConnection::Settings> settings;
    try {
        settings = RegistryConnection::parse(Libpq::load(), conninfo.c_str());
    } catch (const std::runtime_error& error) {
        throw Error{error.what()};
    }
    // An empty one is likelier an unset variable than a wish for libpq's defaults.
    if (!settings || settings->empty()) {
        throw InvalidArgumentError{"the registry's address is not a valid connection string"};
    }
    return conninfo;
}

LeaseToken random_token() {
    LeaseToken token{};
    Uuid::Value bytes;
    fill_random(bytes.data(), bytes.size());
    view(Uuid::Hex::encode(bytes)).copy(token.data(), token.size() - 1);
    return token;
}

// The program's signals are for its own threads. A new thread inherits the mask.
class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before_);
    }
    SignalsBlocked(const SignalsBlocked&) = delete;
    SignalsBlocked& operator=(const SignalsBlocked&) = delete;
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

// Runs a request without the lock. Nothing that it throws may end the thread.
template <class Request>
RegistryAnswer unlocked(std::unique_lock<std::mutex>& lock, Request&& request) {
    RegistryAnswer answer;
    lock.unlock();
    try {
        answer = request();
    } catch (const std::exception& error) {
        std::string_view{error.what()}.copy(answer.problem.data(), answer.problem.size() - 1);
    }
    lock.lock();
    return answer;
}

}  // namespace

std::uint32_t checked_node(std::int64_t node_id) {
    return static_cast<std::uint32_t>(in_range("node ID", node_id, 0, low_bits(Layout::kMaxNodeBits)));
}

LeaseKeeper::LeaseKeeper(std::string conninfo, const LeaseOptions& options)
    : conninfo_(checked_conninfo(std::move(conninfo))),
      wish_(wish_of(options)),
      term_ms_(in_range("the lease's term in ms", options.term.count(), kShortestLeaseMs, kLongestLeaseMs)),
      log_(options.log) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    const std::string process = std::string{host.data()} + ", process " + std::to_string(getpid());
    key_ = std::string{host.data()} + '/' + options.name;
    name_ = options.name.empty() ? process : options.name + " (" + process + ')';

    const SignalsBlocked blocked;
    thread_ = std::thread{[this] {
        Lock lock{mutex_};
        run(lock);
    }};
}

LeaseKeeper::~LeaseKeeper() {
    stop();
}

void LeaseKeeper::stop() {
    std::call_once(stopped_, [this] {
        {
            const Lock lock{mutex_};
            stopping_ = true;
        }
        changed_.notify_all();
        thread_.join();
    });
}

void LeaseKeeper::await_grant(std::chrono::milliseconds limit) {
    Lock lock{mutex_};
    const auto bounded = std::min<std::chrono::milliseconds>(limit, std::chrono::years{100});
    if (!changed_.wait_for(lock, bounded, [&] { return holder_.lease().has_value(); })) {
        throw LeaseError{obstacle(0)};
    }
}

void LeaseKeeper::extend_grant(UnixMs time) {
    const Lock lock{mutex_};
    if (!publish(time)) {
        changed_.notify_all();
        throw LeaseError{obstacle(time)};
    }
}

// Shows generators what the holder lends. Returns whether that reaches `needed`.
bool LeaseKeeper::publish(std::optional<UnixMs> needed) {
    const std::optional<NodeGrant> lent = holder_.lend(needed, wall_clock_ms());
    SharedGrant* shown = grant_;
    if (lent && lent->node == shown->node && lent->window.floor == shown->floor) {
        shown->ceiling = lent->window.ceiling;
    } else {
        shown->ceiling = kDistantPast;
        grant_ = lent ? &grants_.emplace_back(*lent) : &none_;
    }
    return lent && needed && *needed <= lent->window.ceiling;
}

std::string LeaseKeeper::obstacle(UnixMs needed) const {
    if (stopping_) {
        return "the node lease was released";
    }
    const std::optional<NodeGrant>& lease = holder_.lease();
    std::string text = "no node lease is held";
    if (lease) {
        text = "the lease of node ID " + std::to_string(lease->node) +
               (needed > lease->window.ceiling ? " ended at " : " is not being renewed, and ends at ") +
               to_iso_time(lease->window.ceiling);
    }
    return text + ": " + (problem_.empty() ? "there is no answer from the registry yet" : problem_);
}

LeaseKeeper::Report LeaseKeeper::report() const {
    const Lock lock{mutex_};
    const UnixMs now = wall_clock_ms();
    Report report{holder_.lease()};
    report.failing = !report.lease || now > report.lease->window.ceiling;
    if (report.failing || !problem_.empty() || holder_.runs_low(term_ms_, now)) {
        report.problem = obstacle(now);
    }
    return report;
}

void LeaseKeeper::run(Lock& lock) {
    const Patience patience{kRegistryPatienceMs, [this] { return stopping_.load(); }};
    while (!stopping_) {
        const UnixMs now = wall_clock_ms();
        if (holder_.unwanted(wish_, now)) {
            retire();
        } else if (!schedule_.due(holder_.runs_low(term_ms_, now), monotonic_ms())) {
            changed_.wait_for(lock, std::chrono::milliseconds{schedule_.sleep_ms(monotonic_ms())});
            continue;
        }
        const RegistryAnswer delivery = deliver_end(lock, patience);
        const RegistryAnswer answer = delivery.succeeded() ? acquire(lock, patience) : delivery;
        problem_ = answer.problem.data();
        const auto news = schedule_.conclude(answer.succeeded(), term_ms_, monotonic_ms(), random_bits());
        if (news == LeaseSchedule::News::recovery) {
            log(lock, "the registry grants the node lease again");
        } else if (news == LeaseSchedule::News::failure && !stopping_) {
            log(lock, "could not take or renew a node lease: " + problem_);
        }
    }
    retire();
    if (const RegistryAnswer answer = deliver_end(lock, {kRegistryPatienceAtExitMs}); !answer.succeeded()) {
        log(lock,
            std::string{"could not return the node lease, which will expire: "} + answer.problem.data());
    }
}

// A token is made only after the last one's end is delivered, so at most one end is ever waiting.
void LeaseKeeper::retire() {
    if (token_[0] != '\0') {
        undelivered_ = {std::exchange(token_, {}), holder_.retire(wall_clock_ms())};
        publish(std::nullopt);
    }
}

RegistryAnswer LeaseKeeper::deliver_end(Lock& lock, const Patience& patience) {
    if (!undelivered_) {
        return {};
    }
    const RegistryAnswer answer =
        unlocked(lock, [&] { return client_.give_back(conninfo_.c_str(), patience, *undelivered_); });
    if (answer.succeeded()) {
        undelivered_.reset();
    }
    return answer;
}

RegistryAnswer LeaseKeeper::acquire(Lock& lock, const Patience& patience) {
    const LeaseRequest request = holder_.request(wish_, term_ms_, wall_clock_ms());
    const RegistryAnswer answer = unlocked(lock, [&] {
        token_ = token_[0] != '\0' ? token_ : random_token();
        return client_.acquire(conninfo_.c_str(), patience, token_, {key_.c_str(), name_.c_str()}, request);
    });
    if (answer.no_lease) {
        holder_.lose();
        publish(std::nullopt);
    } else if (answer.succeeded()) {
        const bool is_new = holder_.accept(answer.grant, wall_clock_ms());
        problem_.clear();
        publish(std::nullopt);
        changed_.notify_all();
        if (is_new) {
            log(lock, "leased node ID " + std::to_string(answer.grant.node));
        }
    }
    return answer;
}

void LeaseKeeper::log(Lock& lock, const std::string& message) const {
    if (log_) {
        unlocked(lock, [&] {
            log_(message);
            return RegistryAnswer{};
        });
    }
}

}  // namespace idgen::library
