"""What the benchmarks share. Each is a module with `run(bench) -> Iterator[Row]`, and its docstring is its title."""

from __future__ import annotations

import contextlib
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import psycopg
from throwaway import Server, Settings

K = TypeVar("K")
T = TypeVar("T")
Connection = psycopg.Connection[Any]

# Roomy enough that the data stays in memory and no checkpoint falls into a measurement. Commits are durable.
SERVER_SETTINGS: Settings = {
    "shared_buffers": "2GB",
    "max_wal_size": "16GB",
    "checkpoint_timeout": "1h",
    "maintenance_work_mem": "512MB",
    "work_mem": "512MB",
    "autovacuum": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": 0,
    "max_parallel_maintenance_workers": 0,
}


@dataclass(frozen=True)
class Row:
    """One result. `ours` and `peer` hold a sample for each round; a row with no peer is a plain figure."""

    name: str
    unit: str
    ours: list[float]
    peer_name: str = ""
    peer: list[float] | None = None
    higher_is_better: bool = False
    target: float | None = None  # the least advantage that is aimed for: "within 1.2x" is 1 / 1.2

    def advantages(self) -> list[float]:
        """For each round, how many times better ours was than the peer."""
        pairs = zip(self.ours, self.peer or [])
        return [ours / peer if self.higher_is_better else peer / ours for ours, peer in pairs]

    def advantage(self) -> float:
        return statistics.median_low(self.advantages())

    def typical(self) -> tuple[float, float]:
        """Our sample and the peer's in the round with the median advantage, so that the three figures agree."""
        middle = self.advantages().index(self.advantage())
        return self.ours[middle], (self.peer or [])[middle]


@dataclass(frozen=True)
class Bench:
    quick: bool

    def size(self, full: int) -> int:
        """A number of rows or calls: as given, or a hundredth of it in a quick run."""
        return max(1, full // 100) if self.quick else full

    @contextlib.contextmanager
    def server(self, settings: Settings | None = None, **options: Any) -> Iterator[Server]:
        """A running server with the extension in the database postgres."""
        with Server(**options) as server:
            yield server.create({**SERVER_SETTINGS, **(settings or {})}).start().install()

    def alternate(self, contenders: Mapping[K, Callable[[], T]], rounds: int = 7) -> dict[K, list[T]]:
        """Runs every contender once in each round, in an order that reverses from round to round."""
        samples: dict[K, list[T]] = {name: [] for name in contenders}
        for number in range(1 if self.quick else rounds):
            for name in reversed(list(contenders)) if number % 2 else contenders:
                samples[name].append(contenders[name]())
        return samples


def seconds(connection: Connection, sql: str) -> float:
    """How long a statement takes, as its client sees it."""
    start = time.perf_counter()
    connection.execute(sql, prepare=False)
    return time.perf_counter() - start


def calls_query(expression: str, calls: int) -> str:
    """The query whose time is the cost of that many calls. The expression can use the row number, i."""
    return f"SELECT count({expression}) FROM (SELECT generate_series(1, {calls}) AS i) s"
