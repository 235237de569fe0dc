"""A real application's queries on created_at, with the key alone and with indexes on the time."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from functools import partial

from measure import Bench, Connection, Row, seconds
from time_shapes import median_ms

# As Rails has it: an ordinary timestamp in UTC. The index on (conversation, created_at) is one that stays.
TABLE = """
    CREATE UNLOGGED TABLE {name} (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), account int, conversation int,
                                  body text, created_at timestamp(6) NOT NULL {check});
    INSERT INTO {name} SELECT snowflake_make(t, 1, 0), n % 50, n / 10, repeat('x', 60), t
    FROM generate_series(1, {rows}) n, LATERAL (SELECT timestamptz '2025-01-01' + n * interval '{step} s') s (t);
    CREATE INDEX ON {name} (conversation, created_at)"""
CHECK = "CHECK (created_at = snowflake_timestamp(id) AT TIME ZONE 'UTC')"
DAY = "created_at >= '2025-06-01' AND created_at < '2025-06-02'"
SHAPES = {
    "the newest 20": "SELECT * FROM {0} ORDER BY created_at DESC LIMIT 20",
    "the newest 20, NULLS LAST": "SELECT * FROM {0} ORDER BY created_at DESC NULLS LAST LIMIT 20",
    "a keyset page": """SELECT * FROM {0} WHERE (created_at, id) < ('2025-06-01', 0)
                        ORDER BY created_at DESC, id DESC LIMIT 20""",
    "a day": f"SELECT * FROM {{0}} WHERE {DAY}",
    "an account's count per day": "SELECT created_at::date, count(*) FROM {0} WHERE account = 7 GROUP BY 1",
    "IN (SELECT ...)": "SELECT * FROM {0} WHERE created_at IN (SELECT max(created_at) FROM {0})",
    "an equality join": "SELECT * FROM moments JOIN {0} ON created_at = at",
    "a year": "SELECT * FROM {0} WHERE extract(year FROM created_at) = 2026",
}


def load(connection: Connection, rows: int, with_check: bool) -> None:
    for name, check in (("keyed", CHECK * with_check), ("indexed", "")):
        connection.execute(TABLE.format(name=name, check=check, rows=rows, step=370 * 86400 // rows))
    connection.execute("""
        CREATE INDEX ON keyed (account, id); CREATE INDEX ON indexed (account, created_at);
        CREATE INDEX ON indexed (created_at, id); CREATE INDEX ON indexed (created_at DESC NULLS LAST);
        CREATE INDEX ON indexed (extract(year FROM created_at));
        CREATE TABLE moments AS SELECT created_at AS at FROM indexed WHERE conversation % 5000 = 1""")
    connection.execute("VACUUM ANALYZE")


def pages(connection: Connection, query: str) -> float:
    ((result,),) = connection.execute(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {query}").fetchall()
    return float(result[0]["Plan"]["Shared Hit Blocks"] + result[0]["Plan"]["Shared Read Blocks"])


def stamping(bench: Bench, connection: Connection) -> Iterator[Row]:
    rows = bench.size(20_000)
    connection.execute("""
        CREATE UNLOGGED TABLE stamped (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), created_at timestamptz);
        CREATE TRIGGER stamp BEFORE INSERT ON stamped FOR EACH ROW EXECUTE FUNCTION idgen_stamp_time('created_at')""")
    elapsed = seconds(connection, f"INSERT INTO stamped SELECT FROM generate_series(1, {rows})")
    yield Row("inserting with `idgen_stamp_time`", "µs per row", [elapsed * 1e6 / rows])


def run(bench: Bench) -> Iterator[Row]:
    rows = bench.size(1_000_000)
    with bench.server() as server:
        with server.connect() as connection:
            load(connection, rows, with_check=True)
            for shape, query in SHAPES.items():
                ours, theirs = (pages(connection, query.format(table)) for table in ("keyed", "indexed"))
                yield Row(
                    f"{shape}, of {rows:,} rows", "pages", [ours], "indexes on `created_at`", [theirs], target=1 / 2
                )
            yield from stamping(bench, connection)

        server.query("CREATE DATABASE hosted")
        with server.connect("hosted") as connection:
            connection.execute(subprocess.check_output([f"{os.environ['ROOT']}/sql/plain/build", "-"]))
            load(connection, rows // 5, with_check=False)
            by_key = "id >= snowflake_from_timestamp('2025-06-01') AND id < snowflake_from_timestamp('2025-06-02')"
            queries = {"ours": f"SELECT * FROM keyed WHERE {by_key}", "peer": f"SELECT * FROM indexed WHERE {DAY}"}
            times = bench.alternate({name: partial(median_ms, connection, sql) for name, sql in queries.items()})
            name = f"plain SQL: a day of {rows // 5:,} rows, by boundaries of the key"
            yield Row(name, "ms", times["ours"], "an index on `created_at`", times["peer"], target=1 / 1.5)
