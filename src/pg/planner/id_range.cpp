// `F_timestamp(id) >= t` becomes `id >= idgen_internal_id_bound('>=', t, ...)`, and `<=` likewise.
#include "pg/planner/id_range.hpp"

#include "pg/boundary/guard.hpp"
#include "pg/planner/id_bound.hpp"

namespace idgen::pg {

IdRange::IdRange(PlannerInfo* root, const TimeCall& call, const KeyOrder& order)
    : root_(root), call_(call), order_(order), format_(*call.family), time_(call.time) {
    if (call.layout != nullptr) {
        const auto layout = fixed_value<Layout>(call.layout->constvalue);
        const char* name = guarded([&] { return export_string(layout.to_text()); });
        format_ = layout_format(name, format_.family, layout);
    }
}

IdRange* IdRange::make(PlannerInfo* root, const TimeCall& call) {
    // The executor checks the right to call a function only if the plan still has it.
    const std::optional<KeyOrder> order =
        may_call_all(root, call.time) ? key_order(root, call) : std::nullopt;
    if (!order) {
        return nullptr;
    }
    auto* range = new (palloc(sizeof(IdRange))) IdRange{root, call, *order};
    // uuid_v7_parse raises an error where uuid_v7_timestamp gives NULL.
    if (IsA(call.time, FieldSelect) && call.family->name == "uuid_v7") {
        const Oid function = function_in(order->schema, "uuid_v7_timestamp", {UUIDOID});
        range->time_ = function_call(function, TIMESTAMPTZOID, call.function->args);
        return may_call(root, function) ? range : nullptr;
    }
    return range;
}

List* IdRange::conditions(const TimeFilter& filter) {
    if (filter.values == NIL) {
        return between(filter, filter.lower, filter.upper);
    }
    List* alternatives = NIL;
    for (Node* value : items(filter.values)) {
        List* range = between(filter, {">=", value}, {"<=", value});
        if (range == NIL) {
            return NIL;
        }
        alternatives = lappend(alternatives, make_ands_explicit(range));
    }
    return list_of(make_orclause(alternatives));
}

List* IdRange::between(const TimeFilter& filter, const Limit& lower, const Limit& upper) {
    List* conditions = NIL;
    for (const Limit& limit : {lower, upper}) {
        if (limit.value != nullptr) {
            Node* condition = compare_key(filter, limit);
            if (condition == nullptr) {
                return NIL;
            }
            conditions = lappend(conditions, condition);
        }
    }
    return conditions;
}

Node* IdRange::compare_key(const TimeFilter& filter, Limit limit) {
    const bool is_lower = (limit.comparison.front() == '>') != filter.is_reversed;
    Node* time = copy(limit.value);
    if (!filter.is_direct(exprType(time))) {
        if (!time_bound_) {
            static InternalFunction time_bound{"time_bound"};
            const Oid function = time_bound.find();
            time_bound_ = may_call(root_, function) ? function : InvalidOid;
        }
        List* arguments = list_concat(list_of(text_constant(limit.comparison), time), copy(filter.steps));
        if (*time_bound_ == InvalidOid || list_length(arguments) > FUNC_MAX_ARGS) {
            return nullptr;
        }
        time = function_call(*time_bound_, TIMESTAMPTZOID, arguments);
        limit.comparison = is_lower ? ">=" : "<=";
    } else if (exprType(filter.subject) == TIMESTAMPOID) {
        time = function_call(F_TIMEZONE_TEXT_TIMESTAMP, TIMESTAMPTZOID, list_of(text_constant("UTC"), time));
        time = IsA(limit.value, Const) ? eval_const_expressions(root_, time) : time;
    }
    Node* bound = id_bound(limit.comparison, time);
    if (bound == nullptr) {
        return nullptr;
    }
    if (IsA(bound, Const) && !as_constant(bound)) {
        return makeBoolConst(false, false);
    }
    const int16 strategy = is_lower ? BTGreaterEqualStrategyNumber : BTLessEqualStrategyNumber;
    return operator_call(btree_operator(order_.type, strategy), key(), bound, call_.key->varcollid);
}

Node* IdRange::id_bound(std::string_view comparison, Node* time) {
    const Oid type = exprType(time);
    if (type != TIMESTAMPTZOID && type != TIMESTAMPOID && type != DATEOID) {
        return nullptr;
    }
    std::optional<Oid>& function = id_bound_[type == TIMESTAMPTZOID ? 0 : type == TIMESTAMPOID ? 1 : 2];
    if (!function) {
        const Oid found =
            function_in(order_.schema, "idgen_internal_id_bound", {TEXTOID, type, TEXTOID, ANYELEMENTOID});
        function = may_call(root_, found) ? found : InvalidOid;
    }
    if (*function == InvalidOid) {
        return nullptr;
    }
    Node* bound = function_call(*function, order_.type,
                                list_of(text_constant(comparison), time, text_constant(format_.name),
                                        outermost(comparison.front() == '<')));
    return IsA(time, Const) ? eval_const_expressions(root_, bound) : bound;
}

Node* IdRange::guard(bool has_lower, bool has_upper) {
    // A constraint on text can let through what the format's parser refuses.
    if (order_.may_lack_time || (order_.type == TEXTOID && !call_.is_stored())) {
        return null_test(time_, IS_NOT_NULL);
    }
    // A stored time was read from its key without an error.
    if (call_.is_stored() || (has_lower && has_upper)) {
        return nullptr;
    }
    if (has_upper) {
        return format_.layout ? not_beyond(outermost(false), -1) : nullptr;
    }
    if (format_.layout && format_.layout->max_id() < PG_INT64_MAX) {
        return not_beyond(outermost(true), 1);
    }
    if (format_.time && format_.time->end_ms() > kTimestampEndMs) {
        Node* last = id_bound("<=", constant(TIMESTAMPTZOID, TimestampTzGetDatum(DT_NOEND)));
        return last != nullptr ? not_beyond(last, 1) : null_test(time_, IS_NOT_NULL);
    }
    return nullptr;
}

Node* IdRange::any_key() const {
    const Datum smallest = order_.type == INT8OID   ? Int64GetDatum(PG_INT64_MIN)
                           : order_.type == TEXTOID ? text_datum("")
                                                    : PointerGetDatum(palloc0(format_.bits / 8));
    return operator_call(btree_operator(order_.type, BTGreaterEqualStrategyNumber), key(),
                         constant(order_.type, smallest), call_.key->varcollid);
}

// `cmp(key, limit) <> side`, which the planner expects nearly every row to pass. It would take a plain
// comparison for the other end of a range, and expect few rows whenever the first end is a parameter.
Node* IdRange::not_beyond(Node* limit, int side) const {
    const Oid compare = lookup_type_cache(order_.type, TYPECACHE_CMP_PROC)->cmp_proc;
    return differs(function_call(compare, INT4OID, list_of(key(), limit)), side);
}

Node* IdRange::outermost(bool is_last) const {
    return constant(order_.type, outermost_id(order_.type, format_, order_.prefix, is_last));
}

Node* IdRange::key() const {
    Var* column = copy(call_.key);
    return column->vartype == order_.type ? node(column)
                                          : node(makeRelabelType(&column->xpr, order_.type, -1,
                                                                 column->varcollid, COERCE_IMPLICIT_CAST));
}

}  // namespace idgen::pg
