// The embedded generators beside a bare clock read and libuuid. library.py reports the results.
#include <benchmark/benchmark.h>
#include <uuid/uuid.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <ctime>

#include <idgen/idgen.hpp>

namespace {

// Google Benchmark's own rates divide by the threads' mean time, which is too short when they take turns on a
// core. The loop ends for all threads together, so one thread's clock spans the whole run.
template <class Call>
void measure(benchmark::State& state, Call call) {
    call();  // The first ID can wait for OpenSSL to load, or for a lease to begin.
    const auto start = std::chrono::steady_clock::now();
    for ([[maybe_unused]] const auto iteration : state) {
        benchmark::DoNotOptimize(call());
    }
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    if (state.thread_index() == 0) {
        state.counters["per_ms"] =
            static_cast<double>(state.iterations() * state.threads()) / elapsed.count();
    }
}

void clock_read(benchmark::State& state) {
    timespec time{};
    measure(state, [&] { return clock_gettime(CLOCK_REALTIME, &time); });
}

// The least that one order across threads can cost.
void clock_and_counter(benchmark::State& state) {
    alignas(64) static std::atomic<std::uint64_t> counter;
    timespec time{};
    measure(state, [&] { return ++counter + static_cast<unsigned>(clock_gettime(CLOCK_REALTIME, &time)); });
}

void libuuid(benchmark::State& state) {
    measure(state, [] {
        idgen::Uuid::Value id;
        uuid_generate_random(id.data());
        return id;
    });
}

void snowflake(benchmark::State& state) {
    static idgen::SnowflakeGenerator generator{1, 3};
    measure(state, [] { return generator.next_id(); });
}

// The layout has more sequence numbers than a machine can use, so that the cost of a call shows.
template <bool leased>
void unbounded(benchmark::State& state) {
    static idgen::SnowflakeGenerator generator{
        leased ? idgen::NodeSource::lease(std::getenv("IDGEN_REGISTRY"), {.node_bits = 2})
               : idgen::NodeSource::fixed(1),
        idgen::parse_layout("epoch=2025-01-01 node=2 sequence=20")};
    measure(state, [] { return generator.next_id(); });
}

template <class Generator>
void shared(benchmark::State& state) {
    static Generator generator;
    measure(state, [] { return generator.next_id(); });
}

template <class Generator>
void per_thread(benchmark::State& state) {
    Generator generator;
    measure(state, [&] { return generator.next_id(); });
}

void on_threads(benchmark::internal::Benchmark* run) {
    run->UseRealTime()->Threads(1)->Threads(2)->Threads(8);
}

BENCHMARK(clock_read)->Apply(on_threads);
BENCHMARK(clock_and_counter)->Apply(on_threads);
BENCHMARK(libuuid)->Apply(on_threads);
BENCHMARK(snowflake)->Apply(on_threads);
BENCHMARK(unbounded<false>)->Name("fixed")->Apply(on_threads);
BENCHMARK(unbounded<true>)->Name("leased")->Apply(on_threads);
BENCHMARK(shared<idgen::UuidV7Generator>)->Name("uuid_v7_shared")->Apply(on_threads);
BENCHMARK(per_thread<idgen::UuidV7Generator>)->Name("uuid_v7_per_thread")->Apply(on_threads);
BENCHMARK(shared<idgen::UlidGenerator>)->Name("ulid_shared")->Apply(on_threads);

}  // namespace
