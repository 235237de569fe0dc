// Where a database keeps its durable mark: in sequences, because they ignore rollback, reach standbys in
// order with the rows, and travel in dumps. There are two with the same value. Dumps carry only one, so that
// restoring an old dump can raise the mark but never lower it.
#pragma once

#include <algorithm>

#include "core/time.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

struct MarkStore {
    struct Values {
        UnixMs kept = 0;
        UnixMs dumped = 0;

        UnixMs highest() const { return std::max(kept, dumped); }
    };

    Oid kept = InvalidOid;
    Oid dumped = InvalidOid;

    static MarkStore of_this_database();

    // Takes, until the end of the transaction, the relation locks that read() and write() need.
    void lock_relations() const;

    Values read() const;

    // Returns once the value is on disk. It can lower the mark, so the caller must be the only writer.
    void write(UnixMs mark) const;
};

}  // namespace idgen::pg
