// The service of idgen.proto, with gRPC's reflection and health checks.
#pragma once

#include <memory>

#include "gateway/address.hpp"
#include "gateway/credentials.hpp"
#include "gateway/id_service.hpp"
#include "gateway/metrics.hpp"

namespace grpc {
class Server;
}

namespace idgen::gateway {

class GrpcServer {
public:
    // Serves from now on. Throws std::runtime_error if it cannot listen.
    GrpcServer(const Address& address, const Credentials& credentials, IdService& ids, Metrics& metrics);
    ~GrpcServer();

    const Address& address() const { return address_; }
    // Sets what health checks answer.
    void set_serving(bool serving);
    // Within a second or two, new connections get this certificate. Only for a server that has TLS.
    void use_certificate(const TlsIdentity& tls);
    // Ends the streams, and gives other calls a moment to finish.
    void stop();

private:
    class Service;
    class PemFile;
    std::unique_ptr<PemFile> pem_file_;
    std::unique_ptr<Service> service_;
    std::unique_ptr<grpc::Server> server_;
    Address address_;
};

}  // namespace idgen::gateway
