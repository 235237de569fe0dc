"""Beside what a user would pick instead.

pgEdge's snowflake and pg_uuidv7 take part if they are installed for the benchmark's server.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from measure import Bench, Connection, Row, calls_query, seconds

ROUNDS = 41  # Many and short, so that both of a pair meet the machine at the same speed.
SNOWFLAKE, UUID = "snowflake_nextval()", "uuid_v7()"
# Each extension's name in a row, the generator of ours that it stands beside, and its own call.
EXTENSIONS = {
    "snowflake": ("pgEdge's `snowflake.nextval`", SNOWFLAKE, "snowflake.nextval('edge')"),
    "pg_uuidv7": ("pg_uuidv7's `uuid_generate_v7()`", UUID, "uuid_generate_v7()"),
}


def rivals(connection: Connection) -> Iterator[tuple[str, str, str]]:
    connection.execute("CREATE SEQUENCE plain; CREATE SEQUENCE edge")
    yield "`nextval`, as in `bigserial`", SNOWFLAKE, "nextval('plain')"
    builtin = "uuidv7()" if int(os.environ["PG_VERSION"]) >= 18 else "gen_random_uuid()"
    yield f"`{builtin}`", UUID, builtin
    for extension, rival in EXTENSIONS.items():
        if connection.execute("SELECT 1 FROM pg_available_extensions WHERE name = %s", [extension]).fetchone():
            connection.execute(f"CREATE EXTENSION {extension}")
            yield rival


def call_ns(connection: Connection, call: str, calls: int) -> float:
    return seconds(connection, calls_query(call, calls)) * 1e9 / calls


def insert_ns(connection: Connection, like: str, key: str, rows: int) -> float:
    """The cost of a row in one INSERT of all the rows of `source`, where `key` can name an ID made beforehand."""
    connection.execute(f"CREATE TABLE target AS SELECT {like} AS id, 0 AS n LIMIT 0")
    connection.execute("ALTER TABLE target ADD PRIMARY KEY (id)")
    # Each insert starts a recycled WAL file. Making a new one would cost more than the IDs, in every other round.
    connection.execute("SELECT pg_switch_wal(); CHECKPOINT")
    spent = seconds(connection, f"INSERT INTO target SELECT {key}, n FROM source")
    connection.execute("DROP TABLE target")
    return spent * 1e9 / rows


def run(bench: Bench) -> Iterator[Row]:
    with bench.server({"snowflake.node": 1}) as server, server.connect() as connection:
        pairs = list(rivals(connection))
        for name, ours, theirs in pairs:
            calls = {call: partial(call_ns, connection, call, bench.size(50_000)) for call in (ours, theirs)}
            samples = bench.alternate(calls, ROUNDS)
            yield Row(f"`{ours}` per call", "ns", samples[ours], name, samples[theirs])

        rows = bench.size(50_000)
        connection.execute(f"""
            CREATE TABLE source AS SELECT n, {SNOWFLAKE} AS number, {UUID} AS uuid FROM generate_series(1, {rows}) n""")
        connection.execute("VACUUM FREEZE source")
        pairs += [
            ("the same IDs, made beforehand", SNOWFLAKE, "number"),
            ("the same IDs, made beforehand", UUID, "uuid"),
        ]
        for name, ours, theirs in pairs:
            inserts = {key: partial(insert_ns, connection, ours, key, rows) for key in (ours, theirs)}
            samples = bench.alternate(inserts, ROUNDS)
            target = 1 / 1.02 if theirs in ("number", "uuid") else None
            yield Row(f"`{ours}` in a bulk insert", "ns a row", samples[ours], name, samples[theirs], target=target)
