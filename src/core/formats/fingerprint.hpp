// FarmHash's Fingerprint64, which SmallTimeId uses. Its results are fixed by that definition, on every
// machine.
#pragma once

#include <cstdint>
#include <string_view>

namespace idgen {

std::uint64_t fingerprint64(std::string_view bytes);

}  // namespace idgen
