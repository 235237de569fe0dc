// How idgen_generate reaches each format's generator.
#pragma once

#include "core/formats/formats.hpp"
#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

// Defined once beside each generator, as a static object. `name` is a format's family, or its name if it has
// none.
class TextGenerator {
public:
    using Function = Datum (*)(const Format&);

    TextGenerator(std::string_view name, Function function) noexcept;

    static Function of(const Format& format);

private:
    std::string_view name_;
    Function function_;
    const TextGenerator* previous_;
};

inline Datum decimal_datum(std::int64_t id) {
    std::array<char, MAXINT8LEN + 1> digits;
    return PointerGetDatum(cstring_to_text_with_len(digits.data(), pg_lltoa(id, digits.data())));
}

}  // namespace idgen::pg
