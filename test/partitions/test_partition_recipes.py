"""The manual's recipes for pg_partman and TimescaleDB, where those are installed. Debian 13 packages both."""

import os
import re
from pathlib import Path

import pytest


def recipe(heading):
    page = Path(os.environ["ROOT"], "docs/partitions.md").read_text()
    return re.search(rf"^## {heading}\n.*?^```sql no-run\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[1]


def require(server, extension, since=()):
    found = server.query("SELECT default_version FROM pg_available_extensions WHERE name = %s", [extension])
    if not found:
        pytest.skip(f"{extension} is not installed for this PostgreSQL")
    [(version,)] = found
    if tuple(int(part) for part in re.findall(r"\d+", version)) < since:
        pytest.skip(f"{extension} {version} is older than the recipe needs")


def scanned(server, query, pattern):
    return set(re.findall(pattern, "\n".join(line for (line,) in server.query(f"EXPLAIN {query}"))))


def test_pg_partman_makes_prunes_and_expires_partitions(shared_server, new_server):
    require(shared_server, "pg_partman", since=(5, 2))
    server = new_server(fake_clock=True)
    server.query("CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman")
    server.query(recipe("pg_partman"))
    server.query("UPDATE partman.part_config SET retention = '3 days', retention_keep_table = false")
    bounds = "SELECT min(from_time), max(to_time) FROM idgen_partitions('visits')"
    [before] = server.query(bounds)

    server.set_clock(2 * 86400)
    home, day = server.query("""INSERT INTO visits DEFAULT VALUES
                                RETURNING tableoid::regclass::text, to_char(uuid_v7_timestamp(id), 'YYYYMMDD')""")[0]
    assert home == f"visits_p{day}"
    server.query("CALL partman.run_maintenance_proc()")
    [after] = server.query(bounds)
    assert after[0] > before[0]
    assert after[1] > before[1]
    query = f"SELECT * FROM visits WHERE uuid_v7_timestamp(id) BETWEEN '{day} 01:00' AND '{day} 02:00'"
    assert scanned(server, query, r"on (visits_p\d+) ") == {home}


def test_timescaledb_skips_and_drops_chunks(shared_server, new_server):
    require(shared_server, "timescaledb")
    server = new_server({"shared_preload_libraries": "timescaledb", "timescaledb.telemetry_level": "off"})
    server.query("CREATE EXTENSION timescaledb")
    server.query(recipe("TimescaleDB"))
    server.query("""INSERT INTO readings SELECT ulid_at(t)
                    FROM generate_series('2026-01-01'::timestamptz, '2026-01-11 23:00', '1 hour') t""")
    query = "SELECT count(*) FROM readings WHERE ulid_timestamp(id) >= '2026-01-11 06:00'"
    assert server.value(query) == 18
    assert server.value("SELECT count(*) FROM drop_chunks('readings', '2026-01-03'::timestamptz)") == 2
    assert len(scanned(server, query, r"_hyper_\d+_\d+_chunk")) == 1
    # A bound that depends on now() is known only when the query starts.
    query = "SELECT count(*) FROM readings WHERE ulid_timestamp(id) >= now() - (now() - '2026-01-11 06:00')"
    assert server.value(query) == 18
    assert len(scanned(server, query, r"_hyper_\d+_\d+_chunk")) == 1
