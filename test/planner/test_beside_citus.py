"""Citus sets the planner's hooks without calling those that it finds."""

import os
import subprocess
from pathlib import Path

import psycopg
import pytest

SHARE = Path(subprocess.check_output([f"{os.environ['PG_BIN']}/pg_config", "--sharedir"], text=True).strip())


@pytest.mark.skipif(not (SHARE / "extension/citus.control").exists(), reason="Citus is not installed")
@pytest.mark.parametrize("libraries", ["idgen,citus", "citus,idgen"])
def test_time_filters_use_the_key_in_either_order(new_server, libraries):
    server = new_server({"shared_preload_libraries": libraries, "citus.enable_statistics_collection": "off"})
    server.query("""
        CREATE EXTENSION citus;
        CREATE TABLE t (id bigint PRIMARY KEY, at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
        INSERT INTO t SELECT snowflake_make(now() - n * interval '1 hour', 0, 0) FROM generate_series(1, 5000) n;
        INSERT INTO t VALUES (1); ANALYZE t""")
    assert "Index Cond: (id >=" in str(server.query("EXPLAIN SELECT * FROM t WHERE at > now() - interval '1 day'"))
    assert "Index Scan Backward" in str(server.query("EXPLAIN SELECT * FROM t ORDER BY at DESC LIMIT 1"))
    assert server.query("SELECT * FROM idgen_internal.time_column_findings()") == []
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState):
        server.query("DELETE FROM t WHERE at < '2020-01-01'")
