// Reads TableFacts from the catalog.
#pragma once

#include "pg/planner/table_facts.hpp"

namespace idgen::pg {

TableFacts read_facts(Oid table, List* descendants);

}  // namespace idgen::pg
