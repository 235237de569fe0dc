// What all backends of a server share. It is made on first use, so the library need not be preloaded.
//
// Two releases of the library can run in one server, and must draw from the same lanes. So Shared never
// changes. New state goes into Annex, to which members are only appended.
#pragma once

#include "core/formats/formats.hpp"
#include "core/sequencing/lanes.hpp"
#include "core/sequencing/logged_mark.hpp"
#include "pg/boundary/postgres.hpp"
#include "pg/lease/state.hpp"

extern "C" {
#include <storage/lwlock.h>
}

namespace idgen::pg {

using Counter = std::atomic<std::uint64_t>;

// Shared has a slot for each of the first rows of kFormats, and then one for custom layouts. Annex has the
// rest.
inline constexpr std::size_t kFirstFormats = 18;
inline constexpr std::size_t kLaterFormats = 16;
static_assert(kFormats.size() <= kFirstFormats + kLaterFormats, "further formats need a further segment");

template <class T>
using PerFormat = std::array<T, kFirstFormats + 1>;

template <class T>
using PerLaterFormat = std::array<T, kLaterFormats>;

template <class T>
constexpr T& slot_of(FormatIndex format, PerFormat<T>& first, PerLaterFormat<T>& later) {
    if (format == kCustomFormat) {
        return first.back();
    }
    return format < kFirstFormats ? first[format] : later[format - kFirstFormats];
}

struct Counters {
    // Each backend counts its IDs in a stripe of its own. Any backends beyond these share one more.
    static constexpr std::size_t kPrivateStripes = 2048;
    struct alignas(64) Stripe {
        PerFormat<Counter> ids;
    };
    struct Totals {
        Counter ids_at_reset, sequence_overflows, clock_drift_events, wait_us;
    };

    std::array<Stripe, kPrivateStripes + 1> stripes;
    PerFormat<Totals> totals;
    std::atomic<std::int64_t> reset_us;      // on the monotonic clock
    std::atomic<std::int64_t> next_log_us;   // likewise
    std::atomic<UnixMs> soonest_end_in_use;  // of the node-based formats that were asked for
};

// The marks of the databases that generated most recently. A forgotten one is read again, as after a restart.
struct MarkCache {
    struct Entry {
        Oid database, sequence;
        Mark mark;

        bool operator==(const Entry&) const = default;
    };

    LWLock lock;
    std::size_t size;
    std::array<Entry, 1024> entries;
};

struct alignas(64) TailLane {
    Lane lane;
    std::atomic<std::uint64_t> origin;  // see ObjectId::pack
};

struct Shared {
    // Raised whenever a backend's copy of its window may have become too generous.
    alignas(64) Counter generation;
    std::int64_t started_us;               // on the monotonic clock
    std::atomic<std::uint64_t> host_node;  // see host_node.hpp; 0 until it is first needed

    LaneSet lanes;
    LaneSet lanes_ahead;  // see Mark::ahead
    PerFormat<TailLane> tails;
    MarkCache marks;
    LeaseState lease;
    Counters counters;
};

// What is known about a database besides its mark. All of it can be found out again.
struct DatabaseNotes {
    Oid database;
    UnixMs layout_end;            // of the custom layout in use that ends first
    std::int64_t layout_used_us;  // on the monotonic clock
    std::uint64_t checked_node;   // see check_node_is_unshared
};

// Starts as zero bytes, which every member must take for its initial state: the release that made the segment
// may not know the member.
struct Annex {
    static constexpr std::size_t kSize = 384 * std::size_t{1024};

    alignas(64) std::array<PerLaterFormat<Counter>, Counters::kPrivateStripes + 1> stripes;
    PerLaterFormat<Counters::Totals> totals;
    PerLaterFormat<TailLane> tails;

    alignas(64) Counter unused;

    // The oldest position in the WAL that a generator waited for and that the standbys may still lack.
    alignas(64) Counter awaited_position;
    std::atomic<std::int64_t> awaited_since_us;  // on the monotonic clock
    std::int64_t also_unused;

    // These three are under the lock of Shared::marks.
    std::array<DatabaseNotes, 256> notes;
    // Each belongs to the entry of Shared::marks with the same index, while it holds a true copy of that.
    struct MarkWrites {
        MarkCache::Entry copy;
        decltype(LoggedMark::writes) writes;
    };
    std::array<MarkWrites, 1024> mark_writes;
    // Likewise, while it is of that database's start.
    std::array<AutomaticNode, 1024> mark_nodes;

    Counter start;  // see server_start()
    std::array<std::atomic<std::int64_t>, kFirstFormats + kLaterFormats>
        too_wide_us;  // on the monotonic clock
};
static_assert(sizeof(Annex) <= Annex::kSize);

// This backend's view of both. The pointers are null until attach().
struct Backend {
    Shared* shared = nullptr;
    Annex* annex = nullptr;
    std::array<Counter*, kCustomFormat + 1> ids{};  // in its stripe
    bool stripe_is_private = false;
    // Raised like Shared::generation, for changes that only this backend sees.
    std::uint64_t generation = 1;
};
inline constinit Backend backend;

// For the time of loading.
void reserve_shared_memory();

[[gnu::cold]] Shared& attach();

// A random number that lasts as long as the shared memory.
std::uint64_t server_start();

inline Shared& shared() {
    return backend.shared != nullptr ? *backend.shared : attach();
}

inline Annex& annex() {
    shared();
    return *backend.annex;
}

inline Counters::Totals& totals_of(FormatIndex format) {
    return slot_of(format, shared().counters.totals, annex().totals);
}

inline Counter& ids_in_stripe(std::size_t stripe, FormatIndex format) {
    return slot_of(format, shared().counters.stripes[stripe].ids, annex().stripes[stripe]);
}

template <FormatIndex format>
TailLane& tail_of() {
    if constexpr (format < kFirstFormats) {
        return shared().tails[format];
    } else {
        return annex().tails[format - kFirstFormats];
    }
}

// Runs `work`, which must not call PostgreSQL, on the notes about this database.
template <class Work>
auto with_notes(Work&& work) {
    DatabaseNotes& notes = annex().notes[MyDatabaseId % annex().notes.size()];
    LWLockAcquire(&shared().marks.lock, LW_EXCLUSIVE);
    if (notes.database != MyDatabaseId) {
        notes = {MyDatabaseId, 0, 0, 0};
    }
    const auto result = work(notes);
    LWLockRelease(&shared().marks.lock);
    return result;
}

// Never returns to an earlier value, since both parts only grow. The backend must be attached.
inline std::uint64_t current_generation() {
    return backend.shared->generation.load(std::memory_order_acquire) + backend.generation;
}

}  // namespace idgen::pg
