// The snowflake and js53 families.
#include <new>

#include "pg/formats/backdated.hpp"
#include "pg/formats/generate.hpp"
#include "pg/formats/layout.hpp"
#include "pg/node/backend_sequencer.hpp"

extern "C" {
#include <utils/hsearch.h>
}

namespace idgen::pg::snowflake_binding {
namespace {

// A backend's generator for one layout.
class Snowflake {
    using Next = std::int64_t(Snowflake&);

    template <std::size_t preset = 0>
    static constexpr Next* next_for(const Layout& layout) {
        if constexpr (preset == kPresets.size()) {
            return [](Snowflake& self) {
                return self.next(self.layout_, self.sequencer_.session().spec().lane, self.first_tick_);
            };
        } else {
            if constexpr (kPresets[preset].layout.can_generate()) {
                if (layout == kPresets[preset].layout) {
                    return [](Snowflake& self) { return self.next_of_preset<kPresets[preset].layout>(); };
                }
            }
            return next_for<preset + 1>(layout);
        }
    }

public:
    constexpr explicit Snowflake(const Layout& layout)
        : layout_(layout),
          first_tick_(layout.epoch_ms / layout.tick_ms),
          next_(next_for(layout)),
          sequencer_(format_index(layout),
                     {LaneSet::key(layout), layout.time(), SequenceSpan::spread_of(layout), true, &layout_},
                     layout.node_bits == 0 ? "IDs of a layout without a node" : nullptr) {}

    static Snowflake& of(const Layout& layout);

    // For the generator of a preset, whose arithmetic is then done at compile time.
    template <Layout layout>
    [[gnu::always_inline]] std::int64_t next_of_preset() {
        constexpr LaneKey kKey = LaneSet::key(layout);
        return next(layout, kKey, layout.epoch_ms / layout.tick_ms);
    }

    std::int64_t next() { return next_(*this); }

    std::int64_t last() const {
        if (last_ == 0) {
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("snowflake_currval() is not yet defined for this layout in this session"),
                    errhint("Call snowflake_nextval() first, or use INSERT ... RETURNING."));
        }
        return last_;
    }

private:
    // A backend keeps this many, and then forgets the one that it has not used for the longest.
    static constexpr long kMostLayouts = 1000;

    [[gnu::always_inline]] std::int64_t next(const Layout& layout, const LaneKey& key,
                                             std::int64_t first_tick) {
        const auto [tick, sequence, node] = sequencer_.next(key, layout.max_sequence());
        return last_ = layout.pack(static_cast<std::uint64_t>(tick - first_tick), node, sequence);
    }

    [[gnu::noinline]] static Snowflake& look_up(const Layout& layout);
    static void forget_oldest(HTAB* table);

    Layout layout_;  // the key of the hash table, so it comes first
    std::int64_t first_tick_;
    Next* next_;
    std::int64_t last_ = 0;        // no generated ID is 0
    std::uint64_t looked_up_ = 0;  // higher for a more recent one
    BackendSequencer sequencer_;
};

constinit Snowflake twitter{kTwitter};
constinit Snowflake js53{kJs53};
constinit Snowflake* most_recent = &twitter;

void Snowflake::forget_oldest(HTAB* table) {
    HASH_SEQ_STATUS scan;
    hash_seq_init(&scan, table);
    const auto* oldest = static_cast<Snowflake*>(hash_seq_search(&scan));
    while (const auto* entry = static_cast<Snowflake*>(hash_seq_search(&scan))) {
        oldest = entry->looked_up_ < oldest->looked_up_ ? entry : oldest;
    }
    hash_search(table, &oldest->layout_, HASH_REMOVE, nullptr);
}

Snowflake& Snowflake::look_up(const Layout& layout) {
    if (layout == kTwitter || layout == kJs53) {
        return layout == kTwitter ? twitter : js53;
    }
    generated_layout(layout);
    static HTAB* others = nullptr;
    if (others == nullptr) {
        HASHCTL options{};
        options.keysize = sizeof(Layout);
        options.entrysize = sizeof(Snowflake);
        others = hash_create("idgen layouts", 8, &options, HASH_ELEM | HASH_BLOBS);
    }
    bool found = false;
    void* entry = hash_search(others, &layout, HASH_ENTER, &found);
    Snowflake& generator = found ? *static_cast<Snowflake*>(entry) : *new (entry) Snowflake{layout};
    static std::uint64_t lookups = 0;
    generator.looked_up_ = ++lookups;
    if (!found && hash_get_num_entries(others) > kMostLayouts) {
        forget_oldest(others);
    }
    return generator;
}

inline Snowflake& Snowflake::of(const Layout& layout) {
    if (std::memcmp(&most_recent->layout_, &layout, sizeof layout) != 0) [[unlikely]] {
        most_recent = &look_up(layout);
    }
    return *most_recent;
}

const Layout& layout_argument(FunctionCallInfo fcinfo, int index) {
    return *reinterpret_cast<const Layout*>(PG_GETARG_POINTER(index));
}

Datum parse(FunctionCallInfo fcinfo, const Layout& layout) {
    const std::int64_t id = id_argument(fcinfo, layout);
    const bool split = layout.splits_node();
    return parse_result(fcinfo, layout.time_of(id),
                        split ? integer_datum(layout.datacenter_of(id)) : Column{},
                        split ? integer_datum(layout.worker_of(id)) : Column{},
                        integer_datum(layout.node_of(id)), integer_datum(layout.sequence_of(id)));
}

Datum batch(FunctionCallInfo fcinfo, const Layout& layout) {
    return set_result(
        fcinfo, [&] { return count_argument(fcinfo, 0); },
        [&](std::uint64_t count, std::uint64_t index) -> std::optional<Datum> {
            if (index >= count) {
                return std::nullopt;
            }
            return Int64GetDatum(Snowflake::of(layout).next());
        });
}

Datum next_as_text(const Format& format) {
    return decimal_datum(Snowflake::of(*format.layout).next());
}

const TextGenerator snowflake_text{"snowflake", next_as_text};
const TextGenerator js53_text{"js53", next_as_text};

}  // namespace

IDGEN_FUNCTION(snowflake_nextval) {
    PG_RETURN_INT64(twitter.next_of_preset<kTwitter>());
}

IDGEN_FUNCTION(snowflake_nextval_in) {
    PG_RETURN_INT64(Snowflake::of(layout_argument(fcinfo, 0)).next());
}

IDGEN_FUNCTION(snowflake_currval) {
    PG_RETURN_INT64(Snowflake::of(layout_argument(fcinfo, 0)).last());
}

IDGEN_FUNCTION(snowflake_batch) {
    return batch(fcinfo, layout_argument(fcinfo, 1));
}

IDGEN_FUNCTION(snowflake_at) {
    const Layout layout = generated_layout(layout_argument(fcinfo, 1));
    return backdated_id(fcinfo, format_index(layout), BackdatedSpace::of_spare_node(layout));
}

IDGEN_FUNCTION(snowflake_timestamp) {
    return layout_timestamp(fcinfo, layout_argument(fcinfo, 1));
}

IDGEN_FUNCTION(snowflake_from_timestamp) {
    return layout_from_timestamp(fcinfo, layout_argument(fcinfo, 1));
}

IDGEN_FUNCTION(snowflake_parse) {
    return parse(fcinfo, layout_argument(fcinfo, 1));
}

IDGEN_FUNCTION(snowflake_make) {
    return layout_make(fcinfo, layout_argument(fcinfo, 3), "node ID");
}

IDGEN_FUNCTION(js53_nextval) {
    PG_RETURN_INT64(js53.next_of_preset<kJs53>());
}

IDGEN_FUNCTION(js53_batch) {
    return batch(fcinfo, kJs53);
}

IDGEN_FUNCTION(js53_timestamp) {
    return layout_timestamp(fcinfo, kJs53);
}

IDGEN_FUNCTION(js53_from_timestamp) {
    return layout_from_timestamp(fcinfo, kJs53);
}

IDGEN_FUNCTION(js53_parse) {
    return parse(fcinfo, kJs53);
}

}  // namespace idgen::pg::snowflake_binding
