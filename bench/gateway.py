"""The gateway, beside its servers with empty handlers, its database mode and each format's ceiling.

The client, the gateway and the server share one machine. wrk calls REST, h2load calls gRPC and pgbench calls SQL.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import idgen_pb2
from gateway_process import Gateway
from measure import Bench, Row
from throwaway import Server

BATCH = 10_000


@dataclass(frozen=True)
class Load:
    per_second: float
    p99_us: float


def sql_rate(server: Server, query: str, clients: int, seconds: int) -> float:
    report = server.run_client("pgbench", "-n", "-M", "prepared", "-c", clients, "-T", seconds, "-f", "-", input=query)
    return float(re.findall(r"tps = ([\d.]+)", report)[0])


def rest_load(url: str, body: Mapping[str, object], clients: int, seconds: int) -> Load:
    command = ["wrk", "-t1", f"-c{clients}", f"-d{seconds}", "-s", str(Path(__file__).with_suffix(".lua")), url]
    report = subprocess.check_output(command, text=True, env={**os.environ, "BODY": json.dumps(body)})
    result = json.loads(report.splitlines()[-1])
    if result.pop("errors"):
        raise RuntimeError(f"requests failed:\n{report}")
    return Load(**result)


def grpc_rate(gateway: Gateway, method: str, request: bytes, clients: int, seconds: int) -> float:
    with tempfile.NamedTemporaryFile() as body:
        body.write(b"\0" + len(request).to_bytes(4, "big") + request)
        body.flush()
        report = subprocess.check_output(
            ["h2load", f"-c{clients}", f"-D{seconds}", "-d", body.name, "-H", "content-type: application/grpc",
             "-H", "te: trailers", f"http://{gateway.grpc_address}/idgen.IdGenerator/{method}"], text=True)
    calls = int(re.findall(r"(\d+) succeeded", report)[0])
    # A call that fails has the HTTP status 200 too, but not the five bytes that start a message.
    if not 0 < 5 * calls <= int(re.findall(r"\((\d+)\) data", report)[0]):
        raise RuntimeError(f"calls failed:\n{report}")
    return calls / seconds


def single_ids(bench: Bench, gateways: Mapping[str, Gateway]) -> Iterator[Row]:
    row = partial(Row, higher_is_better=True)
    loads = bench.alternate({name: partial(rest_load, f"{gateway.url}/api/v1/ids", {}, 64, 1)
                             for name, gateway in gateways.items()}, rounds=5)
    rates = {name: [load.per_second for load in samples] for name, samples in loads.items()}
    name = "REST in process, single IDs, 64 clients"
    yield row(name, "IDs/s", rates["in process"], "an empty handler", rates["empty"], target=0.85)
    yield row(name, "IDs/s", rates["in process"], "the database mode", rates["database"], target=3)
    yield Row(f"{name}: 99th percentile", "µs", [load.p99_us for load in loads["in process"]])
    rates = bench.alternate({name: partial(grpc_rate, gateways[name], "GenerateId", b"", 16, 1)
                             for name in ("in process", "empty")}, rounds=5)
    yield row("gRPC in process, single IDs, 16 clients", "IDs/s", rates["in process"], "an empty handler",
              rates["empty"], target=0.85)


def batches(bench: Bench, gateway: Gateway, name: str, ceiling: float) -> Iterator[Row]:
    request = idgen_pb2.GenerateBatchRequest(count=BATCH, format=name.upper()).SerializeToString()
    rates = bench.alternate({
        "REST": lambda: rest_load(f"{gateway.url}/api/v1/ids/batch", {"count": BATCH, "format": name}, 4, 2).per_second,
        "gRPC": lambda: grpc_rate(gateway, "GenerateBatch", request, 4, 2),
    }, rounds=3)
    for protocol, samples in rates.items():
        yield Row(f"{protocol} in process, batches of {BATCH:,} `{name}`, 4 clients", "IDs/s",
                  [BATCH * rate for rate in samples], "the format's ceiling", [ceiling] * len(samples),
                  higher_is_better=True, target=0.9)


def run(bench: Bench) -> Iterator[Row]:
    with (bench.server() as server,
          Gateway("--registry", server.conninfo()) as local,
          Gateway("--database", server.conninfo()) as database,
          Gateway(program=os.environ["IDGEN_GATEWAY_EMPTY"]) as empty):
        yield from single_ids(bench, {"in process": local, "empty": empty, "database": database})
        for name in ("snowflake", "js53"):
            ceiling = server.value("SELECT 1000 * ids_per_ms FROM idgen_formats WHERE name = %s", [name])
            yield from batches(bench, local, name, ceiling)
        rates = bench.alternate({
            "REST": lambda: BATCH * rest_load(f"{database.url}/api/v1/ids/batch", {"count": BATCH}, 1, 1).per_second,
            "SQL": lambda: BATCH * sql_rate(server, f"SELECT snowflake_batch({BATCH})", 1, 1),
        }, rounds=3)
        yield Row(f"REST through the database, batches of {BATCH:,}, 1 client", "IDs/s", rates["REST"],
                  "`snowflake_batch`", rates["SQL"], higher_is_better=True)
