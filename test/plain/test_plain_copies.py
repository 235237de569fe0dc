"""A copy and its original get different IDs with nothing configured, while both insert."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from plain_edition import OWNER, create_database, findings, value
from throwaway import wait_until

TABLE = """
    CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT idgen_snowflake(), short bigint UNIQUE DEFAULT idgen_js53());
    INSERT INTO orders DEFAULT VALUES"""
INSERT = "INSERT INTO orders SELECT FROM generate_series(1, 300) RETURNING id, short"


def nodes(rows):
    """The node fields of the twitter and the js53 column."""
    return {id >> 12 & 1023 for id, _ in rows}, {short >> 8 & 15 for _, short in rows}


def assert_apart(original, copy):
    """Both count on from one mark, so they fill the same ticks, and only the node can keep them apart."""
    mark = value(original, "SELECT now() + interval '30 s'")

    def insert(connection):
        newest = connection.execute("SELECT max(id), max(short) FROM orders").fetchone()
        rows = connection.execute(INSERT).fetchall()
        connection.execute("SELECT idgen_advance_clock(%s)", [mark])
        rows += connection.execute(INSERT).fetchall()
        assert all(list(ids) == sorted(set(ids)) for ids in zip(newest, *rows, strict=True))
        return rows

    told = value(copy, "SELECT node_id FROM idgen_node()")
    before = nodes(original.execute("SELECT id, short FROM orders").fetchall())
    with original, copy, ThreadPoolExecutor(2) as pool:
        ours, theirs = pool.map(insert, (original, copy))
    assert nodes(ours) == before and nodes(theirs)[0] == {told}
    for kept, drawn, allowed in zip(before, nodes(theirs), (range(512, 1023), range(8, 15)), strict=True):
        assert len(drawn) == 1 and drawn != kept and drawn <= set(allowed)
    assert {id for row in ours for id in row}.isdisjoint(id for row in theirs for id in row)


@pytest.fixture
def original(start_server):
    server = start_server({"wal_level": "logical"}, fake_clock=False)
    server.query(TABLE, user=OWNER)
    return server


def test_a_base_backup(original, blank_server):
    copy = blank_server().copy_of(original).start()
    assert_apart(original.connect(), copy.connect())


def test_a_snapshot_of_the_disk(original, blank_server):
    copy = blank_server()
    subprocess.run(["cp", "-a", original.data, copy.data], check=True)
    (copy.data / "postmaster.pid").unlink()
    assert_apart(original.connect(), copy.take_data({}).start().connect())


def test_a_promoted_standby_and_a_session_from_before(original, blank_server):
    copy = blank_server().copy_of(original, standby=True).start()
    session = copy.connect()
    told = value(session, "SELECT idgen_node()")
    assert findings(session) == {"standby": "warning"}
    copy.promote()
    assert value(session, "SELECT idgen_node()") == told
    assert_apart(original.connect(), session)


@pytest.mark.skipif(int(os.environ["PG_VERSION"]) < 17, reason="pg_createsubscriber came with PostgreSQL 17")
def test_pg_createsubscriber(original, blank_server):
    copy = blank_server().copy_of(original, standby=True)
    options = ["-D", copy.data, "-P", original.conninfo(), "-s", copy.directory, "-U", "postgres", "-d", "postgres"]
    copy.run_as_server("pg_createsubscriber", *options)
    copy.start()
    for server in (original, copy):
        server.query(INSERT)
    wait_until(lambda: copy.value("SELECT count(*) FROM orders") == 601, "the rows of both")
    assert [len(found) for found in nodes(copy.query("SELECT id, short FROM orders"))] == [2, 2]
    copy.query(f"ALTER SUBSCRIPTION {copy.value('SELECT subname FROM pg_subscription')} DISABLE")
    assert_apart(original.connect(), copy.connect())


def test_a_template(shared_server, plain, new_database):
    plain.execute(TABLE)
    name = plain.info.dbname
    plain.close()
    copy = new_database(name)
    assert_apart(shared_server.connect(name), shared_server.connect(copy))


def restored(server, source, target):
    dump = server.run_client("pg_dump", database=source, user=OWNER)
    server.run_client("psql", "-X1", "-v", "ON_ERROR_STOP=1", "-f-", input=dump, database=target, user=OWNER)
    return server.connect(target, OWNER)


def test_a_restored_dump(shared_server, plain, new_database):
    plain.execute(TABLE)
    assert_apart(plain, restored(shared_server, plain.info.dbname, new_database()))


def test_a_restart_takes_another_node_and_the_order_holds_with_the_clock_behind(server, witness):
    seen = []
    for _ in range(4):
        witness.store(server)
        seen.append(server.value("SELECT node_id FROM idgen_node('js53')"))
        server.set_clock(-20)
        server.restart()
    assert all(node != next_node for node, next_node in zip(seen, seen[1:], strict=False))


def test_a_set_node_stays_in_a_copy_and_health_says_so(server):
    server.query("SELECT idgen_set_node(7), snowflake_nextval()")
    with server.restart().connect() as original:
        assert findings(original) == {}
    with restored(server, "postgres", create_database(server, "copy")) as copy:
        assert value(copy, "SELECT node_id FROM snowflake_parse(snowflake_nextval())") == 7
        assert findings(copy) == {"node_moved": "warning"}
        assert value(copy, "SELECT status FROM idgen_health()") == "warning"
        copy.execute("SELECT idgen_set_node(7)")
        assert findings(copy) == {}
