// Standard input as lines. Its start is read ahead and kept, so that it can be looked at more than once.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

namespace idgen::cli {

// A row or a line of JSON can be far longer than its ID. Of a line beyond this, only the start is kept.
inline constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20;

struct Line {
    std::size_t number;
    std::string text;  // without its end, which is LF, CR or both

    bool too_long() const { return text.size() > kMaxLineBytes; }
};

// What keeps the rest of the input from being read.
inline std::runtime_error error_in_line(std::size_t line, const std::string& problem) {
    return std::runtime_error{"line " + std::to_string(line) + ": " + problem};
}

class Lines {
public:
    struct Position {
        std::size_t offset = 0;
        std::size_t lines = 0;  // before it
    };

    // Reads about 7 MB, or until the input pauses. Throws if it is not text in UTF-8 or an encoding like it.
    Lines();

    // Until go_on(), the lines end with those that were read ahead.
    std::optional<Line> next();
    void go_on() { going_on_ = true; }

    Position position() const { return position_; }
    void go_back(Position earlier) { position_ = earlier; }
    // After go_on(), makes every earlier Position invalid.
    void forget();

private:
    bool fill();
    bool is_paused() const;
    bool fetch_line();

    std::string block_;  // as it was read
    std::size_t taken_ = 0;
    bool ended_ = false;
    bool after_cr_ = false;

    std::string kept_;  // lines that each end in LF
    Position position_;
    bool going_on_ = false;
};

}  // namespace idgen::cli
