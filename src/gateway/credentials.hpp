// The secrets that the gateway reads at start and on SIGHUP. Reading throws std::runtime_error.
#pragma once

#include <openssl/ossl_typ.h>

#include <array>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace idgen::gateway {

// The bearer tokens that admit a client.
class Tokens {
public:
    // Reads a token from each line that is not blank.
    explicit Tokens(const std::string& path);

    // Takes the value of an Authorization header. Throws Failure.
    void check(std::string_view authorization) const;

private:
    // Digests are compared, so that the time taken shows neither a token's text nor its length.
    using Digest = std::array<unsigned char, 32>;
    static Digest digest(std::string_view token);

    std::vector<Digest> digests_;
};

// A certificate chain and its key: as PEM for gRPC, and as an OpenSSL context for HTTP.
struct TlsIdentity {
    TlsIdentity(const std::string& certificate_path, const std::string& key_path);

    std::string certificate_pem;
    std::string key_pem;
    std::shared_ptr<SSL_CTX> context;
};

// An empty path stands for none.
struct CredentialFiles {
    std::string tokens;
    std::string certificate;
    std::string key;
};

// The tokens and the certificate in force. Thread-safe.
class Credentials {
public:
    explicit Credentials(CredentialFiles files);

    // Reads the files again. If one of them cannot be used, nothing changes.
    void reload();
    // As Tokens::check; without a token file, it admits everyone.
    void check(std::string_view authorization) const;
    // Null without TLS.
    std::shared_ptr<const TlsIdentity> tls() const;

private:
    const CredentialFiles files_;
    mutable std::mutex mutex_;
    std::shared_ptr<const Tokens> tokens_;
    std::shared_ptr<const TlsIdentity> tls_;
};

}  // namespace idgen::gateway
