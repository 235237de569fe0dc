#include "gateway/id_service.hpp"

#include "gateway/failure.hpp"

namespace idgen::gateway {
namespace {

// What the format's ceiling alone makes a batch take.
std::chrono::milliseconds least_time(double ids_per_ms, std::int64_t count) {
    return std::chrono::milliseconds(
        ids_per_ms > 0 ? static_cast<std::int64_t>(static_cast<double>(count - 1) / ids_per_ms) : 0);
}

}  // namespace

// Batches that are bound by their format's ceiling take turns. Side by side they would gain nothing, hold
// every connection to the database, and all run out of time together.
Batch IdService::generate(const Order& order, std::int64_t count) {
    if (count < 1 || count > kMaxBatch) {
        throw Failure(Fault::kInvalid, kBadCount);
    }
    const Deadline deadline = Clock::now() + timeout_;
    const auto needed = least_time(source_.ceiling(order.format), count);
    if (needed < std::chrono::milliseconds(10)) {
        return source_.generate(order, count, deadline);
    }
    if (needed > timeout_) {
        throw Failure(Fault::kUnfit, "This format needs " + std::to_string(needed.count()) + " ms for " +
                                         std::to_string(count) + " IDs, and a request may take " +
                                         std::to_string(timeout_.count()) + " ms. Ask for fewer at a time.");
    }
    const std::unique_lock turn(slow_turns_.at(format_index(order.format.name)), deadline - needed * 5 / 4);
    if (!turn) {
        throw Failure(Fault::kUnavailable,
                      "Other requests are taking all the IDs that this format has room for.");
    }
    return source_.generate(order, count, deadline);
}

bool IdService::may_wait(const Order& order, std::int64_t count) const {
    const double ceiling = source_.ceiling(order.format);
    return !source_.is_local() || count > 100 || (ceiling > 0 && ceiling < 1024);
}

}  // namespace idgen::gateway
