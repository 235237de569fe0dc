// A backend's sequencer (core/sequencing/session_sequencer.hpp) for one node-based format, with PostgreSQL's
// errors and idgen's counters.
#pragma once

#include "core/sequencing/session_sequencer.hpp"
#include "pg/mark/mark_host.hpp"
#include "pg/monitor/stats.hpp"

extern "C" {
#include <access/xact.h>
}

namespace idgen::pg {

class BackendSequencer {
public:
    struct Result {
        std::int64_t tick;  // counted from the Unix epoch
        std::uint32_t sequence;
        std::uint32_t node;
    };

    // If nothing in the IDs names the server, `serverless_ids` is what an error calls them.
    constexpr BackendSequencer(FormatIndex format, const SequencerSpec& spec,
                               const char* serverless_ids = nullptr)
        : session_(spec), format_(format), serverless_ids_(serverless_ids) {}

    // For the server's node. `key` is the spec's.
    [[gnu::always_inline]] Result next(const LaneKey& key, std::uint32_t last_sequence) {
        return next(key, session_.node(), last_sequence);
    }

    [[gnu::always_inline]] Result next(const LaneKey& key, std::uint32_t node, std::uint32_t last_sequence) {
        // Every transaction on a standby is read-only, so no copy of a window is ever made during recovery.
        if (!XactReadOnly) [[likely]] {
            if (const auto slot = session_.try_next<MarkHost>(key, node, last_sequence)) [[likely]] {
                count_id(format_);
                return {slot->tick, slot->sequence, node};
            }
        }
        return next_slowly(node, last_sequence);
    }

    const SessionSequencer<>& session() const { return session_; }

private:
    class Host;

    [[gnu::noinline]] Result next_slowly(std::uint32_t shard, std::uint32_t last_sequence);

    SessionSequencer<> session_;
    FormatIndex format_;
    const char* serverless_ids_;
};

}  // namespace idgen::pg
