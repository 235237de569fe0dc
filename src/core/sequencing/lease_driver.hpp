// Takes, renews and returns a holder's lease (see lease.hpp), and decides when. The extension's worker, the
// library's thread and the simulation are its hosts. A host has:
//
//   NodeWish wish(), std::int64_t term_ms()      what to ask for, which can change between steps
//   UnixMs now_ms(), std::int64_t monotonic_ms() the wall clock, and one that never steps
//   std::uint64_t random_bits()
//
//   LeaseHolder holder()                         a copy of the holder, which generators use too
//   void change_holder(Change change)            calls change(LeaseHolder&) while no generator uses it.
//                                                If that returns true, generators must drop their loans.
//   LeaseToken& token()                          kept for as long as the holder
//   std::optional<LeaseEnd>& undelivered()       the same
//   void save_undelivered()                      keeps it across a restart, where the host can
//
//   RegistryAnswer acquire(const LeaseToken&, const LeaseRequest&)
//   RegistryAnswer give_back(const LeaseEnd&, Urgency)
//   void set_problem(const LeaseProblem&)        why the last request failed; empty if it did not
//   void log(LeaseNews, const RegistryAnswer&)
#pragma once

#include "lease_holder.hpp"

namespace idgen {

enum class LeaseNews {
    leased,        // a node or a span that is not the last one, extended
    failure,       // told once a minute while it lasts
    recovery,      // after a failure that was told
    not_returned,  // at a stop
};

// It has no destructor, so its host may raise PostgreSQL's errors.
template <class Host>
class LeaseDriver {
public:
    explicit LeaseDriver(Host& host) : host_(host) {}

    // Does what is due, and returns how many milliseconds to sleep. That is few enough to notice soon that
    // the clock has jumped ahead.
    std::int64_t step() {
        const LeaseHolder holder = host_.holder();
        const UnixMs now = host_.now_ms();
        const bool unwanted = holder.unwanted(host_.wish(), now);
        if (unwanted) {
            retire();
        }
        // A lease that runs low is renewed early, unless the last request failed.
        if (unwanted || host_.monotonic_ms() >= due_ms_ ||
            (retry_ms_ == 0 && holder.runs_low(host_.term_ms(), now))) {
            const RegistryAnswer delivery = deliver_end(Urgency::usual);
            conclude(delivery.succeeded() ? acquire() : delivery);
        }
        return std::clamp<std::int64_t>(due_ms_ - host_.monotonic_ms(), 0, kClockCheckMs);
    }

    // Makes the next step ask the registry and tell a failure, as after a change of settings.
    void hurry() {
        due_ms_ = retry_ms_ = 0;
        failure_told_ms_.reset();
    }

    // Gives up the lease, and tries once to tell the registry.
    void stop() {
        retire();
        if (const RegistryAnswer answer = deliver_end(Urgency::at_exit); !answer.succeeded()) {
            host_.log(LeaseNews::not_returned, answer);
        }
    }

private:
    static constexpr std::int64_t kFirstRetryMs = 100;
    static constexpr std::int64_t kLongestRetryMs = 4000;
    static constexpr std::int64_t kClockCheckMs = 500;
    static constexpr std::int64_t kLogIntervalMs = 60'000;

    // A token is made only after the last one's end is delivered, so at most one end is ever waiting.
    void retire() {
        if (host_.token()[0] == '\0') {
            return;
        }
        LeaseEnd end{std::exchange(host_.token(), {})};
        host_.change_holder([&](LeaseHolder& holder) {
            end.time = holder.retire(host_.now_ms());
            return true;
        });
        host_.undelivered() = end;
        host_.save_undelivered();
    }

    RegistryAnswer deliver_end(Urgency urgency) {
        std::optional<LeaseEnd>& end = host_.undelivered();
        if (!end) {
            return {};
        }
        const RegistryAnswer answer = host_.give_back(*end, urgency);
        if (answer.succeeded()) {
            end.reset();
            host_.save_undelivered();
        }
        return answer;
    }

    LeaseToken new_token() {
        LeaseToken token{};
        for (std::size_t i = 0; i + 1 < token.size(); ++i) {
            token[i] = "0123456789abcdef"[host_.random_bits() % 16];
        }
        return token;
    }

    RegistryAnswer acquire() {
        LeaseToken& token = host_.token();
        if (token[0] == '\0') {
            token = new_token();
        }
        const RegistryAnswer answer =
            host_.acquire(token, host_.holder().request(host_.wish(), host_.term_ms(), host_.now_ms()));
        if (answer.no_lease) {
            host_.change_holder([](LeaseHolder& holder) { return holder.lose(); });
        } else if (answer.succeeded()) {
            host_.set_problem({});  // Whoever sees the lease must not see the failure before it.
            bool is_new = false;
            host_.change_holder(
                [&](LeaseHolder& holder) { return is_new = holder.accept(answer.grant, host_.now_ms()); });
            if (is_new) {
                host_.log(LeaseNews::leased, answer);
            }
        }
        return answer;
    }

    // Plans the next request, and tells how the last one went.
    void conclude(const RegistryAnswer& answer) {
        const bool granted = answer.succeeded();
        const std::int64_t now = host_.monotonic_ms();
        const std::int64_t interval = lease_renewal_interval(host_.term_ms());
        retry_ms_ =
            granted ? 0 : std::clamp(2 * retry_ms_, kFirstRetryMs, std::min(interval, kLongestRetryMs));
        // Up to a tenth early, so that holders which started together drift apart.
        const std::int64_t pause = granted ? interval : retry_ms_;
        due_ms_ = now + pause - static_cast<std::int64_t>(host_.random_bits() % 100) * pause / 1000;

        host_.set_problem(answer.problem);
        if (granted && failure_told_ms_) {
            failure_told_ms_.reset();
            host_.log(LeaseNews::recovery, answer);
        } else if (!granted && (!failure_told_ms_ || now - *failure_told_ms_ >= kLogIntervalMs)) {
            failure_told_ms_ = now;
            host_.log(LeaseNews::failure, answer);
        }
    }

    Host& host_;
    // On the monotonic clock.
    std::int64_t due_ms_ = 0;
    std::int64_t retry_ms_ = 0;  // 0 unless the last request failed
    std::optional<std::int64_t> failure_told_ms_;
};

}  // namespace idgen
