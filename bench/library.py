"""The C++ library: calls per millisecond, of all threads together."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import Bench, Row

THREADS = (1, 2, 8)
CEILING = 4096
PEERS = {"clock_read": "a bare clock read", "libuuid": "`uuid_generate_random`",
         "clock_and_counter": "a clock read and a shared counter"}
# A benchmark of library.cpp, its label, a peer and the target.
CASES = [
    ("uuid_v7_shared", "one `UuidV7Generator`", "clock_read", 1 / 2),
    ("uuid_v7_shared", "one `UuidV7Generator`", "clock_and_counter", None),
    ("uuid_v7_shared", "one `UuidV7Generator`", "libuuid", 5),
    ("uuid_v7_per_thread", "a `UuidV7Generator` per thread", "clock_read", 1 / 2),
    ("uuid_v7_per_thread", "a `UuidV7Generator` per thread", "libuuid", 5),
    ("ulid_shared", "one `UlidGenerator`", "clock_read", None),
]


def calls_per_ms(name: str, threads: int, milliseconds: int, registry: str = "") -> float:
    program = Path(os.environ["WORK"], "build", "release", "bench", "library_bench")
    options = [f"--benchmark_filter=^{name}/.*threads:{threads}$", f"--benchmark_min_time={milliseconds / 1000}"]
    output = subprocess.run([program, *options, "--benchmark_format=json"], capture_output=True, check=True,
                            env={**os.environ, "IDGEN_REGISTRY": registry}).stdout
    return json.loads(output)["benchmarks"][0]["per_ms"]


def leased(bench: Bench) -> Iterator[Row]:
    with bench.server() as server:
        for threads in THREADS[:2]:
            calls = {name: partial(calls_per_ms, name, threads, bench.size(300), server.conninfo()) for name in ("leased", "fixed")}
            rates = bench.alternate(calls, rounds=5)
            yield Row(f"a `SnowflakeGenerator` with a lease, {threads} thread{'s' * (threads > 1)}", "per ms", rates["leased"],
                      "with a fixed node", rates["fixed"], higher_is_better=True, target=0.95)


def run(bench: Bench) -> Iterator[Row]:
    yield from leased(bench)
    rates = bench.alternate({str(n): partial(calls_per_ms, "uuid_v7_shared", n, bench.size(300)) for n in (1, 8)}, rounds=5)
    yield Row("one `UuidV7Generator`, 8 threads", "per ms", rates["8"], "1 thread", rates["1"], higher_is_better=True, target=0.5)
    names = dict.fromkeys(["snowflake", *PEERS, *(case[0] for case in CASES)])
    for threads in THREADS:
        rates = bench.alternate({name: partial(calls_per_ms, name, threads, bench.size(300)) for name in names}, rounds=5)
        on = f"{threads} thread{'s' * (threads > 1)}"
        row = partial(Row, unit="per ms", higher_is_better=True)
        ceiling = [float(CEILING)] * len(rates["snowflake"])
        yield row(f"one `SnowflakeGenerator`, {on}", ours=rates["snowflake"], peer_name="the ceiling", peer=ceiling, target=0.95)
        for name, label, peer, target in CASES:
            if threads > 1 or not name.endswith("per_thread"):
                yield row(f"{label}, {on}", ours=rates[name], peer_name=PEERS[peer], peer=rates[peer], target=target)
