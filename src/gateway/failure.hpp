// Why a request was not served, in terms that both protocols can express.
#pragma once

#include <stdexcept>
#include <string>

namespace idgen::gateway {

enum class Fault {
    kInvalid,          // The request is wrong, and would be again.
    kUnauthenticated,  // Its token is missing or wrong.
    kUnavailable,      // The same request may succeed later, or at another gateway.
    kUnfit,            // The request is sound, but cannot succeed as the gateway is set up.
    kInternal,
};

// The message goes to the client, so what only an operator should see goes to the log instead.
class Failure : public std::runtime_error {
public:
    Failure(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}

    Fault fault() const { return fault_; }

private:
    Fault fault_;
};

// Logs an error that nothing foresaw, and gives what the client is told of it.
Failure internal_failure(const std::string& cause);

// Call inside a catch block: the exception being handled, as a Failure.
Failure current_failure();

}  // namespace idgen::gateway
