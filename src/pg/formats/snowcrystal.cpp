// The type snowcrystal and its family.
#include "pg/formats/generate.hpp"
#include "pg/formats/native_type.hpp"
#include "pg/formats/random.hpp"
#include "pg/node/backend_sequencer.hpp"
#include "pg/node/citus.hpp"
#include "pg/node/host_node.hpp"
#include "pg/settings/settings.hpp"

namespace idgen::pg::snowcrystal_binding {
namespace {

constexpr Syntax kSyntax{
    "SnowCrystal",
    "A SnowCrystal looks like 000PwXk3Qa00Gc5tR2mZ, and its case matters. For the form in "
    "standard Base64, use snowcrystal_from_base64url()."};
constexpr Syntax kBase64Syntax{"SnowCrystal in Base64", "For the default text form, cast to snowcrystal."};
constexpr auto kMaxSequence = static_cast<std::uint32_t>(low_bits(SnowCrystal::kSequenceBits));
constexpr unsigned kGroupBits = 32;
using Type = NativeType<SnowCrystal, kSyntax>;

constinit BackendSequencer sequencer{
    format_index("snowcrystal"), {LaneSet::kSnowCrystal, SnowCrystal::kTime, (kMaxSequence + 1) / 4, false}};

// The bits of the node that are fixed, and a mask of those that are random for each start.
struct NodePattern {
    std::uint64_t fixed = SnowCrystal::kMulticastBit;
    std::uint64_t random = low_bits(SnowCrystal::kNodeBits);
};

NodePattern node_pattern() {
    static NodePattern pattern;
    static std::uint64_t generation = 0;
    if (generation != backend.generation) [[unlikely]] {
        check_settings(Identity::snowcrystal_node);
        pattern = {};
        if (settings.snowcrystal_node_is_host()) {
            pattern = {host_node(), 0};
        } else if (*settings.snowcrystal_node != '\0') {
            pattern = {*SnowCrystal::node_from_text(settings.snowcrystal_node), 0};
        }
        // Citus servers can share a host or a setting, so a worker's node ends in its group.
        if (const std::optional<Cluster> cluster = citus_cluster(); cluster && cluster->group != 0) {
            pattern = {(pattern.fixed & ~low_bits(kGroupBits)) | SnowCrystal::kMulticastBit | cluster->group,
                       pattern.random & ~low_bits(kGroupBits)};
        }
        generation = backend.generation;
    }
    return pattern;
}

SnowCrystal::Value next() {
    const NodePattern node = node_pattern();
    const BackendSequencer::Result drawn = sequencer.next(LaneSet::kSnowCrystal, kMaxSequence);
    return SnowCrystal::make(drawn.tick, drawn.sequence,
                             node.fixed | (node.random & sequencer.session().secret()));
}

const TextGenerator as_text{"snowcrystal", [](const Format&) { return Type::as_text(next()); }};

}  // namespace

IDGEN_NATIVE_TYPE(snowcrystal, Type)

IDGEN_FUNCTION(snowcrystal) {
    return fixed_datum(next());
}

// The sequence and the node are one counter that each backend starts at random: 59 bits drawn afresh would be
// too few for a million IDs in a millisecond.
IDGEN_FUNCTION(snowcrystal_at) {
    static std::uint64_t counter = 0;
    const UnixMs time = time_in_range(time_argument(fcinfo, 0), SnowCrystal::kTime);
    counter = (counter == 0 ? random_bits() : counter + 1) | SnowCrystal::kMulticastBit;
    return counted(format_index("snowcrystal"),
                   fixed_datum(SnowCrystal::make(
                       time, counter >> SnowCrystal::kNodeBits & low_bits(SnowCrystal::kSequenceBits),
                       counter & low_bits(SnowCrystal::kNodeBits))));
}

IDGEN_FUNCTION(snowcrystal_make) {
    const UnixMs time = time_in_range(time_argument(fcinfo, 0), SnowCrystal::kTime);
    const std::uint32_t sequence = field_in_range("sequence", PG_GETARG_INT64(1), 0, kMaxSequence);
    return fixed_datum(SnowCrystal::make(
        time, sequence, SnowCrystal::node_of_address(fixed_argument<SnowCrystal::Address>(fcinfo, 2))));
}

IDGEN_FUNCTION(snowcrystal_parse) {
    const SnowCrystal::Value id = Type::argument(fcinfo);
    return parse_result(fcinfo, SnowCrystal::time_of(id), integer_datum(SnowCrystal::sequence(id)),
                        fixed_datum(SnowCrystal::address(id)));
}

IDGEN_FUNCTION(snowcrystal_to_base64url) {
    return text_datum(view(SnowCrystal::to_base64url(Type::argument(fcinfo))));
}

IDGEN_FUNCTION(snowcrystal_from_base64url) {
    const std::string_view text = text_argument(fcinfo, 0);
    return fixed_datum(parsed_or_error(SnowCrystal::from_base64url(text), kBase64Syntax, text));
}

}  // namespace idgen::pg::snowcrystal_binding
