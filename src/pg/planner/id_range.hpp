// Makes the conditions on a key that stand for limits on its time.
#pragma once

#include "pg/planner/key_order.hpp"
#include "pg/planner/time_filter.hpp"

namespace idgen::pg {

class IdRange {
public:
    // Null if the key does not sort by time, or the role may not call what the query or its rewrite would.
    static IdRange* make(PlannerInfo* root, const TimeCall& call);

    const TimeCall& call() const { return call_; }

    // Conditions that every row that passes the filter passes, or NIL if they cannot be made. For an exact
    // filter, no other row that has a time passes them.
    List* conditions(const TimeFilter& filter);

    // Keeps out the keys in the range that have no time, or is null if there can be none. They are UUIDs of
    // other versions, and values beyond the format's IDs on a side that the range leaves open.
    Node* guard(bool has_lower, bool has_upper);

    // `key IS NULL` if that says the same as `time IS NULL`, and otherwise null.
    Node* without_time() const { return order_.may_lack_time ? nullptr : null_test(key(), IS_NULL); }

    // `key >= the type's smallest value`, which is true of every key but NULL.
    Node* any_key() const;

private:
    IdRange(PlannerInfo* root, const TimeCall& call, const KeyOrder& order);

    List* between(const TimeFilter& filter, const Limit& lower, const Limit& upper);
    Node* compare_key(const TimeFilter& filter, Limit limit);
    Node* id_bound(std::string_view comparison, Node* time);
    Node* not_beyond(Node* limit, int side) const;
    Node* outermost(bool is_last) const;
    Node* key() const;

    PlannerInfo* root_;
    TimeCall call_;
    KeyOrder order_;
    Format format_;
    Node* time_;                                    // reads the key's time, and gives NULL if it has none
    std::array<std::optional<Oid>, 3> id_bound_{};  // for timestamptz, timestamp and date
    std::optional<Oid> time_bound_;
};

}  // namespace idgen::pg
