// How far the synchronous standbys have the WAL, and the wait for them.
#pragma once

#include "core/sequencing/mark_keeper.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

// What this session's commit would wait for, and the most that any session's could. A standby replays all
// that it has before it is promoted, so none needs more than a flush.
Receipt session_receipt();
Receipt strictest_receipt();

// Everything, for Receipt::none.
LogPosition standby_position(Receipt receipt);

// Returns when the session's receipt has come, or is no longer wanted. The position must be flushed.
void wait_for_standbys(LogPosition position);

// For how long the standbys have owed a receipt that a generator waited for; 0 if they owe none.
std::int64_t standby_stall_ms();

}  // namespace idgen::pg
