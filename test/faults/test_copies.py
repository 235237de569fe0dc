"""With nothing configured, a copy and its original give different IDs while both insert."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from throwaway import wait_until
from witness import CONTINUE, HOUR, Witness

VERSION = int(os.environ["PG_VERSION"])
TABLE = """CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
                                small bigint UNIQUE DEFAULT js53_nextval(),
                                crystal snowcrystal UNIQUE DEFAULT snowcrystal())"""
INSERT = "INSERT INTO orders SELECT FROM generate_series(1, %s) RETURNING id, small, crystal::text"
NODES = "SELECT (snowflake_parse(%s)).node_id, (js53_parse(%s)).node_id"
TOLD = "SELECT t.node_id, j.node_id FROM idgen_node() t, idgen_node('js53') j"


def in_step(sides, sql):
    """Runs `sql` on both (server, database) at once, from one moment of the machine's clock."""
    connections = [server.connect(database) for server, database in sides]
    with connections[0], connections[1], ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda connection: connection.execute("SELECT snowflake_nextval()"), connections))
        return list(pool.map(lambda connection: connection.execute(*sql).fetchall(), connections))


def differ(nodes, others):
    return all(node != other for node, other in zip(nodes, others, strict=True))


def base_backup(original, blank):
    return blank.copy_of(original).start(), "postgres"


def disk_snapshot(original, blank):
    """The idle server's files are as a power cut would leave them."""
    subprocess.run(["cp", "-a", original.data, blank.data], check=True)
    (blank.data / "postmaster.pid").unlink()
    return blank.take_data({}).start(), "postgres"


def promoted_standby(original, blank):
    blank.copy_of(original, standby=True).start().query("SELECT idgen_health()")
    blank.promote()
    return blank, "postgres"


def restored_dump(original, blank):
    blank.create().start().run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", input=original.run_client("pg_dump"))
    return blank, "postgres"


def template(original, _):
    original.query("CREATE DATABASE copy TEMPLATE postgres", database="template1")
    return original, "copy"


def subscriber(original, blank):
    blank.copy_of(original, standby=True)
    blank.run_as_server(
        "pg_createsubscriber",
        "-D",
        blank.data,
        "-P",
        original.conninfo(),
        "-d",
        "postgres",
        "-s",
        blank.directory,
        "-U",
        "postgres",
    )
    return blank.start(), "postgres"


@pytest.mark.parametrize(
    "copy",
    [
        base_backup,
        disk_snapshot,
        promoted_standby,
        restored_dump,
        template,
        pytest.param(subscriber, marks=pytest.mark.skipif(VERSION < 17, reason="pg_createsubscriber came with 17")),
    ],
)
def test_a_copy_has_another_node_than_its_original(start_server, blank_server, copy):
    original = start_server({"wal_level": "logical"}, fake_clock=False)
    original.query(TABLE)
    [(newest, newest_small, _)] = original.query(INSERT, [1])
    [nodes] = original.query(NODES, [newest, newest_small])
    server, database = copy(original, blank_server())

    ours, theirs = in_step([(original, "postgres"), (server, database)], (INSERT, [3000]))
    assert original.query(NODES, ours[0][:2]) == [nodes]
    [drawn] = original.query(NODES, theirs[0][:2])
    assert differ(drawn, nodes) and 512 <= drawn[0] < 1023 and 8 <= drawn[1] < 15
    assert {id for row in ours for id in row}.isdisjoint(id for row in theirs for id in row)
    assert min(theirs)[0] > newest
    assert server.query("SELECT status, source FROM idgen_health(), idgen_node()", database=database) == [
        ("healthy", "automatic")
    ]
    if copy is subscriber:
        wait_until(lambda: server.value("SELECT count(*) FROM orders") == 6001, "the publisher's rows")


def test_pg_upgrade_keeps_the_mark_and_draws_a_node_for_a_lost_setting(start_server, blank_server, witness):
    old = start_server({"idgen.node_id": 7})
    old.set_clock(HOUR)
    witness.store(old)
    [unused] = old.query(TOLD, options="-c idgen.node_id=-1")
    old.stop()
    new = blank_server().create()
    new.run_as_server(
        "pg_upgrade",
        "-U",
        "postgres",
        "-b",
        old.bin,
        "-B",
        new.bin,
        "-d",
        old.data,
        "-D",
        new.data,
        "--link",
        *["--no-sync"] * (VERSION >= 15),
    )
    witness.check_with_clock_behind(new.start())
    [drawn] = new.query(NODES, new.query("SELECT snowflake_nextval(), js53_nextval()", options=CONTINUE)[0])
    assert differ(drawn, unused) and drawn[0] >= 512


def test_chance_plays_no_part_even_before_the_first_id(new_server):
    """js53 has seven automatic nodes, so chance alone would pass this once in a hundred runs."""
    server = new_server().install("original")
    [nodes] = server.query(TOLD, database="original")
    dump = server.run_client("pg_dump", "--data-only", database="original")
    server.query("CREATE DATABASE other TEMPLATE original")
    with server.connect("other") as other:
        [restore] = [line for line in dump.splitlines() if "setval('idgen_internal.node'" in line]
        for _ in range(30):
            before = other.execute(TOLD).fetchone()
            other.execute("SELECT idgen_advance_clock('2020-01-01')")  # It stores the node, as a first ID does.
            assert other.execute(TOLD).fetchone() == before and differ(before, nodes)
            other.execute(restore)
            assert differ(other.execute(TOLD).fetchone(), before)


def test_order_holds_across_changes_of_node_while_the_clock_is_behind(server, witness):
    nodes = set()
    with server.connect() as first, server.connect() as second:
        witness.take(first)
        server.set_clock(-20)
        for number in range(12):
            second.execute("SELECT setval('idgen_internal.node', %s)", [(1 << 47) + number])  # as a restore does
            witness.visit(server)
            ids = witness.take(first)[0]
            nodes.add(first.execute(NODES, [ids[0], ids[2]]).fetchone())
        for node in [9, 2, 1]:
            first.execute(f"SET idgen.node_id = {node}")
            witness.take(first)
    assert len(nodes) > 6


@pytest.mark.parametrize("restart", [False, True], ids=["running", "restarted"])
def test_a_reset_takes_a_node_that_made_none_of_the_forgotten_ids(server, restart):
    ids = "SELECT snowflake_nextval(), js53_nextval()"
    server.set_clock(HOUR)
    [nodes] = server.query(NODES, server.query(ids)[0])
    server.set_clock(0)
    if restart:
        server.restart()
    server.query("SELECT idgen_advance_clock(now())")
    server.query("SELECT idgen_reset_clock()")
    [drawn] = server.query(NODES, server.query(ids)[0])
    assert differ(drawn, nodes)
    server.query("SELECT idgen_reset_clock()")
    assert server.query(TOLD) == [drawn], "a needless reset changes nothing"


def test_servers_without_a_node_or_with_the_same_rarely_meet(start_server):
    """Both draw in the same 600 ticks, which they count on through while their clocks stand behind."""
    generators = ["instagram_id()", "smalltimeid()", "snowflake_nextval()"]
    ticks = []
    for server in (start_server({"idgen.node_id": 1, "idgen.on_clock_regression": "continue"}) for _ in range(2)):
        with server.connect() as connection:
            connection.execute("CREATE TABLE made (instagram bigint, small bigint, snowflake bigint)")
            connection.execute(f"""DO $$ BEGIN FOR i IN 1..600 LOOP
                PERFORM idgen_advance_clock('2040-01-01'::timestamptz + i * interval '5 s');
                INSERT INTO made SELECT {", ".join(generators)};
            END LOOP; END $$""")
            ticks.append(connection.execute("SELECT instagram_timestamp(instagram), * FROM made").fetchall())
    times, *columns = (sum(a[n] == b[n] for a, b in zip(*ticks, strict=True)) for n in range(4))
    assert times == 600
    assert columns[0] < 15 and columns[1] < 3 and columns[2] < 10  # One in 256, in 2^20 and in 1024 is expected.


def test_a_set_node_that_moves_to_another_cluster_is_reported(start_server, blank_server):
    def codes(server, node):
        return server.value(
            "SELECT ARRAY(SELECT code FROM idgen_internal.server_findings())", options=f"-c idgen.node_id={node}"
        )

    original = start_server({"idgen.node_id": 7}, fake_clock=False)
    original.query("SELECT snowflake_nextval()")
    copy = blank_server().create({"idgen.node_id": 7}, own_identifier=True).start()
    copy.run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", input=original.run_client("pg_dump"))
    assert codes(original.restart(), 7) == codes(copy, 8) == codes(copy, -1) == []
    for _ in range(2):
        assert codes(copy, 7) == ["node_moved"] and copy.value("SELECT status FROM idgen_health()") == "warning"
        Witness().visit(copy)
        copy.query("SELECT idgen_catch_up()")
    copy.query("SELECT idgen_advance_clock(now())")
    Witness().visit(copy)
    assert codes(copy, 7) == []
