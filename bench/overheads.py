"""First use, the durable mark and memory."""

from __future__ import annotations

import re
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import Bench, Connection, Row, calls_query, seconds
from throwaway import Server

RESERVATION_SECONDS = 1


def first_query_ms(server: Server, expression: str) -> float:
    server.query("SELECT snowflake_nextval()")  # Keeps the mark fresh: its flush is measured separately.
    with server.connect() as connection:
        return seconds(connection, f"SELECT {expression}") * 1000


def flush_ms(connection: Connection) -> float:
    """What an ID that has to move the mark takes, over one that does not. The commit's own flush is left out."""
    time.sleep(RESERVATION_SECONDS + 0.01)
    with connection.transaction():
        return (seconds(connection, "SELECT snowflake_nextval()") - seconds(connection, "SELECT snowflake_nextval()")) * 1000


def private_kb(connection: Connection) -> int:
    status = Path(f"/proc/{connection.info.backend_pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0])


def shared_kb(connection: Connection) -> float:
    maps = Path(f"/proc/{connection.info.backend_pid}/maps").read_text()
    return sum(int(end, 16) - int(start, 16) for start, end in re.findall(r"^(\w+)-(\w+) .*/PostgreSQL\.", maps, re.M)) / 1024


def first_ids(bench: Bench, preloaded: bool) -> Iterator[Row]:
    plain = "pg_backend_pid()"
    ours = ("snowflake_nextval()", "uuid_v7()")
    others = {} if preloaded else {"nextval('numbers')": "`nextval`", "seg_size('1')": "call of the contrib module `seg`"}
    with bench.server({"shared_preload_libraries": "idgen" if preloaded else ""}) as server:
        server.query("CREATE SEQUENCE numbers; CREATE EXTENSION seg")
        first = bench.alternate({e: partial(first_query_ms, server, e) for e in (*ours, *others, plain)}, rounds=101)
    added = {e: [ms - base for ms, base in zip(samples, first[plain])] for e, samples in first.items()}
    for expression in ours:
        name = f"added by a connection's first `{expression}`{', preloaded' * preloaded}"
        limit = 0.5 if preloaded else statistics.median(added["nextval('numbers')"]) + 0.3
        yield Row(name, "ms", [statistics.median(added[expression])], "the limit", [limit], target=1)
    for expression, name in others.items():
        yield Row(f"for comparison, by its first {name}", "ms", [statistics.median(added[expression])])


def run(bench: Bench) -> Iterator[Row]:
    yield from first_ids(bench, preloaded=False)
    yield from first_ids(bench, preloaded=True)
    with bench.server() as server, server.connect() as connection:
        connection.execute("SELECT snowflake_nextval()")
        flushes = bench.alternate({"flush": partial(flush_ms, connection)})["flush"]
        yield Row("moving the mark, as after a second of idleness", "ms", flushes)
        shares = [ms / (RESERVATION_SECONDS * 1000) * 100 for ms in flushes]
        yield Row("the same, as a share of the second that it covers", "%", shares, "the limit", [3] * len(shares), target=1)

        every = "snowflake_nextval('mastodon') > 0 AND uuid_v7() IS NOT NULL AND ulid() IS NOT NULL"
        connection.execute(calls_query(every, bench.size(100_000)))
        before = private_kb(connection)
        connection.execute(calls_query(every, bench.size(10_000_000)))
        yield Row("growth of a backend's memory over 30 million IDs", "kB", [private_kb(connection) - before])
        with server.connect() as fresh:
            fresh.execute("SELECT count(*) FROM pg_class")
            before_kb = shared_kb(fresh)
            fresh.execute("SELECT uuid_v7()")
            yield Row("shared memory that a backend maps for idgen", "kB", [shared_kb(fresh) - before_kb])
