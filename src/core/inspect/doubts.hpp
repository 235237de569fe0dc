// Says of each reading that may mislead why it may.
#pragma once

#include "inspect.hpp"

namespace idgen {

inline constexpr UnixMs kYear2000 = 946'684'800'000;
// Every small number reads as a moment just after the epoch.
inline constexpr UnixMs kAfterEpochMs = UnixMs{30} * 86'400'000;

// Whether the reading has the format that the ID's link or wrapper stands for.
bool is_of_source(const Reading& reading, const Pasted& id, UnixMs now);

// `readings` has one or more, the most plausible first. `named` tells that the caller named the format.
void add_doubts(std::vector<Reading>& readings, const Pasted& id, bool named, const ColumnFormat& column,
                UnixMs now);

}  // namespace idgen
