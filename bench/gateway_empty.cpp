// The gateway's HTTP and gRPC servers with handlers that do nothing, on free loopback ports, until killed.
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "gateway/http_server.hpp"
#include "gateway/log.hpp"
#include "idgen.grpc.pb.h"

namespace {

using namespace idgen::gateway;

struct EmptyHttp final : HttpHandler {
    Answer answer(const HttpRequest& /*request*/) override { return HttpResponse{200, "text/plain", ""}; }
    HttpResponse refuse(int status, const std::string& detail) override {
        return {status, "text/plain", detail};
    }
};

struct EmptyGrpc final : idgen::IdGenerator::Service {
    grpc::Status GenerateId(grpc::ServerContext* /*context*/, const idgen::GenerateIdRequest* /*request*/,
                            idgen::GenerateIdResponse* /*response*/) override {
        return grpc::Status::OK;
    }
};

}  // namespace

int main() {
    const Address any_port("127.0.0.1:0");
    const Credentials none(CredentialFiles{});
    EmptyHttp handler;
    const HttpServer http(any_port, none, handler);
    EmptyGrpc service;
    int port = 0;
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    builder.AddListeningPort(any_port.to_string(), grpc::InsecureServerCredentials(), &port);
    const auto server = builder.RegisterService(&service).BuildAndStart();
    log("listening on http://" + http.address().to_string() + " grpc://" +
        any_port.with_port(port).to_string());
    server->Wait();
}
