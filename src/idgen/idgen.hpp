// The C++ library's one public header: #include <idgen/idgen.hpp>.
//
// The names that docs/library.md lists are the API. The headers below are internal: they can move, and any
// other name in them can change.
#pragma once

#include "core/formats/ksuid.hpp"
#include "core/formats/layout.hpp"
#include "core/formats/objectid.hpp"
#include "core/formats/smalltimeid.hpp"
#include "core/formats/snowcrystal.hpp"
#include "core/formats/timeid.hpp"
#include "core/formats/tsid.hpp"
#include "core/formats/typeid.hpp"
#include "core/formats/ulid.hpp"
#include "core/formats/uuid_v7.hpp"
#include "core/formats/xid.hpp"
#include "library/any_generator.hpp"
#include "library/errors.hpp"
#include "library/inspect.hpp"
#include "library/mark_file.hpp"
#include "library/random_generators.hpp"
#include "library/shard_generators.hpp"
#include "library/snowflake_generator.hpp"
#include "library/tail_generator.hpp"
#include "library/text.hpp"
