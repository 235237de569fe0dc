"""Feeds: inserts beside the same table without one, and beside a column of xid8 that is polled by pg_snapshot_xmin."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import Bench, Connection, Row, seconds
from throwaway import Server

TARGETS = {"extension": 0.9, "plain": 0.8}
SNOWFLAKE = "bigint DEFAULT snowflake_nextval()"
KEYS = {"Snowflake": SNOWFLAKE, "UUID": "uuid DEFAULT uuid_v7()", "`bigserial`": "bigserial"}
WAYS = {
    "no feed": "SELECT",
    "feed": "SELECT idgen_create_feed('events')",
    "`xid8`": """ALTER TABLE events ADD xact xid8 NOT NULL DEFAULT pg_current_xact_id();
                 CREATE INDEX ON events (xact, id)""",
}
ADVANCE = "SELECT idgen_advance_horizon('events')"
POLLS = {
    "feed": "SELECT FROM events WHERE id > 0 AND id < idgen_horizon_bigint('events') ORDER BY id LIMIT 1000",
    "`xid8`": """SELECT FROM events WHERE (xact, id) > ('0', 0) AND xact < pg_snapshot_xmin(pg_current_snapshot())
                 ORDER BY xact, id LIMIT 1000""",
}


def new_table(connection: Connection, key: str, way: str) -> None:
    connection.execute(
        f"DROP TABLE IF EXISTS events; CREATE TABLE events (id {key} PRIMARY KEY, amount int); {WAYS[way]}"
    )


def bulk_rate(connection: Connection, key: str, way: str, rows: int) -> float:
    new_table(connection, key, way)
    return rows / seconds(connection, f"INSERT INTO events (amount) SELECT generate_series(1, {rows})")


def single_rate(server: Server, connection: Connection, key: str, way: str, rows: int) -> float:
    new_table(connection, key, way)
    script = "INSERT INTO events (amount) VALUES (1)"
    output = server.run_client(
        "pgbench", "-n", "-M", "prepared", "-f", "-", "-t", rows, input=script, database=connection.info.dbname
    )
    return float(output.split("tps = ")[1].split()[0])


def delay_ms(server: Server, connection: Connection, way: str, held_seconds: float) -> float:
    """From a row's commit to its delivery, while a transaction that wrote elsewhere stays open for a while."""
    new_table(connection, SNOWFLAKE, way)
    with server.connect(connection.info.dbname, autocommit=False) as unrelated:
        unrelated.execute("SELECT pg_current_xact_id()")
        connection.execute("INSERT INTO events (amount) VALUES (1)")
        start = time.perf_counter()
        while True:
            if way == "feed":
                connection.execute(ADVANCE)
            if connection.execute(POLLS[way]).rowcount:
                return (time.perf_counter() - start) * 1000
            time.sleep(0.001)
            if time.perf_counter() - start > held_seconds:
                unrelated.commit()


def poll_us(connection: Connection, way: str, polls: int) -> float:
    """One poll of an idle table, with its advance."""
    new_table(connection, SNOWFLAKE, way)
    statements = [ADVANCE, POLLS[way]] if way == "feed" else [POLLS[way]]
    return sum(seconds(connection, statement) for _ in range(polls) for statement in statements) * 1e6 / polls


def idle_wal_bytes(connection: Connection) -> float:
    new_table(connection, SNOWFLAKE, "feed")
    for statement in ("INSERT INTO events (amount) VALUES (1)", ADVANCE, ADVANCE):
        connection.execute(statement)
    (((plan,),),) = connection.execute(f"EXPLAIN (ANALYZE, WAL, FORMAT JSON) {ADVANCE} FROM generate_series(1, 100)")
    return float(plan["Plan"]["WAL Bytes"])


def run(bench: Bench) -> Iterator[Row]:
    # Commits do not wait for the disk, which would hide the cost of a feed.
    with bench.server({"synchronous_commit": "off"}) as server:
        server.install("extension").query("CREATE DATABASE plain")
        server.query(
            subprocess.check_output([Path(os.environ["ROOT"], "sql/plain/build"), "-"], text=True), database="plain"
        )
        for edition, target in TARGETS.items():
            with server.connect(edition) as connection:
                for name, key in KEYS.items():
                    ways = list(WAYS) if key == SNOWFLAKE else ["no feed", "feed"]
                    single = {way: partial(single_rate, server, connection, key, way, bench.size(4000)) for way in ways}
                    bulk = {way: partial(bulk_rate, connection, key, way, bench.size(60_000)) for way in ways}
                    for kind, contenders in {"single rows": single, "bulk": bulk}.items():
                        rates = bench.alternate(contenders, rounds=5)
                        for peer in (way for way in ways if way != "feed"):
                            yield Row(
                                f"{edition}, {kind}, {name}",
                                "rows per s",
                                rates["feed"],
                                peer,
                                rates[peer],
                                higher_is_better=True,
                                target=target if peer == "no feed" else None,
                            )
                polls = bench.alternate(
                    {way: partial(poll_us, connection, way, bench.size(300)) for way in POLLS}, rounds=3
                )
                yield Row(f"{edition}, an idle poll", "µs", polls["feed"], "`xid8`", polls["`xid8`"])
                delays = bench.alternate(
                    {way: partial(delay_ms, server, connection, way, 1) for way in POLLS}, rounds=3
                )
                yield Row(
                    f"{edition}, delay beside an unrelated transaction of 1 s",
                    "ms",
                    delays["feed"],
                    "`xid8`",
                    delays["`xid8`"],
                )
                yield Row(f"{edition}, WAL of 100 idle advances", "bytes", [idle_wal_bytes(connection)])
