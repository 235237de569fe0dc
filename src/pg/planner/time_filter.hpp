// Recognizes the conditions that confine an ID's time to a range, or to one of several.
#pragma once

#include "pg/planner/time_call.hpp"

namespace idgen::pg {

// `subject <comparison> value`.
struct Limit {
    std::string_view comparison;
    Node* value = nullptr;  // null on a side that is open
};

struct TimeFilter {
    TimeCall call;
    Node* subject;     // what the condition compares: the time, or an expression of it
    List* steps;       // from the subject to the time, as arguments of time_bound (time_bound.hpp)
    bool is_reversed;  // whether the subject falls as the time rises

    Limit lower{};
    Limit upper{};
    List* values = NIL;  // in place of limits, the subject equals one of these
    List* inputs = NIL;  // every expression that the limits and the steps need

    bool is_equality = false;
    bool is_coarse = false;  // whether many times give one subject
    bool is_exact = false;   // whether the limits say all that the condition does

    // Whether a bound of this type gives an ID without time_bound, and so exactly.
    bool is_direct(Oid type) const {
        return steps == NIL &&
               (exprType(subject) == TIMESTAMPTZOID ? is_time_type(type) : type == TIMESTAMPOID);
    }
};

// Takes a simplified condition, and looks only at the columns of one range table entry.
std::optional<TimeFilter> as_time_filter(PlannerInfo* root, Index source, Node* condition);

}  // namespace idgen::pg
