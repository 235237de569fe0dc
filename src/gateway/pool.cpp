#include "gateway/pool.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "gateway/failure.hpp"

namespace idgen::gateway {

using namespace std::chrono_literals;

class Pool::State : public std::enable_shared_from_this<State> {
public:
    explicit State(DatabaseOptions options) : options_(std::move(options)) {}

    std::unique_ptr<Session> acquire(Deadline deadline, Turn turn) {
        std::unique_lock lock(mutex_);
        if (!idle_.empty()) {
            auto session = std::move(idle_.back());
            idle_.pop_back();
            return session;
        }
        Waiter waiter;
        waiters_.insert(turn == Turn::kFirst ? waiters_.begin() : waiters_.end(), &waiter);
        if (open_ < options_.pool_size) {
            changed_.notify_one();
        }
        if (!waiter.answered.wait_until(lock, deadline, [&] { return waiter.session || waiter.refusal; })) {
            std::erase(waiters_, &waiter);
            throw Failure(Fault::kUnavailable, "No connection to the database was available in time.");
        }
        if (waiter.refusal) {
            throw Failure(Fault::kUnavailable, *waiter.refusal);
        }
        return std::move(waiter.session);
    }

    void release(std::unique_ptr<Session> session) {
        const std::lock_guard lock(mutex_);
        if (session->usable()) {
            hand_on(std::move(session));
            return;
        }
        // What broke one connection has probably broken the idle ones, and each would cost a request to find.
        open_ -= 1 + idle_.size();
        idle_.clear();
        changed_.notify_one();
    }

    void release_once_ended(std::unique_ptr<Session> session) {
        try {
            std::thread([self = shared_from_this(), abandoned = std::move(session)]() mutable {
                abandoned->cancel_and_wait();
                self->release(std::move(abandoned));
            }).detach();
        } catch (const std::system_error&) {  // Out of threads; the session is closed.
            const std::lock_guard lock(mutex_);
            --open_;
            changed_.notify_one();
        }
    }

    // Opens connections, one at a time, while requests wait and there is room.
    void connect_until_closed() {
        std::unique_lock lock(mutex_);
        while (true) {
            changed_.wait(lock, [&] { return closed_ || (!waiters_.empty() && open_ < options_.pool_size); });
            if (closed_) {
                return;
            }
            const auto started = Clock::now();
            lock.unlock();
            try {
                auto session = std::make_unique<Session>(options_);
                lock.lock();
                ++open_;
                hand_on(std::move(session));
            } catch (const std::exception&) {
                const Failure failure = current_failure();
                if (!lock) {
                    lock.lock();
                }
                // A server that only refuses one connection more still serves everyone, over the others.
                changed_.wait_for(lock, 1s, [&] { return closed_ || open_ == 0; });
                if (open_ == 0) {
                    refuse_waiters(started, failure);
                }
                changed_.wait_for(lock, 50ms, [&] { return closed_; });
            }
        }
    }

    void close() {
        const std::lock_guard lock(mutex_);
        closed_ = true;
        idle_.clear();
        changed_.notify_one();
    }

    Usage usage() {
        const std::lock_guard lock(mutex_);
        return {idle_.size(), open_ - idle_.size(), waiters_.size(),
                idle_.empty() && open_ > 0 && (open_ >= options_.pool_size || !waiters_.empty())};
    }

private:
    struct Waiter {
        Clock::time_point arrived = Clock::now();
        std::condition_variable answered;
        std::unique_ptr<Session> session;
        std::optional<std::string> refusal;
    };

    void hand_on(std::unique_ptr<Session> session) {
        if (waiters_.empty()) {
            idle_.push_back(std::move(session));
            return;
        }
        waiters_.front()->session = std::move(session);
        waiters_.front()->answered.notify_one();
        waiters_.pop_front();
    }

    // Those who came after the failed attempt began get another, as the server may be back by now.
    void refuse_waiters(Clock::time_point attempt_started, const Failure& failure) {
        std::erase_if(waiters_, [&](Waiter* waiter) {
            if (waiter->arrived <= attempt_started) {
                waiter->refusal = failure.what();
                waiter->answered.notify_one();
            }
            return waiter->refusal.has_value();
        });
    }

    const DatabaseOptions options_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::unique_ptr<Session>> idle_;
    std::deque<Waiter*> waiters_;
    std::size_t open_ = 0;
    bool closed_ = false;
};

Pool::Pool(const DatabaseOptions& options) : state_(std::make_shared<State>(options)) {
    check_conninfo(options.conninfo);
    std::thread([state = state_] { state->connect_until_closed(); }).detach();
}

Pool::~Pool() {
    state_->close();
}

Rows Pool::run(const std::function<Statement(Edition)>& statement_for, Deadline deadline, Turn turn) {
    constexpr int kAttempts = 3;
    for (int attempt = 1;; ++attempt) {
        auto session = state_->acquire(deadline, turn);
        std::optional<Rows> rows;
        try {
            rows = session->run(statement_for(session->edition()), deadline);
        } catch (const Abandoned&) {
            state_->release_once_ended(std::move(session));
            throw;
        } catch (...) {
            const bool again = !session->usable() && attempt < kAttempts && Clock::now() < deadline;
            state_->release(std::move(session));
            if (again) {
                continue;
            }
            throw;
        }
        state_->release(std::move(session));
        return std::move(*rows);
    }
}

Pool::Usage Pool::usage() const {
    return state_->usage();
}

}  // namespace idgen::gateway
