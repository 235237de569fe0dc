// Where a database keeps its durable mark: in two sequences, because they ignore rollback, reach standbys in
// order with the rows, and travel in dumps. This is the log of core/sequencing/logged_mark.hpp.
#pragma once

#include "core/sequencing/logged_mark.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

struct MarkStore {
    Oid kept = InvalidOid;
    Oid dumped = InvalidOid;

    // Takes, until the end of the transaction, the relation locks that read() and write() need.
    static MarkStore open();

    // The last one opened, if it still stands. It takes no locks.
    static MarkStore remembered();

    StoredMark read() const;

    // It can lower the mark, so the caller must be the only writer.
    LogPosition write(UnixMs mark) const;

    static void flush(LogPosition position);
    static LogPosition flushed();
};

}  // namespace idgen::pg
