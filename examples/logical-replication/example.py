"""Three writers replicate logically into one table on a fourth server."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from demo import heading, show
from throwaway import Server, wait_until
from walkthrough import on_throwaway_servers, run_file

HERE = Path(__file__).parent
BINARY_BY_NODE = {1: False, 2: True, 3: True}
ROWS = 2_000


def start_writer(server: Server, node: int) -> Server:
    server.create({"wal_level": "logical"}).start()
    run_file(server, HERE / "table.sql")
    run_file(server, HERE / "writer.sql", node=node)
    server.reload()
    return server


def write_at_once(writers: list[Server], note: str) -> None:
    insert = f"INSERT INTO events (note) SELECT '{note}' FROM generate_series(1, {ROWS})"
    with ThreadPoolExecutor(len(writers)) as pool:
        list(pool.map(lambda writer: writer.query(insert), writers))


def run(new_server: Callable[[], Server]) -> tuple[list[Server], Server]:
    heading("Starting three writers, with node IDs 1 to 3, and a collector")
    writers = [start_writer(new_server(), node) for node in BINARY_BY_NODE]
    # With the default of 5 s, the collector would pause that long between one subscription and the next.
    collector = new_server().create({"wal_retrieve_retry_interval": "100ms", "max_logical_replication_workers": 6}).start()
    run_file(collector, HERE / "table.sql")

    heading(f"Each writer inserts {ROWS:,} rows before the collector subscribes, and {ROWS:,} after")
    write_at_once(writers, "copied")
    for writer, (node, binary) in zip(writers, BINARY_BY_NODE.items()):
        run_file(collector, HERE / "collector.sql", name=f"writer_{node}", connection=writer.conninfo(), binary=binary)
    wait_until(lambda: collector.value("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"), "the first copy")
    write_at_once(writers, "streamed")
    wait_until(lambda: collector.value("SELECT count(*) FROM events") == 2 * ROWS * len(writers), "the new rows")
    show(collector, "SELECT subname, subbinary FROM pg_subscription ORDER BY 1")

    heading("All rows are on the collector, and each ID names its writer")
    show(collector, "SELECT (snowflake_parse(id)).node_id, note, count(*) FROM events GROUP BY 1, 2 ORDER BY 1, 2")
    show(collector, "SELECT id, ulid, objectid, snowcrystal, timeid FROM events ORDER BY id DESC LIMIT 3")
    return writers, collector


if __name__ == "__main__":
    on_throwaway_servers(run)
