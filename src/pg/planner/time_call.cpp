#include "pg/planner/time_call.hpp"

#include "pg/boundary/catalog.hpp"
#include "pg/planner/key_order.hpp"
#include "pg/planner/table_facts.hpp"

extern "C" {
#include <catalog/pg_proc.h>
#include <optimizer/planmain.h>
#include <parser/parsetree.h>
#include <utils/syscache.h>
}

namespace idgen::pg {
namespace {

// The column that a function reads: as it is, or through the cast from text to ulid.
Var* key_of(const FuncExpr* function) {
    Node* argument = bare(item(function->args, 0));
    if (IsA(argument, FuncExpr) && list_length(Call{argument}.arguments) == 1) {
        const Call cast{argument};
        Var* column = as_column(cast[0]);
        return column != nullptr && exprType(cast[0]) == TEXTOID && cast.function >= FirstNormalObjectId &&
                       get_func_name(cast.function) == std::string_view{"ulid_from_text"} &&
                       get_func_namespace(cast.function) == get_func_namespace(function->funcid)
                   ? column
                   : nullptr;
    }
    return as_column(argument);
}

std::optional<TimeCall> as_function(Index source, Node* expression) {
    const bool parsed = IsA(expression, FieldSelect) && castNode(FieldSelect, expression)->fieldnum == 1;
    Node* call = parsed ? node(castNode(FieldSelect, expression)->arg) : expression;
    if (!IsA(call, FuncExpr)) {
        return std::nullopt;
    }
    FuncExpr* function = castNode(FuncExpr, call);
    if ((function->funcid < FirstNormalObjectId && function->funcid != kUuidExtractTimestamp) ||
        function->args == NIL) {
        return std::nullopt;
    }
    Var* key = key_of(function);
    if (key == nullptr || static_cast<Index>(key->varno) != source) {
        return std::nullopt;
    }
    const Format* family = function->funcid == kUuidExtractTimestamp
                               ? &kFormats[format_index("uuid_v7")]
                               : family_of(function->funcid, parsed ? "_parse" : "_timestamp");
    Node* layout = list_length(function->args) > 1 ? item(function->args, 1) : nullptr;
    if (family == nullptr || (layout != nullptr && !as_constant(layout))) {
        return std::nullopt;
    }
    return TimeCall{expression, function, family, key, castNode(Const, layout)};
}

std::optional<TimeCall> as_time_column(PlannerInfo* root, Var* column) {
    const RangeTblEntry* table = rt_fetch(column->varno, root->parse->rtable);
    if (table->rtekind != RTE_RELATION || !may_tell_of_time(table->relid) ||
        get_tle_by_resno(own_facts_of(table->relid).time_columns, column->varattno) == nullptr) {
        return std::nullopt;
    }
    const TargetEntry* defined = get_tle_by_resno(facts_of(root, table).time_columns, column->varattno);
    std::optional<TimeCall> call =
        defined != nullptr ? as_time_call(nullptr, 1, copy(node(defined->expr))) : std::nullopt;
    if (!call) {
        return call;
    }
    // An outer join makes the key NULL wherever it does the column.
    const Var stored = std::exchange(*call->key, *copy(column));
    call->key->varattno = call->key->varattnosyn = stored.varattno;
    call->key->varnosyn = static_cast<Index>(column->varno);
    call->key->vartype = stored.vartype;
    call->key->vartypmod = stored.vartypmod;
    call->key->varcollid = stored.varcollid;
    if (defined->resjunk && call->family->may_lack_time) {
        const std::optional<KeyOrder> order = key_order(root, *call);
        if (!order || order->may_lack_time) {
            return std::nullopt;
        }
    }
    call->time = node(column);
    return call;
}

bool is_utc(Node* zone) {
    const std::optional<Datum> name = as_constant(zone);
    const auto is = [&](const char* spelling) {
        return pg_strcasecmp(TextDatumGetCString(*name), spelling) == 0;
    };
    return name && (is("UTC") || is("Etc/UTC") || is("GMT"));
}

}  // namespace

std::optional<TimeCall> as_time_call(PlannerInfo* root, Index source, Node* expression) {
    expression = bare(expression);
    if (Var* column = as_column(expression)) {
        return is_time_type(column->vartype) && static_cast<Index>(column->varno) == source && root != nullptr
                   ? as_time_column(root, column)
                   : std::nullopt;
    }
    // A view's column stays wrapped after an outer join that could make it NULL has become an inner one.
    if (IsA(expression, PlaceHolderVar)) {
        const PlaceHolderVar* wrapper = castNode(PlaceHolderVar, expression);
        return wrapper->phlevelsup == 0 && !may_be_nulled(wrapper) &&
                       bms_is_member(static_cast<int>(source), wrapper->phrels)
                   ? as_time_call(root, source, node(wrapper->phexpr))
                   : std::nullopt;
    }
    // An ID's time is a whole millisecond, which timestamptz(3) keeps.
    const Call outer{expression};
    if (outer.function == F_TIMESTAMPTZ_TIMESTAMPTZ_INT4 || outer.function == F_TIMESTAMP_TIMESTAMP_INT4) {
        return DatumGetInt32(as_constant(outer[1]).value_or(0)) >= 3 ? as_time_call(root, source, outer[0])
                                                                     : std::nullopt;
    }
    if (outer.function == F_TIMEZONE_TEXT_TIMESTAMPTZ || outer.function == F_TIMEZONE_TEXT_TIMESTAMP) {
        return is_utc(outer[0]) ? as_time_call(root, source, outer[1]) : std::nullopt;
    }
    return as_function(source, expression);
}

// A family's row in the table of formats is the one that has its name.
const Format* family_of(Oid function, std::string_view suffix) {
    std::string_view name = reads_time(function) ? get_func_name(function) : "";
    if (!name.ends_with(suffix)) {
        return nullptr;
    }
    name.remove_suffix(suffix.size());
    const FormatIndex index = format_index(name);
    return index != kCustomFormat && kFormats[index].family == name ? &kFormats[index] : nullptr;
}

bool TimeCall::is_builtin() const {
    return function->funcid == kUuidExtractTimestamp;
}

Oid function_in(Oid schema, const char* name, std::initializer_list<Oid> arguments) {
    return GetSysCacheOid3(
        PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
        PointerGetDatum(buildoidvector(arguments.begin(), static_cast<int>(arguments.size()))),
        ObjectIdGetDatum(schema));
}

Oid InternalFunction::find() {
    if (known == InvalidOid || !SearchSysCacheExists1(PROCOID, ObjectIdGetDatum(known))) {
        known = internal_function(name);
    }
    return known;
}

bool may_call(PlannerInfo* root, Oid function) {
    if (function == InvalidOid) {
        return false;
    }
    root->glob->dependsOnRole = true;
    record_plan_function_dependency(root, function);
    return DatumGetBool(
        DirectFunctionCall2(has_function_privilege_id, ObjectIdGetDatum(function), text_datum("execute")));
}

bool may_call_all(PlannerInfo* root, Node* expression) {
    return !any_node(expression,
                     [&](Node* part) { return IsA(part, FuncExpr) && !may_call(root, Call{part}.function); });
}

bool reads_time(Oid function) {
    const Oid support = function >= FirstNormalObjectId ? get_func_support(function) : InvalidOid;
    if (support < FirstNormalObjectId) {
        return false;
    }
    FmgrInfo info;
    fmgr_info(support, &info);
    return info.fn_addr == idgen_time_support;
}

}  // namespace idgen::pg
