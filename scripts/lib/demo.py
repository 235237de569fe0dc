"""What scripts/demo shows."""

from __future__ import annotations

import contextlib
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from throwaway import Server
from walkthrough import on_throwaway_servers

CONNECTIONS = 4
ROWS_EACH = 25_000
KEYS = {
    "orders": "bigint PRIMARY KEY DEFAULT snowflake_nextval()",
    "photos": "bigint PRIMARY KEY DEFAULT instagram_id(42)",
    "carts": "bigint PRIMARY KEY DEFAULT js53_nextval()",
    "users": "uuid PRIMARY KEY DEFAULT uuid_v7()",
    "events": "ulid PRIMARY KEY DEFAULT ulid()",
}


def heading(text: str) -> None:
    print(f"\n== {text}\n", flush=True)


def show(server: Server, sql: str) -> None:
    print(f"=> {sql};\n{server.run_client('psql', '-X', '-c', sql)}".rstrip() + "\n", flush=True)


def load(server: Server) -> None:
    heading(f"Loading a table through each default, from {CONNECTIONS} connections at once")
    for table, key in KEYS.items():
        statement = f"CREATE TABLE {table} (id {key}, note text)"
        server.query(statement)
        insert = f"INSERT INTO {table} (note) SELECT 'row ' || n FROM generate_series(1, {ROWS_EACH}) n"
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            list(pool.map(server.query, [insert] * CONNECTIONS))
        distinct = server.value(f"SELECT count(DISTINCT id) FROM {table}")
        newest = server.value(f"SELECT id::text FROM {table} ORDER BY {table}.id DESC LIMIT 1")
        print(f"=> {statement};\n   {distinct:,} distinct IDs; the newest is {newest}", flush=True)


def query_by_time(server: Server) -> None:
    heading("The primary key is the time index")
    server.query("ANALYZE")
    time.sleep(1)
    start = server.value("SELECT date_trunc('milliseconds', now())::text")
    show(server, "INSERT INTO orders (note) VALUES ('tea'), ('coffee')")
    query = f"SELECT id, snowflake_timestamp(id), note FROM orders WHERE snowflake_timestamp(id) >= '{start}'"
    show(server, query)
    show(server, f"EXPLAIN (COSTS OFF) {query}")


def explain_ids(server: Server) -> None:
    heading("An ID explains itself")
    show(server, "SELECT * FROM snowflake_parse(1748722046063489066)")
    show(server, "SELECT * FROM idgen_inspect('01ARZ3NDEKTSV4RRFFQ69G5FAV')")


def offer_psql(server: Server) -> None:
    if sys.stdin.isatty() and input("Open psql on this server? It is removed when you leave. [Y/n] ").lower() in ("", "y", "yes"):
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is psql's from here on.
        subprocess.run([server.bin / "psql"], env=server.client_environment(), check=False)


def main(new_server: Callable[[], Server]) -> None:
    server = new_server().create().start().install()
    with contextlib.suppress(EOFError):
        if "--gateway" in sys.argv:
            import demo_gateway

            demo_gateway.run(server)
            return
        load(server)
        query_by_time(server)
        explain_ids(server)
        offer_psql(server)


if __name__ == "__main__":
    on_throwaway_servers(main)
