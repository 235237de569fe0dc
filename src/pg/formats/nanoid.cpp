// nanoid().
#include "core/formats/nanoid.hpp"

#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"
#include "pg/formats/generate.hpp"
#include "pg/formats/random.hpp"
#include "pg/monitor/stats.hpp"

extern "C" {
#include <mb/pg_wchar.h>
}

namespace idgen::pg::nanoid_binding {
namespace {

constexpr FormatIndex kFormat = format_index("nanoid");
constexpr std::int64_t kMaxSize = 1024;
constexpr std::size_t kMaxCharacters = 256;

// An alphabet that was checked, split into characters of the server's encoding.
struct Characters {
    std::array<char, kMaxCharacters * MAX_MULTIBYTE_CHAR_LEN> bytes;
    std::array<std::uint16_t, kMaxCharacters + 1> starts;
    std::size_t count;

    std::string_view whole() const { return {bytes.data(), starts[count]}; }
    std::string_view operator[](std::size_t i) const {
        return {&bytes[starts[i]], &bytes[0] + starts[i + 1]};
    }
};

[[noreturn]] void report_bad_alphabet(const char* detail) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid NanoID alphabet"),
            errdetail("%s", detail), errhint("Give 2 to %zu different characters.", kMaxCharacters));
}

Characters split(std::string_view alphabet) {
    Characters characters{};
    for (std::string_view rest = alphabet; !rest.empty(); ++characters.count) {
        if (characters.count == kMaxCharacters) {
            report_bad_alphabet("It is too long.");
        }
        const auto size =
            static_cast<std::size_t>(pg_mbcharcliplen(rest.data(), static_cast<int>(rest.size()), 1));
        for (std::size_t i = 0; i < characters.count; ++i) {
            if (characters[i] == rest.substr(0, size)) {
                report_bad_alphabet(
                    psprintf("Character \"%s\" is repeated, which would make it likelier than the others.",
                             excerpt(characters[i])));
            }
        }
        const std::size_t start = characters.starts[characters.count];
        characters.starts[characters.count + 1] =
            static_cast<std::uint16_t>(start + rest.copy(&characters.bytes[start], size));
        rest.remove_prefix(size);
    }
    if (characters.count < 2) {
        report_bad_alphabet("It is too short.");
    }
    return characters;
}

Datum next(std::size_t size, std::string_view alphabet) {
    static constinit Characters characters{};  // of the latest call
    if (characters.count == 0 || characters.whole() != alphabet) {
        characters = split(alphabet);
    }
    const bool single_bytes = characters.count == alphabet.size();
    text* id = static_cast<text*>(palloc(VARHDRSZ + size * (single_bytes ? 1 : MAX_MULTIBYTE_CHAR_LEN)));
    char* end = VARDATA(id);
    if (single_bytes) {
        NanoId::generate(size, characters.count, random_bits, [&](std::size_t i) { *end++ = alphabet[i]; });
    } else {
        NanoId::generate(size, characters.count, random_bits,
                         [&](std::size_t i) { end += characters[i].copy(end, MAX_MULTIBYTE_CHAR_LEN); });
    }
    SET_VARSIZE(id, end - reinterpret_cast<char*>(id));
    return counted(kFormat, PointerGetDatum(id));
}

const TextGenerator as_text{
    "nanoid", [](const Format&) { return next(NanoId::kDefaultSize, NanoId::kDefaultAlphabet.digits()); }};

}  // namespace

IDGEN_FUNCTION(nanoid) {
    const int64 size = PG_GETARG_INT64(0);
    if (size < 1 || size > kMaxSize) {
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("NanoID size " INT64_FORMAT " is outside the range 1 to " INT64_FORMAT, size, kMaxSize),
            errhint("The default, 21, is about as unlikely to repeat as a random UUID."));
    }
    return next(static_cast<std::size_t>(size), text_argument(fcinfo, 1));
}

}  // namespace idgen::pg::nanoid_binding
