#include "gateway/database_source.hpp"

#include <mutex>

#include "gateway/pool.hpp"
#include "gateway/reading.hpp"
#include "library/any_generator.hpp"

namespace idgen::gateway {
namespace {

struct NotInEdition : Failure {
    using Failure::Failure;
};

// The SQL function that makes one ID of the format.
std::string generator_of(const Format& format) {
    return std::string(format.generators.substr(0, format.generators.find('(')));
}

// A call that gives the IDs as rows.
Statement calls_for(const Order& order, std::int64_t count, Edition edition) {
    const Format& format = order.format;
    const std::string how_many = std::to_string(count);
    const auto each = [&](const char* arguments, std::vector<std::string> values) -> Statement {
        values.insert(values.begin(), how_many);
        return {generator_of(format) + arguments + " AS id FROM generate_series(1, $1::bigint)", values};
    };
    if (edition == Edition::kPlain && !format.in_plain_edition &&
        !format.generators.starts_with("pg_catalog.")) {
        throw NotInEdition(Fault::kUnfit,
                           "The database has the plain-SQL edition of idgen, which does not make " +
                               std::string(format.name) + " IDs.");
    }
    if (!order.prefix.empty()) {
        return each("($2::text)", {order.prefix});
    }
    if (order.shard) {
        return each(library::counts_shards(format)
                        ? "($2::bigint, current_setting('idgen.shard_count')::bigint)"
                        : "($2::bigint)",
                    {std::to_string(*order.shard)});
    }
    if (edition == Edition::kExtension) {
        return {"idgen_generate($1::text, $2::bigint) AS id", {order.name, how_many}};
    }
    if (format.layout && format.scope != Format::Scope::shard) {
        return {"snowflake_batch($1::bigint, $2::text::snowflake_layout) AS id",
                {how_many, format.layout->to_text()}};
    }
    return each("()", {});
}

// Gives the IDs and the time. One long value crosses the connection faster than a row for each ID.
Statement statement_for(const Order& order, std::int64_t count, Edition edition) {
    Statement statement = calls_for(order, count, edition);
    statement.sql = std::string(count == 1 ? "SELECT id::text, " : "SELECT string_agg(id::text, ' '), ") +
                    "floor(1000 * date_part('epoch', clock_timestamp()))::bigint FROM (SELECT " +
                    statement.sql + ") AS ids";
    return statement;
}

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
            const std::string_view ids = rows.text(0, 0);
            return {std::string(ids), generator_by(order, ids), rows.integer(0, 1).value()};
        } catch (const Abandoned&) {
            const std::lock_guard lock(mutex_);
            stalled_ = order;
            probes_due_ = kProbes;
            throw;
        } catch (const NotInEdition&) {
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
        return pool_.run([&](Edition edition) { return statement_for(order, count, edition); }, deadline,
                         turn);
    }

    // The node in the IDs, or else what the last check found.
    std::string generator_by(const Order& order, std::string_view ids) {
        const std::optional<std::uint32_t> node = node_in(order.format, take_id(ids));
        const std::lock_guard lock(mutex_);
        return node || !last_.generator_id ? generator_name(node)
                                           : last_.generator_id->substr(0, last_.generator_id->find(' '));
    }

    Health ask() {
        try {
            const Rows rows = pool_.run([](Edition) { return Statement{kHealth}; }, Clock::now() + timeout_,
                                        Pool::Turn::kFirst);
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
