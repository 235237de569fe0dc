// Finds where an expression takes a key for a time. Unlike the rewrite, this needs no proof that the key
// sorts, and it follows columns through subqueries.
#pragma once

#include "pg/planner/encoding.hpp"

namespace idgen::pg {

// No sequence is expected to pass this. It is idgen_internal.serial_limit().
inline constexpr std::int64_t kSerialLimit = std::int64_t{1} << 40;

struct TimeUse {
    const PlannerInfo* level;
    Node* expression;  // the time, or the comparison of the key with a boundary
    Encoding encoding;
    bool is_boundary;

    // The key, if the query has it at hand. Otherwise the expression is a time column, and `last_serial_time`
    // is its value for the largest serial key, or null if that is unknown.
    Node* key;
    Node* last_serial_time;

    // The key's column, or InvalidOid if it comes from no table.
    Oid table;
    AttrNumber column;
};

// The uses, of type TimeUse, of the columns of one range table entry in a simplified condition. To ask
// whether a time is NULL is none.
List* filtering_uses(PlannerInfo* root, Index source, Node* condition);

// The uses of those columns in any simplified expression, except those of time columns.
List* reading_uses(PlannerInfo* root, Index source, Node* expression);

}  // namespace idgen::pg
