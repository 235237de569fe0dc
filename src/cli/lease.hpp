// The lease of a run, which is returned however the run ends, short of SIGKILL.
#pragma once

#include <mutex>

#include <idgen/idgen.hpp>

namespace idgen::cli {

// A thread of its own takes the signals that end a program, so that the lease is also returned while the run
// waits for its reader. The run then ends by that signal.
class RunLease {
public:
    // Does not wait for the registry.
    RunLease(const std::string& conninfo, LeaseOptions options);
    RunLease(const RunLease&) = delete;
    RunLease& operator=(const RunLease&) = delete;
    ~RunLease();

    // Throws LeaseError if there is none in time.
    NodeSource await() const;

private:
    struct Shared {
        NodeSource source;
        std::mutex ending{};
    };
    std::shared_ptr<Shared> shared_;
};

}  // namespace idgen::cli
