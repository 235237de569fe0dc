"""A real Citus cluster: a coordinator and two workers. It runs where Citus is installed beside the test server."""

import contextlib
import os
import subprocess
from pathlib import Path

import psycopg
import pytest
from throwaway import Server

SHARE = Path(subprocess.check_output([f"{os.environ['PG_BIN']}/pg_config", "--sharedir"], text=True).strip())
pytestmark = pytest.mark.skipif(
    not (SHARE / "extension/citus.control").exists(), reason=f"Citus is not installed in {SHARE.parent}"
)

SETTINGS = {
    "shared_preload_libraries": "citus",
    "citus.enable_statistics_collection": "off",
    "citus.local_hostname": "127.0.0.1",
    "citus.node_conninfo": "sslmode=disable",
    "citus.shard_count": 4,
    "wal_level": "logical",
    "fsync": "off",
}
NODE = "SELECT node_id FROM snowflake_parse(snowflake_nextval())"
ROWS = 100_000


@pytest.fixture(scope="module")
def machines():
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(Server(tcp=True)).create(SETTINGS).start() for _ in range(4)]
        for server in servers:
            server.query("CREATE EXTENSION citus")
        coordinator = servers[0]
        coordinator.query("SELECT citus_set_coordinator_host('127.0.0.1', %s)", [coordinator.port])
        for worker in servers[1:3]:
            coordinator.query("SELECT citus_add_node('127.0.0.1', %s)", [worker.port])
        coordinator.install()
        coordinator.query("CREATE TABLE source (tenant int)")
        coordinator.query("SELECT create_distributed_table('source', 'tenant')")
        coordinator.query(f"INSERT INTO source SELECT generate_series(1, {ROWS})")
        yield servers


@pytest.fixture
def cluster(machines):
    yield machines[:3]
    machines[0].query("DROP TABLE IF EXISTS orders")
    machines[0].query("ALTER DATABASE postgres RESET ALL")


def make_orders(coordinator, column):
    coordinator.query(f"CREATE TABLE orders (tenant int, id {column})")
    coordinator.query("SELECT create_distributed_table('orders', 'tenant')")


def copy_source(coordinator):
    coordinator.query("INSERT INTO orders (tenant) SELECT tenant FROM source")


def assert_distinct(coordinator, rows):
    assert coordinator.query("SELECT count(*), count(DISTINCT id) FROM (SELECT id FROM orders OFFSET 0) s") == [
        (rows, rows)
    ]


@contextlib.contextmanager
def configured(servers, nodes):
    originals = [(server.data / "postgresql.conf").read_text() for server in servers]
    for server, node in zip(servers, nodes, strict=True):
        server.configure({"idgen.node_id": node}).reload()
    try:
        yield
    finally:
        for server, original in zip(servers, originals, strict=True):
            (server.data / "postgresql.conf").write_text(original)
            server.reload()


@pytest.mark.parametrize(
    "column",
    ["bigint DEFAULT snowflake_nextval()", "bigint DEFAULT js53_nextval()", "snowcrystal DEFAULT snowcrystal()"],
)
def test_every_way_to_insert_gives_distinct_ids(cluster, column):
    coordinator = cluster[0]
    make_orders(coordinator, column)
    copy_source(coordinator)
    for server in cluster:
        with server.connect() as connection:
            for tenant in range(10):
                connection.execute("INSERT INTO orders (tenant) VALUES (%s)", [tenant])
            with connection.cursor().copy("COPY orders (tenant) FROM STDIN") as copy:
                copy.write("1\n2\n3\n4\n5\n" * 18)
        assert server.value("SELECT status FROM idgen_health()") == "healthy"
    assert_distinct(coordinator, ROWS + 300)
    assert len({server.value("SELECT node FROM snowcrystal_parse(snowcrystal())") for server in cluster}) == 3


def test_a_setting_that_all_inherit_is_ignored(cluster):
    cluster[0].query("ALTER DATABASE postgres SET idgen.node_id = 7")
    make_orders(cluster[0], "bigint DEFAULT snowflake_nextval()")
    copy_source(cluster[0])
    assert_distinct(cluster[0], ROWS)
    assert [server.value(NODE) for server in cluster] == [0, 1, 2]
    assert "ignored" in cluster[1].value("SELECT problems[1] FROM idgen_health()")


def test_a_servers_own_setting_counts_unless_another_has_that_node(cluster):
    make_orders(cluster[0], "bigint DEFAULT snowflake_nextval()")
    with configured(cluster, [1, 2, 3]):
        copy_source(cluster[0])
        assert [server.value(NODE) for server in cluster] == [1, 2, 3]
    for servers, nodes in [(cluster, [5, 5, 5]), (cluster[1:2], [0])]:
        with configured(servers, nodes):
            with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="also that of"):
                copy_source(cluster[0])
            assert servers[0].value("SELECT status FROM idgen_health()") == "failing"
    assert_distinct(cluster[0], ROWS)


@pytest.mark.parametrize(
    "call",
    [
        "instagram_id()",
        "instagram_id(5)",
        "smalltimeid()",
        "snowflake_nextval('mastodon')",
        "snowflake_at('2024-01-01')",
        "smalltimeid_at('2024-01-01')",
    ],
)
def test_ids_without_a_node_come_from_the_coordinator_alone(cluster, call):
    make_orders(cluster[0], f"bigint DEFAULT {call}")
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="Citus worker") as raised:
        copy_source(cluster[0])
    assert "coordinator" in raised.value.diag.message_hint
    cluster[0].query("INSERT INTO orders (tenant) VALUES (1), (2), (3)")
    assert_distinct(cluster[0], 3)


def test_adopt_refuses_a_distributed_table_in_the_dry_run_too(cluster):
    make_orders(cluster[0], "bigserial")
    for dry_run in ["true", "false"]:
        with pytest.raises(psycopg.errors.FeatureNotSupported):
            cluster[0].query(f"SELECT idgen_adopt('orders', 'id', dry_run => {dry_run})")


def test_an_added_worker_and_a_moved_shard(cluster, machines):
    coordinator, added = cluster[0], machines[3]
    make_orders(coordinator, "bigint DEFAULT snowflake_nextval()")
    copy_source(coordinator)
    with added.install().connect() as early:
        assert early.execute(NODE).fetchone()[0] >= 512
        coordinator.query("SELECT citus_add_node('127.0.0.1', %s)", [added.port])
        assert early.execute(NODE).fetchone() == (3,)
    shard, port = coordinator.query("SELECT shardid, nodeport FROM citus_shards WHERE table_name = 'orders'::regclass")[
        0
    ]
    move = "SELECT citus_move_shard_placement(%s, '127.0.0.1', %s, '127.0.0.1', %s, 'block_writes')"
    coordinator.query(move, [shard, port, added.port])
    copy_source(coordinator)
    assert_distinct(coordinator, 2 * ROWS)
    assert coordinator.query("SELECT DISTINCT (snowflake_parse(id)).node_id FROM orders ORDER BY 1") == [
        (1,),
        (2,),
        (3,),
    ]


def test_the_plain_sql_edition_refuses(machines):
    spare = machines[3]
    spare.query("CREATE DATABASE plain")
    spare.query("CREATE EXTENSION citus", database="plain")
    script = (Path(os.environ["ROOT"]) / "sql/idgen_sql.sql").read_text()
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="Citus"):
        spare.query(script, database="plain")
    spare.query("DROP DATABASE plain WITH (FORCE)")


def test_a_distributed_table_has_no_feed(cluster):
    distribute = "SELECT create_distributed_table('orders', 'id')"
    with cluster[0].connect() as connection:
        connection.execute("CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval())")
        with pytest.raises(psycopg.Error, match="triggers are not supported"), connection.transaction():
            connection.execute(f"{distribute}; SELECT idgen_create_feed('orders')")
        connection.execute("SELECT idgen_create_feed('orders')")
        with pytest.raises(psycopg.Error, match="has triggers"):
            connection.execute(distribute)

        connection.execute(f"SET citus.enable_unsafe_triggers = on; {distribute}")
        for _ in range(2):
            with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="managed by Citus"):
                connection.execute("SELECT idgen_advance_horizon('orders')")
