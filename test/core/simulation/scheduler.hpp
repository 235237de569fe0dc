// Runs actors as fibers on one thread, in an order and a simulated time that follow from a seed alone.
#pragma once

#include <sanitizer/asan_interface.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <limits>

namespace idgen::simulation {

// SplitMix64. The standard distributions differ between libraries, and a seed must mean the same everywhere.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::int64_t below(std::int64_t bound) {
        std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
        return static_cast<std::int64_t>((bits ^ bits >> 31) % static_cast<std::uint64_t>(bound));
    }
    bool one_in(std::int64_t odds) { return odds > 0 && below(odds) == 0; }
    std::int64_t pick(std::initializer_list<std::int64_t> choices) {
        return choices.begin()[below(std::ssize(choices))];
    }

private:
    std::uint64_t state_;
};

// A fiber can be dropped at any step, so nothing on its stack may have a destructor.
class Scheduler {
public:
    static constexpr int kMaxActors = 8;
    using Body = void (*)(int actor);

    std::int64_t now_us = 0;

    // Drops all fibers, and makes new ones.
    void start(int actors, Body body) {
        actors_ = actors;
        body_ = body;
        for (int actor = 0; actor < actors; ++actor) {
            Fiber& fiber = fibers_[actor];
            ASAN_UNPOISON_MEMORY_REGION(fiber.stack.data(), fiber.stack.size());
            getcontext(&fiber.context);
            fiber.context.uc_stack.ss_sp = fiber.stack.data();
            fiber.context.uc_stack.ss_size = fiber.stack.size();
            makecontext(&fiber.context, enter, 0);
            fiber.wake_us = now_us;
        }
    }

    // Runs one actor until it gives way, letting time pass if all are asleep. False if none will ever run.
    bool run_one(Random& random) {
        const auto sooner = [](const Fiber& a, const Fiber& b) { return a.wake_us < b.wake_us; };
        const std::int64_t soonest = std::min_element(&fibers_[0], &fibers_[0] + actors_, sooner)->wake_us;
        if (soonest >= kBlocked) {
            return false;
        }
        now_us = std::max(now_us, soonest);
        do {
            current_ = static_cast<int>(random.below(actors_));
        } while (fibers_[current_].wake_us > now_us);
        running_ = this;
        Fiber& fiber = fibers_[current_];
        leave_for(fiber.stack.data(), fiber.stack.size());
        swapcontext(&main_, &fiber.context);
        arrive(nullptr, nullptr);
        return true;
    }

    bool all_finished() const {
        return std::all_of(&fibers_[0], &fibers_[0] + actors_,
                           [](const Fiber& fiber) { return fiber.wake_us == kFinished; });
    }

    // The rest is for actors.
    void sleep(std::int64_t us) { give_way(now_us + us); }
    void block() { give_way(kBlocked); }
    void unblock_all() {
        for (Fiber& fiber : fibers_) {
            fiber.wake_us = fiber.wake_us == kBlocked ? now_us : fiber.wake_us;
        }
    }

private:
    static constexpr std::int64_t kFinished = std::numeric_limits<std::int64_t>::max();
    static constexpr std::int64_t kBlocked = kFinished - 1;

    struct Fiber {
        std::int64_t wake_us;
        ucontext_t context;
        alignas(64) std::array<char, 128 << 10> stack;
    };

    static void enter() {
        Scheduler& self = *running_;
        arrive(&self.main_stack_, &self.main_stack_size_);
        self.body_(self.current_);
        self.give_way(kFinished);
    }

    void give_way(std::int64_t wake_us) {
        fibers_[current_].wake_us = wake_us;
        leave_for(main_stack_, main_stack_size_);
        swapcontext(&fibers_[current_].context, &main_);
        arrive(nullptr, nullptr);
    }

    // AddressSanitizer must be told which stack is in use.
#ifdef __SANITIZE_ADDRESS__
    static void leave_for(const void* stack, std::size_t size) {
        static void* fake_stack = nullptr;  // stays null, as detect_stack_use_after_return is off
        __sanitizer_start_switch_fiber(&fake_stack, stack, size);
    }
    static void arrive(const void** from, std::size_t* size) {
        __sanitizer_finish_switch_fiber(nullptr, from, size);
    }
#else
    static void leave_for(const void* /*stack*/, std::size_t /*size*/) {}
    static void arrive(const void** /*from*/, std::size_t* /*size*/) {}
#endif

    static inline Scheduler* running_ = nullptr;
    std::array<Fiber, kMaxActors> fibers_{};
    int actors_ = 0;
    int current_ = 0;
    Body body_ = nullptr;
    ucontext_t main_{};
    const void* main_stack_ = nullptr;
    std::size_t main_stack_size_ = 0;
};

}  // namespace idgen::simulation
