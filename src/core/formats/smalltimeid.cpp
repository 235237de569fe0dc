#include "smalltimeid.hpp"

#include "fingerprint.hpp"

namespace idgen {

std::uint32_t SmallTimeId::hash(std::string_view utf8) {
    return static_cast<std::uint32_t>(fingerprint64(utf8) & low_bits(kDistinguishingBits));
}

}  // namespace idgen
