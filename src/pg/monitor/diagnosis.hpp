// What is wrong with this server, as this session and this database see it.
#pragma once

#include "pg/boundary/postgres.hpp"

namespace idgen::pg {

struct Finding {
    enum class Severity {
        advice,
        warning,  // something needs attention, but IDs are still made
        failure,  // a node-based generator would raise an error now, or could repeat an ID
    };

    const char* code;
    Severity severity;
    const char* object;
    const char* problem;
    const char* hint;
};

struct Diagnosis {
    List* findings = NIL;
    std::optional<std::uint32_t> node;  // in the twitter layout
    std::int64_t clock_offset_ms = 0;   // how far the newest ID is ahead of the clock

    void add(const Finding& finding) {
        findings = lappend(findings, new (palloc(sizeof finding)) Finding{finding});
    }
    std::size_t size() const { return static_cast<std::size_t>(list_length(findings)); }
    const Finding& operator[](std::size_t index) const {
        return *static_cast<const Finding*>(list_nth(findings, static_cast<int>(index)));
    }

    // Adds the rows of idgen_internal.`function`(`arguments`), if the catalog has it.
    void add_rows_of(const char* function, const char* arguments = "");
    // The same for a function of release 1.1, which returns sentences.
    void add_sentences_of(const char* function);
};

// It reads at most `most_defaults` column defaults for each generator.
Diagnosis diagnose(int most_defaults);

}  // namespace idgen::pg
