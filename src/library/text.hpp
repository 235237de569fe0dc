// The codecs for callers that prefer strings and exceptions to arrays and results.
#pragma once

#include <string>
#include <type_traits>

#include "../core/formats/layout.hpp"
#include "../core/formats/smalltimeid.hpp"
#include "../core/formats/typeid.hpp"
#include "errors.hpp"

namespace idgen {

// The canonical text of an ID of format F.
template <class F, class Value>
std::string to_string(const Value& id) {
    if constexpr (std::is_same_v<F, TypeId>) {
        if (const auto error = TypeId::check_prefix(id.prefix)) {
            throw InvalidIdError{library::describe("prefix", id.prefix, *error)};
        }
        return std::string{view(id.to_text())};
    } else {
        return std::string{view(F::to_text(id))};
    }
}

// Reads an ID of format F. A TypeId's prefix points into `text`.
template <class F>
auto from_string(std::string_view text) {
    const auto id = F::from_text(text);
    if (!id) {
        throw InvalidIdError{library::describe("ID", text, id.error())};
    }
    if constexpr (std::is_same_v<F, SmallTimeId>) {
        if (*id < 0) {
            throw InvalidIdError{
                library::describe("ID", text, {TextError::Kind::character, trim(text), "0 to 7"})};
        }
    }
    return *id;
}

// Reads a preset's name, or a description such as "epoch=2025-01-01 time=41 node=10 sequence=12".
inline Layout parse_layout(std::string_view text) {
    const auto layout = Layout::from_text(text);
    if (!layout) {
        throw InvalidArgumentError{library::describe("layout", text, layout.error())};
    }
    return *layout;
}

}  // namespace idgen
