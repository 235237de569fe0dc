#include "gateway/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <mutex>

namespace idgen::gateway {
namespace {

constexpr std::array kProtocolNames{"http", "grpc"};
constexpr std::array kBucketSeconds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                    0.05,   0.1,     0.25,   0.5,   1.0,    2.5,   5.0};

}  // namespace

struct Metrics::Series {
    template <typename Builder>
    auto& family(Builder builder, const std::string& name, const char* help) {
        return builder.Name("idgen_gateway_" + name).Help(help).Register(registry);
    }

    prometheus::Registry registry;
    std::array<prometheus::Counter*, kProtocolNames.size()> ids{};
    // Finding a series by its labels takes longer than making an ID.
    std::mutex mutex;
    std::map<std::tuple<Protocol, std::string_view, std::string>,
             std::pair<prometheus::Counter*, prometheus::Histogram*>>
        requests;
};

Metrics::Metrics() : series_(std::make_unique<Series>()) {
    auto& ids = series_->family(prometheus::BuildCounter(), "ids_total", "IDs made for clients.");
    for (const Protocol protocol : {kHttp, kGrpc}) {
        series_->ids[protocol] = &ids.Add({{"protocol", kProtocolNames[protocol]}});
    }
}

Metrics::~Metrics() = default;

void Metrics::count_request(Protocol protocol, std::string_view operation, std::string code,
                            Clock::time_point started) {
    const double seconds = std::chrono::duration<double>(Clock::now() - started).count();
    const std::lock_guard lock(series_->mutex);
    auto& [count, duration] = series_->requests[{protocol, operation, code}];
    if (count == nullptr) {
        prometheus::Labels labels{{"protocol", kProtocolNames[protocol]},
                                  {"operation", std::string(operation)}};
        duration = &series_
                        ->family(prometheus::BuildHistogram(), "request_duration_seconds",
                                 "Time from a whole request to its answer.")
                        .Add(labels, prometheus::Histogram::BucketBoundaries(kBucketSeconds.begin(),
                                                                             kBucketSeconds.end()));
        labels.emplace("code", std::move(code));
        count =
            &series_->family(prometheus::BuildCounter(), "requests_total", "Requests answered.").Add(labels);
    }
    count->Increment();
    duration->Observe(seconds);
}

void Metrics::count_ids(Protocol protocol, std::int64_t count) {
    series_->ids[protocol]->Increment(static_cast<double>(count));
}

std::string Metrics::render(std::vector<Gauge> gauges) {
    gauges.push_back(
        {"serving", "1 if the last health check found that IDs can be made.", serving ? 1.0 : 0.0});
    gauges.push_back({"open_streams", "StreamIds calls in progress.", static_cast<double>(open_streams)});
    for (const Gauge& gauge : gauges) {
        series_->family(prometheus::BuildGauge(), gauge.name, gauge.help).Add(gauge.labels).Set(gauge.value);
    }
    return prometheus::TextSerializer().Serialize(series_->registry.Collect());
}

}  // namespace idgen::gateway
