// Our Fingerprint64 against the FarmHash library's.
#include "core/formats/fingerprint.hpp"

#include <farmhash.h>
#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace idgen {
namespace {

TEST(Fingerprint, EqualsTheLibrarysAtEveryLength) {
    std::mt19937_64 random{1};
    for (std::size_t round = 0; round < 20'000; ++round) {
        // Its own allocation, so that the sanitizer sees a read beyond either end.
        std::vector<char> bytes(round % 100 == 0 ? random() % 70'000 : round % 1'027);
        const std::uint64_t zeros = round % 7 == 0 ? 0 : ~0ULL, ones = round % 11 == 0 ? ~0ULL : 0;
        for (char& byte : bytes) {
            byte = static_cast<char>((random() & zeros) | ones);
        }
        ASSERT_EQ(fingerprint64({bytes.data(), bytes.size()}),
                  util::Fingerprint64(bytes.data(), bytes.size()))
            << bytes.size() << " bytes";
    }
}

}  // namespace
}  // namespace idgen
