#include <iostream>

#include <idgen/idgen.hpp>

#include "arguments.hpp"
#include "commands.hpp"

namespace idgen::cli {
namespace {

class Inspector {
public:
    explicit Inspector(const Arguments& arguments)
        : json_(arguments.has("--json")), format_(arguments.text("--format").value_or("")) {}

    // A bad ID is reported, and the rest are still read.
    void explain(std::string_view text) {
        try {
            show(text, inspect_id(text, format_));
        } catch (const InvalidIdError& error) {
            all_read_ = false;
            std::cerr << "idgen: " << error.what() << '\n';
            if (json_) {
                show_json(text, R"("readings": [], "error": )" + library::json_string(error.what()));
            }
        }
        if (!std::cout.flush()) {
            throw std::runtime_error{"could not write the result"};
        }
    }

    bool all_read() const { return all_read_; }

private:
    void show(std::string_view text, const std::vector<Reading>& readings) {
        if (!json_) {
            std::cout << (std::exchange(first_, false) ? "" : "\n") << to_diagram(readings) << '\n';
            return;
        }
        std::string list;
        for (const Reading& reading : readings) {
            list += (list.empty() ? "" : ", ") + to_json(reading);
        }
        show_json(text, R"("readings": [)" + list + ']');
    }

    static void show_json(std::string_view text, const std::string& members) {
        std::cout << R"({"input": )" << library::json_string(trim(text)) << ", " << members << "}\n";
    }

    bool json_;
    std::string format_;
    bool first_ = true;
    bool all_read_ = true;
};

}  // namespace

int inspect(std::span<const std::string> words) {
    const Arguments arguments{words, {{"--json", false}, {"--format", true, "-f"}}};
    Inspector inspector{arguments};
    const std::vector<std::string> standard_input{"-"};
    for (const std::string& operand : arguments.operands().empty() ? standard_input : arguments.operands()) {
        if (operand != "-") {
            inspector.explain(operand);
            continue;
        }
        for (std::string line; std::getline(std::cin, line);) {
            if (!trim(line).empty()) {
                inspector.explain(line);
            }
        }
        if (std::ferror(stdin) != 0) {
            throw std::runtime_error{"could not read standard input"};
        }
    }
    return inspector.all_read() ? 0 : 1;
}

}  // namespace idgen::cli
