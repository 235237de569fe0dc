// What the SQL functions of all 64-bit formats share.
#pragma once

#include "core/formats/layout.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/planner/boundary_note.hpp"

namespace idgen::pg {

inline constexpr Syntax kLayoutSyntax{
    "snowflake_layout",
    "Use a preset such as twitter, discord or js53, or a description such as "
    "'epoch=2025-01-01 time=41 node=10 sequence=12'."};

// Every generator calls this before it takes a layout.
inline const Layout& generated_layout(const Layout& layout) {
    if (!layout.can_generate()) [[unlikely]] {
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("IDs of this layout can be read, but not generated"),
            errhint("To generate IDs, use a layout with a tick of 1ms or 10ms and at most 48 bits of time."));
    }
    return layout;
}

inline std::int64_t id_in_range(std::int64_t id, const Layout& layout) {
    if (!layout.holds(id)) [[unlikely]] {
        report_out_of_range("ID", id, 0, layout.max_id(), "Check that the ID is of this format and layout.");
    }
    return id;
}

// These take the ID or the time from the first argument.

inline std::int64_t id_argument(FunctionCallInfo fcinfo, const Layout& layout) {
    return id_in_range(PG_GETARG_INT64(0), layout);
}

inline Datum layout_timestamp(FunctionCallInfo fcinfo, const Layout& layout) {
    return time_datum(layout.time_of(id_argument(fcinfo, layout)));
}

inline Datum layout_from_timestamp(FunctionCallInfo fcinfo, const Layout& layout) {
    return noted_boundary(fcinfo, Int64GetDatum(layout.boundary(time_argument(fcinfo, 0))));
}

// F_make(t, node, sequence).
inline Datum layout_make(FunctionCallInfo fcinfo, const Layout& layout, const char* node_name) {
    const UnixMs time = time_in_range(time_argument(fcinfo, 0), layout.time());
    const std::uint32_t node = field_in_range(node_name, PG_GETARG_INT64(1), 0, layout.max_node());
    return Int64GetDatum(
        layout.make(time, node, field_in_range("sequence", PG_GETARG_INT64(2), 0, layout.max_sequence())));
}

}  // namespace idgen::pg
