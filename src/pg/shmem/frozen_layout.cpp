// Stops a build in which shared memory is laid out otherwise than in a released library.
#include <cstddef>

#include "pg/shmem/shared.hpp"

namespace idgen::pg {
namespace {

// A format's row is its slot. These are the rows of release 1.1; a new format is appended to kFormats alone.
constexpr std::array<std::string_view, 19> kSlots{
    "snowflake",   "instagram", "discord", "sonyflake", "mastodon",    "pgedge", "js53",
    "smalltimeid", "uuid_v7",   "ulid",    "objectid",  "snowcrystal", "timeid", "typeid",
    "ksuid",       "xid",       "uuid_v4", "nanoid",    "tsid"};
static_assert(std::equal(kSlots.begin(), kSlots.end(), kFormats.begin(),
                         [](std::string_view slot, const Format& format) { return slot == format.name; }));

// Release 1.0, on 64-bit machines.
#if SIZEOF_VOID_P == 8 && !defined(LOCK_DEBUG)
static_assert(sizeof(Shared) == 565'696);
static_assert(offsetof(Shared, generation) == 0);
static_assert(offsetof(Shared, started_us) == 8);
static_assert(offsetof(Shared, host_node) == 16);
static_assert(offsetof(Shared, lanes) == 64);
static_assert(offsetof(Shared, lanes_ahead) == 68'544);
static_assert(offsetof(Shared, tails) == 137'024);
static_assert(offsetof(Shared, marks) == 138'240);
static_assert(offsetof(Shared, lease) == 171'032);
static_assert(offsetof(Shared, counters) == 171'648);
static_assert(offsetof(Counters, totals) == 393'408);
static_assert(offsetof(Counters, reset_us) == 394'016);
static_assert(offsetof(Counters, next_log_us) == 394'024);
static_assert(offsetof(Counters, soonest_end_in_use) == 394'032);
static_assert(offsetof(MarkCache, entries) == 24 && sizeof(MarkCache::Entry) == 32);
static_assert(offsetof(LeaseState, holder) == 16 && sizeof(LeaseHolder) == 48);
static_assert(offsetof(LeaseState, token) == 464 && offsetof(LeaseState, undelivered) == 504);
#endif

// Release 1.1.
static_assert(offsetof(Annex, stripes) == 0);
static_assert(offsetof(Annex, totals) == 262'272);
static_assert(offsetof(Annex, tails) == 262'784);
static_assert(offsetof(Annex, awaited_position) == 263'872);
static_assert(offsetof(Annex, awaited_since_us) == 263'880);
#if SIZEOF_VOID_P == 8
static_assert(offsetof(Annex, notes) == 263'896 && sizeof(DatabaseNotes) == 32);
static_assert(offsetof(Annex, mark_writes) == 272'088 && sizeof(Annex::MarkWrites) == 96);

// Release 1.2.
static_assert(offsetof(Annex, mark_nodes) == 370'392 && offsetof(Annex, start) == 378'584);
#endif

}  // namespace
}  // namespace idgen::pg
