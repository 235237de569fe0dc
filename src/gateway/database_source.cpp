#include "gateway/database_source.hpp"

#include <mutex>

#include "gateway/pool.hpp"

namespace idgen::gateway {
namespace {

// Each generating statement gives the IDs, the generator's name and the time. One long value crosses the
// connection faster than a row for each ID.
#define IDGEN_SELECT(ids) \
    "SELECT " ids ", idgen_generator_id(), floor(1000 * date_part('epoch', clock_timestamp()))::bigint"
#define IDGEN_SELECT_EACH(call) \
    IDGEN_SELECT("string_agg(" call "::text, ' ')") " FROM generate_series(1, $2::bigint)"

constexpr const char* kGenerate = IDGEN_SELECT("idgen_generate($1::text, $2::bigint)");
constexpr const char* kGenerateBatch =
    IDGEN_SELECT("string_agg(id, ' ')") " FROM (SELECT idgen_generate($1::text, $2::bigint) AS id) AS ids";
constexpr const char* kTypeIds = IDGEN_SELECT_EACH("typeid($1::text)");
constexpr const char* kInstagramIds = IDGEN_SELECT_EACH("instagram_id($1::bigint)");
constexpr const char* kSmallTimeIds =
    IDGEN_SELECT_EACH("smalltimeid($1::bigint, current_setting('idgen.shard_count')::bigint)");

constexpr const char* kHealth = R"(
    SELECT status, generator_id, clock_offset_ms::bigint, uptime_seconds::bigint, problem
    FROM idgen_health() LEFT JOIN unnest(problems) AS problem ON true)";

class DatabaseSource final : public IdSource {
public:
    explicit DatabaseSource(const DatabaseOptions& options) : pool_(options), timeout_(options.timeout) {}

    bool is_local() const override { return false; }

    Batch generate(const Order& order, std::int64_t count, Deadline deadline) override {
        try {
            const Rows rows = run(order, count, deadline, Pool::Turn::kLast);
            return {std::string(rows.text(0, 0)), std::string(rows.text(0, 1)), rows.integer(0, 2).value()};
        } catch (const Abandoned&) {
            const std::lock_guard lock(mutex_);
            stalled_ = order;
            probes_due_ = kProbes;
            throw;
        } catch (const Failure& failure) {
            // Only the server knows how many shards it has.
            throw order.shard && failure.fault() == Fault::kUnfit ? Failure(Fault::kInvalid, failure.what())
                                                                  : failure;
        }
    }

    // While every connection is at work, the answer is that of the last check.
    Health health() override { return report(pool_.usage().saturated ? std::nullopt : std::optional(ask())); }

    Health examine() override {
        probe();
        return report(ask());
    }

    std::vector<Gauge> gauges() const override {
        const Pool::Usage usage = pool_.usage();
        const char* help = "Open connections to the database.";
        return {{"pool_connections", help, static_cast<double>(usage.idle), {{"state", "idle"}}},
                {"pool_connections", help, static_cast<double>(usage.busy), {{"state", "busy"}}},
                {"pool_waiting", "Requests waiting for a connection to the database.",
                 static_cast<double>(usage.waiting)}};
    }

private:
    // The extension writes its mark once a second, so a single ID can succeed while the next would wait.
    static constexpr int kProbes = 3;

    Rows run(const Order& order, std::int64_t count, Deadline deadline, Pool::Turn turn) {
        const std::string how_many = std::to_string(count);
        if (!order.prefix.empty()) {
            return pool_.run(kTypeIds, {order.prefix.c_str(), how_many.c_str()}, deadline, turn);
        }
        if (!order.shard) {
            return pool_.run(count == 1 ? kGenerate : kGenerateBatch, {order.name.c_str(), how_many.c_str()},
                             deadline, turn);
        }
        return pool_.run(order.format.name == "instagram" ? kInstagramIds : kSmallTimeIds,
                         {std::to_string(*order.shard).c_str(), how_many.c_str()}, deadline, turn);
    }

    Health ask() {
        try {
            const Rows rows = pool_.run(kHealth, {}, Clock::now() + timeout_, Pool::Turn::kFirst);
            Health health{std::string(rows.text(0, 0)),
                          std::string(rows.text(0, 1)),
                          rows.integer(0, 2),
                          rows.integer(0, 3),
                          {}};
            for (int row = 0; row < rows.size() && !rows.is_null(row, 4); ++row) {
                health.problems.emplace_back(rows.text(row, 4));
            }
            return health;
        } catch (const std::exception&) {
            return {"failing", {}, {}, {}, {current_failure().what()}};
        }
    }

    // idgen_health() answers even while generators wait for a standby or a lock. So after a request has run
    // out of time, the gateway tries one like it for itself: a load balancer may send it no more.
    void probe() {
        std::unique_lock lock(mutex_);
        const std::optional<Order> order = stalled_;
        lock.unlock();
        if (!order) {
            return;
        }
        bool abandoned = false;
        try {
            run(*order, 1, Clock::now() + timeout_, Pool::Turn::kFirst);
        } catch (const std::exception& error) {  // Any other trouble is for ask() to report.
            abandoned = dynamic_cast<const Abandoned*>(&error) != nullptr;
        }
        lock.lock();
        probes_due_ = abandoned ? kProbes : probes_due_ - 1;
        probe_failed_ = abandoned || (probe_failed_ && probes_due_ > 0);
        if (probes_due_ == 0) {
            stalled_.reset();
        }
    }

    Health report(const std::optional<Health>& fresh) {
        const std::lock_guard lock(mutex_);
        last_ = fresh.value_or(last_);
        Health health = last_;
        if (stalled_) {
            health.status = probe_failed_ || !health.serving() ? "failing" : "warning";
            health.problems.emplace_back(
                "The database has not finished making IDs in time. It may be waiting for a synchronous "
                "standby or a lock.");
        }
        return health;
    }

    Pool pool_;
    std::chrono::milliseconds timeout_;
    std::mutex mutex_;
    Health last_{"failing", {}, {}, {}, {}};
    std::optional<Order> stalled_;
    int probes_due_ = 0;
    bool probe_failed_ = false;
};

}  // namespace

std::unique_ptr<IdSource> open_database_source(const DatabaseOptions& options) {
    return std::make_unique<DatabaseSource>(options);
}

}  // namespace idgen::gateway
