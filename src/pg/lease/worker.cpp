#include "pg/lease/worker.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "core/clock.hpp"
#include "core/registry/client.hpp"
#include "core/sequencing/lease_schedule.hpp"
#include "pg/boundary/guard.hpp"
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

std::int64_t monotonic_ms() {
    return monotonic_us() / 1000;
}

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

NodeWish wish() {
    return {node_is_configured() ? std::optional{configured_node()} : std::nullopt,
            static_cast<unsigned>(settings.registry_node_bits)};
}

// The server's own libpq is often where the system does not look.
std::array<char, MAXPGPATH> libpq_directory;
RegistryClient client{libpq_directory.data()};

// A request also ends when the server stops, or the postmaster dies.
Patience usual_patience() {
    return {kRegistryPatienceMs, [] { return ShutdownRequestPending != 0 || getppid() != PostmasterPid; }};
}

Patience patience_at_exit() {
    return {kRegistryPatienceAtExitMs};
}

class Worker {
public:
    // Does what is due, and returns how long to sleep.
    long step() {
        if (!settings.has_registry() || rejected_setting(Identity::node) != nullptr) {
            stop();
            return kIdleMs;
        }
        follow_setting();
        const UnixMs now = wall_clock_ms();
        const NodeWish wanted = wish();
        const LeaseHolder holder = state().copy_of_holder();
        const bool unwanted = holder.unwanted(wanted, now);
        if (unwanted) {
            retire();
        }
        if (unwanted || schedule_.due(holder.runs_low(settings.registry_lease_ms, now), monotonic_ms())) {
            const RegistryAnswer delivery = deliver_end(usual_patience);
            conclude(delivery.succeeded() ? acquire() : delivery);
        }
        return schedule_.sleep_ms(monotonic_ms());
    }

    void hurry() { schedule_ = {}; }

    // Gives up the lease, and tries once to tell the registry.
    void stop() {
        if (conninfo_ == nullptr) {
            return;
        }
        retire();
        if (const RegistryAnswer answer = deliver_end(patience_at_exit); !answer.succeeded()) {
            ereport(LOG, errmsg("idgen: could not return the node lease: %s", answer.problem.data()),
                    errdetail("It will be returned when this server next reaches the registry."));
        }
        pfree(std::exchange(conninfo_, nullptr));
    }

private:
    static LeaseState& state() { return shared().lease; }

    // A new address keeps the token. If the same registry is behind it, the lease simply goes on.
    void follow_setting() {
        if (conninfo_ != nullptr) {
            pfree(conninfo_);
        } else if (!state().undelivered) {
            state().undelivered = load_lease_end();
        }
        conninfo_ = MemoryContextStrdup(TopMemoryContext, settings.registry);
    }

    // Changes the holder. `change` returns whether backends must drop their copies of the lease.
    template <class Change>
    static bool change_holder(Change&& change) {
        return state().locked([&](LeaseState& lease) {
            const bool stale = change(lease.holder);
            shared().generation += stale ? 1 : 0;
            return stale;
        });
    }

    // A token is made only after the last one's end is delivered, so at most one end is ever waiting.
    static void retire() {
        if (state().token[0] == '\0') {
            return;
        }
        LeaseEnd end{std::exchange(state().token, {})};
        change_holder([&](LeaseHolder& holder) {
            end.time = holder.retire(wall_clock_ms());
            return true;
        });
        state().undelivered = end;
        save_lease_end(end);
    }

    RegistryAnswer deliver_end(Patience (*patience)()) const {
        std::optional<LeaseEnd>& end = state().undelivered;
        if (!end) {
            return {};
        }
        const RegistryAnswer answer = guarded([&] { return client.give_back(conninfo_, patience(), *end); });
        if (answer.succeeded()) {
            end.reset();
            forget_lease_end();
        }
        return answer;
    }

    RegistryAnswer acquire() const {
        LeaseToken& token = state().token;
        if (token[0] == '\0') {
            std::array<char, 16> bytes{};
            fill_random(bytes.data(), bytes.size());
            hex_encode(bytes.data(), bytes.size(), token.data());
        }
        const LeaseRequest request =
            state().copy_of_holder().request(wish(), settings.registry_lease_ms, wall_clock_ms());
        const HolderName name{server_key(), server_name()};
        const RegistryAnswer answer =
            guarded([&] { return client.acquire(conninfo_, usual_patience(), token, name, request); });
        if (answer.no_lease) {
            change_holder([](LeaseHolder& holder) {
                const bool held = holder.lease().has_value();
                holder.lose();
                return held;
            });
        } else if (answer.succeeded() && change_holder([&](LeaseHolder& holder) {
                       return holder.accept(answer.grant, wall_clock_ms());
                   })) {
            ereport(LOG, errmsg("idgen: leased node ID %u", answer.grant.node));
        }
        return answer;
    }

    // Tells backends and the log how a request went, and plans the next.
    void conclude(const RegistryAnswer& answer) {
        state().locked([&](LeaseState& lease) { return lease.problem = answer.problem; });
        const LeaseSchedule::News news =
            schedule_.conclude(answer.succeeded(), settings.registry_lease_ms, monotonic_ms(), random_bits());
        if (news == LeaseSchedule::News::recovery) {
            ereport(LOG, errmsg("idgen: the registry grants this server's lease again"));
        } else if (news == LeaseSchedule::News::failure && !ShutdownRequestPending) {
            ereport(WARNING,
                    errmsg("idgen: could not take or renew a node lease: %s", answer.problem.data()));
        }
    }

    char* conninfo_ = nullptr;  // null while no registry is in use
    LeaseSchedule schedule_;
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
