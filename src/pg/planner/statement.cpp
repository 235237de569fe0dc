#include "pg/planner/statement.hpp"

#include "pg/planner/boundary_note.hpp"

extern "C" {
#include <utils/datum.h>
#include <utils/memutils.h>
}

namespace idgen::pg {
namespace {

// The statements of an SQL function are all planned in the same memory.
struct Range {
    const PlannerGlobal* statement;
    Oid type;
};

}  // namespace

Statement* Statement::find(MemoryContext memory) {
    Statement* statement = newest_;
    while (statement != nullptr && statement->memory_ != memory) {
        statement = statement->older_;
    }
    return statement;
}

Statement& Statement::open(MemoryContext memory) {
    Statement* statement = find(memory);
    if (statement == nullptr) {
        statement = new (MemoryContextAlloc(memory, sizeof(Statement))) Statement;
        statement->memory_ = memory;
        statement->on_reset_ = {close, statement, nullptr};
        MemoryContextRegisterResetCallback(memory, &statement->on_reset_);
        statement->older_ = std::exchange(newest_, statement);
    }
    return *statement;
}

void Statement::close(void* statement) {
    Statement** link = &newest_;
    while (*link != statement) {
        link = &(*link)->older_;
    }
    *link = (*link)->older_;
}

void Statement::add_range(const PlannerInfo* root, Oid type) {
    if (!has_range(root, type)) {
        MemoryContext before = MemoryContextSwitchTo(memory_);
        ranges_ = lappend(ranges_, make<Range>(root->glob, type));
        MemoryContextSwitchTo(before);
    }
}

bool Statement::has_range(const PlannerInfo* root, Oid type) const {
    return any_of<Range>(
        ranges_, [&](const Range* range) { return range->statement == root->glob && range->type == type; });
}

// Only the planner makes a call whose arguments are all constants, and it makes that in its own memory.
Datum noted_boundary(FunctionCallInfo fcinfo, Datum value) {
    Node* call = fcinfo->flinfo != nullptr ? fcinfo->flinfo->fn_expr : nullptr;
    if (call == nullptr || !IsA(call, FuncExpr) ||
        any_of(Call{call}.arguments, [](Node* argument) { return !IsA(argument, Const); })) {
        return value;
    }
    int16 size = 0;
    bool by_value = false;
    get_typlenbyval(exprType(call), &size, &by_value);
    MemoryContext before = MemoryContextSwitchTo(GetMemoryChunkContext(call));
    Statement& statement = Statement::open(CurrentMemoryContext);
    statement.uses_time = true;
    statement.folded_boundaries =
        lappend(statement.folded_boundaries,
                make<FoldedBoundary>(castNode(FuncExpr, call), datumCopy(value, by_value, size)));
    MemoryContextSwitchTo(before);
    return value;
}

}  // namespace idgen::pg
