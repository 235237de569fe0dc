// This database's durable mark (see core/sequencing/logged_mark.hpp), shared among its backends.
#pragma once

#include "core/sequencing/logged_mark.hpp"
#include "pg/mark/standbys.hpp"

namespace idgen::pg {

// What the mark lets this session do, until the generation changes.
struct MarkView {
    Mark mark;  // its ceiling is safe by `receipt`
    Receipt receipt;
    // Up to here, IDs are safe whatever synchronous_commit is set to, and need no other look at the mark.
    UnixMs carefree_until;
    UnixMs review_at;  // after an ID of this time or later, reserve_mark() is due
};

// Reads the stored mark and changes nothing, so it works on a standby.
Mark inspect_mark();

// Reads the stored mark, for a backend that is about to generate.
MarkView open_mark();

// Returns once the mark safely covers `time`. If it did already, this waits for nothing, and renews the mark
// when that is due. It reserves nothing after `generation` has passed, since a reset may have disowned
// `time`.
MarkView reserve_mark(UnixMs time, std::uint64_t generation);

// If the lanes are at `time` only because another database ran on a clock that was ahead, takes them back to
// the clock, and says so. That database goes on beyond its mark, on the other lanes.
bool leave_foreign_time(UnixMs time);

}  // namespace idgen::pg
