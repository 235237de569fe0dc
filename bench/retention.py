"""Deleting old rows with idgen_expire, and the growth of the upkeep of partitions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import Bench, Row, seconds
from throwaway import Server

EXPIRE = "CALL idgen_expire('events', '90 days')"
DELETE = "DELETE FROM events WHERE id < snowflake_from_timestamp(now() - interval '90 days')"
TABLE = (
    "DROP TABLE IF EXISTS events; CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), amount int)"
)


def delete(server: Server, statement: str, rows: int) -> tuple[float, float]:
    """The seconds to delete that many rows, with a tenth as many left, and the backend's own memory in MB."""
    server.query(f"""{TABLE}; INSERT INTO events
                     SELECT snowflake_from_timestamp(now() - interval '990 days' + i * interval '900 days' / {rows}), i
                     FROM generate_series(1, {rows + rows // 10}) i""")
    server.query("VACUUM ANALYZE events")
    with server.connect() as connection:
        taken = seconds(connection, statement)
        return taken, int(
            re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{connection.info.backend_pid}/status").read_text())[0]
        ) / 1024


def upkeep(server: Server, action: str, count: int) -> float:
    server.query("DROP DATABASE IF EXISTS upkeep")
    with server.install("upkeep").connect("upkeep") as connection:
        connection.execute(f"{TABLE} PARTITION BY RANGE (id)")
        create = f"""SELECT idgen_create_partitions('events', NULL, now() - interval '{count + 2} days',
                     now() - interval '3 days', 'day')"""
        if action == "make":
            return seconds(connection, f"CALL idgen_maintain_partitions('events', 'day', '{count - 1} days')")
        created = seconds(connection, create)
        return (
            created
            if action == "create"
            else seconds(connection, f"CALL idgen_maintain_partitions('events', 'day', '0', '1 day', '{action}')")
        )


def run(bench: Bench) -> Iterator[Row]:
    with bench.server({"max_locks_per_transaction": 256}) as server:
        rows = bench.size(1_000_000)
        contenders = {"expire": (EXPIRE, rows), "delete": (DELETE, rows), "tenth": (EXPIRE, rows // 10)}
        runs = bench.alternate(
            {name: partial(delete, server, *arguments) for name, arguments in contenders.items()}, rounds=3
        )
        times, memory = (
            {name: [sample[part] for sample in samples] for name, samples in runs.items()} for part in (0, 1)
        )
        yield Row(
            f"`idgen_expire` of {rows:,} rows", "s", times["expire"], "one `DELETE`", times["delete"], target=1 / 1.3
        )
        yield Row("its memory", "MB", memory["expire"], "a tenth of the rows", memory["tenth"], target=1 / 1.1)

        few = 2 if bench.quick else 80
        actions = {
            "make": "upkeep makes",
            "create": "`idgen_create_partitions` makes",
            "detach": "upkeep detaches",
            "drop": "upkeep drops",
        }
        for action, title in actions.items():
            taken = bench.alternate(
                {count: partial(upkeep, server, action, count) for count in (10 * few, few)}, rounds=1
            )
            yield Row(
                f"{title} {10 * few} partitions", "s", taken[10 * few], f"{few} partitions", taken[few], target=1 / 12
            )
