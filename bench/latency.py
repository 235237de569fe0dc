"""Inserts under steady load, on a slow disk, and on Citus."""

from __future__ import annotations

import contextlib
import os
import statistics
from collections.abc import Iterator
from functools import partial
from unittest import mock

from measure import SERVER_SETTINGS, Bench, Row, seconds
from throwaway import Server

OURS, PEER = "`snowflake_nextval()`", "`bigserial`"
KEYS = {OURS: "bigint DEFAULT snowflake_nextval()", PEER: "bigserial"}
TABLES = {OURS: "ours", PEER: "peer"}
FLUSH_US = 100_000  # as in slow_flush.cpp
CITUS = {
    "shared_preload_libraries": "citus",
    "citus.enable_statistics_collection": "off",
    "citus.local_hostname": "127.0.0.1",
    "citus.node_conninfo": "sslmode=disable",
    "shared_buffers": "256MB",
    "synchronous_commit": "off",
}


def make_tables(server: Server) -> None:
    for name, key in KEYS.items():
        server.query(f"CREATE TABLE {TABLES[name]} (id {key}, tenant int, PRIMARY KEY (id, tenant))")


def latencies_us(server: Server, name: str, rate: int, duration: int) -> list[int]:
    """Each counts from when its insert was due. The first half second, which loads the library, is left out."""
    options = ["-n", "-M", "prepared", "-f", "-", "-c", 8, "-R", rate, "-T", duration]
    insert = f"INSERT INTO {TABLES[name]} (tenant) VALUES (1)"
    server.run_client("pgbench", *options, "-l", "--log-prefix", server.directory / "latencies", input=insert)
    (log_file,) = server.directory.glob("latencies.*")
    latencies = [int(entry.split()[2]) for entry in log_file.read_text().splitlines()]
    log_file.unlink()
    return latencies[min(rate, len(latencies)) // 2 :]


def steady(bench: Bench) -> Iterator[Row]:
    with bench.server({"synchronous_commit": "off"}) as server:
        make_tables(server)
        runs = bench.alternate({name: partial(latencies_us, server, name, 8000, 2) for name in KEYS}, rounds=15)
    for label, index in [("99th", 989), ("99.9th", 998)]:
        ours, peer = ([statistics.quantiles(run, n=1000)[index] for run in runs[name]] for name in KEYS)
        yield Row(f"8,000 a second, {label} percentile", "µs", ours, PEER, peer, target=1 / 1.05)


def slow_disk(bench: Bench) -> Iterator[Row]:
    """A lock_timeout that fires makes pgbench fail, and so the benchmark."""
    with bench.server({"synchronous_commit": "off", "lock_timeout": "50ms"}) as server:
        make_tables(server)
        with mock.patch.dict(os.environ, LD_PRELOAD=f"{os.environ['WORK']}/slow_flush.so"):
            server.restart()
        runs = bench.alternate({name: partial(latencies_us, server, name, 1000, 5) for name in KEYS}, rounds=1)
    yield Row("flushes of 100 ms, slowest insert", "µs", [max(runs[OURS][0])], "half a flush", [FLUSH_US / 2], target=1)
    yield Row(f"the same with {PEER}", "µs", [max(runs[PEER][0])])


def citus(bench: Bench) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(Server(tcp=True)).create(SERVER_SETTINGS).start() for _ in range(3)]
        coordinator = servers[0]
        if not coordinator.query("SELECT 1 FROM pg_available_extensions WHERE name = 'citus'"):
            print("| Citus is not installed, so it was not measured | | | | | |")
            return
        for server in servers:
            server.configure(CITUS).restart().query("CREATE EXTENSION citus")
        coordinator.query("SELECT citus_set_coordinator_host('127.0.0.1', %s)", [coordinator.port])
        for worker in servers[1:]:
            coordinator.query("SELECT citus_add_node('127.0.0.1', %s)", [worker.port])
        make_tables(coordinator.install())
        rows, singles = bench.size(100_000), bench.size(2000)
        coordinator.query(f"CREATE TABLE source AS SELECT generate_series(1, {rows}) AS tenant")
        for table in ["source", *TABLES.values()]:
            coordinator.query("SELECT create_distributed_table(%s, 'tenant')", [table])
        connection = stack.enter_context(coordinator.connect())

        def us_per_row(name: str, source: str, statements: int, count: int) -> float:
            sql = f"INSERT INTO {TABLES[name]} (tenant) {source}"
            return sum(seconds(connection, sql) for _ in range(statements)) * 1e6 / count

        cases = {"single rows": ("VALUES (1)", singles, singles), "`INSERT … SELECT`": ("TABLE source", 1, rows)}
        for label, case in cases.items():
            samples = bench.alternate({name: partial(us_per_row, name, *case) for name in KEYS}, rounds=3)
            yield Row(f"Citus, {label}", "µs per row", samples[OURS], PEER, samples[PEER], target=1 / 1.05)


def run(bench: Bench) -> Iterator[Row]:
    yield from steady(bench)
    yield from slow_disk(bench)
    yield from citus(bench)
