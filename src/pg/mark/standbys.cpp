#include "pg/mark/standbys.hpp"

#include "core/clock.hpp"
#include "pg/shmem/shared.hpp"
#include "pg/shmem/sleep.hpp"

extern "C" {
#include <access/xact.h>
#include <replication/syncrep.h>
#include <replication/walsender.h>
#include <replication/walsender_private.h>
}

namespace idgen::pg {
namespace {

constexpr std::int64_t kShortestPollUs = 100;
constexpr std::int64_t kLongestPollUs = 20'000;

// As SyncRepWaitForLSN decides it. A statement does not reload the settings, so shared memory must say when
// the standbys are given up.
bool standbys_are_named() {
    const bool named_here = SyncRepStandbyNames != nullptr && *SyncRepStandbyNames != '\0';
    const volatile WalSndCtlData* senders = WalSndCtl;
#ifdef SYNC_STANDBY_INIT
    const auto status = senders->sync_standbys_status;
    return (status & SYNC_STANDBY_INIT) != 0 ? (status & SYNC_STANDBY_DEFINED) != 0 : named_here;
#else
    return named_here && senders->sync_standbys_defined;
#endif
}

}  // namespace

Receipt strictest_receipt() {
    return max_wal_senders > 0 && standbys_are_named() ? Receipt::flushed : Receipt::none;
}

Receipt session_receipt() {
    if (synchronous_commit <= SYNCHRONOUS_COMMIT_LOCAL_FLUSH || strictest_receipt() == Receipt::none) {
        return Receipt::none;
    }
    return synchronous_commit == SYNCHRONOUS_COMMIT_REMOTE_WRITE ? Receipt::written : Receipt::flushed;
}

LogPosition standby_position(Receipt receipt) {
    if (receipt == Receipt::none) {
        return ~LogPosition{0};
    }
    LWLockAcquire(SyncRepLock, LW_SHARED);
    const LogPosition position =
        WalSndCtl->lsn[receipt == Receipt::written ? SYNC_REP_WAIT_WRITE : SYNC_REP_WAIT_FLUSH];
    LWLockRelease(SyncRepLock);
    return position;
}

// SyncRepWaitForLSN is of no use here: it swallows a cancel, and then returns as if the receipt had come.
void wait_for_standbys(LogPosition position) {
    static WaitEvent event{"IdgenStandby"};
    for (std::int64_t us = kShortestPollUs; standby_position(session_receipt()) < position;
         us = std::min(us + us / 2, kLongestPollUs)) {
        if (standby_position(Receipt::flushed) >= annex().awaited_position) {
            annex().awaited_since_us = monotonic_us();
            annex().awaited_position = position;
        }
        sleep_for(us, event);
    }
}

std::int64_t standby_stall_ms() {
    const LogPosition awaited = annex().awaited_position;
    return standby_position(strictest_receipt()) < awaited
               ? (monotonic_us() - annex().awaited_since_us) / 1000
               : 0;
}

}  // namespace idgen::pg
