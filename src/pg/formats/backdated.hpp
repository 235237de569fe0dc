// Backdated 64-bit IDs. Past live counters are not recorded, so these get a part of each tick that live IDs
// stay out of, and the table idgen_backdated_ids lists those that were given.
#pragma once

#include <span>

#include "core/formats/formats.hpp"
#include "pg/boundary/postgres.hpp"

extern "C" {
#include <utils/relcache.h>
}

namespace idgen::pg {

// The IDs that may be given in each tick: those of one node, from a sequence on.
struct BackdatedSpace {
    Layout layout;
    std::uint32_t node;
    std::uint32_t first_sequence;

    // Whether the layout has a node that can be kept free of live IDs.
    static bool has_spare_node(const Layout& layout);

    // The layout's highest node. Raises an error if live IDs can have it too.
    static BackdatedSpace of_spare_node(const Layout& layout);

    // The upper half of the node's sequence.
    static BackdatedSpace upper_half(const Layout& layout, std::uint32_t node) {
        return {layout, node, SmallTimeId::first_backdated_counter(layout)};
    }

    std::uint32_t end() const { return layout.max_sequence() + 1; }
    std::uint32_t size() const { return end() - first_sequence; }

    // The sequence at which this server starts each tick, so that it rarely meets another that backdates.
    std::uint32_t own_start() const;

    std::int64_t id(UnixMs time, std::uint32_t sequence) const { return layout.make(time, node, sequence); }
};

struct BackdatedBatch {
    std::span<const UnixMs> times;  // ascending
    std::size_t followers;          // how many more times of the last one's tick the next batches have
    UnixMs not_before;              // the tick that the previous batch has reached
    UnixMs horizon;                 // no tick may end later
};

// The table idgen_backdated_ids, open for writing whatever the caller's rights.
//
// It has a row for each ID, not a counter for each tick. Updating a counter would make callers wait for each
// other's transactions, deadlock, fail under REPEATABLE READ, and walk an ever longer chain of row versions.
// Rows are only added, and are looked for with a dirty snapshot, which sees those of transactions in progress
// and not those that were rolled back. And since the key is the ID itself, no two calls can get the same
// bits, whatever their layouts or shard counts.
class Ledger {
public:
    // Raises an error in a read-only transaction.
    static Ledger open();
    void close() const;

    // Adds an ID. False if it is there already.
    bool claim(std::int64_t id) const;

    // Claims the ID that follows the used ones at the server's own start, or else those at the tick's.
    std::optional<std::int64_t> claim_next(const BackdatedSpace& space, UnixMs time) const;

    // Claims any free ID of the tick, such as one that a rollback left among the used ones.
    std::optional<std::int64_t> claim_any(const BackdatedSpace& space, UnixMs time) const;

    // Claims a free ID for each time, in its tick or else in a later one. Returns how many there was room
    // for.
    std::size_t claim_many(const BackdatedSpace& space, const BackdatedBatch& batch, std::int64_t* ids) const;

private:
    Ledger(Relation table, Relation index) : table_(table), index_(index) {}

    std::optional<std::int64_t> first_held(std::int64_t lowest, std::int64_t highest) const;
    bool holds(std::int64_t id) const { return first_held(id, id).has_value(); }
    void insert(std::span<const std::int64_t> ids) const;
    std::uint32_t free_after(const BackdatedSpace& space, UnixMs time, std::uint32_t used,
                             std::uint32_t end) const;

    Relation table_;
    Relation index_;
};

// F_at(t): claims an ID of the space in the tick of the first argument.
Datum backdated_id(FunctionCallInfo fcinfo, FormatIndex format, const BackdatedSpace& space);

}  // namespace idgen::pg
