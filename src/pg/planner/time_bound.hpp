// The steps that idgen_internal.time_bound undoes, to turn a bound on an expression such as
// date_trunc('day', created_at) into a bound on created_at.
#pragma once

#include <array>
#include <string_view>

namespace idgen::pg {

enum class Step {
    year,  // extract(year FROM timestamp), which can only be the outermost
    // These take no argument, and go by the session's time zone.
    to_local,
    to_instant,
    // These take one.
    to_local_in,    // timestamptz AT TIME ZONE x
    to_instant_in,  // timestamp AT TIME ZONE x
    truncate,       // date_trunc(x, timestamp)
    plus,           // timestamptz + x
    minus,
    local_plus,  // timestamp + x
    local_minus,
    since,  // time - x
    until,  // x - time
};

inline constexpr std::array<std::string_view, 12> kStepNames{"year",       "local",    "instant", "local in",
                                                             "instant in", "truncate", "+",       "-",
                                                             "local +",    "local -",  "since",   "until"};

}  // namespace idgen::pg
