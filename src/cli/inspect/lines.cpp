#include "lines.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace idgen::cli {
namespace {

using namespace std::string_view_literals;

void check_is_text(std::string_view start) {
    // Without a byte order mark, those encodings show in the zero beside each character of ASCII.
    const std::string_view first = start.substr(0, std::min(start.find('\n'), std::size_t{16}));
    const auto zeros = static_cast<std::size_t>(std::count(first.begin(), first.end(), '\0'));
    if (start.starts_with("PK\3\4") || start.starts_with("\xD0\xCF\x11\xE0") ||
        start.starts_with("\x1F\x8B")) {
        throw error_in_line(1, "the input is a workbook or is compressed; save it as CSV, or unpack it");
    }
    if (start.starts_with("PGCOPY\n\xFF")) {
        throw error_in_line(1, "the input is in the binary format of COPY; use text or csv");
    }
    if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ||
        (zeros > 1 && zeros < first.size() && zeros * 2 + 1 >= first.size())) {
        const bool wide = first.find("\0\0\0"sv) != std::string_view::npos;
        throw error_in_line(1, std::string{"the input is in "} + (wide ? "UTF-32" : "UTF-16") +
                                   ", an encoding that idgen does not read; save it as UTF-8, or use iconv");
    }
}

}  // namespace

Lines::Lines() {
    constexpr std::size_t kAheadBytes = std::size_t{7} << 20;  // and one more line
    while (kept_.size() < kAheadBytes && fetch_line() && !is_paused()) {
    }
    check_is_text(kept_);
}

std::optional<Line> Lines::next() {
    if (position_.offset == kept_.size() && !(going_on_ && fetch_line())) {
        return std::nullopt;
    }
    std::string_view text = std::string_view{kept_}.substr(position_.offset);
    text = text.substr(0, text.find('\n'));
    position_.offset += text.size() + 1;
    // Joined files have a byte order mark in the middle.
    text.remove_prefix(text.starts_with("\xEF\xBB\xBF") && text.size() <= kMaxLineBytes ? 3 : 0);
    return Line{++position_.lines, std::string{text}};
}

void Lines::forget() {
    if (going_on_ && position_.offset * 2 >= kept_.size()) {
        kept_.erase(0, position_.offset);
        position_.offset = 0;
    }
}

// False at the end of the input.
bool Lines::fill() {
    constexpr std::size_t kBlockBytes = 65'536;
    while (taken_ == block_.size() && !ended_) {
        block_.resize(kBlockBytes);
        const ssize_t count = read(STDIN_FILENO, block_.data(), block_.size());
        if (count < 0 && errno != EINTR) {
            throw std::system_error{errno, std::generic_category(), "could not read standard input"};
        }
        block_.resize(static_cast<std::size_t>(std::max(count, ssize_t{0})));
        taken_ = 0;
        ended_ = count == 0;
    }
    return !ended_;
}

// Someone who types, or a program that waits for each answer, must get one.
bool Lines::is_paused() const {
    constexpr int kPauseMs = 1000;
    pollfd input{STDIN_FILENO, POLLIN, 0};
    return taken_ == block_.size() && poll(&input, 1, isatty(STDIN_FILENO) != 0 ? 20 : kPauseMs) == 0;
}

bool Lines::fetch_line() {
    const std::size_t start = kept_.size();
    // The LF of a CRLF that came in two blocks.
    if (after_cr_ && fill() && block_[taken_] == '\n') {
        ++taken_;
    }
    after_cr_ = false;
    while (fill()) {
        const std::string_view rest = std::string_view{block_}.substr(taken_);
        const auto size = static_cast<std::size_t>(
            std::find_if(rest.begin(), rest.end(), [](char c) { return c == '\n' || c == '\r'; }) -
            rest.begin());
        kept_.append(rest.substr(0, std::min(size, kMaxLineBytes + 1 - (kept_.size() - start))));
        taken_ += size;
        if (size < rest.size()) {
            taken_ += rest.substr(size).starts_with("\r\n") ? 2U : 1U;
            after_cr_ = block_[taken_ - 1] == '\r';
            kept_ += '\n';
            return true;
        }
    }
    if (kept_.size() > start) {
        kept_ += '\n';
    }
    return kept_.size() > start;
}

}  // namespace idgen::cli
