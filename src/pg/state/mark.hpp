// This database's durable mark (see core/sequencing/mark.hpp), shared among its backends.
#pragma once

#include "core/sequencing/mark.hpp"

namespace idgen::pg {

// Reads the stored mark and changes nothing, so it works on a standby.
Mark inspect_mark();

// Reads the stored mark, for a backend that is about to generate.
Mark open_mark();

// Returns the mark once it durably covers `time`.
Mark reserve_mark(UnixMs time);

}  // namespace idgen::pg
