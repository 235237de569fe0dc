#include "report.hpp"

#include <csv.h>

#include <iostream>
#include <utility>

#include "library/inspect.hpp"

namespace idgen::cli {
namespace {

using Text = std::string_view;
using library::json_string;

// Text that was too long to inspect is not repeated.
std::string shown_input(const Entry& entry) {
    constexpr std::size_t kExcerptBytes = 100;
    const Text input = trim(entry.input);
    return input.size() > kMaxPastedBytes ? std::string{input.substr(0, kExcerptBytes)} + "..."
                                          : std::string{input};
}

std::string json_line(const Entry& entry, const std::string& members) {
    return R"({"input": )" + json_string(shown_input(entry)) + ", " + members + "}\n";
}

// A spreadsheet rounds what looks like a number, and runs what looks like a formula, even between quotes. An
// ID is exact as the formula ="…". Other text only gets an apostrophe, so that none of it is ever in a
// formula.
std::string as_text(Text text) {
    constexpr std::size_t kLongestInFormula = 255, kLongerThanDate = 13;
    std::string cell{text};
    std::replace_if(
        cell.begin(), cell.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    const auto is_letter = [](char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; };
    if (cell.empty() || is_letter(cell.front())) {
        return cell;
    }
    if (kBase64Url.check(cell) || cell.size() > kLongestInFormula) {
        return '\'' + cell;
    }
    const bool is_word = cell.front() != '-' && cell.size() >= kLongerThanDate &&
                         cell.find_first_not_of("0123456789eE-") != std::string::npos;
    return is_word ? cell : "=\"" + cell + '"';
}

std::string csv_line(const Entry& entry, std::initializer_list<std::string> result) {
    std::string line = entry.line > 0 ? std::to_string(entry.line) : "";
    const auto add = [&](const std::string& cell) {
        std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '"');
        csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
        line += ',' + (cell.empty() ? "" : quoted);
    };
    add(as_text(shown_input(entry)));
    std::for_each(result.begin(), result.end(), add);
    return line + '\n';
}

}  // namespace

void Report::add(const Entry& entry, const std::vector<Reading>& readings) {
    if (style_ == Style::diagrams) {
        write((started_ ? "\n" : "") + to_diagram(readings) + '\n');
    } else if (style_ == Style::csv) {
        const Reading& first = readings.front();
        write(csv_line(entry, {first.format, as_text(first.text), library::created_at(first),
                               std::string{first.remark("doubt")}, ""}));
    } else {
        std::string list;
        for (const Reading& reading : readings) {
            list += (list.empty() ? "" : ", ") + to_json(reading);
        }
        write(json_line(entry, R"("readings": [)" + list + ']'));
    }
}

void Report::add_error(const Entry& entry, const std::string& problem) {
    has_errors_ = true;
    const std::string message = entry.line > 0 ? error_in_line(entry.line, problem).what() : problem;
    std::cerr << "idgen: " + message + '\n';
    if (style_ == Style::csv) {
        write(csv_line(entry, {"", "", "", "", as_text(problem)}));
    } else if (style_ == Style::json) {
        write(json_line(entry, R"("readings": [], "error": )" + json_string(message)));
    }
}

void Report::finish() {
    write("");
}

void Report::write(const std::string& text) {
    if (!std::exchange(started_, true) && style_ == Style::csv) {
        std::cout << "line,input,format,id,created_at,doubt,error\n";
    }
    if (!(std::cout << text).flush()) {
        throw std::runtime_error{"could not write the result"};
    }
}

}  // namespace idgen::cli
