#include "gateway/grpc_server.hpp"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cctype>

#include "gateway/failure.hpp"
#include "gateway/reading.hpp"
#include "idgen.grpc.pb.h"

namespace idgen::gateway {
namespace {

// Each call has a thread. Streams can last, so they may take only some of them.
constexpr int kMaxThreads = 2048;
constexpr std::uint64_t kMaxStreams = 1024;
// All that a stream holds while its reader is not reading, besides gRPC's bounded buffer.
constexpr std::int64_t kStreamBatch = 500;
constexpr auto kStopGrace = std::chrono::seconds(2);

struct Code {
    grpc::StatusCode value;
    const char* name;
};

Code code_of(Fault fault) {
    switch (fault) {
        case Fault::kInvalid:
            return {grpc::INVALID_ARGUMENT, "INVALID_ARGUMENT"};
        case Fault::kUnauthenticated:
            return {grpc::UNAUTHENTICATED, "UNAUTHENTICATED"};
        case Fault::kUnavailable:
            return {grpc::UNAVAILABLE, "UNAVAILABLE"};
        case Fault::kUnfit:
            return {grpc::FAILED_PRECONDITION, "FAILED_PRECONDITION"};
        case Fault::kInternal:
            break;
    }
    return {grpc::INTERNAL, "INTERNAL"};
}

template <typename Request>
std::string format_of(const Request& request) {
    if (!IdFormat_IsValid(request.format())) {
        throw Failure(Fault::kInvalid, "Unknown format " + std::to_string(request.format()) + ".");
    }
    if (!request.layout().empty()) {
        if (request.format() != SNOWFLAKE) {
            throw Failure(Fault::kInvalid, "A layout goes only with the format SNOWFLAKE.");
        }
        return request.layout();
    }
    std::string name = IdFormat_Name(request.format());
    for (char& letter : name) {
        letter = static_cast<char>(std::tolower(letter));
    }
    return name;
}

template <typename Request>
Order order_of(const Request& request) {
    return {format_of(request), request.has_shard() ? std::optional(request.shard()) : std::nullopt,
            request.prefix()};
}

std::string_view authorization_of(const grpc::ServerContext& context) {
    const auto& metadata = context.client_metadata();
    const auto found = metadata.find("authorization");
    return found == metadata.end() ? "" : std::string_view(found->second.data(), found->second.size());
}

class StreamSlot {
public:
    explicit StreamSlot(std::atomic<std::uint64_t>& open) : open_(open) {
        if (++open_ > kMaxStreams) {
            --open_;
            throw Failure(Fault::kUnavailable,
                          "The gateway has " + std::to_string(kMaxStreams) + " open streams.");
        }
    }
    ~StreamSlot() { --open_; }
    StreamSlot(const StreamSlot&) = delete;
    StreamSlot& operator=(const StreamSlot&) = delete;

private:
    std::atomic<std::uint64_t>& open_;
};

std::shared_ptr<grpc::ServerCredentials> credentials_from(const std::string& pem_path) {
    grpc::experimental::TlsServerCredentialsOptions options(
        std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(pem_path, pem_path, 1));
    options.watch_identity_key_cert_pairs();
    return grpc::experimental::TlsServerCredentials(options);
}

void set_limits(grpc::ServerBuilder& builder) {
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxThreads));
    // A port in use is an error, and is not silently shared.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    // Pings find a peer that vanished without closing its connection. Clients may ping as well.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
    // gRPC would inflate a whole message before it looks at the size.
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
}

}  // namespace

// gRPC can change its certificate only by watching a file. It gets one of its own, in memory, so that it sees
// a key and a chain only once they were checked, and both at once.
class GrpcServer::PemFile {
public:
    explicit PemFile(const TlsIdentity& tls) : descriptor_(create(tls)) {}
    ~PemFile() { close(descriptor_); }
    PemFile(const PemFile&) = delete;
    PemFile& operator=(const PemFile&) = delete;

    std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
    void replace(const TlsIdentity& tls) const { dup2(PemFile(tls).descriptor_, descriptor_); }

private:
    static int create(const TlsIdentity& tls) {
        const std::string pem = tls.certificate_pem + '\n' + tls.key_pem;
        const int descriptor = memfd_create("idgen-gateway-tls", 0);
        if (descriptor < 0 || write(descriptor, pem.data(), pem.size()) != std::ssize(pem)) {
            throw std::system_error(errno, std::generic_category(), "cannot hand the certificate to gRPC");
        }
        return descriptor;
    }

    int descriptor_;
};

class GrpcServer::Service final : public IdGenerator::Service {
public:
    Service(IdService& ids, const Credentials& credentials, Metrics& metrics)
        : ids_(ids), credentials_(credentials), metrics_(metrics) {}

    grpc::Status GenerateId(grpc::ServerContext* context, const GenerateIdRequest* request,
                            GenerateIdResponse* response) override {
        return serve("GenerateId", *context, *request, [&] {
            const Order order = order_of(*request);
            Batch made = generate(order, 1);
            response->set_id(order.format.layout ? to_integer(made.ids) : 0);
            response->set_timestamp_ms(time_in(order.format, made.ids).value_or(made.now));
            response->set_id_string(std::move(made.ids));
        });
    }

    grpc::Status GenerateBatch(grpc::ServerContext* context, const GenerateBatchRequest* request,
                               GenerateBatchResponse* response) override {
        return serve("GenerateBatch", *context, *request, [&] {
            const Order order = order_of(*request);
            const Batch batch = generate(order, request->count());
            for (std::string_view rest = batch.ids; !rest.empty();) {
                const std::string_view id = take_id(rest);
                if (order.format.layout) {
                    response->add_ids(to_integer(id));
                }
                response->add_id_strings(id.data(), id.size());
            }
        });
    }

    grpc::Status ParseId(grpc::ServerContext* context, const ParseIdRequest* request,
                         ParseIdResponse* response) override {
        return serve("ParseId", *context, *request, [&] {
            const bool format_given = request->has_format() || !request->layout().empty();
            const IdInfo reading =
                read_id(request->has_id() ? std::to_string(request->id()) : request->id_string(),
                        format_given ? std::optional(format_of(*request)) : std::nullopt);
            response->set_format(reading.format);
            if (reading.time) {
                response->set_timestamp_ms(*reading.time);
                response->set_timestamp_human(to_iso_time(*reading.time));
            }
            for (const IdInfo::Field& field : reading.fields) {
                if (field.value) {
                    (*response->mutable_components())[field.name] = *field.value;
                }
            }
        });
    }

    grpc::Status StreamIds(grpc::ServerContext* context, const StreamIdsRequest* request,
                           grpc::ServerWriter<Id>* writer) override {
        return serve("StreamIds", *context, *request, [&] {
            if (request->limit() < 0) {
                throw Failure(Fault::kInvalid, "limit must not be negative; 0 means no limit.");
            }
            const Order order = order_of(*request);
            const StreamSlot slot(metrics_.open_streams);
            std::int64_t left =
                request->limit() > 0 ? request->limit() : std::numeric_limits<std::int64_t>::max();
            for (; left > 0; left -= kStreamBatch) {
                if (stopping) {
                    throw Failure(Fault::kUnavailable, "The gateway is stopping.");
                }
                credentials_.check(authorization_of(*context));  // The token may have been withdrawn.
                if (!send(order, generate(order, std::min(left, kStreamBatch)), *writer)) {
                    context->TryCancel();  // A stream that was cut short never ends in OK.
                    return;
                }
            }
        });
    }

    std::atomic<bool> stopping = false;

private:
    Batch generate(const Order& order, std::int64_t count) {
        Batch batch = ids_.generate(order, count);
        metrics_.count_ids(Metrics::kGrpc, count);
        return batch;
    }

    // Blocks while the reader is behind; the batch's connection is back in the pool by then.
    static bool send(const Order& order, const Batch& batch, grpc::ServerWriter<Id>& writer) {
        Id message;
        for (std::string_view rest = batch.ids; !rest.empty();) {
            const std::string_view id = take_id(rest);
            message.set_id(order.format.layout ? to_integer(id) : 0);
            message.set_id_string(id.data(), id.size());
            grpc::WriteOptions options;
            // The first write may carry the call's headers, and would not return while they were held back.
            if (id.data() != batch.ids.data() && !rest.empty()) {
                options.set_buffer_hint();
            }
            if (!writer.Write(message, options)) {
                return false;
            }
        }
        return true;
    }

    template <typename Work>
    grpc::Status serve(const char* operation, const grpc::ServerContext& context,
                       const google::protobuf::Message& request, const Work& work) {
        const auto started = Clock::now();
        try {
            credentials_.check(authorization_of(context));
            if (request.ByteSizeLong() > kMaxRequestBytes) {
                throw Failure(Fault::kInvalid, kRequestTooLarge);
            }
            work();
            // Asking polls the sockets, which costs more than a single ID.
            const bool cancelled = operation != std::string_view("GenerateId") && context.IsCancelled();
            metrics_.count_request(Metrics::kGrpc, operation, cancelled ? "CANCELLED" : "OK", started);
            return grpc::Status::OK;
        } catch (const std::exception&) {
            const Failure failure = current_failure();
            const Code code = code_of(failure.fault());
            metrics_.count_request(Metrics::kGrpc, operation, code.name, started);
            return {code.value, failure.what()};
        }
    }

    IdService& ids_;
    const Credentials& credentials_;
    Metrics& metrics_;
};

GrpcServer::GrpcServer(const Address& address, const Credentials& credentials, IdService& ids,
                       Metrics& metrics)
    : service_(std::make_unique<Service>(ids, credentials, metrics)), address_(address) {
    if (const auto tls = credentials.tls()) {
        pem_file_ = std::make_unique<PemFile>(*tls);
    }
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(
        address.to_string(),
        pem_file_ ? credentials_from(pem_file_->path()) : grpc::InsecureServerCredentials(), &port);
    builder.RegisterService(service_.get());
    set_limits(builder);
    server_ = builder.BuildAndStart();
    if (!server_) {
        throw std::runtime_error("cannot listen on " + address.to_string() +
                                 " for gRPC; is the port in use?");
    }
    address_ = address.with_port(port);
    set_serving(metrics.serving);
}

GrpcServer::~GrpcServer() = default;

void GrpcServer::use_certificate(const TlsIdentity& tls) {
    pem_file_->replace(tls);
}

void GrpcServer::stop() {
    service_->stopping = true;
    server_->GetHealthCheckService()->Shutdown();
    server_->Shutdown(std::chrono::system_clock::now() + kStopGrace);
}

void GrpcServer::set_serving(bool serving) {
    for (const char* service : {"", IdGenerator::service_full_name()}) {
        server_->GetHealthCheckService()->SetServingStatus(service, serving);
    }
}

}  // namespace idgen::gateway
