// The release that this code is.
#pragma once

#include <string_view>

namespace idgen {

inline constexpr std::string_view kRelease = "1.2.0";

}  // namespace idgen
