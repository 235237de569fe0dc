// What was set under idgen.* before the library loaded, when it was unchecked text.
//
// PostgreSQL carries over all of a setting's values: the present one, the one for RESET, and those that the
// end of a transaction brings back. It drops any that is bad. So each bad one is first replaced by a
// stand-in, which the check hook turns into the default with an `extra`. The variable then has an `extra`
// exactly when the bad value would have been in force.
#pragma once

#include <climits>

#include "pg/boundary/postgres.hpp"

extern "C" {
#include <utils/guc.h>
}

namespace idgen::pg {

inline constexpr int kStandIn = INT_MIN;

// An integer's range, or a test of a string.
struct Demands {
    GucContext context;
    int min = 0;
    int max = 0;
    bool (*accepts)(const char* value) = nullptr;
};

// For just before the definition. Returns one of the values that it replaced, or null.
const char* replace_rejected_values(const char* name, const Demands& demands);

// For check hooks. Both set `extra` if the value is a stand-in, and a string becomes empty.
bool take_stand_in(int value, void** extra);
bool take_stand_in(char* value, void** extra);

void set_lowest_value(const char* name, int min);

// Reserves the prefix, which removes the placeholders that are left.
void end_of_definitions();

// The names of idgen.* settings that are set and do not exist.
List* unknown_settings();

}  // namespace idgen::pg
