#include "smalltimeid.hpp"

#include <farmhash.h>

namespace idgen {

std::uint32_t SmallTimeId::hash(std::string_view utf8) {
    return static_cast<std::uint32_t>(util::Fingerprint64(utf8.data(), utf8.size()) &
                                      low_bits(kDistinguishingBits));
}

}  // namespace idgen
