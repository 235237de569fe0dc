// Proves that a column sorts as the times of its IDs do: from its type, or else from its constraints.
#pragma once

#include "pg/planner/time_call.hpp"

namespace idgen::pg {

// Of two keys that have a time, the smaller has no later one.
struct KeyOrder {
    Oid type;                 // the one that the key is compared as
    Oid schema;               // the extension's
    std::string_view prefix;  // of every key, if they are TypeIDs
    bool may_lack_time;       // whether a key can have a NULL time, as a UUID of another version has
};

std::optional<KeyOrder> key_order(PlannerInfo* root, const TimeCall& call);

}  // namespace idgen::pg
