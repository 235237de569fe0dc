// A backend's handle on the sequencer (core/sequencing/sequencer.hpp), for one node-based format.
#pragma once

#include "core/clock.hpp"
#include "core/sequencing/lanes.hpp"
#include "pg/mark/mark.hpp"
#include "pg/monitor/stats.hpp"
#include "pg/shmem/shared.hpp"

extern "C" {
#include <access/xact.h>
}

namespace idgen::pg {

class NodeSequencer {
public:
    struct Spec {
        FormatIndex format;
        LaneKey lane;
        TimeRange range;
        bool skip_zero;        // on node 0, so that no ID equals a time boundary
        std::uint32_t spread;  // see SequenceSpan
        // If set, the node is this server's in that layout. Otherwise each call names a shard.
        const Layout* node_layout = nullptr;
        // If nothing in the IDs names the server, what an error calls them.
        const char* serverless_ids = nullptr;
        bool takes_turns = false;  // see turns.hpp
    };

    struct Result {
        std::int64_t tick;  // counted from the Unix epoch
        std::uint32_t sequence;
        std::uint32_t node;
    };

    constexpr explicit NodeSequencer(const Spec& spec) : spec_(spec) {}

    // For the server's node.
    [[gnu::always_inline]] Result next(std::uint32_t last_sequence) { return next(node_, last_sequence); }

    [[gnu::always_inline]] Result next(std::uint32_t node, std::uint32_t last_sequence) {
        // Every transaction on a standby is read-only, so no copy of a window is ever made during recovery.
        if (lanes_ != nullptr && !XactReadOnly) [[likely]] {
            Lane& lane = lane_of(node);
            const std::uint64_t last = lane.load(std::memory_order_acquire);
            if (generation_ == current_generation()) [[likely]] {
                // Read first, so that the other arguments need not be kept across the call.
                const UnixMs now = wall_clock_ms();
                if (const auto slot = try_draw(lane, last, now, spec_.lane.shape,
                                               sequences(node, last_sequence), ticks_)) [[likely]] {
                    count_id(spec_.format);
                    return {slot->tick, slot->sequence, node};
                }
            }
        }
        return next_slowly(node, last_sequence);
    }

private:
    class Host;

    Lane& lane_of(std::uint32_t node) const { return lanes_[node & spec_.lane.node_mask]; }
    SequenceSpan sequences(std::uint32_t node, std::uint32_t last) const {
        return {spec_.skip_zero && node == 0 ? 1U : 0U, last, std::clamp((last + 1) / 2, 1U, spec_.spread),
                node};
    }

    [[gnu::noinline]] Result next_slowly(std::uint32_t node, std::uint32_t last_sequence);
    // Fails if the node's lease ends before `needed`.
    bool refresh(std::optional<UnixMs> needed);

    Spec spec_;
    // A copy of what shared memory and the settings said, good while `generation_` is the current one.
    std::uint64_t generation_ = 0;
    Lane* lanes_ = nullptr;
    std::uint32_t node_ = 0;
    TickSpan ticks_;  // those of the window that need no more than the fast path
    Window window_;
    Receipt receipt_ = Receipt::none;  // by which the window is safe
    UnixMs review_at_ = 0;
    bool in_use_ = false;  // whether it has given an ID since the copy was made
};

}  // namespace idgen::pg
