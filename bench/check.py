"""idgen_check() on many tables."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator

from measure import Bench, Row, seconds
from throwaway import Server

TABLE = """CREATE TABLE t{0} (id bigint PRIMARY KEY DEFAULT idgen_snowflake(), n integer, at timestamptz DEFAULT now());
           INSERT INTO t{0} DEFAULT VALUES;"""
NEWEST_KEYS = "DO $$ BEGIN FOR n IN 1..{} LOOP EXECUTE 'SELECT max(id) FROM t' || n; COMMIT; END LOOP; END $$"


def in_new_connection(server: Server, database: str, sql: str) -> float:
    with server.connect(database) as connection:
        return seconds(connection, sql)


def run(bench: Bench) -> Iterator[Row]:
    tables = bench.size(10_000)
    with bench.server({"fsync": "off"}) as server:
        server.query("CREATE DATABASE plain")
        server.query(
            subprocess.check_output([f"{os.environ['ROOT']}/sql/plain/build", "-"], text=True), database="plain"
        )
        for title, database in (("the extension", "postgres"), ("plain SQL", "plain")):
            with server.connect(database) as connection:
                for number in range(1, tables + 1):
                    connection.execute(TABLE.format(number))
            ours = [in_new_connection(server, database, "SELECT * FROM idgen_check()") for _ in range(3)]
            peer = [in_new_connection(server, database, NEWEST_KEYS.format(tables)) for _ in range(3)]
            yield Row(f"{tables:,} tables, {title}", "s", ours, "max(id) of each", peer)
