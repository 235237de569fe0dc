// What a holder asks of a registry, for the extension's worker and the library alike. Each request has a
// connection of its own, and its failure is in its answer.
#pragma once

#include "../sequencing/lease.hpp"
#include "endpoints.hpp"

namespace idgen {

// The key decides which node a holder gets again after a restart, and the name is for people.
struct HolderName {
    const char* key;
    const char* name;
};

class RegistryClient {
public:
    // `stopping` ends a request early, unless it is the holder's last. libpq is looked for in
    // `libpq_directory` if the system does not find it.
    explicit RegistryClient(std::function<bool()> stopping, const char* libpq_directory = nullptr) noexcept
        : stopping_(std::move(stopping)), libpq_directory_(libpq_directory) {}

    RegistryAnswer acquire(const char* conninfo, const LeaseToken& token, const HolderName& holder,
                           const LeaseRequest& request) noexcept;
    RegistryAnswer give_back(const char* conninfo, const LeaseEnd& end, Urgency urgency) noexcept;

private:
    class Visit;

    template <class Work>
    RegistryAnswer ask(const char* conninfo, Urgency urgency, Work&& work) noexcept;

    std::function<bool()> stopping_;
    const char* libpq_directory_;
    libpq::SilentEndpoints silent_;
};

}  // namespace idgen
