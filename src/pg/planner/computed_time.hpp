// Lets an index-only scan give a time column that the index lacks, by computing it from the key.
#pragma once

#include "pg/planner/nodes.hpp"

namespace idgen::pg {

// A copy of the index that claims the time columns too, if those are all that the query misses in it, and it
// has their keys. Otherwise the index itself.
IndexOptInfo* with_computed_times(PlannerInfo* root, IndexOptInfo* index);

// Whether it is such a copy.
inline bool computes_times(const IndexOptInfo* index) {
    return index->ncolumns > list_length(index->indextlist);
}

// Every path of such a copy must go through this. It leaves all but their index-only scans as they are.
Path* computing_times(PlannerInfo* root, Path* path);

// Parallel workers look the plan's node up by name. Call it once, when the library is loaded.
void register_computed_time();

}  // namespace idgen::pg
