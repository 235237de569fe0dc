#include "gateway/options.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "embedded.hpp"
#include "gateway/log.hpp"

namespace idgen::gateway {
namespace {

constexpr int kUsageError = 2;

void check_exposure(const Address& address, bool has_token, bool waived, bool has_tls) {
    if (address.is_loopback()) {
        return;
    }
    if (!has_token && !waived) {
        throw std::runtime_error(address.to_string() +
                                 " is not a loopback address: give --token-file, or --allow-unauthenticated "
                                 "to serve anyone who can reach it");
    }
    if (has_token && !has_tls) {
        log("warning: without --tls-cert, tokens reach " + address.to_string() + " in clear text");
    }
}

}  // namespace

std::variant<Options, int> read_options(int argc, const char* const* argv) {
    Options options{};
    LocalOptions local;
    CredentialFiles& files = options.credentials;
    std::string registry;
    std::string http = "127.0.0.1:8080";
    std::string grpc = "127.0.0.1:50051";
    bool waived = false;
    int node_id = 0;
    int pool_size = static_cast<int>(options.database.pool_size);
    int timeout_ms = static_cast<int>(options.database.timeout.count());

    CLI::App app("Serves unique IDs over REST and gRPC.", "idgen-gateway");
    app.footer(
        "With --registry or --node-id, IDs are made in process. Otherwise each comes from --database.\n"
        "With only one of --http and --grpc, the other protocol is not served. Port 0 picks a free port.\n"
        "PGHOST, PGUSER, PGPASSFILE and libpq's other variables supply what a CONNINFO leaves out.");
    app.set_version_flag("--version", kVersionText);
    const auto text = [&](const char* name, const char* type, std::string& value, const char* help) {
        return app.add_option(name, value, help)->type_name(type)->capture_default_str();
    };
    // An empty path, as from a variable that is not set, must not pass for "none".
    const auto file = [&](const char* name, std::string& value, const char* help) {
        return text(name, "FILE", value, help)->check([](const std::string& path) {
            return std::string(path.empty() ? "the path is empty" : "");
        });
    };
    const auto number = [&](const char* name, int& value, int low, int high, const char* help) {
        return app.add_option(name, value, help)->check(CLI::Range(low, high))->capture_default_str();
    };
    auto* leased =
        text("--registry", "CONNINFO", registry, "Make IDs in process, under a node leased from there");
    auto* node = number("--node-id", node_id, 0, (1 << Layout::kMaxNodeBits) - 1,
                        "Make IDs in process, under this node")
                     ->default_str("");
    const auto* mark = file("--mark-file", local.mark_file, "Where to keep the time that no ID has passed");
    number("--lease-seconds", local.lease_seconds, 1, 86'400, "How long a lease lasts")->needs(leased);
    number("--node-bits", local.node_bits, 1, 16, "Lease a node that fits this many bits")->needs(leased);
    const auto* shards = number("--shard-count", local.shard_count, 1, SmallTimeId::kMaxShardCount,
                                "How many shards smalltimeid has");
    const auto* sole = app.add_flag("--sole-generator", local.sole_generator,
                                    "Also serve formats that the node does not make unique");
    text("--database", "CONNINFO", options.database.conninfo, "Ask this database for each ID")
        ->excludes(leased, node);
    number("--pool-size", pool_size, 1, 1000, "The most connections to open to the database")
        ->excludes(leased, node);
    number("--timeout-ms", timeout_ms, 10, 600'000, "How long a request may wait for its IDs");
    const auto* http_given = text("--http", "HOST:PORT", http, "Where to serve REST and /metrics");
    const auto* grpc_given = text("--grpc", "HOST:PORT", grpc, "Where to serve gRPC");
    auto* token = file("--token-file", files.tokens, "Require one of the bearer tokens in FILE, one a line");
    app.add_flag("--allow-unauthenticated", waived, "Listen beyond loopback without a token")
        ->excludes(token);
    auto* certificate = file("--tls-cert", files.certificate, "Use TLS on both ports, with this PEM chain");
    certificate->needs(file("--tls-key", files.key, "The certificate's PEM key")->needs(certificate));
    try {
        app.parse(argc, argv);
        if (*node && !*leased && !*mark) {
            throw CLI::RequiresError("--node-id", "--mark-file or --registry");
        }
        for (const CLI::Option* option : {mark, shards, sole}) {
            if (*option && !*node && !*leased) {
                throw CLI::RequiresError(option->get_name(), "--node-id or --registry");
            }
        }
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : kUsageError;
    }

    options.database.pool_size = static_cast<std::size_t>(pool_size);
    options.database.timeout = options.timeout = std::chrono::milliseconds(timeout_ms);
    if (*leased || *node) {
        local.registry = *leased ? std::optional(registry) : std::nullopt;
        local.node_id = *node ? std::optional(node_id) : std::nullopt;
        options.local = local;
    }
    if (*http_given || !*grpc_given) {
        options.http.emplace(http);
    }
    if (*grpc_given || !*http_given) {
        options.grpc.emplace(grpc);
    }
    for (const auto& address : {options.http, options.grpc}) {
        if (address) {
            check_exposure(*address, token->count() > 0, waived, certificate->count() > 0);
        }
    }
    return options;
}

}  // namespace idgen::gateway
