// The instagram family. Each shard has a lane of its own.
#include "pg/formats/generate.hpp"
#include "pg/formats/layout.hpp"
#include "pg/node/backend_sequencer.hpp"
#include "pg/settings/settings.hpp"

extern "C" {
#include <sys/socket.h>
#include <utils/inet.h>
}

namespace idgen::pg::instagram_binding {
namespace {

constinit BackendSequencer sequencer{
    format_index("instagram"),
    {LaneSet::kShards, kInstagram.time(), SequenceSpan::spread_of(kInstagram), true},
    "Instagram IDs"};

std::int64_t next(std::uint32_t shard) {
    const BackendSequencer::Result drawn = sequencer.next(LaneSet::kShards, shard, kInstagram.max_sequence());
    return kInstagram.make(drawn.tick, shard, drawn.sequence);
}

std::int64_t next_of_configured_shard() {
    check_settings(Identity::shard);
    return next(static_cast<std::uint32_t>(settings.shard_id));
}

const TextGenerator as_text{"instagram",
                            [](const Format&) { return decimal_datum(next_of_configured_shard()); }};

}  // namespace

IDGEN_FUNCTION(instagram_id) {
    PG_RETURN_INT64(next_of_configured_shard());
}

IDGEN_FUNCTION(instagram_id_of_shard) {
    PG_RETURN_INT64(next(field_in_range("shard", PG_GETARG_INT64(0), 0, kInstagram.max_node(),
                                        "Reduce the value to your number of shards, as in user_id % 2000.")));
}

IDGEN_FUNCTION(instagram_timestamp) {
    return layout_timestamp(fcinfo, kInstagram);
}

IDGEN_FUNCTION(instagram_from_timestamp) {
    return layout_from_timestamp(fcinfo, kInstagram);
}

IDGEN_FUNCTION(instagram_parse) {
    const std::int64_t id = id_argument(fcinfo, kInstagram);
    return parse_result(fcinfo, kInstagram.time_of(id), integer_datum(kInstagram.node_of(id)),
                        integer_datum(kInstagram.sequence_of(id)));
}

IDGEN_FUNCTION(instagram_make) {
    return layout_make(fcinfo, kInstagram, "shard");
}

IDGEN_FUNCTION(instagram_shard) {
    return integer_datum(kInstagram.node_of(id_argument(fcinfo, kInstagram)));
}

// IPv6 is read in the same way, so that an IPv4 address keeps its shard when it arrives mapped into IPv6.
IDGEN_FUNCTION(instagram_shard_for) {
    inet* address = PG_GETARG_INET_PP(0);
    const unsigned char* end = ip_addr(address) + ip_addrsize(address);
    return integer_datum((std::uint32_t{end[-2]} << 8 | end[-1]) & kInstagram.max_node());
}

}  // namespace idgen::pg::instagram_binding
