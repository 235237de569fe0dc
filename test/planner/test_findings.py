"""idgen_check() hears of time columns that would not load idgen, and of indexes that the key has made needless."""

import os
import subprocess

FINDINGS = "SELECT code, object, hint FROM idgen_internal.time_column_findings() ORDER BY 1, 2"
GENERATED = "timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED"


def test_following_the_hints_leaves_nothing_to_find(connection):
    connection.execute(f"""
        CREATE TABLE "A" (id bigint PRIMARY KEY, account int, at {GENERATED}) PARTITION BY RANGE (id);
        CREATE TABLE a_all PARTITION OF "A" DEFAULT;
        CREATE INDEX a_time ON "A" (at); CREATE INDEX a_account_time ON "A" (account, at DESC, id DESC);
        CREATE INDEX ON "A" (account, id);
        CREATE TABLE b (at timestamp NOT NULL CHECK (at = js53_timestamp(id) AT TIME ZONE 'UTC'),
                        id bigint PRIMARY KEY, n int);
        CREATE INDEX b_time ON b (at); CREATE INDEX ON b (n, at); CREATE INDEX ON b (at, n);
        CREATE UNIQUE INDEX ON b (at);
        CREATE TABLE c (id bigint PRIMARY KEY); CREATE INDEX c_time ON c (snowflake_timestamp(id));
        CREATE TABLE mixed (id uuid PRIMARY KEY, at timestamptz GENERATED ALWAYS AS (uuid_v7_timestamp(id)) STORED);
        CREATE INDEX ON mixed (at)""")
    for expected in [
        [
            *(("time_column_unloaded", f"public.{name}.at") for name in ('"A"', "b", "mixed")),
            ("time_index_needless", "public.c_time"),
        ],
        [("time_index_needless", f"public.{name}") for name in ("a_account_time", "a_time", "b_time")],
        [],
    ]:
        found = connection.execute(FINDINGS).fetchall()
        assert [row[:2] for row in found] == expected
        for *_, hint in found:
            connection.execute(hint.removeprefix("Run ").split(";")[0].rstrip("."))


def test_only_readable_tables_are_reported(connection):
    connection.execute(f"""CREATE TABLE shown (id bigint, at {GENERATED});
                           CREATE TABLE hidden (LIKE shown INCLUDING ALL);
                           GRANT SELECT ON shown TO pg_signal_backend; SET ROLE pg_signal_backend""")
    assert [row[1] for row in connection.execute(FINDINGS)] == ["public.shown.at"]


def test_a_preloaded_library_needs_no_statistics(new_server):
    server = new_server({"shared_preload_libraries": "idgen"})
    server.query(f"CREATE TABLE t (id bigint PRIMARY KEY, at {GENERATED})")
    assert server.query(FINDINGS) == []
    assert "id >=" in str(server.query("EXPLAIN SELECT * FROM t WHERE at > now()"))


def test_a_library_that_takes_the_hooks_is_reported(shared_server, connection):
    source = """#include <postgres.h>
                #include <fmgr.h>
                #include <optimizer/plancat.h>
                PG_MODULE_MAGIC;
                void _PG_init(void) { get_relation_info_hook = NULL; }"""
    if connection.info.server_version >= 190000:
        source = source.replace("plancat", "pathnode").replace("get_relation_info", "build_simple_rel")
    headers = subprocess.check_output(
        [f"{os.environ['PG_BIN']}/pg_config", "--includedir-server", "--includedir"], text=True
    )
    library = shared_server.directory / "unchained.so"
    includes = [f"-idirafter{directory}" for directory in headers.splitlines()]
    subprocess.run(
        ["gcc", "-shared", "-fPIC", *includes, "-xc", "-", "-o", library], input=source, text=True, check=True
    )
    assert connection.execute(FINDINGS).fetchall() == []
    connection.execute(f"LOAD '{library}'")
    assert [row[0] for row in connection.execute(FINDINGS)] == ["planner_hooks_replaced"]
