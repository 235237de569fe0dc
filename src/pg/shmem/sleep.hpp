// A short sleep that pg_stat_activity shows, and that a cancel ends.
#pragma once

#include <algorithm>

#include "pg/boundary/postgres.hpp"
#include "pg/boundary/version.hpp"

extern "C" {
#include <storage/latch.h>
#include <utils/wait_event.h>
}

namespace idgen::pg {

struct WaitEvent {
    const char* name;
    uint32 id = 0;
};

// A longer wait is cut short, so that the caller looks again whether it is still needed.
inline constexpr long kLongestSleepMs = 50;

inline void sleep_for(std::int64_t us, WaitEvent& event) {
    if (event.id == 0) {
        event.id = new_wait_event(event.name);
    }
    if (us > 1000) {
        WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                  std::min<long>(us / 1000, kLongestSleepMs), event.id);
        ResetLatch(MyLatch);
    } else {
        pgstat_report_wait_start(event.id);
        pg_usleep(us);
        pgstat_report_wait_end();
    }
    CHECK_FOR_INTERRUPTS();
}

}  // namespace idgen::pg
