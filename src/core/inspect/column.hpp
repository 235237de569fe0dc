// Settles on one format for a column of IDs. One number has believable dates in several layouts, but few
// layouts have them for a whole column.
#pragma once

#include "inspect.hpp"

namespace idgen {

class ColumnSurvey {
public:
    void add(const Pasted& id, UnixMs now);

    // Names no format for a single ID, or for a mixture.
    ColumnFormat result() const;

private:
    struct Tally {
        std::string format;
        std::size_t plausible = 0;  // IDs with a believable date in this format, or no date and no better one
        std::size_t first = 0;      // IDs that read first as it
        std::size_t fresh = 0;      // IDs of the last week
        std::size_t fresh_first = 0;  // IDs that are both
    };

    Tally& tally_of(const std::string& format);

    std::vector<Tally> tallies_;
    std::size_t ids_ = 0;  // that are plausible in some format
};

}  // namespace idgen
