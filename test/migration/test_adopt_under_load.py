"""Adopting beside an application, which must never be the one to fail."""

import contextlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from migration_queries import run_script, value
from psycopg import errors
from throwaway import wait_until

SCHEMA = """
CREATE TABLE parents (id serial PRIMARY KEY, hits int NOT NULL DEFAULT 0, up int REFERENCES parents);
CREATE TABLE children (parent int NOT NULL REFERENCES parents ON DELETE CASCADE, n int);
CREATE INDEX ON children (parent);
CREATE VIEW family AS SELECT id, n FROM parents JOIN children ON parent = id;
INSERT INTO parents (hits) SELECT 0 FROM generate_series(1, 5000);
INSERT INTO children SELECT id, 0 FROM parents;
"""

# Between them, they take the tables in both orders.
TRANSACTIONS = (
    "INSERT INTO children (parent, n) VALUES ({key}, 1)",
    "UPDATE parents SET hits = hits + 1 WHERE id = {key}; INSERT INTO children (parent, n) VALUES ({key}, 2)",
    "WITH p AS (INSERT INTO parents (up) VALUES ({key}) RETURNING id) "
    "INSERT INTO children (parent, n) SELECT id, 3 FROM p",
    "SELECT FROM family WHERE id = {key}",
)


@contextlib.contextmanager
def application(server, database):
    """Runs transactions before, during and after the block. Then checks that none failed and none was lost."""
    stop = threading.Event()
    done = [0] * len(TRANSACTIONS)

    def client(kind):
        chance = random.Random(kind)
        with server.connect(database) as connection:
            while not stop.wait(0.002):
                connection.execute(TRANSACTIONS[kind].format(key=chance.randint(1, 5000)), prepare=False)
                done[kind] += 1

    def wait_for_each():
        before = list(done)
        wait_until(
            lambda: (
                all(new > old + 1 for new, old in zip(done, before, strict=True)) or any(call.done() for call in calls)
            ),
            "the application",
        )

    with ThreadPoolExecutor(len(TRANSACTIONS)) as pool:
        calls = [pool.submit(client, kind) for kind in range(len(TRANSACTIONS))]
        try:
            wait_for_each()
            yield
            wait_for_each()
        finally:
            stop.set()
    for call in calls:
        call.result()
    assert server.query("SELECT count(*) FROM family GROUP BY n ORDER BY n", database=database) == [
        (count,) for count in (5000, *done[:3])
    ]
    assert server.value("SELECT sum(hits) FROM parents", database=database) == done[1]
    assert server.value("SELECT max(id) FROM family", database=database) > 2**53


@pytest.mark.parametrize("first, second", [("children", "parents"), ("parents", "children")])
def test_the_adopt_gives_way_to_a_transaction_that_holds_one_table(shared_server, database, connection, first, second):
    connection.execute(SCHEMA + "DROP VIEW family")
    with ThreadPoolExecutor() as pool, shared_server.connect(database, autocommit=False) as writer:
        writer.execute(f"SET deadlock_timeout = '1s'; LOCK {first} IN ROW EXCLUSIVE MODE")
        call = pool.submit(connection.execute, "SELECT idgen_adopt('parents', 'id', allow_rewrite => true)")
        waited = "SELECT bool_or(clock_timestamp() > waitstart + '1.2 s') FROM pg_locks WHERE pid = %s"
        wait_until(lambda: shared_server.value(waited, [connection.info.backend_pid]), "its own deadlock check")
        writer.execute(f"LOCK {second} IN ROW EXCLUSIVE MODE; INSERT INTO children VALUES (1)")
        writer.commit()
        call.result()
    assert value(connection, "INSERT INTO parents DEFAULT VALUES RETURNING id") > 2**53


def test_lock_timeout_ends_the_attempts_and_stays_set(shared_server, database, connection):
    connection.execute(SCHEMA + "SET lock_timeout = '300ms'")
    with shared_server.connect(database, autocommit=False) as reader:
        reader.execute("SELECT FROM parents")
        with pytest.raises(errors.LockNotAvailable):
            connection.execute("SELECT idgen_adopt('parents', 'id', allow_rewrite => true)")
    with connection.transaction():
        connection.execute("SET LOCAL lock_timeout = '1min'; SELECT idgen_lock_tables('{parents, family}', '1 s')")
        assert value(connection, "SHOW lock_timeout") == "1min"
        held = "SELECT count(*) FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND pid = pg_backend_pid()"
        assert value(connection, held) == 2


def test_a_rewrite_fails_no_transaction(shared_server, database, connection):
    connection.execute(SCHEMA)
    with application(shared_server, database):
        connection.execute("SELECT idgen_adopt('parents', 'id', allow_rewrite => true)")


def test_the_online_script_fails_no_transaction_and_rewrites_nothing(shared_server, database, connection):
    connection.execute(SCHEMA)
    connection.execute(
        "CREATE TRIGGER quiet BEFORE UPDATE ON children FOR EACH ROW "
        "EXECUTE FUNCTION suppress_redundant_updates_trigger()"
    )
    files = "SELECT ARRAY[pg_relation_filenode('parents'), pg_relation_filenode('children')]"
    before = value(connection, files)
    with application(shared_server, database):
        run_script(connection, "SELECT idgen_adopt_all('public', dry_run => true, online => true)")
    assert value(connection, files) == before
