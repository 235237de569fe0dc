// Where a database keeps its durable mark and its node: in sequences, because they ignore rollback, reach
// standbys in order with the rows, and travel in dumps. sql/install/05-mark.sql says what each holds.
#pragma once

#include "core/sequencing/logged_mark.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

struct MarkStore {
    Oid kept = InvalidOid;
    Oid dumped = InvalidOid;
    Oid node = InvalidOid;  // none before ALTER EXTENSION idgen UPDATE

    // Takes, until the end of the transaction, the relation locks that the rest needs.
    static MarkStore open();

    // The last one opened, if it still stands. It takes no locks.
    static MarkStore remembered();

    // One of them that a crash would empty and no standby would get, or InvalidOid.
    Oid unlogged() const;

    // The log of core/sequencing/logged_mark.hpp. A write can lower the mark, so there must be only one
    // writer.
    StoredMark read() const;
    LogPosition write(UnixMs mark) const;
    static void flush(LogPosition position);
    static LogPosition flushed();

    std::optional<AutomaticNode> read_node() const;
    void write_node(AutomaticNode value) const;
    AutomaticNode read_previous_node() const;
    void write_previous_node(AutomaticNode value) const;

    // The home of a set node is the cluster in which this database began to generate with it.
    void note_home(std::uint32_t set_node) const;
    bool has_left_home(std::uint32_t set_node) const;
    void forget_home() const;

private:
    Oid internal_sequence(const char* name) const;
    static std::uint64_t value_of(Oid sequence);
    static void set(Oid sequence, std::uint64_t value);
};

}  // namespace idgen::pg
