// This server's node lease, which the worker keeps up and backends draw on.
#pragma once

#include "core/sequencing/lease_holder.hpp"
#include "pg/boundary/postgres.hpp"

extern "C" {
#include <storage/lwlock.h>
}

namespace idgen::pg {

// It is in shared memory, so that it outlives the worker but not the lanes.
struct LeaseState {
    // For the worker and the backends, under the lock.
    LWLock lock;
    LeaseHolder holder;
    LeaseProblem problem;  // why the last request failed; empty if it did not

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
