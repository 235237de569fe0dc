#include "gateway/credentials.hpp"

#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <strings.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include "core/parsed.hpp"
#include "gateway/failure.hpp"

namespace idgen::gateway {
namespace {

std::string read_file(const std::string& path) {
    std::ifstream file(path);
    if (!file) {
        throw std::system_error(errno, std::generic_category(), "cannot read " + path);
    }
    std::ostringstream content;
    content << file.rdbuf();
    return content.str();
}

// RFC 6750, section 2.1. Other characters would not reach the gateway unchanged in both protocols.
bool is_token_character(char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
           std::string_view("-._~+/=").find(character) != std::string_view::npos;
}

[[noreturn]] void fail_tls(const std::string& what) {
    const char* reason = ERR_reason_error_string(ERR_get_error());
    throw std::runtime_error(reason != nullptr ? what + ": " + reason : what);
}

}  // namespace

Tokens::Tokens(const std::string& path) {
    std::istringstream lines(read_file(path));
    for (std::string line; std::getline(lines, line);) {
        const std::string_view token = trim(line);
        if (!std::all_of(token.begin(), token.end(), is_token_character)) {
            throw std::runtime_error(path + ": a token may hold only letters, digits and -._~+/=");
        }
        if (!token.empty()) {
            digests_.push_back(digest(token));
        }
    }
    if (digests_.empty()) {
        throw std::runtime_error(path + " holds no token; make one with: openssl rand -hex 32");
    }
}

Tokens::Digest Tokens::digest(std::string_view token) {
    Digest result{};
    if (SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), result.data()) ==
        nullptr) {
        fail_tls("cannot compute SHA-256");
    }
    return result;
}

void Tokens::check(std::string_view authorization) const {
    constexpr std::string_view kScheme = "Bearer ";
    if (authorization.size() < kScheme.size() ||
        strncasecmp(authorization.data(), kScheme.data(), kScheme.size()) != 0) {
        throw Failure(Fault::kUnauthenticated, "A token is required: send \"Authorization: Bearer TOKEN\".");
    }
    const Digest offered = digest(trim(authorization.substr(kScheme.size())));
    if (std::none_of(digests_.begin(), digests_.end(), [&](const Digest& known) {
            return CRYPTO_memcmp(known.data(), offered.data(), offered.size()) == 0;
        })) {
        throw Failure(Fault::kUnauthenticated, "The bearer token is not valid.");
    }
}

TlsIdentity::TlsIdentity(const std::string& certificate_path, const std::string& key_path)
    : certificate_pem(read_file(certificate_path)),
      key_pem(read_file(key_path)),
      context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
    if (!context || SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) != 1) {
        fail_tls("cannot set up TLS");
    }
    SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
    // An encrypted key is an error rather than a prompt.
    SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
    if (SSL_CTX_use_certificate_chain_file(context.get(), certificate_path.c_str()) != 1) {
        fail_tls(certificate_path + " is not a usable PEM certificate");
    }
    if (SSL_CTX_use_PrivateKey_file(context.get(), key_path.c_str(), SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context.get()) != 1) {
        fail_tls(key_path + " is not the unencrypted PEM key of " + certificate_path);
    }
}

Credentials::Credentials(CredentialFiles files) : files_(std::move(files)) {
    reload();
}

void Credentials::reload() {
    const auto tokens = files_.tokens.empty() ? nullptr : std::make_shared<Tokens>(files_.tokens);
    const auto tls =
        files_.certificate.empty() ? nullptr : std::make_shared<TlsIdentity>(files_.certificate, files_.key);
    const std::lock_guard lock(mutex_);
    tokens_ = tokens;
    tls_ = tls;
}

void Credentials::check(std::string_view authorization) const {
    if (files_.tokens.empty()) {
        return;
    }
    std::unique_lock lock(mutex_);
    const auto tokens = tokens_;
    lock.unlock();
    tokens->check(authorization);
}

std::shared_ptr<const TlsIdentity> Credentials::tls() const {
    const std::lock_guard lock(mutex_);
    return tls_;
}

}  // namespace idgen::gateway
