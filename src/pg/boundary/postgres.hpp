// The boundary between C++ and PostgreSQL. Every file in src/pg follows these rules:
//
// 1. ereport(ERROR) is a longjmp, and nearly any PostgreSQL function can raise one. It skips destructors,
//    so no object that has one may be alive across a call into PostgreSQL. Allocate with palloc.
// 2. An exception that reaches PostgreSQL takes the server down. Code that can throw, which includes all that
//    uses std::string or std::vector, runs inside guarded() (guard.hpp) and calls nothing of PostgreSQL's.
//
// Include this header before PostgreSQL's others, and put those inside extern "C".
#pragma once

// The standard library comes first, because PostgreSQL redefines printf and its relatives.
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// Symbols are hidden by default. Before version 16, PostgreSQL does not mark entry points as visible itself.
#define PGDLLEXPORT __attribute__((visibility("default")))

extern "C" {
#include <postgres.h>

#include <fmgr.h>
#include <funcapi.h>
#include <miscadmin.h>
#include <utils/builtins.h>
#include <utils/timestamp.h>
#if __has_include(<varatt.h>)
#include <varatt.h>
#endif
}

// version.hpp has the differences within this range.
#if PG_VERSION_NUM < 140000 || PG_VERSION_NUM >= 200000
#error "idgen supports PostgreSQL 14 to 19. For another major version, look for a newer release of idgen."
#endif

// Starts the definition of a function that SQL calls as 'idgen_<name>'.
#define IDGEN_FUNCTION(name)           \
    extern "C" {                       \
    PG_FUNCTION_INFO_V1(idgen_##name); \
    }                                  \
    extern "C" PGDLLEXPORT Datum idgen_##name([[maybe_unused]] PG_FUNCTION_ARGS)
