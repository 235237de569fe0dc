// A CHECK constraint also passes where it is NULL, so each proof here rests on a condition that is NULL only
// for a NULL key, or only for a key that has no time.
#include "pg/planner/key_order.hpp"

#include <algorithm>
#include <charconv>

#include "core/formats/typeid.hpp"
#include "pg/boundary/catalog.hpp"
#include "pg/planner/id_bound.hpp"
#include "pg/planner/table_facts.hpp"

extern "C" {
#include <catalog/pg_collation.h>
#include <commands/extension.h>
#include <parser/parsetree.h>
}

namespace idgen::pg {
namespace {

// Whether a regular expression such as ^[0-7][0-9A-F]{25}$ matches only `length` of these digits, which are
// in ascending order.
bool matches_only(std::string_view pattern, std::string_view digits, std::size_t length) {
    while (pattern.starts_with('[')) {
        const std::size_t end = pattern.find(']');
        if (end == std::string_view::npos || end < 2) {
            return false;
        }
        for (std::size_t i = 1; i < end; ++i) {
            const char first = pattern[i];
            const char last = i + 2 < end && pattern[i + 1] == '-' ? pattern[i += 2] : first;
            const std::size_t from = digits.find(first);
            const std::size_t to = digits.find(last);
            if (from > to || to == std::string_view::npos || static_cast<int>(to - from) != last - first) {
                return false;
            }
        }
        pattern.remove_prefix(end + 1);
        std::size_t count = 1;
        if (pattern.starts_with('{')) {
            const char* after =
                std::from_chars(pattern.data() + 1, pattern.data() + pattern.size(), count).ptr;
            pattern.remove_prefix(static_cast<std::size_t>(after - pattern.data()));
            if (!pattern.starts_with('}')) {
                return false;
            }
            pattern.remove_prefix(1);
        }
        length -= count;
    }
    return pattern == "$" && length == 0;
}

// The characters that a constraint may allow. A parser refuses the letters that its alphabet lacks, unless it
// reads them as other digits.
std::string_view digits_of(const TextKey& text) {
    constexpr std::string_view kLowerCase = "0123456789abcdefghijklmnopqrstuvwxyz";
    const Alphabet& alphabet = *text.alphabet;
    const auto is_safe = [&](char c) {
        return alphabet.value(c) == Alphabet::kNoDigit || alphabet.digit(alphabet.value(c)) == c;
    };
    const bool is_lower_case = alphabet.digits().find_first_not_of(kLowerCase) == std::string_view::npos;
    return is_lower_case && std::all_of(kLowerCase.begin(), kLowerCase.end(), is_safe) ? kLowerCase
                                                                                       : alphabet.digits();
}

// What the constraints on one column say. Their Vars have range table index 1.
class Constraints {
public:
    Constraints(PlannerInfo* root, const TimeCall& call, Oid schema)
        : call_(call),
          schema_(schema),
          checks_(domain_checks(root, castNode(Var, as_stored(node(call.key))))) {
        const RangeTblEntry* table = rt_fetch(call.key->varno, root->parse->rtable);
        if (table->rtekind == RTE_RELATION) {
            checks_ = list_concat(checks_, facts_of(root, table).checks);
        }
    }

    // If every key is in the format's one canonical form, their common prefix.
    std::optional<std::string_view> canonical_prefix() const {
        for (Node* check : items(checks_)) {
            if (const auto prefix = canonical_prefix(Call{check})) {
                return prefix;
            }
        }
        return std::nullopt;
    }

    // `uuid_extract_version(key) = 7` lets a UUID of another variant pass, but that has no time.
    bool only_version_7_has_time() const {
        return any_of(checks_, [&](Node* check) { return is_version_7(check) || demands_time(check); });
    }

    bool every_key_has_time() const {
        return any_of(checks_, [&](Node* check) {
            const bool is_set =
                IsA(check, NullTest) && castNode(NullTest, check)->nulltesttype == IS_NOT_NULL;
            return demands_time(check) ||
                   (is_set && equal(castNode(NullTest, check)->arg, as_stored(call_.time)));
        });
    }

private:
    bool is_key(Node* expression) const {
        const Var* column = as_column(expression);
        return column != nullptr && column->varattno == call_.key->varattno;
    }

    bool is_ours(const Call& call, std::string_view name) const {
        return call.function != InvalidOid && get_func_namespace(call.function) == schema_ &&
               get_func_name(call.function) == name;
    }

    // `F(key) = number`.
    std::optional<Call> equal_to(const Call& comparison, int number) const {
        const bool is_equality = comparison.function == F_INT4EQ || comparison.function == F_INT24EQ;
        return is_equality && as_constant(comparison[1]) == Int32GetDatum(number) &&
                       list_length(Call{comparison[0]}.arguments) == 1 && is_key(Call{comparison[0]}[0])
                   ? std::optional{Call{comparison[0]}}
                   : std::nullopt;
    }

    bool is_version_7(Node* check) const {
        const std::optional<Call> read = equal_to(Call{check}, 7);
        return read && reads_uuid_version(read->function);
    }

    // `F_timestamp(key) IS NOT NULL`, or `(uuid_extract_version(key) = 7) IS TRUE`.
    bool demands_time(Node* check) const {
        if (IsA(check, BooleanTest)) {
            const BooleanTest* test = castNode(BooleanTest, check);
            return test->booltesttype == IS_TRUE && is_version_7(node(test->arg));
        }
        if (!IsA(check, NullTest) || castNode(NullTest, check)->nulltesttype != IS_NOT_NULL) {
            return false;
        }
        const std::optional<TimeCall> read = as_time_call(nullptr, 1, node(castNode(NullTest, check)->arg));
        return read && read->family == call_.family && !read->is_builtin() && is_key(node(read->key));
    }

    std::optional<std::string_view> canonical_prefix(const Call& check) const {
        const TextKey& form = *call_.family->text_key;
        const bool has_text = list_length(check.arguments) == 2 && is_key(check[0]) &&
                              exprType(check[1]) == TEXTOID && as_constant(check[1]);
        const std::string_view given = has_text ? TextDatumGetCString(*as_constant(check[1])) : "";
        if (call_.family->takes_prefix) {
            // Its parser takes nothing but the canonical form, so only the prefix is in question.
            if (has_text && is_ours(check, "typeid_is_valid") && !TypeId::check_prefix(given)) {
                return given;
            }
            const std::size_t end = given.find("_[");
            const std::string_view prefix = end != std::string_view::npos ? given.substr(1, end - 1) : "";
            return check.function == F_TEXTREGEXEQ && given.starts_with('^') && !prefix.empty() &&
                           !TypeId::check_prefix(prefix) &&
                           matches_only(given.substr(end + 1), digits_of(form), form.length)
                       ? std::optional{prefix}
                       : std::nullopt;
        }
        // The other parsers skip white space, and some take either case.
        const std::optional<Call> measure =
            form.alphabet->has_one_spelling() ? equal_to(check, static_cast<int>(form.length)) : std::nullopt;
        const bool is_canonical =
            measure ? measure->function == F_LENGTH_TEXT || measure->function == F_CHAR_LENGTH_TEXT
                    : check.function == F_TEXTREGEXEQ && given.starts_with('^') &&
                          matches_only(given.substr(1), digits_of(form), form.length);
        return is_canonical ? std::optional{std::string_view{}} : std::nullopt;
    }

    const TimeCall& call_;
    Oid schema_;
    List* checks_;
};

}  // namespace

std::optional<KeyOrder> key_order(PlannerInfo* root, const TimeCall& call) {
    if (call.is_builtin() && get_extension_oid("idgen", true) == InvalidOid) {
        return std::nullopt;
    }
    const Oid type = getBaseType(call.key->vartype);
    KeyOrder order{
        .type = type == VARCHAROID ? TEXTOID : type,
        .schema = call.is_builtin() ? extension_schema() : get_func_namespace(call.function->funcid),
        .prefix = {},
        .may_lack_time = call.family->may_lack_time};
    if (!type_holds(order.type, *call.family, order.schema)) {
        return std::nullopt;
    }
    if (order.type != TEXTOID && !order.may_lack_time) {
        return order;
    }
    const Constraints constraints{root, call, order.schema};
    if (order.type == TEXTOID) {
        const auto prefix =
            call.key->varcollid == C_COLLATION_OID ? constraints.canonical_prefix() : std::nullopt;
        if (!prefix) {
            return std::nullopt;
        }
        order.prefix = *prefix;
    }
    // PostgreSQL's function also dates version 1, whose time is not in the leading bytes.
    if (call.is_builtin() && !constraints.only_version_7_has_time()) {
        return std::nullopt;
    }
    order.may_lack_time = order.may_lack_time && !constraints.every_key_has_time();
    return order;
}

}  // namespace idgen::pg
