// This server's node lease, which the worker keeps up and backends draw on.
#pragma once

#include "core/sequencing/lease_holder.hpp"
#include "pg/boundary/postgres.hpp"

extern "C" {
#include <storage/lwlock.h>
}

namespace idgen::pg {

// 32 hex digits, or empty.
using LeaseToken = std::array<char, 33>;

// That a token's lease ended at a time. It stays true whoever tells the registry, and however often.
struct LeaseEnd {
    LeaseToken token{};
    UnixMs time = 0;
};

// It is in shared memory, so that it outlives the worker but not the lanes.
struct LeaseState {
    // For the worker and the backends, under the lock.
    LWLock lock;
    LeaseHolder holder;
    std::array<char, 400> problem;  // why the last request failed; empty if it did not

    // For the worker alone.
    LeaseToken token;
    std::optional<LeaseEnd> undelivered;

    template <class Work>
    auto locked(Work&& work) {
        LWLockAcquire(&lock, LW_EXCLUSIVE);
        const auto result = work(*this);
        LWLockRelease(&lock);
        return result;
    }

    LeaseHolder copy_of_holder() {
        return locked([](LeaseState& state) { return state.holder; });
    }
};

}  // namespace idgen::pg
