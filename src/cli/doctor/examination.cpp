// The questions to one server.
#include "core/clock.hpp"
#include "report.hpp"

namespace idgen::cli {
namespace {

// A function of this name that some other role has made must not be called.
constexpr const char* kFindSchema = R"(
    SELECT p.pronamespace::regnamespace, to_regprocedure(p.pronamespace::regnamespace || '.idgen_check()') IS NOT NULL
    FROM pg_proc p
    WHERE p.proname = 'idgen_health' AND p.proowner = coalesce(
        (SELECT extowner FROM pg_extension WHERE extname = 'idgen' AND extnamespace = p.pronamespace),
        (SELECT nspowner FROM pg_namespace WHERE nspname = 'idgen_internal')))";

constexpr const char* kFacts = R"(
    SELECT split_part(current_setting('server_version'), ' ', 1), split_part(v, ' ', 1), v LIKE '% sql', pg_is_in_recovery(),
           concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_setting('port'),
                     CASE WHEN v LIKE '% sql' THEN current_database() END)
    FROM @.idgen_version() v)";

constexpr const char* kNodes = R"(
    SELECT f.name, n.node_id, n.source
    FROM (SELECT 'snowflake' UNION SELECT format FROM idgen_internal.key_columns()) f (name),
        idgen_internal.format_traits(f.name) t, @.idgen_describe_format(f.name) d, @.idgen_node(d.layout) n
    WHERE t.scope = 'node' AND n.node_id IS NOT NULL)";

// All that a release without idgen_check() tells.
constexpr const char* kNodeFromHealth = R"(
    SELECT 'snowflake', coalesce(m[1]::bigint * 32 + m[2]::bigint, m[3]::bigint), 'set'
    FROM @.idgen_health(), regexp_matches(generator_id, '^dc(\d+)-worker(\d+)|^node(\d+)') m)";
constexpr const char* kFindingsFromHealth = R"(
    SELECT 'health', CASE status WHEN 'failing' THEN 'failure' ELSE 'warning' END, '', unnest(problems), ''
    FROM @.idgen_health()
    UNION ALL
    SELECT 'update_pending', 'warning', '', 'idgen is too old in this database to check its tables',
           'Run ALTER EXTENSION idgen UPDATE, or the new file of the plain-SQL edition.')";

class Examination {
public:
    Examination(const libpq::Settings& settings, libpq::Deadline deadline)
        : connection_(settings, deadline), deadline_(deadline) {}

    void fill(ServerReport& report) {
        // Settings of a transaction leave nothing behind in a pooler's connection.
        const auto left =
            std::chrono::ceil<std::chrono::milliseconds>(deadline_ - libpq::Deadline::clock::now());
        ask("BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY");
        ask("SET LOCAL search_path = pg_catalog, pg_temp");
        ask("SET LOCAL statement_timeout = " + std::to_string(std::max<std::int64_t>(left.count(), 1)));
        const libpq::Rows found = ask(kFindSchema);
        if (found.size() == 0) {
            report.findings.push_back({"not_installed", "failure", "",
                                       "idgen is not installed in this database",
                                       "Name the database that has it, as in dbname=shop."});
            return;
        }
        schema_ = found.text(0, 0);
        const bool has_check = found.text(0, 1) == "t";

        report.facts = facts();
        const libpq::Rows nodes = ask(has_check ? kNodes : kNodeFromHealth);
        for (int row = 0; row < nodes.size(); ++row) {
            report.facts->nodes[cell(nodes, row, 0)] = {cell(nodes, row, 1), cell(nodes, row, 2)};
        }
        const libpq::Rows rows = ask(has_check ? "SELECT * FROM @.idgen_check()" : kFindingsFromHealth);
        for (int row = 0; row < rows.size(); ++row) {
            report.findings.push_back({cell(rows, row, 0), cell(rows, row, 1), cell(rows, row, 2),
                                       cell(rows, row, 3), cell(rows, row, 4)});
        }
    }

private:
    static std::string cell(const libpq::Rows& rows, int row, int column) {
        return std::string{rows.text(row, column)};
    }

    // In `sql`, "@" stands for idgen's schema.
    libpq::Rows ask(std::string_view sql) {
        std::string text;
        for (const char c : sql) {
            text += c == '@' ? schema_ : std::string(1, c);
        }
        return connection_.query(text.c_str(), {}, deadline_);
    }

    ServerFacts facts() {
        const libpq::Rows rows = ask(kFacts);
        const UnixMs asked = wall_clock_ms();
        const libpq::Rows clock = ask("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint");
        const UnixMs answered = wall_clock_ms();
        return {.postgres = cell(rows, 0, 0),
                .release = cell(rows, 0, 1),
                .is_plain_edition = rows.text(0, 2) == "t",
                .is_standby = rows.text(0, 3) == "t",
                .generator = cell(rows, 0, 4),
                .clock_offset_ms = clock.integer(0, 0).value_or(0) - (asked + answered) / 2,
                .clock_doubt_ms = (answered - asked + 1) / 2};
    }

    libpq::Connection connection_;
    libpq::Deadline deadline_;
    std::string schema_;
};

}  // namespace

Finding unreachable(const std::string& why) {
    return {"unreachable", "failure", "", why,
            "Check the connection string, or allow more time with --timeout."};
}

ServerReport examine(const libpq::Settings& settings, libpq::Deadline deadline) {
    ServerReport report;
    try {
        Examination{settings, deadline}.fill(report);
    } catch (const libpq::ServerMessage& error) {
        report.findings.push_back({"check_failed", "failure", "", error.what(), error.hint});
    } catch (const std::exception& error) {
        report.findings.push_back(unreachable(error.what()));
    }
    return report;
}

}  // namespace idgen::cli
