// Short ways to read and to make the planner's expressions.
#pragma once

#include "pg/boundary/datum.hpp"
#include "pg/boundary/planner_version.hpp"

extern "C" {
#include <access/stratnum.h>
#include <access/transam.h>
#include <catalog/pg_type.h>
#include <nodes/makefuncs.h>
#include <nodes/nodeFuncs.h>
#include <nodes/pathnodes.h>
#include <optimizer/optimizer.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace idgen::pg {

template <class T>
Node* node(T* pointer) {
    return reinterpret_cast<Node*>(pointer);
}

inline Expr* expr(Node* pointer) {
    return reinterpret_cast<Expr*>(pointer);
}

template <class T>
T* copy(const T* tree) {
    return static_cast<T*>(copyObjectImpl(tree));
}

template <class... Nodes>
List* list_of(Nodes*... nodes) {
    List* list = NIL;
    ((list = lappend(list, nodes)), ...);
    return list;
}

// `for (T* item : items<T>(list))`. The list must not grow meanwhile.
template <class T = Node>
auto items(const List* list) {
    struct Cursor {
        const ListCell* cell;
        T* operator*() const { return static_cast<T*>(lfirst(cell)); }
        void operator++() { ++cell; }
        bool operator==(const Cursor&) const = default;
    };
    struct Items {
        Cursor first, last;
        Cursor begin() const { return first; }
        Cursor end() const { return last; }
    };
    const ListCell* first = list_head(list);
    return Items{{first}, {first + list_length(list)}};
}

// A T in the current memory context.
template <class T, class... Fields>
T* make(Fields&&... fields) {
    static_assert(std::is_trivially_destructible_v<T>);
    return new (palloc(sizeof(T))) T{std::forward<Fields>(fields)...};
}

template <class T = Node, class Test>
bool any_of(const List* list, const Test& test) {
    for (T* element : items<T>(list)) {
        if (test(element)) {
            return true;
        }
    }
    return false;
}

template <class T = Node, class Test>
List* keep_if(const List* list, const Test& test) {
    List* kept = NIL;
    for (T* element : items<T>(list)) {
        kept = test(element) ? lappend(kept, element) : kept;
    }
    return kept;
}

inline Node* item(const List* list, int index) {
    return static_cast<Node*>(list_nth(list, index));
}

// Whether `test(Node*)` holds for the tree or any expression in it.
template <class Test>
bool any_node(Node* tree, const Test& test) {
    bool (*const visit)(Node*, void*) = [](Node* child, void* context) {
        return any_node(child, *static_cast<const Test*>(context));
    };
    return tree != nullptr &&
           (test(tree) || expression_tree_walker(tree, tree_callback(visit), const_cast<Test*>(&test)));
}

// A copy of the tree, with `substitute(Node*)` in the place of each expression for which that is not null.
template <class Substitute>
Node* replaced(Node* tree, const Substitute& substitute) {
    Node* (*const visit)(Node*, void*) = [](Node* child, void* context) {
        return replaced(child, *static_cast<const Substitute*>(context));
    };
    Node* other = tree != nullptr ? substitute(tree) : nullptr;
    return other != nullptr
               ? other
               : expression_tree_mutator(tree, tree_callback(visit), const_cast<Substitute*>(&substitute));
}

inline bool is_time_type(Oid type) {
    return type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID;
}

// A call of a function, or of an operator's. `function` is InvalidOid for any other expression.
struct Call {
    Oid function = InvalidOid;
    List* arguments = NIL;

    explicit Call(Node* expression) {
        if (IsA(expression, FuncExpr)) {
            function = castNode(FuncExpr, expression)->funcid;
            arguments = castNode(FuncExpr, expression)->args;
        } else if (IsA(expression, OpExpr)) {
            function = castNode(OpExpr, expression)->opfuncid;
            arguments = castNode(OpExpr, expression)->args;
        }
    }

    Node* operator[](int index) const { return item(arguments, index); }
};

// The expression without the casts that keep its bytes.
inline Node* bare(Node* expression) {
    while (IsA(expression, RelabelType)) {
        expression = node(castNode(RelabelType, expression)->arg);
    }
    return expression;
}

// The column of this query level that the expression is, apart from such casts; or null.
inline Var* as_column(Node* expression) {
    expression = bare(expression);
    if (!IsA(expression, Var)) {
        return nullptr;
    }
    Var* column = castNode(Var, expression);
    return column->varlevelsup == 0 && column->varattno > 0 ? column : nullptr;
}

// The value of a constant other than NULL.
inline std::optional<Datum> as_constant(Node* expression) {
    return IsA(expression, Const) && !castNode(Const, expression)->constisnull
               ? std::optional{castNode(Const, expression)->constvalue}
               : std::nullopt;
}

inline Node* constant(Oid type, Datum value) {
    int16 size = 0;
    bool by_value = false;
    get_typlenbyval(type, &size, &by_value);
    return node(makeConst(type, -1, get_typcollation(type), size, value, false, by_value));
}

inline Node* text_constant(std::string_view text) {
    return constant(TEXTOID, text_datum(text));
}

inline Node* function_call(Oid function, Oid type, List* arguments) {
    return node(
        makeFuncExpr(function, type, arguments, get_typcollation(type), InvalidOid, COERCE_EXPLICIT_CALL));
}

inline Node* operator_call(Oid op, Node* left, Node* right, Oid collation = InvalidOid) {
    Expr* call = make_opclause(op, BOOLOID, false, expr(left), expr(right), InvalidOid, collation);
    set_opfuncid(castNode(OpExpr, call));
    return node(call);
}

inline Node* null_test(Node* value, NullTestType type) {
    NullTest* test = makeNode(NullTest);
    test->arg = expr(copy(value));
    test->nulltesttype = type;
    test->location = -1;
    return node(test);
}

inline Oid btree_family(Oid type) {
    return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

inline Oid btree_operator(Oid type, int16 strategy) {
    return get_opfamily_member(btree_family(type), type, type, strategy);
}

// `integer <> number`. Without statistics, the planner expects nearly every row to pass that.
inline Node* differs(Node* integer, int number) {
    return operator_call(get_negator(btree_operator(INT4OID, BTEqualStrategyNumber)), integer,
                         constant(INT4OID, Int32GetDatum(number)));
}

}  // namespace idgen::pg
