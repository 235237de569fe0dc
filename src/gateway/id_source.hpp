// Where new IDs come from: this process, or a database.
#pragma once

#include <map>
#include <vector>

#include "gateway/limits.hpp"
#include "gateway/order.hpp"

namespace idgen::gateway {

struct Batch {
    // Separated by single spaces.
    std::string ids;
    std::string generator;
    // The source's time, for a single ID of a format that holds none.
    UnixMs now = 0;
};

// Takes the first ID off what is left of Batch::ids.
inline std::string_view take_id(std::string_view& rest) {
    const std::string_view id = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(id.size() + 1, rest.size()));
    return id;
}

struct Health {
    std::string status;
    // These three are absent where the source does not know them.
    std::optional<std::string> generator_id;
    std::optional<std::int64_t> clock_offset_ms;
    std::optional<std::int64_t> uptime_seconds;
    std::vector<std::string> problems;

    bool serving() const { return status != "failing"; }
};

struct Gauge {
    const char* name;
    const char* help;
    double value;
    std::map<std::string, std::string> labels{};
};

// Thread-safe.
class IdSource {
public:
    virtual ~IdSource() = default;

    // Whether calls stay within this process.
    virtual bool is_local() const = 0;
    // The most IDs of a format that a millisecond has room for; 0 if generation never waits.
    virtual double ceiling(const Format& format) const { return format.ids_per_ms; }
    // Gives all of the IDs, or throws Failure.
    virtual Batch generate(const Order& order, std::int64_t count, Deadline deadline) = 0;
    // Does not wait for other requests, and reports a failure as the status "failing".
    virtual Health health() = 0;
    // Like health(), but may take its time. One thread calls it about once a second.
    virtual Health examine() { return health(); }
    virtual std::vector<Gauge> gauges() const = 0;
};

}  // namespace idgen::gateway
