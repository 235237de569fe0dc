// What belongs to a process as a whole. A token tells it from its forked children, at the price of two loads.
#pragma once

#include <atomic>
#include <cstdint>

namespace idgen::library {

// Never zero. It stays the same in a process, and differs from that of every process it was forked from.
using ProcessToken = std::uint64_t;

// Points at this process's token, or at zero if it has none yet.
extern constinit std::atomic<std::atomic<ProcessToken>*> process_token_cell;

ProcessToken assign_process_token();

inline ProcessToken process_token() {
    const ProcessToken token =
        process_token_cell.load(std::memory_order_acquire)->load(std::memory_order_acquire);
    return token != 0 ? token : assign_process_token();
}

// The process's one T. A forked child makes its own, since it must share neither a value nor a lock.
template <class T>
T& of_this_process() {
    struct Owned {
        ProcessToken owner;
        const Owned* inherited;
        T value{};
    };
    static constinit std::atomic<Owned*> newest{nullptr};
    for (Owned* seen = newest;; seen = newest) {
        if (seen != nullptr && seen->owner == process_token()) {
            return seen->value;
        }
        auto* made = new Owned{process_token(), seen};
        if (!newest.compare_exchange_strong(seen, made)) {
            delete made;
        }
    }
}

// For the start of main(). Where standard input, output or error is closed, the next file or socket would get
// its number, and with it the program's output. This takes the number, and reading or writing it still fails.
void reserve_standard_descriptors();

}  // namespace idgen::library
