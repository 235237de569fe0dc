#include "pg/planner/time_call.hpp"

extern "C" {
#include <access/htup_details.h>
#include <access/transam.h>
#include <catalog/pg_proc.h>
#include <nodes/nodeFuncs.h>
#include <nodes/pathnodes.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace idgen::pg {
namespace {

bool is_our_support(Oid support) {
    if (support < FirstNormalObjectId) {
        return false;
    }
    FmgrInfo function;
    fmgr_info(support, &function);
    return function.fn_addr == idgen_time_support;
}

// A family's row in the table of formats is the one that has its name.
const Format* family_of(Oid function, std::string_view suffix) {
    std::string_view name = get_func_name(function);
    if (!name.ends_with(suffix)) {
        return nullptr;
    }
    name.remove_suffix(suffix.size());
    const FormatIndex index = format_index(name);
    return index != kCustomFormat && kFormats[index].family == name ? &kFormats[index] : nullptr;
}

}  // namespace

Var* as_column(Node* expression) {
    while (IsA(expression, RelabelType)) {
        expression = reinterpret_cast<Node*>(castNode(RelabelType, expression)->arg);
    }
    if (!IsA(expression, Var)) {
        return nullptr;
    }
    Var* column = castNode(Var, expression);
    return column->varlevelsup == 0 && column->varattno > 0 ? column : nullptr;
}

std::optional<TimeCall> as_time_call(Node* expression) {
    // A view's column stays wrapped after an outer join that could make it NULL has become an inner one.
    if (IsA(expression, PlaceHolderVar)) {
        const PlaceHolderVar* wrapper = castNode(PlaceHolderVar, expression);
        const std::optional<TimeCall> call = as_time_call(reinterpret_cast<Node*>(wrapper->phexpr));
        return call && wrapper->phlevelsup == 0 && !may_be_nulled(wrapper) &&
                       bms_is_member(call->key->varno, wrapper->phrels)
                   ? call
                   : std::nullopt;
    }
    const bool parsed = IsA(expression, FieldSelect) && castNode(FieldSelect, expression)->fieldnum == 1;
    if (parsed) {
        expression = reinterpret_cast<Node*>(castNode(FieldSelect, expression)->arg);
    }
    if (!IsA(expression, FuncExpr)) {
        return std::nullopt;
    }
    const FuncExpr* function = castNode(FuncExpr, expression);
    if (function->funcid < FirstNormalObjectId || function->args == NIL) {
        return std::nullopt;
    }
    Var* key = as_column(static_cast<Node*>(linitial(function->args)));
    if (key == nullptr || !is_our_support(get_func_support(function->funcid))) {
        return std::nullopt;
    }
    const Format* family = family_of(function->funcid, parsed ? "_parse" : "_timestamp");
    if (family == nullptr) {
        return std::nullopt;
    }
    Const* layout = nullptr;
    if (list_length(function->args) > 1) {
        // A NULL would have made the whole call a constant.
        if (!IsA(lsecond(function->args), Const)) {
            return std::nullopt;
        }
        layout = lsecond_node(Const, function->args);
    }
    return TimeCall{function, family, key, layout, get_func_namespace(function->funcid)};
}

Oid TimeCall::id_type() const {
    return exprType(static_cast<Node*>(linitial(function->args)));
}

Oid TimeCall::sibling(const char* suffix, Oid first) const {
    const char* name = psprintf("%s_%s", family->name.data(), suffix);
    return layout != nullptr ? function_in(schema, name, {first, layout->consttype})
                             : function_in(schema, name, {first});
}

Oid function_in(Oid schema, const char* name, std::initializer_list<Oid> arguments) {
    return GetSysCacheOid3(
        PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
        PointerGetDatum(buildoidvector(arguments.begin(), static_cast<int>(arguments.size()))),
        ObjectIdGetDatum(schema));
}

}  // namespace idgen::pg
