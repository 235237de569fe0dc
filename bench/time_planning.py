"""What the loaded library adds to the planning of queries that use nothing of idgen's, counted in instructions."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator

from measure import Bench, Row
from throwaway import Server, as_server, clean_environment

TABLES = range(40)
COLUMNS = "id bigint PRIMARY KEY, other bigint, created_at timestamptz NOT NULL, amount int CHECK (amount > 0)"
RECENT = "created_at > now() - interval '1 day' AND (amount = 1 OR id IS NOT NULL)"
FIRST_PLAN = "a connection's first query on 500 partitions"
QUERIES = {
    FIRST_PLAN: f"SELECT * FROM parted WHERE {RECENT} ORDER BY created_at",
    "a lookup": "SELECT * FROM t0 WHERE id = 1",
    "an 8-way join": "SELECT t0.* FROM t0 "
    + " ".join(f"JOIN t{n} ON t{n}.id = t{n - 1}.other AND t{n}.created_at > t{n - 1}.created_at" for n in range(1, 8)),
    "a union of 40": f"SELECT * FROM ({' UNION ALL '.join(f'TABLE t{n}' for n in TABLES)}) u WHERE {RECENT}",
}


def instructions(server: Server, first: str) -> dict[str, float]:
    """Each query is planned twice, and all but the first count the second time."""
    script = first + "\n" + "".join(f"EXPLAIN {query}\n" * 2 for query in QUERIES.values())
    output = server.directory / "counts"
    valgrind = ["valgrind", "--tool=callgrind", "--toggle-collect=pg_plan_query", "--dump-after=pg_plan_query"]
    backend = [
        str(server.bin / "postgres"),
        "--single",
        "-D",
        str(server.data),
        "-c",
        "shared_buffers=16MB",
        "postgres",
    ]
    command = [*as_server(), *valgrind, f"--callgrind-out-file={output}", *backend]
    subprocess.run(command, input=script, text=True, capture_output=True, check=True, env=clean_environment())
    dumps = (output.with_suffix(f".{2 * n + 1 + (name != FIRST_PLAN)}") for n, name in enumerate(QUERIES))
    totals = (float(re.findall(r"^totals: (\d+)", dump.read_text(), re.M)[0]) for dump in dumps)
    return dict(zip(QUERIES, totals, strict=True))


def run(bench: Bench) -> Iterator[Row]:
    with bench.server() as server:
        server.query("".join(f"CREATE TABLE t{n} ({COLUMNS});" for n in TABLES))
        server.query(
            f"CREATE TABLE parted ({COLUMNS}) PARTITION BY RANGE (id); CREATE TABLE rest PARTITION OF parted DEFAULT"
        )
        partition = "CREATE TABLE p{0} PARTITION OF parted FOR VALUES FROM ({0}) TO ({0} + 10);"
        server.query("".join(map(partition.format, range(0, 5000, 10))))
        server.query("VACUUM")
        server.stop()
        loaded, without = instructions(server, "LOAD 'idgen'"), instructions(server, "LOAD 'plpgsql'")
    for name in QUERIES:
        target = 1 / 1.1 if name == FIRST_PLAN else 1 / 1.01
        yield Row(
            f"planning {name}, with idgen loaded",
            "instructions",
            [loaded[name]],
            "not loaded",
            [without[name]],
            target=target,
        )
