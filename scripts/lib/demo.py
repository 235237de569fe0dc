"""What scripts/demo shows."""

from __future__ import annotations

import contextlib
import os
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


def show(server: Server, sql: str, *options: str) -> None:
    print(f"=> {sql};\n{server.run_client('psql', '-X', '-c', sql, *options)}".rstrip() + "\n", flush=True)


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
    show(server, "EXPLAIN (COSTS OFF) SELECT * FROM orders ORDER BY snowflake_timestamp(id) DESC LIMIT 20")


def manage_tables(server: Server) -> None:
    heading("Partitions by time, and a serial key that moves in")
    show(server, "CREATE TABLE visits (id uuid PRIMARY KEY DEFAULT uuid_v7()) PARTITION BY RANGE (id)")
    show(server, "CALL idgen_maintain_partitions('visits', step => '1 day', ahead => '2 days')")
    show(server, "SELECT * FROM idgen_partitions('visits')")
    show(server, "CREATE TABLE invoices (id bigserial PRIMARY KEY)")
    show(server, "SELECT idgen_adopt('invoices', 'id')")


def explain_ids(server: Server) -> None:
    heading("An ID explains itself")
    show(server, "SELECT * FROM snowflake_parse(1748722046063489066)")
    show(server, "SELECT * FROM idgen_inspect('usr_01ARZ3NDEKTSV4RRFFQ69G5FAV') LIMIT 1")
    show(server, "SELECT format, created_at FROM idgen_inspect('<@175928847299117063>') LIMIT 1")
    heading("Unless you hide it")
    server.query("CREATE EXTENSION pgcrypto")
    show(server, "SELECT id, idgen_conceal(id, 'ord', 'only an example key') FROM orders LIMIT 3")


def run_plain_edition(server: Server) -> None:
    heading("The same key with no extension and no superuser, as on a hosted service")
    server.query("CREATE ROLE app LOGIN")
    server.query("CREATE DATABASE hosted OWNER app")
    as_app = "dbname=hosted user=app"
    print(f"$ psql '{as_app}' -f sql/idgen_sql.sql\n", flush=True)
    server.run_client("psql", "-X", "-d", as_app, "-v", "ON_ERROR_STOP=1", "-f", f"{os.environ['ROOT']}/sql/idgen_sql.sql")
    show(server, f"CREATE TABLE orders (id {KEYS['orders']})", "-d", as_app)
    show(server, "INSERT INTO orders DEFAULT VALUES RETURNING id, snowflake_timestamp(id), idgen_version()", "-d", as_app)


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
        manage_tables(server)
        explain_ids(server)
        run_plain_edition(server)
        offer_psql(server)


if __name__ == "__main__":
    on_throwaway_servers(main)
