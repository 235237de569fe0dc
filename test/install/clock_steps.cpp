// Steps libfaketime's clock under the embedded generators, and prints what they do.
#include <cstdio>
#include <cstdlib>

#include <idgen/idgen.hpp>

namespace {

void step_clock_to(const char* offset_seconds) {
    setenv("FAKETIME", offset_seconds, 1);
}

void report(const char* name, std::int64_t value) {
    std::printf("%s %lld\n", name, static_cast<long long>(value));
}

void run() {
    idgen::SnowflakeGenerator strict{0, 0};
    idgen::SnowflakeGenerator patient{0, 1, idgen::kTwitter, {.clock_tolerance = std::chrono::seconds{1}}};
    idgen::SnowflakeGenerator lenient{
        0, 2, idgen::kTwitter, {.on_clock_regression = idgen::OnClockRegression::count_on}};
    idgen::SnowflakeGenerator usual;
    idgen::UuidV7Generator uuids;

    const std::int64_t before_small_step = patient.next_id();
    step_clock_to("-0.3");
    report("waited_out", patient.next_id() > before_small_step);

    const auto uuid = uuids.next_id();
    const std::int64_t before_step = usual.next_id();
    step_clock_to("-5");
    report("continued", usual.next_id() > before_step);
    report("uuid_kept_order", uuids.next_id() > uuid);

    step_clock_to("+0");
    const std::int64_t last_strict = strict.next_id(), last_lenient = lenient.next_id();
    step_clock_to("-3600");
    try {
        strict.next_id();
    } catch (const idgen::ClockRegressionError& error) {
        report("behind_ms", error.behind_ms());
    }
    report("drift_events", static_cast<std::int64_t>(strict.stats().clock_drift_events));
    report("counted_on", lenient.next_id() > last_lenient);
    report("uuid_followed_clock", uuids.next_id() < uuid);

    step_clock_to("+0");
    report("resumed", strict.next_id() > last_strict);
    // This needs FarmHash at link time.
    report("hash", idgen::SmallTimeId::hash(""));
}

}  // namespace

int main() {
    try {
        run();
    } catch (const std::exception& error) {
        std::puts(error.what());
        return 1;
    }
}
