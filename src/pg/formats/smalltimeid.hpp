// The shard of SmallTimeId's counter strategy.
#pragma once

#include "core/formats/smalltimeid.hpp"

namespace idgen::pg {

struct SmallTimeIdShard {
    Layout layout;
    std::uint32_t index;

    // Both raise an error if the shard or the count is out of range.
    static SmallTimeIdShard of(std::int64_t shard, std::int64_t shard_count);
    static SmallTimeIdShard configured();
};

}  // namespace idgen::pg
