// The keeper of a durable mark (logged_mark.hpp), and of the automatic node that is stored beside it.
//
// It has no state of its own. The extension, the library and the simulation each supply a host, which is the
// log of logged_mark.hpp and also has:
//
//   UnixMs now()                               the wall clock
//   void exclusively(MarkLock, work)           runs `work()` as the only writer; or not, if it need not wait
//   StoredMark read()                          what the log's last records say
//   std::optional<LoggedMark> recall()         what was last published, if that is still known
//   void publish(LoggedMark, bool outdates)    if `outdates`, it raises the generation in the same step
//
// and all that SoleMarkHost has. leave_foreign_time() and reset() also need:
//
//   LaneSet& lanes(bool ahead)                 see Mark::ahead
//   void forget_marks()                        of all who share the lanes; it raises the generation
#pragma once

#include "logged_mark.hpp"

namespace idgen {

enum class MarkLock {
    own,
    own_if_free,
    all,  // no other mark over the same lanes is being changed either
};

// What the replicas must have done with a record before a caller may rely on it.
enum class Receipt { none, written, flushed };

// For a host whose log has no replicas, that stores no node, and whose windows only ever grow.
struct SoleMarkHost {
    // Raised whenever a copy of the window may have become too generous.
    static std::uint64_t generation() { return 0; }
    static std::int64_t reservation_ms() { return kReservationMs; }

    // What this caller needs, and the most that any could.
    static Receipt receipt() { return Receipt::none; }
    static Receipt strictest_receipt() { return Receipt::none; }
    static LogPosition replicated(Receipt /*receipt*/) { return 0; }
    static void await_replicas(LogPosition /*position*/) {}

    // See AutomaticNode::draw.
    static std::uint64_t start() { return 0; }
    // Empty if there is no place for one. The node is then 0.
    static std::optional<AutomaticNode> read_node() { return std::nullopt; }
    static void write_node(AutomaticNode /*node*/) {}
    // The one before. A reset that follows a restart forgets IDs of both.
    static AutomaticNode read_previous_node() { return {}; }
    static void write_previous_node(AutomaticNode /*node*/) {}
};

// What the mark lets one caller do, until the generation changes.
struct MarkView {
    Mark mark;  // its ceiling is safe by `receipt`
    AutomaticNode node;
    Receipt receipt = Receipt::none;
    // Up to here, IDs are safe by any receipt, and need no other look at the mark.
    UnixMs fast_path_until = 0;
    UnixMs review_at = 0;  // after an ID of this time or later, reserve() is due
};

template <class Host>
class MarkKeeper {
public:
    explicit MarkKeeper(Host& host) : host_(host) {}

    // These two tell what open() would find, and change nothing. A reservation that is being written looks
    // like a restore for a moment, which is near enough.
    Mark inspect() const {
        const StoredMark stored = host_.read();
        std::optional<Mark> known;
        if (const std::optional<LoggedMark> logged = host_.recall()) {
            known = Mark{{logged->mark.window.floor, logged->written()}, logged->mark.ahead};
        }
        return Mark::reconcile(known, std::max(stored.kept, stored.dumped), host_.now());
    }

    AutomaticNode inspect_node() const {
        return node_for(host_.recall().value_or(LoggedMark{}).node, host_.read_node());
    }

    // Reads what is stored, for a caller that is about to generate.
    MarkView open() const {
        const LoggedMark logged = *edit(MarkLock::own, [](LoggedMark& /*unchanged*/) {});
        return view_of(logged, std::min(logged.renewal_due(host_.reservation_ms()), host_.now() + kReviewMs));
    }

    // Returns once the mark safely covers `time`. If it did already, this waits for nothing, and renews the
    // mark when that is due. It reserves nothing after `generation` has passed, since a reset may have
    // disowned `time`.
    MarkView reserve(UnixMs time, std::uint64_t generation) const {
        const std::int64_t reservation = host_.reservation_ms();
        std::optional<LoggedMark> logged = host_.recall();
        if (!logged || !logged->covers(time, host_.flushed())) {
            logged = change(MarkLock::own, [&](const Mark& mark, auto&& store) {
                return generation == host_.generation() ? mark.reserve(time, store, reservation) : mark;
            });
        } else if (time >= logged->renewal_due(reservation)) {
            const auto renew = [&](LoggedMark& current) {
                if (generation == host_.generation()) {
                    current.renew(time, reservation, host_);
                }
            };
            logged = edit(MarkLock::own_if_free, renew).value_or(*logged);
        }
        host_.await_replicas(logged->position_for(time).value_or(0));
        const UnixMs due = logged->renewal_due(reservation);
        return view_of(*logged, due > time ? std::min(due, time + kReviewMs) : time + kReviewMs);
    }

    // Makes every later ID lie beyond `time`, and returns the mark.
    UnixMs advance(UnixMs time) const {
        const auto step = [&](const Mark& mark, auto&& store) {
            return mark.advance(time, host_.now(), store);
        };
        return change(MarkLock::own, step).mark.window.ceiling;
    }

    // If the lanes are at `time` only because another mark's owner ran on a clock that was ahead, takes them
    // back to the clock, and says so. That owner goes on beyond its mark, on the other lanes.
    bool leave_foreign_time(UnixMs time) const {
        const std::optional<LoggedMark> known = host_.recall();
        if (!known || !known->is_foreign(time, host_.now())) {
            return false;
        }
        change(MarkLock::all, [&](const Mark& mark, auto&& /*store*/) {
            host_.forget_marks();
            rewind(false);
            return Mark::reconcile(std::nullopt, mark.window.ceiling, host_.now());
        });
        return true;
    }

    struct Reset {
        std::optional<UnixMs> forgotten;  // the mark, if it may have covered IDs that lie in the future
        bool rewound = false;             // whether any lane was ahead of the clock
    };

    // Goes back to the clock. A new node keeps later IDs from repeating those that are forgotten.
    Reset reset() const {
        Reset result;
        edit(MarkLock::all, [&](LoggedMark& logged) {
            logged.change(host_, [&](Mark mark, auto&& store) {
                const UnixMs newest_usual = host_.lanes(false).newest();
                const UnixMs newest_ahead = host_.lanes(true).newest();
                const UnixMs now = host_.now();
                if (mark.ahead || Mark::far_ahead(mark.window.ceiling, now) ||
                    std::min(newest_usual, mark.window.ceiling) > now) {
                    result.forgotten = mark.window.ceiling;
                    if (host_.read_node()) {
                        draw_node(logged);
                    }
                    mark = Mark::reset(now, store);
                }
                result.rewound = std::max(newest_usual, newest_ahead) > now;
                if (result.rewound) {
                    host_.forget_marks();
                    rewind(false);
                    rewind(true);
                }
                return mark;
            });
        });
        return result;
    }

private:
    // A caller looks at the mark at least this often, and so learns of replicas that were newly named.
    static constexpr std::int64_t kReviewMs = kReservationMs / LoggedMark::kRenewals;

    // Applies `work(logged)` as the only writer. Empty if the lock was not free.
    template <class Work>
    std::optional<LoggedMark> edit(MarkLock lock, Work&& work) const {
        std::optional<LoggedMark> result;
        host_.exclusively(lock, [&] {
            const StoredMark stored = host_.read();
            const std::optional<LoggedMark> known = host_.recall();
            LoggedMark logged = LoggedMark::take_up(known, stored, host_.now(), host_);
            take_up_node(logged);
            work(logged);
            host_.publish(logged, known && !logged.extends(*known));
            result = logged;
        });
        return result;
    }

    // The same for one of Mark's own changes, `step(mark, store)`, which wait for the log.
    template <class Step>
    LoggedMark change(MarkLock lock, Step&& step) const {
        return *edit(lock, [&](LoggedMark& logged) { logged.change(host_, step); });
    }

    // A stored node of another start came with a restart or a copy, so its owner may still be using it.
    AutomaticNode node_for(AutomaticNode known, std::optional<AutomaticNode> stored) const {
        const std::uint64_t start = host_.start();
        if (!stored || known == AutomaticNode::zero(start)) {
            return AutomaticNode::zero(start);
        }
        if (known.is_of(start)) {
            return known == *stored ? known : AutomaticNode::draw(start, known, *stored);
        }
        return stored->is_of(start) ? *stored
                                    : AutomaticNode::draw(start, *stored, host_.read_previous_node());
    }

    // A smaller node in the same tick would be a smaller ID, so a new one starts beyond all that was
    // reserved. Its first ID then needs a reservation, which follows the node in the log.
    void take_up_node(LoggedMark& logged) const {
        const std::optional<AutomaticNode> stored = host_.read_node();
        logged.node = node_for(logged.node, stored);
        if (stored && logged.node != *stored) {
            store_node(*stored, logged.node);
            logged.change(host_, [&](const Mark& mark, auto&& store) {
                return mark.advance(mark.window.ceiling, host_.now(), store);
            });
        }
    }

    void draw_node(LoggedMark& logged) const {
        const AutomaticNode previous = logged.node;
        logged.node = AutomaticNode::draw(host_.start(), previous, host_.read_previous_node());
        store_node(previous, logged.node);
    }

    void store_node(AutomaticNode previous, AutomaticNode node) const {
        host_.write_previous_node(previous);
        host_.write_node(node);
    }

    void rewind(bool ahead) const {
        host_.lanes(ahead).rewind([&] { return host_.now(); });
    }

    MarkView view_of(const LoggedMark& logged, UnixMs review_at) const {
        const LogPosition flushed = host_.flushed();
        const auto ceiling = [&](Receipt receipt) {
            return receipt == Receipt::none ? logged.flushed_ceiling(flushed)
                                            : logged.covered_by(std::min(flushed, host_.replicated(receipt)));
        };
        const Receipt receipt = host_.receipt();
        const Mark mark{{logged.mark.window.floor, ceiling(receipt)}, logged.mark.ahead};
        return {mark, logged.node, receipt, std::min(ceiling(host_.strictest_receipt()), review_at - 1),
                review_at};
    }

    Host& host_;
};

}  // namespace idgen
