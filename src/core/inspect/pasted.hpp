// An ID as people paste it: from a log, a shell, a link, a JSON document or a spreadsheet.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace idgen {

// Longer input is refused unread.
inline constexpr std::size_t kMaxPastedBytes = 4096;

// The core parses no JSON. Its host does, with the parser that it has, and passes the tokens.
struct JsonToken {
    enum class Kind { object, array, end, key, scalar, null };  // true and false count as null
    Kind kind;
    std::string_view text{};  // of a key or a scalar, without quotes and escapes
};
using JsonTokens = std::span<const JsonToken>;

// The part of pasted text that may be a JSON object; empty if there is none.
std::string_view json_in(std::string_view input);

struct Pasted {
    // Part of the input or of a token: the ID, without what surrounded it. Empty if there is none.
    std::string_view text;
    // Whether `text` holds more than one ID, and nothing says which is meant.
    bool several = false;
    // Whether "0x" or "\x" came before it.
    bool marked_hex = false;
    // The integer that `text` stands for in each base, as plain decimal digits, after "-" if it is negative.
    std::optional<std::string> decimal{};
    std::optional<std::string> hex{};
    // Whether it can be nothing but an integer.
    bool only_number = false;
    // The format that the ID's link, mention or wrapper stands for, if any.
    std::string_view source_format{};
    // Whether only the shape of a link's path suggests that format.
    bool source_is_guess = false;
    // Whether it is the value of a field, and the field's name if another one could have been meant.
    bool in_field = false;
    std::string field{};

    bool too_long() const { return text.size() > kMaxPastedBytes; }

    // `json` holds the tokens of json_in(input), if that is valid JSON.
    static Pasted from_text(std::string_view input, JsonTokens json = {});
    // The ID in a value of any size.
    static Pasted from_json(JsonTokens json);
    // Each value that it has under a `path` such as "author.id"; nothing if it has no such field.
    static std::optional<std::vector<Pasted>> from_json(JsonTokens json, std::string_view path);
    // The text of a value that has a numeric type.
    static Pasted from_number(std::string_view digits);

    // Whether it is written as spreadsheets and floating-point types write numbers.
    bool looks_like_float() const;
    // Whether it is an integer with zeros for all the digits that a spreadsheet does not keep.
    bool looks_rounded() const;
    // Whether it has a fraction of zero, and the very digits that a float would have rounded it to.
    bool may_be_from_float() const;
};

// Whether the text is long enough for an ID, has a digit, and only characters that IDs have.
bool has_shape_of_id(std::string_view text);

// Whether a field or a column is named "id", "order_id", "orderId" or the like.
bool is_name_of_id(std::string_view name);

}  // namespace idgen
