#include "pg/planner/encoding.hpp"

#include "pg/boundary/guard.hpp"
#include "pg/planner/time_call.hpp"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/pg_language.h>
#include <catalog/pg_namespace.h>
#include <catalog/pg_proc.h>
#include <rewrite/rewriteHandler.h>
#include <utils/rel.h>
}

namespace idgen::pg {
namespace {

// A layout that is not a constant leaves the encoding unknown.
std::optional<Encoding> with_argument(const Format& family, const Call& call, int place, Oid schema) {
    Encoding encoding{&family, family.layout, nullptr, schema};
    const bool is_given = list_length(call.arguments) > place;
    const std::optional<Datum> value = is_given ? as_constant(call[place]) : std::nullopt;
    if (is_given && family.name == "snowflake") {
        if (!value) {
            return std::nullopt;
        }
        encoding.layout = fixed_value<Layout>(*value);
    } else if (value && family.takes_prefix) {
        encoding.prefix = TextDatumGetCString(*value);
    }
    return encoding;
}

// A function of the user's can have a generator's name and schema, but it is not written in C.
const Format* generated_by(Oid function, Oid schema) {
    HeapTuple row = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));
    const auto* found = row != nullptr ? reinterpret_cast<Form_pg_proc>(GETSTRUCT(row)) : nullptr;
    const bool is_builtin = function < FirstNormalObjectId;
    if (found == nullptr ||
        !(is_builtin || (found->pronamespace == schema && found->prolang == ClanguageId))) {
        return nullptr;
    }
    const std::string_view start =
        psprintf(";%s%s(", is_builtin ? "pg_catalog." : "", NameStr(found->proname));
    for (const Format& format : kFormats) {
        if (format.generators.starts_with(start.substr(1)) ||
            format.generators.find(start) != std::string_view::npos) {
            return &format;
        }
    }
    return nullptr;
}

const char* text_of(const Layout& layout) {
    return guarded([&] { return export_string(layout.to_text()); });
}

}  // namespace

const char* Encoding::call(const char* suffix, const char* argument) const {
    const char* other = layout != family->layout ? text_of(*layout) : prefix;
    const bool takes_other = other != nullptr && (layout || suffix == std::string_view{"_from_timestamp"});
    return psprintf("%s%s(%s%s%s)", family->name.data(), suffix, argument, takes_other ? ", " : "",
                    takes_other ? quote_literal_cstr(other) : "");
}

const char* Encoding::name() const {
    return layout != family->layout ? text_of(*layout)
           : prefix != nullptr
               ? psprintf("%s with the prefix %s", family->name.data(), quote_literal_cstr(prefix))
               : family->name.data();
}

std::optional<Encoding> encoding_of(Node* expression, std::string_view suffix) {
    const Format* family = IsA(expression, FuncExpr) ? family_of(Call{expression}.function, suffix) : nullptr;
    return family != nullptr
               ? with_argument(*family, Call{expression}, 1, get_func_namespace(Call{expression}.function))
               : std::nullopt;
}

std::optional<Encoding> default_encoding(Oid table, AttrNumber column, Oid schema) {
    Relation relation = table_open(table, NoLock);
    Node* value = build_column_default(relation, column);
    table_close(relation, NoLock);
    if (value == nullptr) {
        return std::nullopt;
    }
    // This fills in arguments, and replaces a function of the user's that only calls a generator.
    if (any_node(value, [](Node* part) { return Call{part}.function >= FirstNormalObjectId; })) {
        value = eval_const_expressions(nullptr, value);
    }
    // idgen_adopt keeps the epoch of an Instagram function by adding a constant to the time field.
    const Call sum{uncast(value)};
    const std::optional<Datum> added = sum.function == F_INT8PL ? as_constant(sum[1]) : std::nullopt;
    const Call generator = added ? Call{sum[0]} : sum;
    const Format* format =
        generator.function != InvalidOid ? generated_by(generator.function, schema) : nullptr;
    std::optional<Encoding> encoding =
        format != nullptr ? with_argument(*format, generator, 0, schema) : std::nullopt;
    if (encoding && added) {
        const std::int64_t tick = std::int64_t{1} << kInstagram.time_shift();
        if (encoding->layout != kInstagram || DatumGetInt64(*added) % tick != 0) {
            return std::nullopt;
        }
        encoding->family = &kFormats[format_index("snowflake")];
        encoding->layout->epoch_ms -= DatumGetInt64(*added) / tick;
    }
    return encoding;
}

Node* uncast(Node* expression) {
    for (;;) {
        expression = bare(expression);
        if (IsA(expression, CoerceViaIO)) {
            expression = node(castNode(CoerceViaIO, expression)->arg);
        } else if (IsA(expression, CoerceToDomain)) {
            expression = node(castNode(CoerceToDomain, expression)->arg);
        } else if (!IsA(expression, FuncExpr) || Call{expression}.arguments == NIL) {
            return expression;
        } else {
            const FuncExpr* call = castNode(FuncExpr, expression);
            const std::string_view name =
                call->funcid >= FirstNormalObjectId ? get_func_name(call->funcid) : "";
            if (call->funcformat != COERCE_EXPLICIT_CAST && call->funcformat != COERCE_IMPLICIT_CAST &&
                name != "ulid_to_uuid" && name != "ulid_from_uuid") {
                return expression;
            }
            expression = item(call->args, 0);
        }
    }
}

}  // namespace idgen::pg
