#include "pg/state/shared.hpp"

#include <new>

#include "core/clock.hpp"
#include "pg/state/random.hpp"

extern "C" {
#include <storage/dsm.h>
#include <storage/proc.h>
#include <storage/shmem.h>
#include <utils/memutils.h>
}

namespace idgen::pg {
namespace {

// A newer library can be loaded while an older one still runs. Any change to Shared needs a new number here,
// so that the two refuse to work side by side instead of giving the same IDs from separate lanes.
constexpr std::uint32_t kSharedVersion = 1;

// A segment's start. Its size leaves room to align Shared, which PostgreSQL does not promise to do.
struct Segment {
    std::uint32_t version;
    int tranche;

    static constexpr std::size_t kSize = sizeof(Shared) + 2 * alignof(Shared);
    static_assert(kSize < 1'000'000, "the manual promises less than a megabyte");

    Shared* shared() { return reinterpret_cast<Shared*>(TYPEALIGN(alignof(Shared), this + 1)); }
};

void initialize(void* address) {
    auto* segment = new (address) Segment{kSharedVersion, LWLockNewTrancheId()};
    Shared& shared = *new (segment->shared()) Shared{};
    shared.started_us = monotonic_us();
    shared.counters.reset_us = shared.started_us;
    shared.counters.soonest_end_in_use = kDistantFuture;
    for (TailLane& tail : shared.tails) {
        tail.origin = random_bits();
    }
    LWLockInitialize(&shared.marks.lock, segment->tranche);
    LWLockInitialize(&shared.lease.lock, segment->tranche);
}

// The main segment always has a little room to spare, enough for the handle of a segment that is never freed.
// The named segments of PostgreSQL 17 would cost each backend a second mapping, and the server a megabyte.
void* map_segment() {
    bool found = false;
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    auto* handle = static_cast<dsm_handle*>(ShmemInitStruct("idgen", sizeof(dsm_handle), &found));
    if (!found) {
        *handle = DSM_HANDLE_INVALID;
    }
    dsm_segment* segment = nullptr;
    if (*handle == DSM_HANDLE_INVALID) {
        segment = dsm_create(Segment::kSize, 0);
        initialize(dsm_segment_address(segment));
        dsm_pin_segment(segment);
        *handle = dsm_segment_handle(segment);
    } else if (segment = dsm_attach(*handle); segment == nullptr) {
        elog(ERROR, "could not map idgen's shared memory");
    }
    dsm_pin_mapping(segment);
    LWLockRelease(AddinShmemInitLock);
    return dsm_segment_address(segment);
}

}  // namespace

Shared& attach() {
    static Segment* segment = nullptr;
    if (segment == nullptr) {
        segment = static_cast<Segment*>(map_segment());
    }
    if (segment->version != kSharedVersion) {
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("another version of the idgen library is running in this server"),
                errhint("Restart the server to finish the upgrade."));
    }
    LWLockRegisterTranche(segment->tranche, "idgen");
    Shared& shared = *segment->shared();
    backend.stripe_is_private = backend_number() < Counters::kPrivateStripes;
    backend.stripe = &shared.counters.stripes[std::min(backend_number(), Counters::kPrivateStripes)];
    backend.shared = &shared;
    return shared;
}

}  // namespace idgen::pg
