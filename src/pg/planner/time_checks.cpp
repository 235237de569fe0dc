#include "pg/planner/time_checks.hpp"

#include "pg/planner/statement.hpp"
#include "pg/planner/time_call.hpp"
#include "pg/planner/time_uses.hpp"
#include "pg/settings/settings.hpp"

extern "C" {
#include <parser/parse_coerce.h>
#include <tcop/pquery.h>
}

namespace idgen::pg {
namespace {

constexpr const char* kWayOut =
    "If you mean it, run SET LOCAL idgen.check_time_filters = off in the same transaction.";
constexpr int kCheckLocation = -3;

// A restore builds indexes and refreshes materialized views, which PostgreSQL runs as restricted operations.
bool is_maintenance() {
    return InSecurityRestrictedOperation() &&
           (ActivePortal == nullptr || ActivePortal->commandTag != CMDTAG_CREATE_MATERIALIZED_VIEW);
}

bool agree(const Encoding& made, const TimeUse& use) {
    const Encoding& read = use.encoding;
    if (!made.family->time || made.layout.has_value() != read.layout.has_value()) {
        return false;
    }
    if (made.layout) {
        return made.layout->epoch_ms == read.layout->epoch_ms &&
               made.layout->tick_ms == read.layout->tick_ms &&
               made.layout->time_shift() == read.layout->time_shift();
    }
    if (use.is_boundary && type_is_collatable(exprType(use.key))) {
        return made.family == read.family && (made.prefix == nullptr || read.prefix == nullptr ||
                                              std::strcmp(made.prefix, read.prefix) == 0);
    }
    // A UUIDv7 is a valid ULID of the same time, but not the other way round.
    const TimeRange& ours = *made.family->time;
    const TimeRange& theirs = *read.family->time;
    return ours.first_ms == theirs.first_ms && ours.tick_ms == theirs.tick_ms && ours.ticks == theirs.ticks &&
           (made.family->may_lack_time || !read.family->may_lack_time);
}

[[noreturn]] void refuse(const Encoding& made, const TimeUse& use) {
    const char* column = get_attname(use.table, use.column, false);
    const char* advice =
        !made.family->time ? "Its IDs are random, so go by a timestamp column."
        : use.is_boundary  ? psprintf("Write %s instead.", made.call("_from_timestamp", "..."))
                           : psprintf("Write %s instead.", made.call("_timestamp", quote_identifier(column)));
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("column \"%s\" of table \"%s\" holds format \"%s\", not \"%s\"", column,
                   get_rel_name(use.table), made.name(), use.encoding.name()),
            errdetail("The column's default makes IDs of that format, and %s takes them for another.",
                      use.key != nullptr ? "the query" : "a time column that the query filters on"),
            errhint("%s %s", advice, kWayOut));
}

// Reads each column's default once, however many conditions there are.
class Defaults {
public:
    // The encoding that the keys really have. Reading a random UUID's time gives NULL, which misleads only a
    // filter.
    Encoding check(const TimeUse& use, bool is_filter) {
        if (use.table != InvalidOid && (use.table != table_ || use.column != column_)) {
            table_ = use.table;
            column_ = use.column;
            made_ = default_encoding(table_, column_, use.encoding.schema);
        }
        if (use.table == InvalidOid || !made_) {
            return use.encoding;
        }
        if (agree(*made_, use)) {
            return *made_;
        }
        if (!is_maintenance() && (is_filter || made_->family->time || !use.encoding.family->may_lack_time)) {
            refuse(*made_, use);
        }
        return use.encoding;
    }

private:
    Oid table_ = InvalidOid;
    AttrNumber column_ = InvalidAttrNumber;
    std::optional<Encoding> made_;
};

bool changes_rows(const Query* query) {
    return (query->commandType != CMD_SELECT && query->commandType != CMD_INSERT) ||
           (query->hasModifyingCTE && any_of<CommonTableExpr>(query->cteList, [](const CommonTableExpr* cte) {
                return changes_rows(castNode(Query, cte->ctequery));
            }));
}

bool changes_rows(const PlannerInfo* root) {
    return root != nullptr && (changes_rows(root->parse) || changes_rows(root->parent_root));
}

Node* cast_to(Oid type, Node* value) {
    return coerce_to_target_type(nullptr, copy(value), exprType(value), type, -1, COERCION_EXPLICIT,
                                 COERCE_IMPLICIT_CAST, -1);
}

// The condition that a row's key holds no time, and the SQL for its opposite.
struct Timeless {
    Node* condition = nullptr;  // null if every key holds one, or if nothing tells
    const char* opposite = nullptr;
};

Timeless timeless(const TimeUse& use, const Encoding& held) {
    const char* name =
        use.table != InvalidOid ? quote_identifier(get_attname(use.table, use.column, false)) : "id";
    const char* beyond_serials = psprintf("%s >= " INT64_FORMAT, name, static_cast<int64>(kSerialLimit));
    const auto compare = [](Node* value, int16 strategy, Node* bound) {
        return operator_call(btree_operator(exprType(bound), strategy), copy(value), bound);
    };
    if (use.key == nullptr) {
        return {use.last_serial_time != nullptr
                    ? compare(use.expression, BTLessEqualStrategyNumber, use.last_serial_time)
                    : nullptr,
                beyond_serials};
    }
    if (held.layout) {
        Node* number = held.layout->holds(kSerialLimit) ? cast_to(INT8OID, use.key) : nullptr;
        if (number == nullptr) {
            return {};
        }
        Node* is_small =
            compare(number, BTLessStrategyNumber, constant(INT8OID, Int64GetDatum(kSerialLimit)));
        Node* is_large =
            compare(number, BTGreaterStrategyNumber, constant(INT8OID, Int64GetDatum(held.layout->max_id())));
        const bool has_room_above = held.layout->max_id() < PG_INT64_MAX;
        return {has_room_above ? node(make_orclause(list_of(is_small, is_large))) : is_small, beyond_serials};
    }
    // Where the format's own function reads the key, it gives NULL or raises an error by itself.
    const Oid stored = getBaseType(exprType(uncast(use.key)));
    const bool is_text = type_is_collatable(stored);
    if (!(is_text || (stored == UUIDOID && held.family->may_lack_time)) ||
        (!use.is_boundary && held.family == use.encoding.family)) {
        return {};
    }
    const Oid type =
        held.family->sql_type == "text" ? TEXTOID
        : held.family->sql_type == "uuid"
            ? UUIDOID
            : GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(held.family->sql_type.data()),
                              ObjectIdGetDatum(held.schema));
    const Oid function = function_in(held.schema, psprintf("%s_timestamp", held.family->name.data()), {type});
    Node* id = function != InvalidOid ? cast_to(type, uncast(use.key)) : nullptr;
    return {
        id != nullptr ? null_test(function_call(function, TIMESTAMPTZOID, list_of(id)), IS_NULL) : nullptr,
        psprintf("%s IS NOT NULL", held.call("_timestamp", name))};
}

// The conditions under which a row passes by its time: it passes, and would not if the time were NULL.
List* blame(Node* condition, const List* uses) {
    Node* without = eval_const_expressions(
        nullptr, replaced(condition, [&](Node* part) {
            const bool is_use =
                any_of<TimeUse>(uses, [&](const TimeUse* use) { return use->expression == part; });
            return is_use ? node(makeNullConst(exprType(part), -1, InvalidOid)) : nullptr;
        }));
    BooleanTest* fails = makeNode(BooleanTest);
    fails->arg = expr(without);
    fails->booltesttype = IS_NOT_TRUE;
    fails->location = -1;
    return list_of(copy(condition), fails);
}

// `CASE WHEN ... THEN refuse_timeless_key(...) ELSE 1 END <> 0`, which the planner expects every row to pass.
Node* row_check(Oid function, const TimeUse& use, const Timeless& test, List* conditions) {
    const char* column = use.table != InvalidOid
                             ? psprintf("%s.%s", quote_identifier(get_rel_name(use.table)),
                                        quote_identifier(get_attname(use.table, use.column, false)))
                             : "the key";
    CaseWhen* arm = makeNode(CaseWhen);
    arm->expr = make_andclause(lcons(test.condition, list_copy(conditions)));
    arm->result = expr(function_call(function, INT4OID,
                                     list_of(copy(use.key != nullptr ? use.key : use.expression),
                                             text_constant(column), text_constant(test.opposite))));
    CaseExpr* choice = makeNode(CaseExpr);
    choice->casetype = INT4OID;
    choice->args = list_of(arm);
    choice->defresult = expr(constant(INT4OID, Int32GetDatum(1)));
    choice->location = arm->location = -1;
    Node* check = differs(node(choice), 0);
    castNode(OpExpr, check)->location = kCheckLocation;
    return check;
}

bool is_row_check(Node* condition) {
    return IsA(condition, OpExpr) && castNode(OpExpr, condition)->location == kCheckLocation;
}

}  // namespace

void check_output(PlannerInfo* root, Index source) {
    if (settings.check_time_filters) {
        const Query* query = root->parse;
        List* output = list_of(root->processed_tlist, query->havingQual, query->returningList);
        for (const RangeTblEntry* entry : items<RangeTblEntry>(query->rtable)) {
            output = list_concat(output, entry->functions);
        }
        Defaults defaults;
        for (const TimeUse* use : items<TimeUse>(reading_uses(root, source, node(output)))) {
            defaults.check(*use, use->is_boundary);
        }
    }
}

List* check_conditions(PlannerInfo* root, Index source, List* conditions, bool may_use_output) {
    List* checks = NIL;
    Defaults defaults;
    static InternalFunction refusal{"refuse_timeless_key"};
    for (Node* condition : items(settings.check_time_filters ? conditions : NIL)) {
        const List* uses = is_row_check(condition) ? NIL : filtering_uses(root, source, condition);
        if (changes_rows(root)) {
            Statement::of(root)->filters = list_concat(Statement::of(root)->filters, uses);
        }
        List* tested = NIL;
        for (const TimeUse* use : items<TimeUse>(uses)) {
            const Encoding held = defaults.check(*use, true);
            const Timeless test = changes_rows(root) ? timeless(*use, held) : Timeless{};
            if (test.condition == nullptr || list_member(tested, test.condition)) {
                continue;
            }
            tested = lappend(tested, test.condition);
            const Oid function = refusal.find();
            if (function == InvalidOid) {
                continue;
            }
            const Bitmapset* sources = pull_varnos(root, condition);
            if (may_use_output && static_cast<int>(source) == root->parse->resultRelation &&
                bms_membership(sources) == BMS_SINGLETON) {
                const auto place = static_cast<AttrNumber>(list_length(root->processed_tlist) + 1);
                Node* check = row_check(function, *use, test, blame(condition, uses));
                root->processed_tlist = lappend(
                    root->processed_tlist, makeTargetEntry(expr(check), place, pstrdup("time_check"), true));
                continue;
            }
            // The planner may check the other conditions later, though they would have spared the row.
            List* others = keep_if(conditions, [&](Node* other) {
                return other != condition && !is_row_check(other) &&
                       bms_is_subset(pull_varnos(root, other), sources);
            });
            checks = lappend(
                checks, row_check(function, *use, test, list_concat(blame(condition, uses), copy(others))));
        }
    }
    return checks;
}

IDGEN_FUNCTION(refuse_timeless_key) {
    Oid output = InvalidOid;
    bool is_varlena = false;
    const Oid type = get_fn_expr_argtype(fcinfo->flinfo, 0);
    getTypeOutputInfo(type, &output, &is_varlena);
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("a time filter matches a key that holds no time"),
            errdetail("The row in which %s %s %s can be of any age.", TextDatumGetCString(PG_GETARG_DATUM(1)),
                      is_time_type(getBaseType(type)) ? "reads as" : "is",
                      OidOutputFunctionCall(output, PG_GETARG_DATUM(0))),
            errhint("Add \"AND %s\" to leave such rows alone, or delete old rows with idgen_expire. %s",
                    TextDatumGetCString(PG_GETARG_DATUM(2)), kWayOut));
}

}  // namespace idgen::pg
