#include "pg/boundary/errors.hpp"

#include "pg/boundary/guard.hpp"
#include "pg/boundary/version.hpp"

extern "C" {
#include <mb/pg_wchar.h>
}

namespace idgen::pg {
namespace {

constexpr int kExcerptBytes = 100;

int characters(std::string_view text) {
    return pg_mbstrlen_with_len(text.data(), static_cast<int>(text.size()));
}

// A database in SQL_ASCII mostly holds UTF-8 too.
std::optional<unsigned> invisible_at(std::string_view text) {
    const bool utf8 = GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII;
    return invisible_character(utf8 ? text : text.substr(0, 1));
}

int detail(std::string_view text, const TextError& error) {
    // A word that looks right can be wrong for a character that does not show.
    const std::size_t suspects = error.kind == TextError::Kind::character
                                     ? 1
                                     : std::min(error.where.size(), std::size_t{kExcerptBytes});
    for (std::size_t i = 0; i < suspects; ++i) {
        const std::string_view rest = error.where.substr(i);
        if (const auto code = invisible_at(rest); code && (suspects == 1 || !is_space(rest.front()))) {
            return errdetail("The invisible character U+%04X at position %d is not allowed: expected %s.",
                             *code, characters({text.data(), rest.data()}) + 1, error.expected);
        }
    }
    switch (error.kind) {
        case TextError::Kind::length:
            return errdetail("Expected %s, not a length of %d.", error.expected, characters(error.where));
        case TextError::Kind::character: {
            const int position = characters({text.data(), error.where.data()}) + 1;
            const int size = pg_mbcharcliplen(error.where.data(), static_cast<int>(error.where.size()), 1);
            return errdetail("Character \"%.*s\" at position %d is not allowed: expected %s.", size,
                             error.where.data(), position, error.expected);
        }
        case TextError::Kind::phrase:
            break;
    }
    return errdetail("Expected %s, not \"%s\".", error.expected, excerpt(error.where));
}

}  // namespace

const char* excerpt(std::string_view text) {
    const int size = pg_mbcliplen(text.data(), static_cast<int>(text.size()), kExcerptBytes);
    return psprintf("%.*s%s", size, size > 0 ? text.data() : "", text.size() > kExcerptBytes ? "..." : "");
}

const char* time_for_message(UnixMs time) {
    if (time <= kDistantPast || time >= kDistantFuture) {
        return time < 0 ? "-infinity" : "infinity";
    }
    return guarded([&] {
        std::string text = to_iso_time(time);
        text[text.find('T')] = ' ';
        text.pop_back();
        return export_string(text + " UTC");
    });
}

void report_bad_text(const Syntax& syntax, std::string_view text, const TextError& error,
                     [[maybe_unused]] Node* soft) {
    errsave(soft, errcode(syntax.code), errmsg("invalid %s: \"%s\"", syntax.name, excerpt(text)),
            detail(text, error), errhint("%s", syntax.hint));
}

void report_out_of_range(const char* what, std::int64_t value, std::int64_t min, std::int64_t max,
                         const char* hint) {
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
            errmsg("%s " INT64_FORMAT " is outside the range " INT64_FORMAT " to " INT64_FORMAT, what, value,
                   min, max),
            errhint("%s", hint));
}

void report_time_out_of_range(UnixMs time, const TimeRange& range) {
    ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
            errmsg("time %s is out of range for this ID format", time_for_message(time)),
            errdetail("The format holds times from %s to %s.", time_for_message(range.first_ms),
                      time_for_message(range.last_ms())),
            errhint("Check the time, or use a format or an epoch that covers it; the view idgen_formats "
                    "lists them."));
}

}  // namespace idgen::pg
