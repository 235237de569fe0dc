// The smalltimeid family.
#include "pg/formats/smalltimeid.hpp"

#include "pg/formats/backdated.hpp"
#include "pg/formats/generate.hpp"
#include "pg/formats/layout.hpp"
#include "pg/formats/random.hpp"
#include "pg/node/backend_sequencer.hpp"
#include "pg/settings/settings.hpp"

extern "C" {
#include <mb/pg_wchar.h>
}

namespace idgen::pg {
namespace {

Layout layout_for(std::int64_t shard_count) {
    return SmallTimeId::layout(field_in_range("shard count", shard_count, 1, SmallTimeId::kMaxShardCount));
}

}  // namespace

SmallTimeIdShard SmallTimeIdShard::of(std::int64_t shard, std::int64_t shard_count) {
    const Layout layout = layout_for(shard_count);
    return {layout, field_in_range("shard", shard, 0, shard_count - 1,
                                   "The shard must be below the shard count. Without arguments, they are "
                                   "idgen.shard_id and idgen.shard_count.")};
}

SmallTimeIdShard SmallTimeIdShard::configured() {
    check_settings(Identity::shard);
    return of(settings.shard_id, settings.shard_count);
}

namespace smalltimeid_binding {
namespace {

constexpr FormatIndex kFormat = format_index("smalltimeid");
constexpr Layout kWhole = SmallTimeId::layout();
constexpr Syntax kHexSyntax{"SmallTimeId", "Its text is 16 hex digits, such as 609c2cf98dc9fa21."};

constinit BackendSequencer sequencer{
    kFormat, {LaneSet::kSmallTimeId, kWhole.time(), SequenceSpan::spread_of(kWhole), false}, "SmallTimeIds"};

std::int64_t next(const SmallTimeIdShard& shard) {
    const std::uint32_t last = SmallTimeId::first_backdated_counter(shard.layout) - 1;
    const BackendSequencer::Result drawn = sequencer.next(LaneSet::kSmallTimeId, shard.index, last);
    return shard.layout.make(drawn.tick, shard.index, drawn.sequence);
}

Datum with_bits(FunctionCallInfo fcinfo, std::uint64_t bits) {
    return Int64GetDatum(kWhole.make(time_in_range(time_argument(fcinfo, 0), kWhole.time()), 0, bits));
}

const TextGenerator as_text{
    "smalltimeid", [](const Format&) { return decimal_datum(next(SmallTimeIdShard::configured())); }};

}  // namespace

IDGEN_FUNCTION(smalltimeid) {
    PG_RETURN_INT64(next(PG_NARGS() == 0 ? SmallTimeIdShard::configured()
                                         : SmallTimeIdShard::of(PG_GETARG_INT64(0), PG_GETARG_INT64(1))));
}

IDGEN_FUNCTION(smalltimeid_at) {
    const SmallTimeIdShard shard = PG_NARGS() == 1
                                       ? SmallTimeIdShard::configured()
                                       : SmallTimeIdShard::of(PG_GETARG_INT64(1), PG_GETARG_INT64(2));
    return backdated_id(fcinfo, format_index("smalltimeid"),
                        BackdatedSpace::upper_half(shard.layout, shard.index));
}

IDGEN_FUNCTION(smalltimeid_make) {
    return with_bits(fcinfo,
                     field_in_range("distinguishing value", PG_GETARG_INT64(1), 0, kWhole.max_sequence()));
}

IDGEN_FUNCTION(smalltimeid_hashed) {
    const std::string_view text = text_argument(fcinfo, 1);
    const char* utf8 = pg_server_to_any(text.data(), static_cast<int>(text.size()), PG_UTF8);
    return with_bits(fcinfo, SmallTimeId::hash(utf8 == text.data() ? text : utf8));
}

IDGEN_FUNCTION(smalltimeid_random) {
    return counted(kFormat, with_bits(fcinfo, random_bits() & kWhole.max_sequence()));
}

IDGEN_FUNCTION(smalltimeid_timestamp) {
    return layout_timestamp(fcinfo, kWhole);
}

IDGEN_FUNCTION(smalltimeid_from_timestamp) {
    return layout_from_timestamp(fcinfo, kWhole);
}

IDGEN_FUNCTION(smalltimeid_parse) {
    const std::int64_t id = id_argument(fcinfo, kWhole);
    const Datum distinguishing = integer_datum(kWhole.sequence_of(id));
    if (PG_NARGS() == 1) {
        return parse_result(fcinfo, kWhole.time_of(id), distinguishing);
    }
    const Layout layout = layout_for(PG_GETARG_INT64(1));
    return parse_result(fcinfo, layout.time_of(id), distinguishing, integer_datum(layout.node_of(id)),
                        integer_datum(layout.sequence_of(id)));
}

IDGEN_FUNCTION(smalltimeid_to_hex) {
    return text_datum(view(SmallTimeId::to_text(id_argument(fcinfo, kWhole))));
}

IDGEN_FUNCTION(smalltimeid_from_hex) {
    const std::string_view text = text_argument(fcinfo, 0);
    PG_RETURN_INT64(id_in_range(parsed_or_error(SmallTimeId::from_text(text), kHexSyntax, text), kWhole));
}

}  // namespace smalltimeid_binding
}  // namespace idgen::pg
