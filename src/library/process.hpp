// Tells a process from its forked children, at the price of two loads.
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

}  // namespace idgen::library
