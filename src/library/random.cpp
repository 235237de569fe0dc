#include "random.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/random.h>
#endif

#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>

namespace idgen::library {

constinit thread_local ThreadRandom thread_random;

// The kernel's bytes cost nearly as much as the clock, so it gives only a key, new each time, and the pool is
// that key's AES stream. Unlike RAND_bytes, this keeps no state that a fork or a snapshot could copy.
void fill_random(void* bytes, std::size_t size) {
    static const EVP_CIPHER* const cipher = EVP_CIPHER_fetch(nullptr, "AES-256-CTR", nullptr);
    const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> stream{EVP_CIPHER_CTX_new(),
                                                                            EVP_CIPHER_CTX_free};
    constexpr std::size_t kKeySize = 32;
    std::array<unsigned char, kKeySize + 16> key_and_counter{};
    if (getentropy(key_and_counter.data(), key_and_counter.size()) != 0) {
        throw std::system_error{errno, std::generic_category(), "could not generate random values"};
    }
    auto* out = static_cast<unsigned char*>(std::memset(bytes, 0, size));
    int written = 0;
    const bool filled = cipher != nullptr && stream != nullptr &&
                        EVP_EncryptInit_ex2(stream.get(), cipher, key_and_counter.data(),
                                            &key_and_counter[kKeySize], nullptr) == 1 &&
                        EVP_EncryptUpdate(stream.get(), out, &written, out, static_cast<int>(size)) == 1;
    OPENSSL_cleanse(key_and_counter.data(), key_and_counter.size());
    if (!filled) {
        throw std::system_error{ENOTSUP, std::generic_category(),
                                "could not generate random values with AES"};
    }
}

void adopt_thread_random(ProcessToken owner) {
    thread_random = {owner, {}};
}

}  // namespace idgen::library
