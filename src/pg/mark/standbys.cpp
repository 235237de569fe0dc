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

// The byte after WalSndCtl->lsn was a bool, and became these flags in the minor versions of May 2025. A
// library runs in any minor version of its major one, so the server's own version decides, not that of the
// headers.
constexpr std::uint8_t kStatusIsKnown = 1, kStatusIsNamed = 2;
#ifdef SYNC_STANDBY_INIT
static_assert(SYNC_STANDBY_INIT == kStatusIsKnown && SYNC_STANDBY_DEFINED == kStatusIsNamed &&
              offsetof(WalSndCtlData, sync_standbys_status) ==
                  offsetof(WalSndCtlData, lsn) + sizeof(WalSndCtlData::lsn));
#endif

bool standby_status_has_flags() {
    static int version = 0;
    if (version == 0) {
        version = pg_strtoint32(GetConfigOption("server_version_num", false, false));
    }
    constexpr std::array kFirstMinors{18, 13, 9, 5};  // of 14 to 17
    const auto major = static_cast<std::size_t>(version / 10'000 - 14);
    return major >= kFirstMinors.size() || version % 10'000 >= kFirstMinors[major];
}

// As SyncRepWaitForLSN decides it. A statement does not reload the settings, so shared memory must say when
// the standbys are given up.
bool standbys_are_named() {
    const bool named_here = SyncRepStandbyNames != nullptr && *SyncRepStandbyNames != '\0';
    const auto status = *reinterpret_cast<const volatile std::uint8_t*>(std::end(WalSndCtl->lsn));
    if (!standby_status_has_flags()) {
        return named_here && status != 0;
    }
    return (status & kStatusIsKnown) != 0 ? (status & kStatusIsNamed) != 0 : named_here;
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
