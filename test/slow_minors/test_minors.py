"""One build of the library in an earlier minor version than that of its headers."""

import os
from pathlib import Path

import psycopg
import pytest
from throwaway import Server


@pytest.fixture(params=["early", "newest"])
def server(request):
    with Server(bin_dir=Path(os.environ["EARLY_MINOR"], "bin") if request.param == "early" else None) as server:
        yield server.create().start().install()


def test_a_named_standby_is_waited_for(server):
    call, limit = "SELECT snowflake_nextval()", "-c statement_timeout=3s"
    server.query(call, options=limit)
    server.configure({"synchronous_standby_names": "absent"}).restart()
    with server.connect(options=limit) as connection:
        connection.execute("BEGIN")  # A commit would wait by itself.
        with pytest.raises(psycopg.errors.QueryCanceled):
            connection.execute(call)
    assert "synchronous standby" in server.value("SELECT problems[1] FROM idgen_health()")
    server.configure({"synchronous_standby_names": ""}).reload()
    server.query(call, options=limit)


def test_the_parts_that_use_the_servers_structures(server):
    server.query("""CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), at timestamptz);
                    INSERT INTO t (at) SELECT now() FROM generate_series(1, 5000);
                    INSERT INTO t SELECT snowflake_at('2020-01-01') FROM generate_series(1, 10);
                    ANALYZE t""")
    old = "SELECT count(*) FROM t WHERE snowflake_timestamp(id) < '2021-01-01'"
    assert server.value(old) == 10 and "t_pkey" in str(server.query(f"EXPLAIN {old}"))
    assert server.value("SELECT sum(ids_generated) FROM idgen_stats") == 5010
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="idgen.node_id"):
        server.query("SELECT snowflake_nextval()", options="-c idgen.node_id=seven")
