"""The plain-SQL edition, beside the recipes that it replaces."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from inserts import bulk_ns, single_rows
from measure import SERVER_SETTINGS, Bench, Row, calls_query, seconds
from throwaway import Server

ROOT = Path(os.environ["ROOT"])
PER_CALL = [
    ("snowflake_nextval()", "recipe_id(5)", "the usual PL/pgSQL", 3),
    ("instagram_id(5)", "recipe_id(5)", "the usual PL/pgSQL", 3),
    ("uuid_v7()", "recipe_uuid_v7_plpgsql()", "the usual PL/pgSQL", 3),
    ("uuid_v7()", "recipe_uuid_v7()", "the same in SQL", 1),
    ("ulid()", "recipe_ulid()", "PL/pgSQL, a character at a time", 3),
]
KEYS = {"ours": "bigint DEFAULT snowflake_nextval()", "peer": "bigserial"}


def run(bench: Bench) -> Iterator[Row]:
    # Commits do not wait for the disk, whose speed and noise would hide the difference between keys.
    settings: dict[str, object] = {**SERVER_SETTINGS, "synchronous_commit": "off"}
    with Server() as server, server.create(settings).start().connect() as connection:
        connection.execute(subprocess.check_output([ROOT / "sql/plain/build", "-"]))
        connection.execute((ROOT / "bench/plain.sql").read_bytes())

        def nanoseconds(expression: str) -> float:
            calls = bench.size(60_000)
            return seconds(connection, calls_query(expression, calls)) * 1e9 / calls

        per_call = bench.alternate({call: partial(nanoseconds, call) for row in PER_CALL for call in row[:2]})
        for ours, peer, peer_name, target in PER_CALL:
            yield Row(f"`{ours}`", "ns", per_call[ours], peer_name, per_call[peer], target=target)

        rows = bench.size(300_000)
        bulk = bench.alternate({name: partial(bulk_ns, connection, key, rows) for name, key in KEYS.items()})
        yield Row("bulk insert", "ns per row", bulk["ours"], "`bigserial`", bulk["peer"], target=0.65)

        def wal_bytes(expression: str) -> float:
            """For a call that is only selected, in a tick and a transaction of its own."""
            start = server.value("SELECT pg_current_wal_insert_lsn()")
            for _ in range(200):
                connection.execute(f"SELECT {expression}, pg_sleep(0.001)")
            return float(server.value("SELECT pg_current_wal_insert_lsn() - %s", [start])) / 200

        wal = bench.alternate(
            {call: partial(wal_bytes, call) for call in ("snowflake_nextval()", "recipe_id(5)")}, rounds=3
        )
        yield Row("WAL for an ID at a low rate", "bytes", wal["snowflake_nextval()"], "a sequence", wal["recipe_id(5)"])

        def per_second(key: str, clients: int) -> float:
            return single_rows(server, connection, key, clients, bench.size(16_000)).per_second

        for clients in (1, 16):
            rates = bench.alternate({name: partial(per_second, key, clients) for name, key in KEYS.items()})
            title = f"single rows, {clients} client{'s' * (clients > 1)}"
            yield Row(title, "per s", rates["ours"], "`bigserial`", rates["peer"], higher_is_better=True, target=0.85)
