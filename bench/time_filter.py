"""Filters on an ID's time."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from functools import partial

from measure import Bench, Connection, Row, seconds

# Row i is made i seconds after the start.
START = "timestamptz '2025-01-01 00:00+00'"
KEYS = {
    "snowflake": ("bigint", "snowflake_make(t, 1, 0)"),
    "uuid_v7": ("uuid", "uuid_v7_at(t)"),
}


def fetch_ms(connection: Connection, condition: str, rows: int, repeats: int, pushdown: str = "on") -> float:
    connection.execute(f"SET idgen.enable_time_pushdown = {pushdown}")
    query = f"SELECT * FROM orders WHERE {condition}"
    assert connection.execute(query, prepare=False).rowcount == rows
    return statistics.median(seconds(connection, query) for _ in range(repeats)) * 1000


def fetches(bench: Bench, connection: Connection, family: str) -> Iterator[Row]:
    key_type, new_id = KEYS[family]
    rows = bench.size(5_000_000)
    newest = rows // 1000
    connection.execute(f"""
        CREATE TABLE orders (id {key_type} PRIMARY KEY, amount int);
        INSERT INTO orders SELECT {new_id}, i FROM (SELECT i, {START} + i * interval '1 s' AS t FROM generate_series(1, {rows}) i) s""")
    connection.execute("VACUUM ANALYZE orders")
    # Stable, as now() - interval '1 hour' is.
    stable = f"{START} + interval '{rows - newest + 1} s'"
    constant = "'{}'".format(*connection.execute(f"SELECT ({stable})::text").fetchall()[0])
    for kind, bound in (("constant", constant), ("stable", stable)):
        natural = f"{family}_timestamp(id) >= {bound}"
        times = bench.alternate({
            "on": partial(fetch_ms, connection, natural, newest, 51),
            "by hand": partial(fetch_ms, connection, f"id >= {family}_from_timestamp({bound})", newest, 51),
            "off": partial(fetch_ms, connection, natural, newest, 1, "off"),
        })
        name = f"newest 0.1% of {rows:,} rows, `{family}`, {kind} bound"
        yield Row(name, "ms", times["on"], "the setting off", times["off"], target=50)
        yield Row(name, "ms", times["on"], "a boundary by hand", times["by hand"], target=1 / 1.2)
    connection.execute("DROP TABLE orders")


def load(connection: Connection, rows: int, with_column: bool, with_index: bool) -> tuple[float, float]:
    """The time for each row in ns, and the space in MB."""
    column = ", created_at timestamptz DEFAULT clock_timestamp()" * with_column
    connection.execute(f"CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), amount int{column})")
    if with_index:
        connection.execute("CREATE INDEX ON orders (created_at)")
    connection.execute("CHECKPOINT")
    elapsed = seconds(connection, f"INSERT INTO orders (amount) SELECT generate_series(1, {rows})")
    ((size,),) = connection.execute("SELECT pg_total_relation_size('orders')").fetchall()
    connection.execute("DROP TABLE orders")
    return elapsed * 1e9 / rows, size / 2**20


def savings(bench: Bench, connection: Connection) -> Iterator[Row]:
    rows = bench.size(5_000_000)
    tables = {"no `created_at` column": (False, False), "`created_at` without its index": (True, False), "indexed": (True, True)}
    loads = bench.alternate({name: partial(load, connection, rows, *has) for name, has in tables.items()}, rounds=3)
    peer_ns, peer_mb = map(list, zip(*loads.pop("indexed")))
    for name, samples in loads.items():
        ns, mb = map(list, zip(*samples))
        yield Row(f"inserting {rows:,} rows, {name}", "ns per row", ns, "an indexed `created_at`", peer_ns)
        yield Row(f"their disk space, {name}", "MB", mb, "an indexed `created_at`", peer_mb)


def run(bench: Bench) -> Iterator[Row]:
    with bench.server() as server, server.connect() as connection:
        for family in KEYS:
            yield from fetches(bench, connection, family)
        yield from savings(bench, connection)
