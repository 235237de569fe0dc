// Everything that the fixed-width ID types have in common. Each is stored as its raw bytes and ordered by
// them. sql/install/native_type.in declares these functions.
#pragma once

#include <cstring>

#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/boundary/version.hpp"
#include "pg/planner/boundary_note.hpp"

extern "C" {
#include <common/hashfn.h>
#include <libpq/pqformat.h>
#include <utils/sortsupport.h>
}

namespace idgen::pg {

template <class F, const Syntax& syntax>
struct NativeType {
    using Value = typename F::Value;

    static Value argument(FunctionCallInfo fcinfo, int index = 0) {
        return fixed_argument<Value>(fcinfo, index);
    }
    static Datum as_text(const Value& id) { return text_datum(view(F::to_text(id))); }

    static Datum in(FunctionCallInfo fcinfo) { return read(PG_GETARG_CSTRING(0), fcinfo->context); }
    static Datum from_text(FunctionCallInfo fcinfo) { return read(text_argument(fcinfo, 0), nullptr); }
    static Datum to_text(FunctionCallInfo fcinfo) { return as_text(argument(fcinfo)); }

    static Datum out(FunctionCallInfo fcinfo) {
        const auto text = F::to_text(argument(fcinfo));
        char* result = static_cast<char*>(palloc(text.size() + 1));
        *std::copy(text.begin(), text.end(), result) = '\0';
        PG_RETURN_CSTRING(result);
    }

    static Datum recv(FunctionCallInfo fcinfo) {
        auto* message = reinterpret_cast<StringInfo>(PG_GETARG_POINTER(0));
        const int size = message->len - message->cursor;
        return read_bytes({pq_getmsgbytes(message, size), static_cast<std::size_t>(size)},
                          ERRCODE_INVALID_BINARY_REPRESENTATION);
    }

    static Datum from_bytea(FunctionCallInfo fcinfo) {
        return read_bytes(text_argument(fcinfo, 0), ERRCODE_INVALID_TEXT_REPRESENTATION);
    }
    static Datum to_bytea(FunctionCallInfo fcinfo) { return bytea_datum(argument(fcinfo)); }

    static Datum cmp(FunctionCallInfo fcinfo) { PG_RETURN_INT32(order(fcinfo)); }
    static Datum eq(FunctionCallInfo fcinfo) { PG_RETURN_BOOL(order(fcinfo) == 0); }
    static Datum ne(FunctionCallInfo fcinfo) { PG_RETURN_BOOL(order(fcinfo) != 0); }
    static Datum lt(FunctionCallInfo fcinfo) { PG_RETURN_BOOL(order(fcinfo) < 0); }
    static Datum le(FunctionCallInfo fcinfo) { PG_RETURN_BOOL(order(fcinfo) <= 0); }
    static Datum gt(FunctionCallInfo fcinfo) { PG_RETURN_BOOL(order(fcinfo) > 0); }
    static Datum ge(FunctionCallInfo fcinfo) { PG_RETURN_BOOL(order(fcinfo) >= 0); }
    static Datum smaller(FunctionCallInfo fcinfo) { return PG_GETARG_DATUM(order(fcinfo) <= 0 ? 0 : 1); }
    static Datum larger(FunctionCallInfo fcinfo) { return PG_GETARG_DATUM(order(fcinfo) >= 0 ? 0 : 1); }

    // Hash indexes and partitions store these results, so they must never change. They equal uuid's and
    // bytea's.
    static Datum hash(FunctionCallInfo fcinfo) { return hash_any(argument(fcinfo).data(), F::kSize); }
    static Datum hash_extended(FunctionCallInfo fcinfo) {
        return hash_any_extended(argument(fcinfo).data(), F::kSize, static_cast<uint64>(PG_GETARG_INT64(1)));
    }

    static Datum sortsupport(FunctionCallInfo fcinfo) {
        auto* sort = reinterpret_cast<SortSupport>(PG_GETARG_POINTER(0));
        sort->comparator = [](Datum a, Datum b, SortSupport) { return compare(a, b); };
        if (sort->abbreviate && sizeof(Datum) == sizeof(std::uint64_t)) {
            sort->ssup_extra = nullptr;
            sort->abbrev_full_comparator = sort->comparator;
            sort->abbrev_converter = abbreviate;
            // Making a key costs next to nothing, so even one that seldom decides is not worth giving up.
            sort->abbrev_abort = [](int, SortSupport) { return false; };
            compare_as_unsigned(sort);
        }
        PG_RETURN_VOID();
    }

    static Datum timestamp(FunctionCallInfo fcinfo) { return time_datum(F::time_of(argument(fcinfo))); }
    static Datum from_timestamp(FunctionCallInfo fcinfo) {
        return noted_boundary(fcinfo, fixed_datum(F::boundary(time_argument(fcinfo, 0))));
    }

private:
    static Datum read(std::string_view text, Node* soft) {
        return fixed_datum(parsed_or_error(F::from_text(text), syntax, text, soft));
    }

    static Datum read_bytes(std::string_view bytes, int code) {
        if (bytes.size() != F::kSize) {
            ereport(ERROR, errcode(code), errmsg("invalid bytes for %s", syntax.name),
                    errdetail("Expected %zu bytes, not %zu.", F::kSize, bytes.size()),
                    errhint("Pass the ID's raw bytes, or pass its text as text."));
        }
        return fixed_datum(fixed_value<Value>(PointerGetDatum(bytes.data())));
    }

    // Two words that may overlap cover all the bytes.
    static int compare(Datum left, Datum right) {
        static_assert(F::kSize <= 16);
        const auto& a = *reinterpret_cast<const Value*>(DatumGetPointer(left));
        const auto& b = *reinterpret_cast<const Value*>(DatumGetPointer(right));
        const std::size_t offset = load_word(a, 0) != load_word(b, 0) ? 0 : F::kSize - 8;
        const std::uint64_t x = load_word(a, offset), y = load_word(b, offset);
        return (x > y) - (x < y);
    }

    static int order(FunctionCallInfo fcinfo) { return compare(PG_GETARG_DATUM(0), PG_GETARG_DATUM(1)); }

    static Datum abbreviate(Datum datum, SortSupport sort) {
        const auto id = fixed_value<Value>(datum);
        if (sort->ssup_extra == nullptr) {
            sort->ssup_extra = std::memcpy(MemoryContextAlloc(sort->ssup_cxt, sizeof id), &id, sizeof id);
        }
        return static_cast<Datum>(F::sort_key(id, *static_cast<const Value*>(sort->ssup_extra)));
    }
};

}  // namespace idgen::pg

#define IDGEN_FORWARD(name, Type, function) \
    IDGEN_FUNCTION(name##_##function) {     \
        return Type::function(fcinfo);      \
    }

// Defines the entry points idgen_<name>_* of a NativeType.
#define IDGEN_NATIVE_TYPE(name, Type)        \
    IDGEN_FORWARD(name, Type, in)            \
    IDGEN_FORWARD(name, Type, out)           \
    IDGEN_FORWARD(name, Type, recv)          \
    IDGEN_FORWARD(name, Type, from_text)     \
    IDGEN_FORWARD(name, Type, to_text)       \
    IDGEN_FORWARD(name, Type, from_bytea)    \
    IDGEN_FORWARD(name, Type, to_bytea)      \
    IDGEN_FORWARD(name, Type, cmp)           \
    IDGEN_FORWARD(name, Type, eq)            \
    IDGEN_FORWARD(name, Type, ne)            \
    IDGEN_FORWARD(name, Type, lt)            \
    IDGEN_FORWARD(name, Type, le)            \
    IDGEN_FORWARD(name, Type, gt)            \
    IDGEN_FORWARD(name, Type, ge)            \
    IDGEN_FORWARD(name, Type, smaller)       \
    IDGEN_FORWARD(name, Type, larger)        \
    IDGEN_FORWARD(name, Type, hash)          \
    IDGEN_FORWARD(name, Type, hash_extended) \
    IDGEN_FORWARD(name, Type, sortsupport)   \
    IDGEN_FORWARD(name, Type, timestamp)     \
    IDGEN_FORWARD(name, Type, from_timestamp)
