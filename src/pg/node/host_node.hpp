// SnowCrystal's node under idgen.snowcrystal_node = 'host'.
#pragma once

#include <cstdint>

namespace idgen::pg {

// The host's MAC address, or a random one if it has none. The first backend to ask decides for all, until a
// restart.
std::uint64_t host_node();

}  // namespace idgen::pg
