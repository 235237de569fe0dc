#include "pg/formats/json_tokens.hpp"

#include "pg/boundary/version.hpp"

namespace idgen::pg {
namespace {

using Kind = JsonToken::Kind;

// An action returns nothing before version 16, and from then on zero for success.
using Result = std::invoke_result_t<json_struct_action, void*>;

struct Collected {
    JsonToken* tokens;
    std::size_t count = 0;
};

Result add(void* state, JsonToken token) {
    auto& collected = *static_cast<Collected*>(state);
    collected.tokens[collected.count++] = token;
    return Result();
}

template <Kind kind>
Result add_mark(void* state) {
    return add(state, {kind});
}

}  // namespace

JsonTokens json_tokens(std::string_view text) {
    if (text.empty()) {
        return {};
    }
    // A token takes a byte at least.
    Collected collected{static_cast<JsonToken*>(palloc(text.size() * sizeof(JsonToken)))};
    JsonSemAction actions{};
    actions.semstate = &collected;
    actions.object_start = add_mark<Kind::object>;
    actions.array_start = add_mark<Kind::array>;
    actions.object_end = actions.array_end = add_mark<Kind::end>;
    actions.object_field_start = [](void* state, char* name, bool /*is_null*/) {
        return add(state, {Kind::key, name});
    };
    actions.scalar = [](void* state, char* value, JsonTokenType type) {
        const bool has_text = type == JSON_TOKEN_STRING || type == JSON_TOKEN_NUMBER;
        return add(state, has_text ? JsonToken{Kind::scalar, value} : JsonToken{Kind::null});
    };
    const bool valid = pg_parse_json(json_lexer(text), &actions) == JSON_SUCCESS;
    return {collected.tokens, valid ? collected.count : 0};
}

}  // namespace idgen::pg
