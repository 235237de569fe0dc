// The SQL functions that tell how the server stands.
#include "core/clock.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/monitor/diagnosis.hpp"
#include "pg/node/node.hpp"
#include "pg/shmem/shared.hpp"

extern "C" {
#include <catalog/pg_type.h>
#include <utils/array.h>
}

namespace idgen::pg {
namespace {

// Health is polled, so its time must not grow with the number of tables.
constexpr int kDefaultsForHealth = 100;

const char* source_name() {
    switch (node_source()) {
        case NodeSource::set:
            return "set";
        case NodeSource::leased:
            return "leased";
        case NodeSource::citus:
            return "citus";
        case NodeSource::automatic:
            break;
    }
    return automatic_node().is_zero() ? "default" : "automatic";
}

// An automatic node changes with each start, which whoever compares servers should know.
Datum generator_datum(std::optional<std::uint32_t> node) {
    const bool is_automatic = node_source() == NodeSource::automatic && node != 0U;
    return text_datum(psprintf("%s%s", generator_id(node), is_automatic ? " (automatic)" : ""));
}

}  // namespace

IDGEN_FUNCTION(node) {
    const auto layout = fixed_argument<Layout>(fcinfo, 0);
    const std::optional<std::uint32_t> node = layout.node_bits > 0 ? present_node(layout) : 0;
    return row_datum(fcinfo, {node ? integer_datum(*node) : Column{}, text_datum(source_name())});
}

IDGEN_FUNCTION(generator_id) {
    return generator_datum(present_node(kTwitter));
}

IDGEN_FUNCTION(server_findings) {
    struct State {
        TupleDesc type;
        Diagnosis diagnosis;
    };
    return set_result(
        fcinfo,
        [&] {
            return State{result_type(fcinfo), diagnose(INT_MAX)};
        },
        [](const State& state, std::uint64_t index) -> std::optional<Datum> {
            if (index >= state.diagnosis.size()) {
                return std::nullopt;
            }
            const Finding& finding = state.diagnosis[index];
            constexpr std::array kSeverities{"advice", "warning", "failure"};
            return row_datum(state.type, {text_datum(finding.code),
                                          text_datum(kSeverities[static_cast<std::size_t>(finding.severity)]),
                                          text_datum(finding.object), text_datum(finding.problem),
                                          text_datum(finding.hint)});
        });
}

IDGEN_FUNCTION(health) {
    Diagnosis diagnosis = diagnose(kDefaultsForHealth);
    // Another server would be no better for one table's trouble, so that is never more than a warning here.
    const std::size_t of_server = diagnosis.size();
    diagnosis.add_rows_of("partition_findings");
    diagnosis.add_rows_of("feed_findings");
    diagnosis.add_sentences_of("grant_problems");
    diagnosis.add_sentences_of("partition_problems");

    ArrayBuildState* problems = initArrayResult(TEXTOID, CurrentMemoryContext, false);
    bool failing = false;
    for (std::size_t i = 0; i < diagnosis.size(); ++i) {
        if (const Finding& finding = diagnosis[i]; finding.severity != Finding::Severity::advice) {
            accumArrayResult(problems, text_datum(finding.problem), false, TEXTOID, CurrentMemoryContext);
            failing = failing || (finding.severity == Finding::Severity::failure && i < of_server);
        }
    }
    const char* status = failing ? "failing" : problems->nelems > 0 ? "warning" : "healthy";
    return row_datum(fcinfo, {text_datum(status), generator_datum(diagnosis.node),
                              Int64GetDatum(diagnosis.clock_offset_ms),
                              Int64GetDatum((monotonic_us() - shared().started_us) / USECS_PER_SEC),
                              makeArrayResult(problems, CurrentMemoryContext)});
}

}  // namespace idgen::pg
