// What a holder asks of a registry, for the extension's worker and the library alike. Each request has a
// connection of its own.
#pragma once

#include "../sequencing/lease.hpp"
#include "connection.hpp"

namespace idgen {

inline constexpr std::int64_t kRegistryPatienceMs = 5000;
inline constexpr std::int64_t kRegistryPatienceAtExitMs = 1000;

// The key decides which node a holder gets again after a restart, and the name is for people.
struct HolderName {
    const char* key;
    const char* name;
};

// It has no destructor, so the extension may keep one across calls into PostgreSQL.
struct RegistryAnswer {
    LeaseProblem problem{};  // empty if the request succeeded
    bool no_lease = false;   // whether the registry said that the token has no lease
    NodeGrant grant{};

    bool succeeded() const { return problem[0] == '\0'; }
};

class RegistryClient {
public:
    // libpq is looked for in `libpq_directory` if the system does not find it.
    explicit RegistryClient(const char* libpq_directory = nullptr) noexcept
        : libpq_directory_(libpq_directory) {}

    RegistryAnswer acquire(const char* conninfo, const Patience& patience, const LeaseToken& token,
                           const HolderName& holder, const LeaseRequest& request);
    RegistryAnswer give_back(const char* conninfo, const Patience& patience, const LeaseEnd& end);

private:
    template <class Work>
    RegistryAnswer ask(const char* conninfo, const Patience& patience, Work&& work);

    const char* libpq_directory_;
    SilentEndpoints silent_;
};

}  // namespace idgen
