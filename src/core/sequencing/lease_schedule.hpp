// When a holder next asks the registry, and when it logs the outcome. Times are monotonic milliseconds.
#pragma once

#include "lease.hpp"

namespace idgen {

class LeaseSchedule {
public:
    enum class News { none, failure, recovery };

    // A lease that runs low is renewed early, unless the last request failed.
    constexpr bool due(bool runs_low, std::int64_t now) const {
        return now >= due_ms_ || (retry_ms_ == 0 && runs_low);
    }

    // It is short enough to notice soon that the clock has jumped ahead.
    constexpr std::int64_t sleep_ms(std::int64_t now) const {
        return std::clamp<std::int64_t>(due_ms_ - now, 0, kClockCheckMs);
    }

    // Plans the next request, and says what to log of the last. `random` is any 64 bits.
    constexpr News conclude(bool granted, std::int64_t term_ms, std::int64_t now, std::uint64_t random) {
        const std::int64_t interval = lease_renewal_interval(term_ms);
        retry_ms_ =
            granted ? 0 : std::clamp(2 * retry_ms_, kFirstRetryMs, std::min(interval, kLongestRetryMs));
        // Up to a tenth early, so that holders which started together drift apart.
        const std::int64_t pause = granted ? interval : retry_ms_;
        due_ms_ = now + pause - static_cast<std::int64_t>(random % 100) * pause / 1000;
        if (granted) {
            return std::exchange(logged_ms_, std::nullopt) ? News::recovery : News::none;
        }
        if (logged_ms_ && now - *logged_ms_ < kLogIntervalMs) {
            return News::none;
        }
        logged_ms_ = now;
        return News::failure;
    }

private:
    static constexpr std::int64_t kFirstRetryMs = 100;
    static constexpr std::int64_t kLongestRetryMs = 4000;
    static constexpr std::int64_t kClockCheckMs = 500;
    static constexpr std::int64_t kLogIntervalMs = 60'000;

    std::int64_t due_ms_ = 0;
    std::int64_t retry_ms_ = 0;              // 0 unless the last request failed
    std::optional<std::int64_t> logged_ms_;  // when a failure that still lasts was logged
};

}  // namespace idgen
