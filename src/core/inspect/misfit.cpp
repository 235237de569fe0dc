// Says why a text has no reading.
#include "../formats/tsid.hpp"
#include "spellings.hpp"

namespace idgen {
namespace {

using Fit = Reading::Fit;

// Searches for the format that takes a text after the fewest edits. It knows the formats only by their
// readers, whose errors tell a wrong length and point at a wrong character.
class ClosestFormat {
public:
    ClosestFormat(std::string_view text, UnixMs now) : text_(text), now_(now) {
        for (const char c : text.substr(0, kLongestText)) {
            // A character of UTF-8 counts once.
            if ((c & 0xC0) != 0x80) {
                padded_ += (c & 0x80) == 0 ? c : '?';
            }
        }
        size_ = padded_.size();
        padded_.resize(kLongestText, '0');
    }

    void consider(const Format& format) {
        const auto error = try_text(format, text_);
        if (!error) {
            return;
        }
        const std::size_t before = cost_;
        // The nearest lengths that the format has: a UUID has two.
        int lengths = 0;
        for (std::size_t edits = 0; lengths < 2 && edits * kEditCost < cost_; ++edits) {
            lengths += size_ + edits <= kLongestText && try_length(format, size_ + edits, edits) ? 1 : 0;
            lengths += edits > 0 && edits < size_ && try_length(format, size_ - edits, edits) ? 1 : 0;
        }
        if (cost_ < before || misfit.closest.empty()) {
            misfit.closest = format.name;
            misfit.error = *error;
        }
    }

    Misfit misfit{Misfit::Kind::bad_text};

private:
    static constexpr std::size_t kLongestText = 92;
    static constexpr std::size_t kMaxReplacements = 5;
    static constexpr std::size_t kEditCost = 2;
    // The formats with the widest alphabets would otherwise be the closest to nearly anything.
    static constexpr std::size_t kDoubtCost = 3;

    std::optional<TextError> try_text(const Format& format, std::string_view text) {
        if (!reading_.parts.empty()) {
            reading_ = {};
        }
        return format.read(format, text, false, reading_);
    }

    // Cuts or fills up the text. False if the format has no such length.
    bool try_length(const Format& format, std::size_t length, std::size_t edits) {
        const std::string_view text = std::string_view{padded_}.substr(0, length);
        const auto error = try_text(format, text);
        if (error && error->kind == TextError::Kind::length) {
            return false;
        }
        repair(format, std::string{text}, edits);
        // Unless it was at the end, a character that was lost or added shows where the text first goes wrong.
        if (error && edits == 1) {
            const auto position = static_cast<std::size_t>(error->where.data() - text.data());
            std::string whole = padded_.substr(0, size_);
            repair(format, length > size_ ? whole.insert(position, 1, '0') : whole.erase(position, 1), edits);
        }
        return true;
    }

    void repair(const Format& format, std::string text, std::size_t edits) {
        constexpr std::string_view kReplacements = "0-aA";
        const std::size_t most = edits + kMaxReplacements;
        for (std::size_t last = std::string::npos, tried = 0; edits <= most && edits * kEditCost < cost_;) {
            const auto error = try_text(format, text);
            if (!error) {
                const bool likely = reading_.fit == Fit::versioned || is_believable(reading_, now_);
                if (reading_.fit != Fit::borrowed) {
                    cost_ = std::min(cost_, edits * kEditCost + (likely ? 0 : kDoubtCost));
                }
                return;
            }
            const auto position = static_cast<std::size_t>(error->where.data() - text.data());
            tried = position == last ? tried + 1 : 0;
            if (error->kind != TextError::Kind::character || tried == kReplacements.size()) {
                return;
            }
            edits += tried == 0 ? 1 : 0;
            text[position] = kReplacements[tried];
            last = position;
        }
    }

    std::string_view text_;
    UnixMs now_;
    std::string padded_;  // the text's first `size_` characters, then zeros
    std::size_t size_;
    Reading reading_;
    std::size_t cost_ = kLongestText * kEditCost;
};

}  // namespace

Misfit explain_misfit(const Pasted& id, const std::optional<Format>& format, UnixMs now) {
    Misfit misfit{Misfit::Kind::bad_text};
    if (id.too_long()) {
        misfit.kind = Misfit::Kind::too_long;
    } else if (id.several) {
        misfit.kind = Misfit::Kind::several;
    } else if (is_blank(id, format)) {
        misfit.kind = Misfit::Kind::empty;
    } else if (id.looks_like_float()) {
        misfit.kind = Misfit::Kind::lost_digits;
    } else if ((id.decimal || id.hex) && (!format || format->layout)) {
        misfit.kind = Misfit::Kind::out_of_range;
        misfit.max_id = format && format->layout ? format->layout->max_id() : misfit.max_id;
    } else if (format && format->layout == kTsid && id.text.size() == Tsid::Text::kLength) {
        const auto number = Tsid::from_text(id.text);
        misfit.kind = number ? Misfit::Kind::out_of_range : misfit.kind;
        misfit.closest = format->name;
        misfit.error = number.error();
    } else if (format) {
        Reading unused;
        misfit.closest = format->name;
        misfit.error = format->read(*format, id.text, true, unused)
                           .value_or(TextError{TextError::Kind::phrase, id.text, "the format's own text"});
    } else {
        ClosestFormat search{id.text, now};
        const auto consider = [&](const Format& known) { search.consider(known); };
        std::for_each(kFormats.begin(), kFormats.end(), consider);
        std::for_each(kOtherUuids.begin(), kOtherUuids.end(), consider);
        misfit = search.misfit;
    }
    return misfit;
}

}  // namespace idgen
