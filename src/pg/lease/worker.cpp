#include "pg/lease/worker.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstring>

#include "core/clock.hpp"
#include "pg/lease/connection.hpp"
#include "pg/lease/end_file.hpp"
#include "pg/state/node.hpp"
#include "pg/state/random.hpp"
#include "pg/state/settings.hpp"
#include "pg/state/shared.hpp"

extern "C" {
#include <access/xlog.h>
#include <postmaster/bgworker.h>
#include <postmaster/interrupt.h>
#include <storage/ipc.h>
#include <storage/latch.h>
#include <utils/guc.h>
#include <utils/memutils.h>
#include <utils/wait_event.h>
}

namespace idgen::pg {
namespace {

constexpr long kPatienceMs = 5000;
constexpr long kPatienceAtShutdownMs = 1000;
constexpr std::int64_t kFirstRetryMs = 100;
constexpr std::int64_t kLongestRetryMs = 4000;
constexpr std::int64_t kClockCheckMs = 500;
constexpr std::int64_t kLogIntervalMs = 60'000;

bool registered = false;

std::int64_t monotonic_ms() {
    return monotonic_us() / 1000;
}

const char* number(std::int64_t value) {
    return psprintf(INT64_FORMAT, value);
}

const char* node_or_none(std::optional<std::uint32_t> node) {
    return node ? number(*node) : "-1";
}

// Messages and names travel between databases of any encoding, on one line.
char* plain(const char* text) {
    char* copy = pstrdup(text);
    for (char* c = copy; *c != '\0'; ++c) {
        *c = IS_HIGHBIT_SET(*c) ? '?' : std::max(*c, ' ');
    }
    return copy;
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
    return plain(*cluster_name != '\0' ? psprintf("%s (%s)", cluster_name, address) : address);
}

NodeWish wish() {
    return {node_is_configured() ? std::optional{configured_node()} : std::nullopt,
            static_cast<unsigned>(settings.registry_node_bits)};
}

std::optional<NodeGrant> parse_grant(const RegistryConnection::Row& row) {
    const auto parse = [](std::string_view text, auto& value) {
        return std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc{};
    };
    NodeGrant grant;
    return parse(row[0], grant.node) && parse(row[1], grant.window.floor) &&
                   parse(row[2], grant.window.ceiling)
               ? std::optional{grant}
               : std::nullopt;
}

class Worker {
public:
    // Does what is due, and returns how long to sleep.
    long step() {
        if (!settings.has_registry() || rejected_setting(Identity::node) != nullptr) {
            stop();
            return kLogIntervalMs;
        }
        follow_setting();
        const UnixMs now = wall_clock_ms();
        const NodeWish wanted = wish();
        const LeaseHolder holder = state().copy_of_holder();
        const bool unwanted = holder.unwanted(wanted, now);
        if (unwanted) {
            retire();
        }
        if (unwanted || monotonic_ms() >= due_ms_ ||
            (retry_ms_ == 0 && holder.runs_low(settings.registry_lease_ms, now))) {
            RegistryConnection connection{kPatienceMs, true};
            const bool granted = connection.open(conninfo_) && deliver_end(connection) && acquire(connection);
            connection.close();
            conclude(granted ? nullptr : connection.problem());
        }
        return std::clamp<std::int64_t>(due_ms_ - monotonic_ms(), 0, kClockCheckMs);
    }

    void hurry() { due_ms_ = retry_ms_ = logged_ms_ = 0; }

    // Gives up the lease, and tries once to tell the registry.
    void stop() {
        if (conninfo_ == nullptr) {
            return;
        }
        retire();
        if (state().undelivered) {
            RegistryConnection connection{kPatienceAtShutdownMs, false};
            if (!connection.open(conninfo_) || !deliver_end(connection)) {
                ereport(LOG,
                        errmsg("idgen: could not return the node lease: %s", plain(connection.problem())),
                        errdetail("It will be returned when this server next reaches the registry."));
            }
            connection.close();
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

    static bool deliver_end(RegistryConnection& connection) {
        std::optional<LeaseEnd>& end = state().undelivered;
        if (end && connection.call("idgen_lease_return($1, $2)", {end->token.data(), number(end->time)})) {
            end.reset();
            forget_lease_end();
        }
        return !end;
    }

    static bool acquire(RegistryConnection& connection) {
        LeaseToken& token = state().token;
        if (token[0] == '\0') {
            std::array<char, 16> bytes{};
            fill_random(bytes.data(), bytes.size());
            hex_encode(bytes.data(), bytes.size(), token.data());
        }
        const LeaseRequest request =
            state().copy_of_holder().request(wish(), settings.registry_lease_ms, wall_clock_ms());
        const auto row =
            connection.call("idgen_lease_acquire($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                            {token.data(), server_key(), server_name(), node_or_none(request.wish.exactly),
                             number(request.wish.bits), node_or_none(request.current), number(request.clock),
                             number(request.reach), number(request.term_ms)});
        if (!row) {
            if (connection.sqlstate() == ERRCODE_OBJECT_IN_USE ||
                connection.sqlstate() == ERRCODE_CONFIGURATION_LIMIT_EXCEEDED) {
                change_holder([](LeaseHolder& holder) {
                    const bool held = holder.lease().has_value();
                    holder.lose();
                    return held;
                });
            }
            return false;
        }
        const std::optional<NodeGrant> grant = parse_grant(*row);
        if (!grant) {
            elog(ERROR, "the registry's answer is not a lease");
        }
        if (change_holder([&](LeaseHolder& holder) { return holder.accept(*grant, wall_clock_ms()); })) {
            ereport(LOG, errmsg("idgen: leased node ID %u", grant->node));
        }
        return true;
    }

    // Tells backends and the log how a request went, and plans the next.
    void conclude(const char* problem) {
        const char* text = problem != nullptr ? plain(problem) : "";
        state().locked(
            [&](LeaseState& lease) { return strlcpy(lease.problem.data(), text, lease.problem.size()); });
        const std::int64_t now = monotonic_ms();
        if (problem == nullptr && logged_ms_ != 0) {
            ereport(LOG, errmsg("idgen: the registry grants this server's lease again"));
            logged_ms_ = 0;
        } else if (problem != nullptr && !ShutdownRequestPending &&
                   (logged_ms_ == 0 || now - logged_ms_ >= kLogIntervalMs)) {
            ereport(WARNING, errmsg("idgen: could not take or renew a node lease: %s", text));
            logged_ms_ = now;
        }
        const std::int64_t interval = lease_renewal_interval(settings.registry_lease_ms);
        retry_ms_ = problem == nullptr
                        ? 0
                        : std::clamp(2 * retry_ms_, kFirstRetryMs, std::min(interval, kLongestRetryMs));
        // Up to a tenth early, so that servers which started together drift apart.
        const std::int64_t pause = problem == nullptr ? interval : retry_ms_;
        due_ms_ = now + pause - static_cast<std::int64_t>(random_bits() % 100) * pause / 1000;
    }

    char* conninfo_ = nullptr;  // null while no registry is in use
    std::int64_t due_ms_ = 0;
    std::int64_t retry_ms_ = 0;   // 0 unless the last request failed
    std::int64_t logged_ms_ = 0;  // when a failure that still lasts was logged
};

}  // namespace

extern "C" [[noreturn]] PGDLLEXPORT void idgen_lease_worker(Datum /*argument*/) {
    pqsignal(SIGHUP, SignalHandlerForConfigReload);
    pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
    BackgroundWorkerUnblockSignals();
    MemoryContext scratch = AllocSetContextCreateInternal(TopMemoryContext, "idgen lease", 0, 1024, 8192);
    MemoryContextSwitchTo(scratch);

    Worker worker;
    while (!ShutdownRequestPending) {
        if (ConfigReloadPending) {
            ConfigReloadPending = 0;
            ProcessConfigFile(PGC_SIGHUP);
            worker.hurry();
        }
        const long sleep_ms = worker.step();
        MemoryContextReset(scratch);
        // A signal that came during a request has had its latch reset there.
        if (!ShutdownRequestPending && !ConfigReloadPending) {
            WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, sleep_ms, PG_WAIT_EXTENSION);
            ResetLatch(MyLatch);
        }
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
    RegisterBackgroundWorker(&worker);
    registered = true;
}

bool lease_worker_is_registered() {
    return registered;
}

}  // namespace idgen::pg
