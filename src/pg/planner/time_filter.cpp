#include "pg/planner/time_filter.hpp"

#include "pg/planner/time_bound.hpp"

extern "C" {
#include <utils/array.h>
#include <utils/date.h>
}

namespace idgen::pg {
namespace {

// A longer list becomes one range, from its earliest value to its latest.
constexpr int kMostValues = 1000;

struct Parser {
    PlannerInfo* root;
    Index source;

    // Adds a step around those that the filter has.
    static std::optional<TimeFilter> with(std::optional<TimeFilter> filter, Step step,
                                          Node* argument = nullptr) {
        if (filter) {
            if (argument != nullptr) {
                filter->steps = lcons(argument, filter->steps);
                filter->inputs = lappend(filter->inputs, argument);
            }
            filter->steps = lcons(text_constant(kStepNames[static_cast<std::size_t>(step)]), filter->steps);
            filter->is_reversed = filter->is_reversed != (step == Step::until);
            filter->is_coarse = filter->is_coarse || step == Step::truncate || step == Step::year;
        }
        return filter;
    }

    static std::optional<TimeFilter> as_date(const std::optional<TimeFilter>& local) {
        return local ? with(local, Step::truncate, text_constant("day")) : local;
    }

    // extract(year FROM time) or date_part('year', time), which may be cast to an integer.
    std::optional<TimeFilter> year_of(Node* expression) const {
        const Call call{expression};
        switch (call.function) {
            case F_INT4_NUMERIC:
            case F_INT8_NUMERIC:
            case F_INT4_FLOAT8:
            case F_INT8_FLOAT8:
                return year_of(call[0]);
            case F_EXTRACT_TEXT_TIMESTAMPTZ:
            case F_EXTRACT_TEXT_TIMESTAMP:
            case F_EXTRACT_TEXT_DATE:
            case F_DATE_PART_TEXT_TIMESTAMPTZ:
            case F_DATE_PART_TEXT_TIMESTAMP:
                break;
            default:
                return std::nullopt;
        }
        const std::optional<Datum> unit = as_constant(call[0]);
        if (!unit || pg_strcasecmp(TextDatumGetCString(*unit), "year") != 0) {
            return std::nullopt;
        }
        const std::optional<TimeFilter> time = steps_of(call[1]);
        return with(exprType(call[1]) == TIMESTAMPTZOID ? with(time, Step::to_local) : time, Step::year);
    }

    // The filter, as yet without limits, if the expression only moves or coarsens an ID's time.
    std::optional<TimeFilter> steps_of(Node* expression) const {
        check_stack_depth();
        if (const std::optional<TimeCall> time = as_time_call(root, source, expression)) {
            return TimeFilter{*time, nullptr, NIL, false};
        }
        const Call call{bare(expression)};
        switch (call.function) {
            case F_TIMESTAMP_TIMESTAMPTZ:
            case kAtLocal:
                return with(steps_of(call[0]), Step::to_local);
            case F_TIMESTAMPTZ_TIMESTAMP:
            case F_TIMESTAMPTZ_DATE:
                return with(steps_of(call[0]), Step::to_instant);
            case F_TIMESTAMP_DATE:
                return steps_of(call[0]);
            case F_DATE_TIMESTAMP:
                return as_date(steps_of(call[0]));
            case F_DATE_TIMESTAMPTZ:
                return as_date(with(steps_of(call[0]), Step::to_local));
            case F_TIMEZONE_TEXT_TIMESTAMPTZ:
            case F_TIMEZONE_INTERVAL_TIMESTAMPTZ:
                return with(steps_of(call[1]), Step::to_local_in, call[0]);
            case F_TIMEZONE_TEXT_TIMESTAMP:
            case F_TIMEZONE_INTERVAL_TIMESTAMP:
                return with(steps_of(call[1]), Step::to_instant_in, call[0]);
            case F_DATE_TRUNC_TEXT_TIMESTAMP:
                return with(steps_of(call[1]), Step::truncate, call[0]);
            case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
                return with(with(with(steps_of(call[1]), Step::to_local), Step::truncate, call[0]),
                            Step::to_instant);
            case F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT:
                return with(
                    with(with(steps_of(call[1]), Step::to_local_in, call[2]), Step::truncate, call[0]),
                    Step::to_instant_in, call[2]);
            case F_TIMESTAMPTZ_PL_INTERVAL:
                return with(steps_of(call[0]), Step::plus, call[1]);
            case F_TIMESTAMPTZ_MI_INTERVAL:
                return with(steps_of(call[0]), Step::minus, call[1]);
            case F_TIMESTAMP_PL_INTERVAL:
            case F_DATE_PL_INTERVAL:
                return with(steps_of(call[0]), Step::local_plus, call[1]);
            case F_TIMESTAMP_MI_INTERVAL:
            case F_DATE_MI_INTERVAL:
                return with(steps_of(call[0]), Step::local_minus, call[1]);
            case F_TIMESTAMPTZ_MI:
            case F_TIMESTAMP_MI:
                if (const auto since = with(steps_of(call[0]), Step::since, call[1])) {
                    return since;
                }
                return with(steps_of(call[1]), Step::until, call[0]);
            default:
                return year_of(expression);
        }
    }

    // The subject of a comparison with a value of the given type. PostgreSQL compares an instant with a local
    // time or a date by making an instant of that.
    std::optional<TimeFilter> subject_of(Node* subject, Oid value_type) const {
        std::optional<TimeFilter> filter = steps_of(subject);
        if (!filter) {
            return filter;
        }
        filter->subject = subject;
        const bool is_instant = exprType(subject) == TIMESTAMPTZOID;
        if (is_instant == (value_type == TIMESTAMPTZOID) || (is_instant && filter->steps == NIL)) {
            return filter;
        }
        return with(filter, is_instant ? Step::to_local : Step::to_instant);
    }

    // 0 unless the operator is one of the built-in comparisons of the subject's type.
    static int strategy_of(Oid op, const TimeFilter& filter) {
        return get_op_opfamily_strategy(op, btree_family(getBaseType(exprType(filter.subject))));
    }

    // A value of a domain is relabelled, so its expression has the operator's type.
    std::optional<TimeFilter> comparison(Oid op, Node* left, Node* right, bool includes_bound) const {
        for (const bool is_left : {true, false}) {
            Node* value = is_left ? right : left;
            std::optional<TimeFilter> filter = subject_of(is_left ? left : right, exprType(value));
            const int strategy = filter ? strategy_of(op, *filter) : 0;
            if (strategy == 0) {
                continue;
            }
            const bool is_strict =
                !includes_bound && (strategy == BTLessStrategyNumber || strategy == BTGreaterStrategyNumber);
            filter->is_equality = strategy == BTEqualStrategyNumber;
            if (filter->is_equality || (strategy > BTEqualStrategyNumber) == is_left) {
                filter->lower = {is_strict ? ">" : ">=", value};
            }
            if (filter->is_equality || (strategy < BTEqualStrategyNumber) == is_left) {
                filter->upper = {is_strict ? "<" : "<=", value};
            }
            filter->inputs = lappend(filter->inputs, value);
            filter->is_exact = !includes_bound && filter->is_direct(exprType(value));
            return filter;
        }
        return std::nullopt;
    }

    // The elements of an array, if they are known and few.
    static List* elements_of(Node* array) {
        if (IsA(array, ArrayExpr)) {
            const ArrayExpr* written = castNode(ArrayExpr, array);
            return !written->multidims && list_length(written->elements) <= kMostValues ? written->elements
                                                                                        : NIL;
        }
        List* elements = NIL;
        if (const std::optional<Datum> known = as_constant(array)) {
            ArrayType* values = DatumGetArrayTypeP(*known);
            ArrayIterator iterator = array_create_iterator(values, 0, nullptr);
            Datum value = 0;
            for (bool is_null = false; array_iterate(iterator, &value, &is_null);) {
                if (list_length(elements) == kMostValues) {
                    return NIL;
                }
                elements = is_null ? elements : lappend(elements, constant(ARR_ELEMTYPE(values), value));
            }
        }
        return elements;
    }

    std::optional<TimeFilter> membership(const ScalarArrayOpExpr* test) const {
        Node* array = item(test->args, 1);
        if (!test->useOr || !steps_of(item(test->args, 0))) {
            return std::nullopt;
        }
        const Oid type = get_element_type(exprType(array));
        std::optional<TimeFilter> filter = subject_of(item(test->args, 0), type);
        if (!filter || strategy_of(test->opno, *filter) != BTEqualStrategyNumber || type == InvalidOid ||
            type != getBaseType(type)) {
            return std::nullopt;
        }
        filter->values = elements_of(array);
        if (filter->values == NIL) {
            filter->lower = {">=", array};
            filter->upper = {"<=", array};
            if (filter->steps == NIL && type != TIMESTAMPTZOID &&
                exprType(filter->subject) == TIMESTAMPTZOID) {
                filter = with(filter, Step::to_local);
            }
        }
        filter->inputs = lappend(filter->inputs, array);
        filter->is_equality = true;
        filter->is_exact = filter->values != NIL && filter->is_direct(type);
        return filter;
    }

    // `CASE WHEN lower_inf(range) THEN '-infinity' ELSE lower(range) END`, which is NULL for an empty range.
    Node* end_of(Node* range, Oid type, Oid is_open, Oid end, bool is_upper) const {
        CaseWhen* open = makeNode(CaseWhen);
        open->expr = expr(function_call(is_open, BOOLOID, list_of(copy(range))));
        open->result =
            expr(constant(type, type == DATEOID ? DateADTGetDatum(is_upper ? DATEVAL_NOEND : DATEVAL_NOBEGIN)
                                                : TimestampGetDatum(is_upper ? DT_NOEND : DT_NOBEGIN)));
        CaseExpr* choice = makeNode(CaseExpr);
        choice->casetype = type;
        choice->args = list_of(open);
        choice->defresult = expr(function_call(end, type, list_of(copy(range))));
        choice->location = open->location = -1;
        return IsA(range, Const) ? eval_const_expressions(root, node(choice)) : node(choice);
    }

    // Whether every range of the expression leaves out its upper end.
    static bool excludes_upper(Node* range) {
        if (IsA(range, Const)) {
            Node* includes = function_call(F_UPPER_INC_ANYRANGE, BOOLOID, list_of(range));
            return as_constant(eval_const_expressions(nullptr, includes)) == BoolGetDatum(false);
        }
        const Call call{range};
        const bool is_made = call.function == F_TSTZRANGE_TIMESTAMPTZ_TIMESTAMPTZ_TEXT ||
                             call.function == F_TSRANGE_TIMESTAMP_TIMESTAMP_TEXT;
        return exprType(range) == DATERANGEOID || call.function == F_TSTZRANGE_TIMESTAMPTZ_TIMESTAMPTZ ||
               call.function == F_TSRANGE_TIMESTAMP_TIMESTAMP ||
               (is_made && equal(call[2], text_constant("[)")));
    }

    // A range type of the user's could order its times in another way.
    std::optional<TimeFilter> containment(Node* element, Node* range) const {
        const Oid type = exprType(range);
        const bool is_multi =
            type == TSTZMULTIRANGEOID || type == TSMULTIRANGEOID || type == DATEMULTIRANGEOID;
        if (!is_multi && type != TSTZRANGEOID && type != TSRANGEOID && type != DATERANGEOID) {
            return std::nullopt;
        }
        const Oid time_type = exprType(element);
        std::optional<TimeFilter> filter = subject_of(element, time_type);
        if (filter) {
            filter->lower = {
                ">=", end_of(range, time_type, is_multi ? F_LOWER_INF_ANYMULTIRANGE : F_LOWER_INF_ANYRANGE,
                             is_multi ? F_LOWER_ANYMULTIRANGE : F_LOWER_ANYRANGE, false)};
            filter->upper = {
                !is_multi && excludes_upper(range) ? "<" : "<=",
                end_of(range, time_type, is_multi ? F_UPPER_INF_ANYMULTIRANGE : F_UPPER_INF_ANYRANGE,
                       is_multi ? F_UPPER_ANYMULTIRANGE : F_UPPER_ANYRANGE, true)};
            filter->inputs = lappend(filter->inputs, range);
        }
        return filter;
    }
};

}  // namespace

std::optional<TimeFilter> as_time_filter(PlannerInfo* root, Index source, Node* condition) {
    const Parser parser{root, source};
    if (IsA(condition, ScalarArrayOpExpr)) {
        return parser.membership(castNode(ScalarArrayOpExpr, condition));
    }
    // `(time, id) < (t, i)` holds only where `time <= t` does.
    if (IsA(condition, RowCompareExpr)) {
        const RowCompareExpr* rows = castNode(RowCompareExpr, condition);
        return parser.comparison(linitial_oid(rows->opnos), item(rows->largs, 0), item(rows->rargs, 0), true);
    }
    const Call call{condition};
    if (call.function == F_ELEM_CONTAINED_BY_RANGE || call.function == F_ELEM_CONTAINED_BY_MULTIRANGE) {
        return parser.containment(call[0], call[1]);
    }
    if (call.function == F_RANGE_CONTAINS_ELEM || call.function == F_MULTIRANGE_CONTAINS_ELEM) {
        return parser.containment(call[1], call[0]);
    }
    return is_opclause(condition) && list_length(call.arguments) == 2
               ? parser.comparison(castNode(OpExpr, condition)->opno, call[0], call[1], false)
               : std::nullopt;
}

}  // namespace idgen::pg
