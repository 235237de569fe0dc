"""A node that was set badly, or by the wrong role, stops generation. It never becomes node 0."""

import contextlib
from pathlib import Path

import psycopg
import pytest
from throwaway import Server

NODE = "SELECT node_id FROM snowflake_parse(snowflake_nextval())"
CRYSTAL_NODE = "SELECT node::text FROM snowcrystal_parse(snowcrystal())"
# A setting, a valid value, and a query that depends on it.
NODE_SETTINGS = [("idgen.worker_id", "1", NODE), ("idgen.datacenter_id", "1", NODE), ("idgen.node_id", "1", NODE),
                 ("idgen.snowcrystal_node", "08002b010203", CRYSTAL_NODE)]


@pytest.fixture(scope="module")
def running():
    with Server() as server:
        server.create({"idgen.worker_id": 3}).start().install().query("CREATE ROLE app LOGIN")
        yield server


@pytest.fixture
def server(running):
    """Worker 3, with the ordinary role app. A test may change its settings."""
    configuration = running.data / "postgresql.conf"
    original = configuration.read_text()
    yield running
    running.query("ALTER ROLE app RESET ALL; ALTER DATABASE postgres RESET ALL")
    if configuration.read_text() != original:
        configuration.write_text(original)
        running.reload()


def assert_refused(connection, query, setting):
    for _ in range(2):  # The first call loads the library. The second must not find the matter forgotten.
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=setting):
            connection.execute(query)
    assert len(connection.execute("SELECT ulid()").fetchone()[0]) == 26


@pytest.mark.parametrize(("setting", "bad", "query"), [
    ("idgen.worker_id", "32", NODE), ("idgen.datacenter_id", "one", NODE), ("idgen.node_id", "-2", NODE),
    ("idgen.shard_id", "8192", "SELECT instagram_id()"), ("idgen.shard_count", "0", "SELECT smalltimeid()"),
    ("idgen.snowcrystal_node", "08:00:2b", CRYSTAL_NODE)])
def test_a_bad_value_in_the_configuration_file(server, setting, bad, query):
    server.configure({setting: bad}).reload()
    with server.connect(user="app") as connection:
        assert_refused(connection, query, setting)


def test_a_corrected_value_reaches_an_open_session(server):
    server.configure({"idgen.worker_id": 32}).reload()
    with server.connect(user="app") as connection:
        assert_refused(connection, NODE, "idgen.worker_id")
        server.configure({"idgen.worker_id": 31}).reload()
        assert connection.execute(NODE).fetchone() == (31,)


@pytest.mark.parametrize(("setting", "valid", "query"), NODE_SETTINGS)
def test_a_connection_option_of_an_ordinary_role(server, setting, valid, query):
    with server.connect(user="app", options=f"-c {setting.upper()}={valid}") as connection:
        connection.execute("RESET ALL")
        assert_refused(connection, query, setting)


@pytest.mark.parametrize(("setting", "valid", "query"), NODE_SETTINGS)
def test_an_ordinary_roles_set_before_the_library_loads(server, setting, valid, query):
    with server.connect(user="app") as connection:
        connection.execute(f"SET {setting} = '{valid}'")
        assert_refused(connection, query, setting)


@pytest.mark.parametrize("script", [
    ["SET idgen.worker_id = 9", "RESET idgen.worker_id"],
    ["BEGIN", "SET LOCAL idgen.worker_id = 9", "SELECT ulid()", "COMMIT"],
    ["BEGIN", "SET idgen.worker_id = 9", "SELECT ulid()", "ROLLBACK"],
    ["SET idgen.worker_id = 9", "BEGIN", "SET LOCAL idgen.worker_id TO DEFAULT", "SELECT ulid()", "COMMIT"],
    ["SET idgen.worker_id = 9", "SELECT ulid()", "DISCARD ALL"]], ids="; ".join)
def test_no_order_of_events_gives_an_ordinary_role_another_node(server, script):
    with server.connect(user="app") as connection:
        for statement in script:
            connection.execute(statement)
        with contextlib.suppress(psycopg.errors.InvalidParameterValue):
            assert connection.execute(NODE).fetchone() == (3,)
    assert server.value(NODE, user="app") == 3


@pytest.mark.parametrize("end", [["ROLLBACK"], ["COMMIT", "DISCARD ALL"]], ids="; ".join)
@pytest.mark.parametrize("scope", ["LOCAL", "SESSION"])
def test_a_bad_value_is_forgotten_when_a_good_one_would_be(server, scope, end):
    with server.connect(user="app") as connection:
        connection.execute(f"BEGIN; SET {scope} idgen.shard_id = 9000; SAVEPOINT before")
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="idgen.shard_id"):
            connection.execute("SELECT instagram_id()")
        for statement in ["ROLLBACK TO before", *end]:
            connection.execute(statement)
        assert connection.execute("SELECT instagram_shard(instagram_id())").fetchone() == (0,)


def test_a_bad_value_that_was_hidden_during_the_load_comes_back(server):
    with server.connect() as connection:
        connection.execute("SET idgen.node_id = 'seven'")
        connection.execute("BEGIN; SET LOCAL idgen.node_id = 7")
        assert connection.execute(NODE).fetchone() == (7,)
        connection.execute("COMMIT")
        assert_refused(connection, NODE, "idgen.node_id")
        connection.execute("RESET idgen.node_id")
        assert connection.execute(NODE).fetchone() == (3,)
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=r"range .*\(-1 "):
            connection.execute("SET idgen.node_id = -2147483648")


@pytest.mark.parametrize("keyword", ["scram_client_key", "scram_server_key", "oauth_client_secret"])
def test_the_registry_setting_takes_no_secret(server, keyword):
    with server.connect() as connection:
        connection.execute("LOAD 'idgen'")
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="must not hold"):
            connection.execute(f"ALTER SYSTEM SET idgen.registry = 'dbname=x {keyword} = c2VjcmV0'")


def test_a_superuser_sets_the_node_for_a_database_a_role_or_a_session(server):
    assert server.value(NODE, user="app") == 3
    server.query("ALTER DATABASE postgres SET idgen.datacenter_id = 1")
    assert server.value(NODE, user="app") == 35
    server.query("ALTER ROLE app SET idgen.worker_id = 4")
    assert server.value(NODE, user="app") == 36
    assert server.value(NODE, options="-c idgen.node_id=1023") == 1023


def test_a_superusers_bad_value_for_a_role(server):
    server.query("ALTER ROLE app SET idgen.worker_id = 32")
    with server.connect(user="app") as connection:
        assert_refused(connection, NODE, "idgen.worker_id")


def test_a_preloaded_library_refuses_a_bad_value_and_shares_no_random_bits(new_server):
    server = new_server({"shared_preload_libraries": "idgen", "idgen.worker_id": 32})
    with server.connect() as connection:
        assert_refused(connection, NODE, "idgen.worker_id")
    assert len({server.value("SELECT nanoid()") for _ in range(5)}) == 5


def test_snowcrystals_node_is_random_the_hosts_or_assigned(server):
    drawn = server.value(CRYSTAL_NODE, user="app")
    assert server.value(CRYSTAL_NODE) == drawn and int(drawn[:2], 16) & 1, "a random node has the multicast bit"
    assert server.restart().value(CRYSTAL_NODE) != drawn

    server.configure({"idgen.snowcrystal_node": "host"}).reload()
    node = server.value(CRYSTAL_NODE, user="app")
    assert server.value(CRYSTAL_NODE) == node
    addresses = {path.read_text().strip() for path in Path("/sys/class/net").glob("*/address")}
    if addresses := {address for address in addresses if len(address) == 17} - {"00:00:00:00:00:00"}:
        assert node in addresses
    else:
        assert int(node[:2], 16) & 1, "a random node has the multicast bit"

    server.configure({"idgen.snowcrystal_node": "08-00-2B-01-02-03"}).reload()
    assert server.value(CRYSTAL_NODE, user="app") == "08:00:2b:01:02:03"
