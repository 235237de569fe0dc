"""Backfilling a new key column."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from measure import Bench, Connection, Row, seconds

FORMATS = {"snowflake": "bigint", "uuid_v7": "uuid"}
SPREAD = "interval '1 s'"
TOGETHER = "interval '0'"


def ns_per_row(connection: Connection, statement: str, column_type: str, rows: int, gap: str) -> float:
    connection.execute(f"""
        DROP TABLE IF EXISTS orders;
        TRUNCATE idgen_backdated_ids;
        CREATE TABLE orders (number bigint PRIMARY KEY, created_at timestamptz, id {column_type});
        INSERT INTO orders SELECT n, timestamptz '2020-01-01' + n * {gap} FROM generate_series(1, {rows}) n""")
    connection.execute("VACUUM ANALYZE orders")
    connection.execute("CHECKPOINT")
    return seconds(connection, statement) * 1e9 / rows


def run(bench: Bench) -> Iterator[Row]:
    rows = bench.size(1_000_000)
    with bench.server() as server, server.connect() as connection:
        for name, column_type in FORMATS.items():
            call = partial(ns_per_row, connection, f"CALL idgen_backfill('orders', 'id', 'created_at', '{name}')", column_type)
            update = f"UPDATE orders SET id = {name}_from_timestamp(created_at)"
            samples = bench.alternate(
                {
                    "tenth": partial(call, rows // 10, SPREAD),
                    "all": partial(call, rows, SPREAD),
                    "together": partial(call, rows, TOGETHER),
                    "update": partial(ns_per_row, connection, update, column_type, rows, SPREAD),
                },
                rounds=3,
            )
            title = f"`{name}`, {rows:,} rows"
            yield Row(title, "ns per row", samples["all"], "a tenth of the rows", samples["tenth"], target=1 / 1.3)
            yield Row(f"{title} on one timestamp", "ns per row", samples["together"], "a second apart", samples["all"])
            yield Row(title, "ns per row", samples["all"], "one plain `UPDATE`", samples["update"], target=1 / 2)
