#include "pg/shmem/shared.hpp"

#include <cstring>
#include <new>

#include "core/clock.hpp"
#include "pg/boundary/version.hpp"
#include "pg/formats/random.hpp"

extern "C" {
#include <storage/dsm.h>
#include <storage/ipc.h>
#include <storage/proc.h>
#include <storage/shmem.h>
#include <utils/memutils.h>
}

namespace idgen::pg {
namespace {

// A library that finds another number refuses to work, rather than give the same IDs from separate lanes.
constexpr std::uint32_t kSharedVersion = 1;
constexpr const char* kSegmentName = "idgen";

// A segment's start, which is aligned to a cache line.
struct Segment {
    std::uint32_t version;
    int tranche;
    std::uint64_t annex_sign;
    dsm_handle annex_handle;  // none if the annex follows Shared, which saves each backend a mapping

    static constexpr std::uint64_t kHasAnnex = 0x1D6E'A22E'C5F3'97B1;
    static constexpr std::size_t kSize = alignof(Shared) + sizeof(Shared) + Annex::kSize;
    static_assert(kSize < 1'000'000, "the manual promises less than a megabyte");

    Shared* shared() { return reinterpret_cast<Shared*>(TYPEALIGN(alignof(Shared), this + 1)); }
};
static_assert(sizeof(Segment) <= alignof(Shared) && alignof(Annex) == alignof(Shared));

void initialize(void* address) {
    auto* segment = new (address)
        Segment{kSharedVersion, new_lock_tranche(kSegmentName), Segment::kHasAnnex, DSM_HANDLE_INVALID};
    Shared& shared = *new (segment->shared()) Shared{};
    shared.started_us = monotonic_us();
    shared.counters.reset_us = shared.started_us;
    shared.counters.soonest_end_in_use = kDistantFuture;
    for (TailLane& tail : shared.tails) {
        tail.origin = random_bits();
    }
    LWLockInitialize(&shared.marks.lock, segment->tranche);
    LWLockInitialize(&shared.lease.lock, segment->tranche);
    for (TailLane& tail :
         static_cast<Annex*>(std::memset(static_cast<void*>(&shared + 1), 0, Annex::kSize))->tails) {
        tail.origin = random_bits();
    }
}

// The segment's handle is in the main segment, where every release looks for it. The caller holds
// AddinShmemInitLock.
dsm_handle* handle_in_main_segment() {
    bool found = false;
    auto* handle = static_cast<dsm_handle*>(ShmemInitStruct(kSegmentName, sizeof(dsm_handle), &found));
    if (!found) {
        *handle = DSM_HANDLE_INVALID;
    }
    return handle;
}

dsm_handle* handle_in_registry() {
    const auto clear = [](void* handle, auto...) { *static_cast<dsm_handle*>(handle) = DSM_HANDLE_INVALID; };
    if (void* handle = named_segment(kSegmentName, sizeof(dsm_handle), clear)) {
        return static_cast<dsm_handle*>(handle);
    }
    ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("no shared memory is left for idgen"),
            errdetail("The lock table can take all that is spare, and does not give it back."),
            errhint("Add idgen to shared_preload_libraries, which reserves some, and restart the server."));
}

// Nothing in the main segment is ever freed. So if it has no room for this backend, it has none for any later
// one either, of any release, and all that can work meet in the registry.
dsm_handle* find_handle() {
    dsm_handle* volatile handle = nullptr;
    MemoryContext caller = CurrentMemoryContext;
    const uint32 holdoffs = InterruptHoldoffCount;
    PG_TRY();
    { handle = handle_in_main_segment(); }
    PG_CATCH();
    {
        // ShmemInitStruct cleans up before it raises this error, so there is nothing to roll back.
        if (geterrcode() != ERRCODE_OUT_OF_MEMORY || may_hold_shmem_index()) {
            PG_RE_THROW();
        }
        MemoryContextSwitchTo(caller);
        FlushErrorState();
        InterruptHoldoffCount = holdoffs;
    }
    PG_END_TRY();
    return handle != nullptr ? handle : handle_in_registry();
}

// Makes the segment if there is no handle. It is never freed.
void* map_segment(dsm_handle& handle) {
    dsm_segment* segment = nullptr;
    if (handle == DSM_HANDLE_INVALID) {
        segment = dsm_create(Segment::kSize, 0);
        initialize(dsm_segment_address(segment));
        dsm_pin_segment(segment);
        handle = dsm_segment_handle(segment);
    } else if (segment = dsm_attach(handle); segment == nullptr) {
        elog(ERROR, "could not map idgen's shared memory");
    }
    dsm_pin_mapping(segment);
    return dsm_segment_address(segment);
}

// A segment that release 1.0 made has no annex, unless 1.1 has added one.
void* map_annex(Segment& segment) {
    if (segment.version != kSharedVersion || segment.annex_sign != Segment::kHasAnnex) {
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("another version of the idgen library is running in this server"),
                errhint("Restart the server to finish the upgrade."));
    }
    return segment.annex_handle == DSM_HANDLE_INVALID ? segment.shared() + 1
                                                      : map_segment(segment.annex_handle);
}

}  // namespace

void reserve_shared_memory() {
    if (!process_shared_preload_libraries_in_progress) {
        return;
    }
    // The hook runs before anything can use up the spare memory, which is thus room enough.
    static shmem_startup_hook_type next_hook = shmem_startup_hook;
    shmem_startup_hook = [] {
        if (next_hook != nullptr) {
            next_hook();
        }
        LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
        handle_in_main_segment();
        LWLockRelease(AddinShmemInitLock);
    };
}

Shared& attach() {
    static Segment* segment = nullptr;
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    if (segment == nullptr) {
        segment = static_cast<Segment*>(map_segment(*find_handle()));
    }
    name_lock_tranche(segment->tranche, kSegmentName);
    backend.annex = static_cast<Annex*>(map_annex(*segment));
    LWLockRelease(AddinShmemInitLock);
    backend.shared = segment->shared();
    backend.stripe_is_private = backend_number() < Counters::kPrivateStripes;
    for (FormatIndex format = 0; format <= kCustomFormat; ++format) {
        backend.ids[format] = &ids_in_stripe(std::min(backend_number(), Counters::kPrivateStripes), format);
    }
    return *backend.shared;
}

std::uint64_t server_start() {
    Counter& start = annex().start;
    if (std::uint64_t none = 0; start == none) {
        start.compare_exchange_strong(none, random_bits() | 1);
    }
    return start;
}

}  // namespace idgen::pg
