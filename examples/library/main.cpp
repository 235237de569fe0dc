// Makes the IDs of an order and its lines before there is any database to store them in.
#include <cstdio>

#include <idgen/idgen.hpp>

namespace {

void show(const char* label, const std::string& value) {
    std::printf("%s: %s\n", label, value.c_str());
}

void make_order(const char* mark_file) {
    // The node is automatic. The mark keeps the keys rising from run to run, whatever the clock does.
    idgen::SnowflakeGenerator keys{idgen::kTwitter, {.mark = idgen::open_mark_file(mark_file)}};

    const std::int64_t order = keys.next_id();
    const idgen::SnowflakeParts parts = keys.parse(order);
    show("order", std::to_string(order));
    show("created", idgen::to_iso_time(parts.unix_ms));
    show("node", std::to_string(parts.node_id));
    for (const std::int64_t line : keys.next_ids(3)) {
        show("line", std::to_string(line));
    }

    idgen::UuidV7Generator uuids;
    idgen::UlidGenerator ulids;
    show("request", idgen::to_string<idgen::UuidV7>(uuids.next_id()));
    show("receipt", idgen::to_string<idgen::Ulid>(ulids.next_id()));
    show("generated", std::to_string(keys.stats().ids_generated));
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) {
        std::fputs("usage: order_ids MARK-FILE\n", stderr);
        return 2;
    }
    try {
        make_order(argv[1]);
        return 0;
    } catch (const idgen::ClockRegressionError& error) {
        std::fprintf(stderr, "try again in %lld ms\n", static_cast<long long>(error.behind_ms()));
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
    }
    return 1;
}
