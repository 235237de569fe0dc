#include "library/inspect.hpp"

#include <unistd.h>

#include "arguments.hpp"
#include "commands.hpp"
#include "core/clock.hpp"
#include "core/inspect/column.hpp"
#include "inspect/report.hpp"
#include "library/json.hpp"

namespace idgen::cli {
namespace {

Report::Style style_of(const Arguments& arguments) {
    if (arguments.has("--json") && arguments.has("--csv")) {
        throw InvalidArgumentError{"pass --json or --csv, not both"};
    }
    return arguments.has("--json")  ? Report::Style::json
           : arguments.has("--csv") ? Report::Style::csv
                                    : Report::Style::diagrams;
}

// Takes the IDs that were read ahead, or a few thousand from all over them.
ColumnFormat survey(Lines& lines, const Table& table) {
    constexpr std::size_t kEnough = 2000;
    std::size_t count = 0;
    for_each_entry(lines, table, [&](const Entry&) { ++count; });
    const std::size_t stride = std::max(count / kEnough, std::size_t{1});
    const UnixMs now = wall_clock_ms();
    ColumnSurvey column;
    for_each_entry(lines, table, [&](const Entry& entry) {
        if (--count % stride == 0) {
            column.add(entry.id, now);
        }
    });
    return column.result();
}

class Inspector {
public:
    explicit Inspector(const Arguments& arguments)
        : report_(style_of(arguments)),
          format_(library::readable_format(arguments.text("--format").value_or(""))),
          column_(arguments.text("--column").value_or("")) {}

    void explain_argument(const std::string& text) {
        const char* hint =
            access(text.c_str(), R_OK) == 0 ? "; to read that file, put < before its name" : "";
        library::find_id(text, [&](const Pasted& id) { explain({0, text, id}, {}, hint); });
    }

    void explain_standard_input() {
        Lines lines;
        const Table table = find_table(lines, column_);
        const ColumnFormat column = format_ ? ColumnFormat{} : survey(lines, table);
        lines.go_on();
        for_each_entry(lines, table, [&](const Entry& entry) { explain(entry, column); });
    }

    int finish() {
        report_.finish();
        return report_.has_errors() ? 1 : 0;
    }

private:
    // A bad ID is reported, and the rest are still read.
    void explain(const Entry& entry, const ColumnFormat& column, const std::string& hint = {}) {
        if (!entry.problem.empty()) {
            report_.add_error(entry, entry.problem);
            return;
        }
        try {
            report_.add(entry, library::read_id(entry.id, format_, column));
        } catch (const InvalidIdError& error) {
            report_.add_error(entry, error.what() + hint);
        }
    }

    Report report_;
    std::optional<Format> format_;
    std::string column_;
};

}  // namespace

int inspect(std::span<const std::string> words) {
    const Arguments arguments{
        words, {{"--json", false}, {"--csv", false}, {"--format", true, "-f"}, {"--column", true, "-c"}}};
    const std::vector<std::string> standard_input{"-"};
    const std::vector<std::string>& operands =
        arguments.operands().empty() ? standard_input : arguments.operands();
    if (arguments.has("--column") && std::find(operands.begin(), operands.end(), "-") == operands.end()) {
        throw InvalidArgumentError{"--column is for standard input; to read a file, put < before its name"};
    }
    Inspector inspector{arguments};
    for (const std::string& operand : operands) {
        if (operand == "-") {
            inspector.explain_standard_input();
        } else {
            inspector.explain_argument(operand);
        }
    }
    return inspector.finish();
}

}  // namespace idgen::cli
