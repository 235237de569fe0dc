#include "pg/lease/worker.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "core/clock.hpp"
#include "core/registry/client.hpp"
#include "core/sequencing/lease_driver.hpp"
#include "pg/formats/random.hpp"
#include "pg/lease/end_file.hpp"
#include "pg/node/node.hpp"
#include "pg/settings/settings.hpp"
#include "pg/shmem/shared.hpp"

extern "C" {
#include <access/xlog.h>
#include <postmaster/bgworker.h>
#include <postmaster/bgworker_internals.h>
#include <postmaster/interrupt.h>
#include <storage/ipc.h>
#include <storage/latch.h>
#include <utils/guc.h>
#include <utils/memutils.h>
#include <utils/wait_event.h>
}

namespace idgen::pg {
namespace {

constexpr long kIdleMs = 60'000;

LeaseWorker worker_status = LeaseWorker::not_preloaded;

// Stays the same while the data directory does, on whatever host and path, and is likely to differ in a copy.
const char* server_key() {
    struct stat directory {};
    stat(DataDir, &directory);
    return psprintf(UINT64_FORMAT "/" UINT64_FORMAT, GetSystemIdentifier(), uint64{directory.st_ino});
}

const char* server_name() {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    const char* address = psprintf("%s:%s", host.data(), GetConfigOption("port", false, false));
    return *cluster_name != '\0' ? psprintf("%s (%s)", cluster_name, address) : address;
}

// The server's own libpq is often where the system does not look.
std::array<char, MAXPGPATH> libpq_directory;
// A request also ends when the server stops, or the postmaster dies.
RegistryClient client{[] { return ShutdownRequestPending != 0 || getppid() != PostmasterPid; },
                      libpq_directory.data()};

// What LeaseDriver needs.
struct WorkerHost {
    static LeaseState& state() { return shared().lease; }

    static NodeWish wish() {
        return {node_is_configured() ? std::optional{configured_node()} : std::nullopt,
                static_cast<unsigned>(settings.registry_node_bits)};
    }
    static std::int64_t term_ms() { return settings.registry_lease_ms; }
    static UnixMs now_ms() { return wall_clock_ms(); }
    static std::int64_t monotonic_ms() { return monotonic_us() / 1000; }
    static std::uint64_t random_bits() { return pg::random_bits(); }

    static LeaseHolder holder() { return state().copy_of_holder(); }
    template <class Change>
    static void change_holder(Change&& change) {
        state().locked(
            [&](LeaseState& lease) { return shared().generation += change(lease.holder) ? 1 : 0; });
    }
    static LeaseToken& token() { return state().token; }
    static std::optional<LeaseEnd>& undelivered() { return state().undelivered; }
    static void save_undelivered() { save_lease_end(undelivered()); }

    RegistryAnswer acquire(const LeaseToken& token, const LeaseRequest& request) const {
        return client.acquire(conninfo, token, {server_key(), server_name()}, request);
    }
    RegistryAnswer give_back(const LeaseEnd& end, Urgency urgency) const {
        return client.give_back(conninfo, end, urgency);
    }
    static void set_problem(const LeaseProblem& problem) {
        state().locked([&](LeaseState& lease) { return lease.problem = problem; });
    }

    static void log(LeaseNews news, const RegistryAnswer& answer) {
        if (news == LeaseNews::leased) {
            ereport(LOG, errmsg("idgen: leased node ID %u", answer.grant.node));
        } else if (news == LeaseNews::recovery) {
            ereport(LOG, errmsg("idgen: the registry grants this server's lease again"));
        } else if (news == LeaseNews::not_returned) {
            ereport(LOG, errmsg("idgen: could not return the node lease: %s", answer.problem.data()),
                    errdetail("It will be returned when this server next reaches the registry."));
        } else if (!ShutdownRequestPending) {
            ereport(WARNING,
                    errmsg("idgen: could not take or renew a node lease: %s", answer.problem.data()));
        }
    }

    char* conninfo = nullptr;  // null while no registry is in use
};

// Runs the driver for as long as a registry is set.
class Worker {
public:
    // Does what is due, and returns how long to sleep.
    long step() {
        if (!settings.has_registry() || rejected_setting(Identity::node) != nullptr) {
            stop();
            return kIdleMs;
        }
        // A new address keeps the token. If the same registry is behind it, the lease simply goes on.
        if (host_.conninfo != nullptr) {
            pfree(host_.conninfo);
        } else if (!WorkerHost::undelivered()) {
            WorkerHost::undelivered() = load_lease_end();
        }
        host_.conninfo = MemoryContextStrdup(TopMemoryContext, settings.registry);
        return driver_.step();
    }

    void hurry() { driver_.hurry(); }

    void stop() {
        if (host_.conninfo != nullptr) {
            driver_.stop();
            pfree(std::exchange(host_.conninfo, nullptr));
        }
    }

private:
    WorkerHost host_;
    LeaseDriver<WorkerHost> driver_{host_};
};

}  // namespace

extern "C" [[noreturn]] PGDLLEXPORT void idgen_lease_worker(Datum /*argument*/) {
    pqsignal(SIGHUP, SignalHandlerForConfigReload);
    pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
    BackgroundWorkerUnblockSignals();
    MemoryContext scratch = AllocSetContextCreateInternal(TopMemoryContext, "idgen lease", 0, 1024, 8192);
    MemoryContextSwitchTo(scratch);
    get_lib_path(my_exec_path, libpq_directory.data());

    Worker worker;
    while (!ShutdownRequestPending) {
        if (ConfigReloadPending) {
            ConfigReloadPending = 0;
            ProcessConfigFile(PGC_SIGHUP);
            worker.hurry();
        }
        const long sleep_ms = worker.step();
        MemoryContextReset(scratch);
        WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, sleep_ms, PG_WAIT_EXTENSION);
        ResetLatch(MyLatch);
        CHECK_FOR_INTERRUPTS();
    }
    worker.stop();
    proc_exit(1);  // If the server is not stopping, this has the worker started again.
}

// It runs whether or not a registry is set, so that a reload can set one. A standby has none until promoted.
void register_lease_worker() {
    if (!process_shared_preload_libraries_in_progress) {
        return;
    }
    BackgroundWorker worker{};
    worker.bgw_flags = BGWORKER_SHMEM_ACCESS;
    worker.bgw_start_time = BgWorkerStart_RecoveryFinished;
    worker.bgw_restart_time = 1;
    std::strcpy(worker.bgw_name, "idgen lease worker");
    std::strcpy(worker.bgw_library_name, "idgen");
    std::strcpy(worker.bgw_function_name, "idgen_lease_worker");
    // PostgreSQL only logs that it has no slot left. A worker that got one is at the head of its list.
    const void* before = BackgroundWorkerList.head.next;
    RegisterBackgroundWorker(&worker);
    worker_status = BackgroundWorkerList.head.next != before ? LeaseWorker::registered : LeaseWorker::no_slot;
    if (worker_status == LeaseWorker::no_slot && settings.has_registry()) {
        ereport(WARNING, errmsg("idgen: the lease worker got no slot, so this server cannot lease a node ID"),
                errhint("Raise max_worker_processes and restart the server."));
    }
}

LeaseWorker lease_worker_status() {
    return worker_status;
}

}  // namespace idgen::pg
