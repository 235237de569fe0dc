"""Draws the chart of docs/performance.md, from the rows of the benchmark rivals."""

from __future__ import annotations

import statistics
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from measure import Row

OURS, PEERS = "#1f6fb2", "#9aa3ab"


def draw(rows: list[Row], machine: str, path: Path) -> None:
    bars = {}
    for row in rows:
        if row.name.endswith(" per call") and row.peer:
            bars[row.name.removesuffix(" per call").replace("`", "")] = (statistics.median(row.ours), OURS)
            bars[row.peer_name.replace("`", "")] = (statistics.median(row.peer), PEERS)
    names = sorted(bars, key=lambda name: -bars[name][0])

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "idgen"})
    chart = Figure(figsize=(8, 3.4), layout="tight")
    axes = chart.subplots()
    drawn = axes.barh(names, [bars[name][0] for name in names], color=[bars[name][1] for name in names])
    axes.bar_label(drawn, fmt="%.0f", padding=3)
    axes.set_title(machine, loc="left", fontsize=9)
    axes.set_xlabel("nanoseconds per ID, including the query's own loop (less is better)")
    axes.margins(x=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(handles=[Patch(color=OURS, label="idgen"), Patch(color=PEERS, label="others")], frameon=False)
    chart.savefig(path, metadata={"Date": None})
