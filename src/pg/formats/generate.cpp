#include "pg/formats/generate.hpp"

#include "pg/boundary/datum.hpp"
#include "pg/formats/formats.hpp"

namespace idgen::pg {
namespace {

constinit const TextGenerator* newest_generator = nullptr;

}  // namespace

TextGenerator::TextGenerator(std::string_view name, Function function) noexcept
    : name_(name), function_(function), previous_(std::exchange(newest_generator, this)) {}

TextGenerator::Function TextGenerator::of(const Format& format) {
    for (const TextGenerator* generator = newest_generator; generator != nullptr;
         generator = generator->previous_) {
        if (generator->name_ == (format.family.empty() ? format.name : format.family)) {
            return generator->function_;
        }
    }
    elog(ERROR, "format %s has no generator", format.name.data());
}

IDGEN_FUNCTION(generate) {
    struct State {
        Format format;
        TextGenerator::Function next;
        std::uint64_t count;
    };
    return set_result(
        fcinfo,
        [&] {
            const Format format = format_argument(fcinfo, 0);
            return State{format, TextGenerator::of(format), count_argument(fcinfo, 1)};
        },
        [](const State& state, std::uint64_t index) {
            return index < state.count ? std::optional{state.next(state.format)} : std::nullopt;
        });
}

}  // namespace idgen::pg
