#include "gateway/local_source.hpp"

#include "core/clock.hpp"
#include "gateway/failure.hpp"
#include "gateway/log.hpp"
#include "gateway/reading.hpp"
#include "idgen/idgen.hpp"

namespace idgen::gateway {
namespace {

NodeSource open_node(const LocalOptions& options) {
    std::optional<DurableMark> mark;
    if (!options.mark_file.empty()) {
        mark = open_mark_file(options.mark_file);
    }
    if (!options.registry) {
        return NodeSource::fixed(options.node_id.value(), mark);
    }
    LeaseOptions lease;
    lease.term = std::chrono::seconds(options.lease_seconds);
    lease.node_bits = static_cast<unsigned>(options.node_bits);
    lease.node_id = options.node_id;
    lease.name = "idgen-gateway";
    lease.wait = {};
    lease.log = [](std::string_view message) { log("registry: " + std::string(message)); };
    lease.mark = mark;
    NodeSource node = NodeSource::lease(*options.registry, lease);
    node.await_node(std::chrono::seconds(2));
    return node;
}

class LocalSource final : public IdSource {
public:
    explicit LocalSource(const LocalOptions& options)
        : node_(open_node(options)),
          shard_count_(static_cast<std::uint32_t>(options.shard_count)),
          sole_(options.sole_generator) {}

    bool is_local() const override { return true; }

    double ceiling(const Format& format) const override {
        return format.ids_per_ms / (library::counts_shards(format) ? std::bit_ceil(shard_count_) : 1);
    }

    Batch generate(const Order& order, std::int64_t count, Deadline /*deadline*/) override {
        const AnyGenerator generator = generator_for(order);
        Batch batch;
        try {
            generator.append_text(batch.ids);
            const std::size_t length = batch.ids.size();
            batch.ids.reserve((length + 1) * static_cast<std::size_t>(count) - 1);
            const std::optional<std::uint32_t> node = node_in(order.format, batch.ids);
            batch.generator = generator_name(node ? node : node_.status().node_id);
            for (std::int64_t made = 1; made < count; ++made) {
                generator.append_text(batch.ids += ' ');
            }
        } catch (const Error& error) {
            throw Failure(error.permanent() ? Fault::kUnfit : Fault::kUnavailable, error.what());
        }
        batch.now = order.format.time ? 0 : wall_clock_ms();
        return batch;
    }

    Health health() override {
        const NodeStatus status = node_.status();
        Health health{status.health == NodeStatus::Health::healthy   ? "healthy"
                      : status.health == NodeStatus::Health::warning ? "warning"
                                                                     : "failing",
                      generator_name(status.node_id),
                      std::nullopt,
                      std::chrono::floor<std::chrono::seconds>(Clock::now() - started_).count(),
                      {}};
        if (!status.problem.empty()) {
            health.problems.push_back(status.problem);
        }
        return health;
    }

    std::vector<Gauge> gauges() const override {
        const NodeStatus status = node_.status();
        if (!status.leased) {
            return {};
        }
        const auto now = std::chrono::system_clock::now();
        const double left =
            status.ids_until ? std::chrono::duration<double>(*status.ids_until - now).count() : 0;
        return {{"lease_remaining_seconds", "How long IDs can be made without the registry.",
                 std::max(left, 0.0)}};
    }

private:
    AnyGenerator generator_for(const Order& order) const {
        const UniqueBy unique = unique_by(order.format);
        if (!sole_ && unique == UniqueBy::shard && !order.shard) {
            throw Failure(Fault::kInvalid,
                          "The node does not make " + std::string(order.format.name) +
                              " IDs unique. Name a shard that only this gateway generates for.");
        }
        if (!sole_ && unique == UniqueBy::nothing) {
            throw Failure(Fault::kUnfit,
                          "This format has no node, so two gateways would give the same IDs. If nothing else "
                          "generates it, start the gateway with --sole-generator.");
        }
        GeneratorOptions options;
        options.node = node_;
        options.shard = order.shard;
        options.shard_count = shard_count_;
        options.prefix = order.prefix;
        options.sole_generator = sole_;
        try {
            return AnyGenerator(order.name, options);
        } catch (const InvalidArgumentError& error) {
            // The shard is all that Order leaves unchecked.
            throw Failure(order.shard ? Fault::kInvalid : Fault::kUnfit, error.what());
        }
    }

    NodeSource node_;
    std::uint32_t shard_count_;
    bool sole_;
    Clock::time_point started_ = Clock::now();
};

}  // namespace

std::unique_ptr<IdSource> open_local_source(const LocalOptions& options) {
    return std::make_unique<LocalSource>(options);
}

}  // namespace idgen::gateway
