#include "pg/state/shared.hpp"

#include <cstring>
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

// A library that finds another number refuses to work, rather than give the same IDs from separate lanes.
constexpr std::uint32_t kSharedVersion = 1;

// A segment's start. Its size leaves room to align Shared, which PostgreSQL does not promise to do.
struct Segment {
    std::uint32_t version;
    int tranche;

    static constexpr std::size_t kSize = sizeof(Shared) + 2 * alignof(Shared);
    static_assert(kSize + Annex::kSize < 1'000'000, "the manual promises less than a megabyte");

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

// Its size leaves room to align Annex, too.
Annex* annex_at(void* address) {
    return reinterpret_cast<Annex*>(TYPEALIGN(alignof(Annex), address));
}

void initialize_annex(void* address) {
    std::memset(static_cast<void*>(annex_at(address)), 0, Annex::kSize);
    for (TailLane& tail : annex_at(address)->tails) {
        tail.origin = random_bits();
    }
}

// The main segment always has a little room to spare, enough for the handle of a segment that is never freed.
// The named segments of PostgreSQL 17 would cost each backend a second mapping, and the server a megabyte.
void* map_segment(const char* name, std::size_t size, void (*initialize)(void*)) {
    bool found = false;
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    auto* handle = static_cast<dsm_handle*>(ShmemInitStruct(name, sizeof(dsm_handle), &found));
    if (!found) {
        *handle = DSM_HANDLE_INVALID;
    }
    dsm_segment* segment = nullptr;
    if (*handle == DSM_HANDLE_INVALID) {
        segment = dsm_create(size, 0);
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
        segment = static_cast<Segment*>(map_segment("idgen", Segment::kSize, initialize));
    }
    if (segment->version != kSharedVersion) {
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("another version of the idgen library is running in this server"),
                errhint("Restart the server to finish the upgrade."));
    }
    LWLockRegisterTranche(segment->tranche, "idgen");
    Shared& shared = *segment->shared();
    backend.annex = annex_at(map_segment("idgen annex", Annex::kSize + alignof(Annex), initialize_annex));
    backend.shared = &shared;
    backend.stripe_is_private = backend_number() < Counters::kPrivateStripes;
    for (FormatIndex format = 0; format <= kCustomFormat; ++format) {
        backend.ids[format] = &ids_in_stripe(std::min(backend_number(), Counters::kPrivateStripes), format);
    }
    return shared;
}

}  // namespace idgen::pg
