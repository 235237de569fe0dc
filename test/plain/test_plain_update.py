"""From the released file of 1.1 to this one."""

import os
import subprocess

import pytest
from plain_edition import OWNER, ROOT, create_database, findings, value, witnessing
from recipes import plain_script

ROUTINES = """
    SELECT oid::regprocedure::text, md5(pg_get_functiondef(oid)) FROM pg_proc
    WHERE pronamespace IN ('public'::regnamespace, 'idgen_internal'::regnamespace) AND proname !~ '^node(_home)?$'
    UNION ALL SELECT relname, relacl::text FROM pg_class WHERE relnamespace = 'idgen_internal'::regnamespace"""


@pytest.fixture(scope="module")
def released():
    return subprocess.check_output(
        ["git", "-C", ROOT, "show", f"{os.environ['RELEASE_1_1']}:sql/idgen_sql.sql"], text=True
    )


def test_under_load_no_call_fails_and_node_0_stays_until_the_next_start(server, released, witness):
    where = {"database": create_database(server, "old"), "user": OWNER}
    server.query(released, **where)
    server.query("CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), u ulid DEFAULT ulid())", **where)
    bench = [server.bin / "pgbench", "-n", "-Mprepared", "-c3", "-T300", "-f-"]
    with subprocess.Popen(
        bench, env=server.client_environment(**where), stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as load:
        load.stdin.write(b"INSERT INTO t SELECT FROM generate_series(1, 20);\n\\sleep 2 ms\n")
        load.stdin.close()
        try:
            with witnessing.Crowd(witness, lambda: server.connect(**where)) as crowd:
                crowd.wait_until_each_is("served")
                server.query(plain_script(), **where)
                crowd.wait_until_each_is("served")
        finally:
            load.terminate()
        assert load.stderr.read() == b""
    assert {id >> 12 & 1023 for id in witness.seen[0]} == {0}

    with server.connect(**where) as connection:
        assert sorted(connection.execute(ROUTINES)) == sorted(server.query(ROUTINES))
        assert connection.execute("SELECT * FROM idgen_node()").fetchone() == (0, "default")
        assert findings(connection) == {"node_default": "advice"}
        connection.execute("CREATE PUBLICATION p")
        assert findings(connection) == {"node_default": "warning"}
    server.set_clock(-5)
    with server.restart().connect(**where) as connection:
        assert witness.take(connection)[0][0] >> 12 & 1023 >= 512
        assert value(connection, "SELECT source FROM idgen_node()") == "automatic"


@pytest.mark.parametrize(("old_node", "new_source"), [(0, "default"), (7, "set")])
def test_a_dump_restores_and_can_be_updated(
    shared_server, blank, new_database, released, witness, old_node, new_source
):
    blank.execute(released)
    blank.execute(
        f"SELECT idgen_set_node({old_node}), idgen_set_clock_policy('continue'), idgen_advance_clock('2040-01-01')"
    )
    witness.store(shared_server, database=blank.info.dbname, user=OWNER)
    dump = shared_server.run_client("pg_dump", database=blank.info.dbname, user=OWNER)
    where = {"database": new_database(), "user": OWNER}
    shared_server.run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", input=dump, **where)
    with shared_server.connect(**where) as connection:
        witness.take(connection)
        connection.execute(plain_script())
        witness.take(connection)
        assert connection.execute("SELECT * FROM idgen_node()").fetchone() == (old_node, new_source)
        connection.execute("SELECT idgen_set_node(NULL)")
        assert witness.take(connection)[0][0] >> 12 & 1023 >= 512
