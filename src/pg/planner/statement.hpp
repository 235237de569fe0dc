// What is known of a statement while it is planned. It lasts as long as the planner's memory does.
#pragma once

#include "pg/planner/nodes.hpp"

namespace idgen::pg {

// A call of F_from_timestamp that the planner has replaced with its result.
struct FoldedBoundary {
    FuncExpr* call;
    Datum value;
};

// Only a statement that calls a time function, or reads a table with a time column, has one. The hooks leave
// any other alone.
struct Statement {
    bool uses_time = false;  // False if it does no more than return such a column.
    List* folded_boundaries = NIL;
    List* filters = NIL;  // a TimeUse (time_uses.hpp) for each time filter, if the statement changes rows

    // Null if the statement has nothing of ours so far.
    static Statement* of(const PlannerInfo* root) {
        return newest_ != nullptr ? find(root->planner_cxt) : nullptr;
    }
    static Statement& open(MemoryContext memory);

    // Whether the rewrite has put a range on a key of this type, at any level of the query.
    void add_range(const PlannerInfo* root, Oid type);
    bool has_range(const PlannerInfo* root, Oid type) const;

private:
    static Statement* find(MemoryContext memory);
    static void close(void* statement);

    static inline Statement* newest_ = nullptr;
    Statement* older_ = nullptr;
    MemoryContext memory_ = nullptr;
    MemoryContextCallback on_reset_{};
    List* ranges_ = NIL;
};

}  // namespace idgen::pg
