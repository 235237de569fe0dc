#include "lease_keeper.hpp"

#include <unistd.h>

#include <csignal>

#include "../core/clock.hpp"
#include "../core/registry/client.hpp"
#include "../core/sequencing/lease_driver.hpp"
#include "errors.hpp"
#include "random.hpp"

namespace idgen::library {
namespace {

NodeWish wish_of(const LeaseOptions& options) {
    return {
        options.node_id ? std::optional{checked_node(*options.node_id)} : std::nullopt,
        static_cast<unsigned>(in_range("the number of node bits", options.node_bits, 1, NodeWish::kMaxBits))};
}

std::string checked_conninfo(std::string conninfo) {
    std::optional<libpq::Settings> settings;
    try {
        settings = libpq::parse_conninfo(conninfo.c_str());
    } catch (const std::runtime_error& error) {
        throw Error{error.what()};
    }
    // An empty one is likelier an unset variable than a wish for libpq's defaults.
    if (!settings || settings->empty()) {
        throw InvalidArgumentError{"the registry's address is not a valid connection string"};
    }
    return conninfo;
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

}  // namespace

std::uint32_t checked_node(std::int64_t node_id) {
    return static_cast<std::uint32_t>(in_range("node ID", node_id, 0, low_bits(Layout::kMaxNodeBits)));
}

LeaseKeeper::LeaseKeeper(std::string conninfo, const LeaseOptions& options)
    : conninfo_(checked_conninfo(std::move(conninfo))),
      wish_(wish_of(options)),
      term_ms_(in_range("the lease's term in ms", options.term.count(), kShortestLeaseMs, kLongestLeaseMs)),
      log_(options.log) {
    random_bits();  // If the system has no randomness, the caller hears of it, which the thread could not.
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    const std::string process = std::string{host.data()} + ", process " + std::to_string(getpid());
    key_ = std::string{host.data()} + '/' + options.name;
    name_ = options.name.empty() ? process : options.name + " (" + process + ')';

    const SignalsBlocked blocked;
    thread_ = std::thread{[this] { run(); }};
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

bool LeaseKeeper::await_grant(std::chrono::milliseconds limit) {
    Lock lock{mutex_};
    const auto bounded = std::min<std::chrono::milliseconds>(limit, std::chrono::years{100});
    return changed_.wait_for(lock, bounded, [&] { return holder_.lease().has_value(); });
}

void LeaseKeeper::extend_grant(UnixMs time) {
    const Lock lock{mutex_};
    if (!publish(time)) {
        changed_.notify_all();
        throw LeaseError{obstacle(time)};
    }
}

// Shows generators what the holder lends. Returns whether that reaches `needed`. A grant starts beyond all
// earlier ones, so that IDs keep their order when the node changes, even while the clock is behind.
bool LeaseKeeper::publish(std::optional<UnixMs> needed) {
    const std::optional<NodeGrant> lent = holder_.lend(needed, wall_clock_ms());
    const auto in_order = [&] { return lent->window.within({.floor = earlier_grants_end_}); };
    SharedGrant* shown = grant_;
    if (lent && lent->node == shown->node && in_order().floor == shown->floor) {
        shown->ceiling = lent->window.ceiling;
    } else {
        earlier_grants_end_ = std::max(earlier_grants_end_, shown->ceiling.exchange(kDistantPast));
        grant_ = lent ? &grants_.emplace_back(NodeGrant{lent->node, in_order()}) : &none_;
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

// What LeaseDriver needs. It holds the lock neither during a request nor while it logs.
class LeaseKeeper::Host {
public:
    explicit Host(LeaseKeeper& keeper)
        : keeper_(keeper), client_([&keeper] { return keeper.stopping_.load(); }) {}

    NodeWish wish() const { return keeper_.wish_; }
    std::int64_t term_ms() const { return keeper_.term_ms_; }
    static UnixMs now_ms() { return wall_clock_ms(); }
    static std::int64_t monotonic_ms() { return monotonic_us() / 1000; }
    static std::uint64_t random_bits() { return library::random_bits(); }

    LeaseHolder holder() const {
        const Lock lock{keeper_.mutex_};
        return keeper_.holder_;
    }
    template <class Change>
    void change_holder(Change&& change) {
        const Lock lock{keeper_.mutex_};
        change(keeper_.holder_);
        keeper_.publish(std::nullopt);
        keeper_.changed_.notify_all();
    }
    LeaseToken& token() { return token_; }
    std::optional<LeaseEnd>& undelivered() { return undelivered_; }
    static void save_undelivered() {}

    RegistryAnswer acquire(const LeaseToken& token, const LeaseRequest& request) {
        return client_.acquire(keeper_.conninfo_.c_str(), token,
                               {keeper_.key_.c_str(), keeper_.name_.c_str()}, request);
    }
    RegistryAnswer give_back(const LeaseEnd& end, Urgency urgency) {
        return client_.give_back(keeper_.conninfo_.c_str(), end, urgency);
    }
    void set_problem(const LeaseProblem& problem) {
        const Lock lock{keeper_.mutex_};
        keeper_.problem_ = problem.data();
    }

    void log(LeaseNews news, const RegistryAnswer& answer) const try {
        if (!keeper_.log_) {
            return;
        }
        const std::string problem = answer.problem.data();
        if (news == LeaseNews::leased) {
            keeper_.log_("leased node ID " + std::to_string(answer.grant.node));
        } else if (news == LeaseNews::recovery) {
            keeper_.log_("the registry grants the node lease again");
        } else if (news == LeaseNews::not_returned) {
            keeper_.log_("could not return the node lease, which will expire: " + problem);
        } else if (!keeper_.stopping_) {
            keeper_.log_("could not take or renew a node lease: " + problem);
        }
    } catch (const std::exception&) {  // The caller's function must not end the thread.
    }

private:
    LeaseKeeper& keeper_;
    RegistryClient client_;
    LeaseToken token_{};
    std::optional<LeaseEnd> undelivered_;
};

void LeaseKeeper::run() {
    Host host{*this};
    LeaseDriver driver{host};
    while (!stopping_) {
        const std::chrono::milliseconds sleep{driver.step()};
        if (Lock lock{mutex_}; !stopping_) {
            changed_.wait_for(lock, sleep);
        }
    }
    driver.stop();
}

}  // namespace idgen::library
