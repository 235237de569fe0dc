// What the keeper of this database's mark (core/sequencing/mark_keeper.hpp) needs of PostgreSQL: the store,
// the marks in shared memory, and the locks that let one backend at a time change one.
#pragma once

#include "core/clock.hpp"
#include "core/sequencing/mark_keeper.hpp"
#include "pg/mark/mark_store.hpp"
#include "pg/mark/standbys.hpp"
#include "pg/shmem/shared.hpp"

namespace idgen::pg {

class MarkHost : public MarkStore {
public:
    // To inspect the mark, pass MarkStore::open(). That works on a standby too.
    explicit MarkHost(const MarkStore& store = remembered()) : MarkStore(store) { shared(); }

    static UnixMs now() { return wall_clock_ms(); }
    static std::uint64_t generation() { return current_generation(); }
    static std::int64_t reservation_ms();
    static std::uint64_t start();

    // These are heavyweight locks. A wait for them can be cancelled, an error releases them, and they are not
    // held beyond the change.
    template <class Work>
    void exclusively(MarkLock lock, Work&& work) {
        if (acquire(lock)) {
            work();
            release(lock);
        }
    }

    std::optional<LoggedMark> recall() const;
    void publish(const LoggedMark& logged, bool outdates) const;

    // Every database then finds its mark anew, as after a restart, and so resumes beyond all the IDs it gave.
    static void forget_marks();
    static LaneSet& lanes(bool ahead) { return ahead ? shared().lanes_ahead : shared().lanes; }

    static Receipt receipt() { return session_receipt(); }
    static Receipt strictest_receipt() { return pg::strictest_receipt(); }
    static LogPosition replicated(Receipt receipt) { return standby_position(receipt); }
    static void await_replicas(LogPosition position) { wait_for_standbys(position); }

private:
    bool acquire(MarkLock lock);
    void release(MarkLock lock) const;
};

}  // namespace idgen::pg
