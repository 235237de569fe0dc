#include "column.hpp"

#include <tuple>

namespace idgen {

ColumnSurvey::Tally& ColumnSurvey::tally_of(const std::string& format) {
    const auto found = std::find_if(tallies_.begin(), tallies_.end(),
                                    [&](const Tally& one) { return one.format == format; });
    return found != tallies_.end() ? *found : tallies_.emplace_back(Tally{format});
}

void ColumnSurvey::add(const Pasted& id, UnixMs now) {
    // A link has its own format.
    if (!id.source_format.empty()) {
        return;
    }
    std::vector<std::string_view> counted;
    const std::vector<Reading> readings = inspect(id, std::nullopt, now);
    for (const Reading& reading : readings) {
        const bool first = &reading == &readings.front();
        const Credibility date = credibility(reading, now);
        if ((is_believable(reading, now) || (first && date == Credibility::undated)) &&
            std::find(counted.begin(), counted.end(), reading.format) == counted.end()) {
            counted.emplace_back(reading.format);
            Tally& tally = tally_of(reading.format);
            ++tally.plausible;
            tally.first += first ? 1 : 0;
            tally.fresh += date == Credibility::fresh ? 1 : 0;
            tally.fresh_first += first && date == Credibility::fresh ? 1 : 0;
        }
    }
    ids_ += counted.empty() ? 0U : 1U;
}

ColumnFormat ColumnSurvey::result() const {
    std::size_t most = 0;
    for (const Tally& tally : tallies_) {
        most = std::max(most, tally.plausible);
    }
    // A format may miss one ID in ten, so that a few damaged ones do not decide. But among those that miss
    // none, one whose IDs end in the last week is the best, since another layout does that only by chance.
    const auto merit = [&](const Tally& tally) {
        return std::tuple{tally.plausible * 10 >= most * 9, tally.plausible == most && tally.fresh > 0,
                          tally.first};
    };
    const auto best = std::max_element(tallies_.begin(), tallies_.end(),
                                       [&](const Tally& a, const Tally& b) { return merit(a) < merit(b); });
    if (ids_ < 2 || best->plausible * 4 < ids_ * 3) {
        return {};
    }
    ColumnFormat column{best->format};
    std::size_t fresh_formats = 0, fresh_ids = 0;
    for (const Tally& other : tallies_) {
        if (&other != &*best) {
            fresh_formats += other.fresh_first > 0 ? 1 : 0;
            fresh_ids += other.fresh_first;
            if (other.plausible * 10 >= best->plausible * 9) {
                column.rivals.push_back(other.format);
            }
        }
    }
    // New IDs of several formats are a mixture, though some layout is believable for them all.
    return fresh_formats > 1 && fresh_ids * 2 > ids_ ? ColumnFormat{} : column;
}

}  // namespace idgen
