// An ID as people paste it: from a log, a shell, a link, a JSON document or a spreadsheet.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace idgen {

// Longer input is refused unread.
inline constexpr std::size_t kMaxPastedBytes = 4096;

struct Pasted {
    // Part of the input: the ID, without what surrounded it.
    std::string_view text;
    // Whether "0x" or "\x" came before it.
    bool marked_hex = false;
    // The integer that `text` stands for in each base, as plain decimal digits, after "-" if it is negative.
    std::optional<std::string> decimal{};
    std::optional<std::string> hex{};
    // Whether it can be nothing but an integer.
    bool only_number = false;
    // The format of the service whose link or mention held the ID, if any.
    std::string_view service_format{};

    bool too_long() const { return text.size() > kMaxPastedBytes; }

    static Pasted from_text(std::string_view input);
    // The text of a value that has a numeric type.
    static Pasted from_number(std::string_view digits);

    // Whether it is written as spreadsheets and floating-point types write numbers.
    bool looks_like_float() const;
    // Whether it is an integer with zeros for all the digits that a spreadsheet does not keep.
    bool looks_rounded() const;
};

}  // namespace idgen
