// The command line.
#pragma once

#include <optional>
#include <variant>

#include "gateway/address.hpp"
#include "gateway/credentials.hpp"
#include "gateway/local_source.hpp"
#include "gateway/session.hpp"

namespace idgen::gateway {

struct Options {
    // Set if IDs are made in process; otherwise they come from the database.
    std::optional<LocalOptions> local;
    DatabaseOptions database;
    std::chrono::milliseconds timeout;
    std::optional<Address> http;
    std::optional<Address> grpc;
    CredentialFiles credentials;
};

// Gives an exit status instead if it has printed the help, the version or a usage error. Throws
// std::runtime_error for a value that cannot be used.
std::variant<Options, int> read_options(int argc, const char* const* argv);

}  // namespace idgen::gateway
