"""Runs the benchmarks that bench/run names, and prints their results as Markdown."""

from __future__ import annotations

import argparse
import importlib
import os
import re
import statistics
import subprocess
from pathlib import Path

from measure import Bench, Row


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def span(samples: list[float]) -> str:
    return f"{figure(min(samples))} to {figure(max(samples))}" if len(samples) > 1 else ""


def line(row: Row) -> str:
    if not row.peer:
        return f"| {row.name} | {figure(statistics.median(row.ours))} {row.unit} | | | {span(row.ours)} | |"
    ours, theirs = (f"{figure(sample)} {row.unit}" for sample in row.typical())
    peer = f"{row.peer_name}: {theirs}"
    spread = span(row.advantages())
    target = "" if row.target is None else f"{figure(row.target)}×, {'met' if row.advantage() >= row.target else '**missed**'}"
    return f"| {row.name} | {ours} | {peer} | {figure(row.advantage())}× | {spread} | {target} |"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    version = subprocess.check_output([f"{os.environ['PG_BIN']}/pg_config", "--version"], text=True).strip()
    return f"{version}; {os.cpu_count()} cores of {model[1] if model else os.uname().machine}"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--chart", type=Path)
    parser.add_argument("names", nargs="+")
    arguments = parser.parse_args()
    if arguments.chart and "rivals" not in arguments.names:
        parser.error("the chart shows the benchmark rivals, so that must run too")

    print(machine())
    for name in arguments.names:
        module = importlib.import_module(name)
        print(f"\n### {(module.__doc__ or name).splitlines()[0].rstrip('.')}\n")
        print("| | idgen | peer | advantage | spread | target |\n|---|--:|---|--:|---|---|")
        rows = []
        for row in module.run(Bench(arguments.quick)):
            rows.append(row)
            print(line(row), flush=True)
        if arguments.chart and name == "rivals":
            importlib.import_module("chart").draw(rows, machine(), arguments.chart)


if __name__ == "__main__":
    main()
