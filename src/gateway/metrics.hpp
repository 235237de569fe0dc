// What /metrics reports. No label's value comes from a request, so the number of series is bounded.
#pragma once

#include <atomic>
#include <memory>

#include "gateway/id_source.hpp"

namespace idgen::gateway {

class Metrics {
public:
    enum Protocol { kHttp, kGrpc };

    Metrics();
    ~Metrics();

    // `operation` is a constant.
    void count_request(Protocol protocol, std::string_view operation, std::string code,
                       Clock::time_point started);
    void count_ids(Protocol protocol, std::int64_t count);
    // In Prometheus's text format.
    std::string render(std::vector<Gauge> gauges);

    std::atomic<std::uint64_t> open_streams = 0;
    std::atomic<bool> serving = false;

private:
    struct Series;
    std::unique_ptr<Series> series_;
};

}  // namespace idgen::gateway
