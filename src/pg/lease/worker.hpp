// The background worker that takes, renews and returns this server's node lease.
#pragma once

namespace idgen::pg {

// Call it when the library is loaded. It does nothing unless that is by shared_preload_libraries.
void register_lease_worker();

enum class LeaseWorker {
    registered,
    not_preloaded,
    no_slot,  // max_worker_processes left it none
};

LeaseWorker lease_worker_status();

inline bool lease_worker_is_registered() {
    return lease_worker_status() == LeaseWorker::registered;
}

}  // namespace idgen::pg
