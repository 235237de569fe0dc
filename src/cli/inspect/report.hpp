// Writes what inspect found.
#pragma once

#include "core/inspect/reading.hpp"
#include "entries.hpp"

namespace idgen::cli {

class Report {
public:
    enum class Style { diagrams, json, csv };

    explicit Report(Style style) : style_(style) {}

    void add(const Entry& entry, const std::vector<Reading>& readings);
    // Also writes it to standard error.
    void add_error(const Entry& entry, const std::string& problem);
    void finish();

    bool has_errors() const { return has_errors_; }

private:
    void write(const std::string& text);

    Style style_;
    bool started_ = false;
    bool has_errors_ = false;
};

}  // namespace idgen::cli
