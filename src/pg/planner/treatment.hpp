// Decides what becomes of a filter, so that no plan that it allowed as written is lost.
#pragma once

#include "pg/planner/time_filter.hpp"

namespace idgen::pg {

// From the one that relies most on the range to the one that relies least.
enum class Treatment {
    replace,  // by the ID range, and what else it takes to give the same rows
    recheck,  // the same, but the filter stays in a form that has no estimate, for the index that it can use
    supplement,  // with the ID range. The filter as written still lowers the estimate.
    defer,       // The filter stays, and the range is offered only to the indexes (key_scans.hpp).
    leave,
};

Treatment treatment_of(PlannerInfo* root, const TimeFilter& filter);

}  // namespace idgen::pg
