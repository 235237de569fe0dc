// Decides what becomes of a filter, so that no plan that it allowed as written is lost.
#pragma once

#include "pg/planner/time_filter.hpp"

namespace idgen::pg {

enum class Treatment {
    replace,     // by the ID range, and what else it takes to give the same rows
    supplement,  // with the ID range. The filter as written has no statistics, but still lowers the estimate.
    leave,
};

Treatment treatment_of(PlannerInfo* root, const TimeFilter& filter);

}  // namespace idgen::pg
