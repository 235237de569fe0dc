// Without blocking, libpq never gives up on a silent address for the next one. So a client remembers which
// were silent, and has libpq try those last.
#pragma once

#include <vector>

#include "connection.hpp"

namespace idgen::libpq {

class SilentEndpoints {
public:
    void remember(const Unanswered& silence);

    // Lists every address in the settings, whether the hosts come from the connection string, a service file
    // or the environment.
    void put_last(Settings& settings) const;

private:
    std::vector<std::string> names_;  // the most recent last
};

}  // namespace idgen::libpq
