#include "inspect.hpp"

namespace idgen {
namespace {

constexpr std::size_t kRowBits = 64;

std::string calendar_time(UnixMs time, unsigned microseconds = 0) {
    std::string text = to_iso_time(time);
    text[text.find('T')] = ' ';
    text.pop_back();
    return text + (microseconds > 0 ? std::to_string(1000 + microseconds).substr(1) : "") + " UTC";
}

std::string centered(std::string_view text, std::size_t width) {
    const std::size_t left = (width - text.size()) / 2;
    return std::string(left, ' ').append(text).append(width - text.size() - left, ' ');
}

std::string padded(std::string text, std::size_t width) {
    text.resize(std::max(width, text.size()), ' ');
    return text;
}

// Boxes side by side, each with a label above its bits, in rows of up to 64 bits.
class Boxes {
public:
    void add(const Part& part) {
        std::string_view label = part.field.name;
        label.remove_suffix(label.ends_with("_id") ? 3 : 0);
        // The sign bit is not worth widening a row for.
        label = label == "sign" ? "" : label;
        const bool fits_a_row = part.bits.size() <= kRowBits;
        for (std::string_view rest = part.bits; !rest.empty();) {
            const std::string_view bits = rest.substr(0, fits_a_row ? rest.size() : kRowBits - row_bits_);
            const std::size_t width = std::max(bits.size(), label.size());
            if (bits.empty() || row_bits_ + bits.size() > kRowBits ||
                rule_.size() + width + 2 > kDiagramWidth) {
                end_row();
                continue;
            }
            rule_.append("+").append(width, '-');
            labels_.append("|").append(centered(label, width));
            bits_.append("|").append(centered(bits, width));
            row_bits_ += bits.size();
            rest.remove_prefix(bits.size());
        }
    }

    std::string finish() {
        end_row();
        return text_;
    }

private:
    void end_row() {
        text_ += rule_ + "+\n" + labels_ + "|\n" + bits_ + "|\n" + rule_ + "+\n";
        rule_ = labels_ = bits_ = "";
        row_bits_ = 0;
    }

    std::string text_, rule_, labels_, bits_;
    std::size_t row_bits_ = 0;
};

std::string legend(const Reading& reading) {
    std::string text;
    const auto line = [&](const char* name, const std::string& bits, const std::string& value) {
        text += '\n' + padded(name, 15) + std::string(4 - bits.size(), ' ') + bits + "  " + value;
    };
    line("field", "bits", "value");
    for (const Part& part : reading.parts) {
        const bool whole_time = std::string_view{part.field.name} == "time";
        line(part.field.name, std::to_string(part.field.bits),
             part.value + (whole_time ? " since " + calendar_time(reading.epoch_ms) : ""));
    }
    for (const Component& component : reading.components) {
        const bool drawn = std::any_of(reading.parts.begin(), reading.parts.end(), [&](const Part& part) {
            return std::string_view{part.field.name} == component.name;
        });
        if (!drawn && component.value && !component.value->empty()) {
            line(component.name, "", *component.value);
        }
    }
    return text;
}

}  // namespace

std::string diagram(const std::vector<Reading>& readings, UnixMs now) {
    const Reading& reading = readings.front();
    std::string text = reading.format + "  " + reading.text + '\n';
    text += reading.time ? "made " + calendar_time(*reading.time, reading.microseconds) : "holds no time";
    text += credibility(reading, now) == Credibility::unbelievable ? " (an unlikely date)\n" : "\n";
    for (const Component& remark : reading.remarks) {
        text.append(remark.name).append(": ").append(remark.value.value_or("")) += '\n';
    }
    text += '\n';
    Boxes boxes;
    for (const Part& part : reading.parts) {
        boxes.add(part);
    }
    text += boxes.finish() + legend(reading);

    const char* heading = "\n\nIt could also be";
    for (auto other = readings.begin() + 1; other != readings.end(); ++other) {
        if (other->is_rival) {
            text += heading + ('\n' + padded(other->format, 21)) + calendar_time(other->time.value_or(0));
            heading = "";
        }
    }
    return text;
}

}  // namespace idgen
