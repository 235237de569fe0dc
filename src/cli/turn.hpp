// Keeps runs of `idgen generate` on one machine from repeating each other, whoever starts them.
#pragma once

#include <idgen/idgen.hpp>

namespace idgen::cli {

// While it lives, no other run makes 64-bit IDs without a mark file or a lease. The lock is a file that all
// users share, and it holds the time of the newest ID.
class Turn {
public:
    Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    // A NodeSource that is made with this, during the turn, starts after all earlier turns.
    DurableMark mark() const;

    // Call it before the turn's IDs are shown.
    void record(UnixMs newest) const;

private:
    int file_;
};

}  // namespace idgen::cli
