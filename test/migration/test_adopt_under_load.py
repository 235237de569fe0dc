"""Adopting beside an application, which must never be the one to fail."""

import contextlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from migration_queries import notices_of, value
from psycopg import errors
from throwaway import wait_until

SCHEMA = """
CREATE TABLE parents (id serial PRIMARY KEY, hits int NOT NULL DEFAULT 0, up int REFERENCES parents);
CREATE TABLE children (parent int NOT NULL REFERENCES parents ON DELETE CASCADE, n int);
CREATE INDEX ON children (parent);
CREATE VIEW family AS SELECT id, n FROM parents JOIN children ON parent = id;
INSERT INTO parents (hits) SELECT 0 FROM generate_series(1, 20000);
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
                connection.execute(TRANSACTIONS[kind].format(key=chance.randint(1, 20000)), prepare=False)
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
        (count,) for count in (20000, *done[:3])
    ]
    assert server.value("SELECT sum(hits) FROM parents", database=database) == done[1]
    assert server.value("SELECT max(id) FROM family", database=database) > 2**53


def run_online(connection, arguments):
    for (statement,) in connection.execute(
        f"SELECT idgen_adopt({arguments}, dry_run => true, online => true)"
    ).fetchall():
        connection.execute(statement)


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
    files = "SELECT ARRAY[pg_relation_filenode('parents'), pg_relation_filenode('children')]"
    before = value(connection, files)
    with application(shared_server, database):
        run_online(connection, "'parents', 'id'")
    assert value(connection, files) == before


DETAILED = """
CREATE TABLE "T" ("Id" int {key}, code text, touched int DEFAULT 0,
    CONSTRAINT "T key" PRIMARY KEY ("Id"), UNIQUE (code, "Id"));
CREATE TABLE u (t int DEFAULT 1 CHECK (t > 0), code text, note text, other smallint REFERENCES "T" DEFERRABLE,
    CONSTRAINT pair FOREIGN KEY (code, t) REFERENCES "T" (code, "Id") ON UPDATE CASCADE);
CREATE TABLE wide (t bigint REFERENCES "T");
CREATE INDEX odd ON u (abs(t), t DESC, lower(note)) INCLUDE (other) WITH (fillfactor = 50)
    WHERE note <> 't' AND t IS NOT NULL;
CREATE STATISTICS pairs ON note, other FROM u;
COMMENT ON INDEX odd IS 'i'; COMMENT ON CONSTRAINT pair ON u IS 'c'; COMMENT ON COLUMN u.t IS 't';
GRANT SELECT (t) ON u TO PUBLIC;
ALTER TABLE u ALTER t SET STATISTICS 7;
ALTER TABLE "T" CLUSTER ON "T key", REPLICA IDENTITY USING INDEX "T key";
INSERT INTO "T" (code) VALUES ('a'), ('b'); INSERT INTO u VALUES (2, 'b', 'n', 1), (NULL, NULL, 't', NULL);
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.touched := 1; RETURN NEW; END';
CREATE TRIGGER touch BEFORE UPDATE ON "T" FOR EACH ROW EXECUTE FUNCTION touch();
CREATE VIEW v AS SELECT "Id", touched, note, other FROM "T" LEFT JOIN u ON t = "Id";
"""


@pytest.mark.parametrize("key", ["GENERATED ALWAYS AS IDENTITY", "DEFAULT nextval('s')"])
def test_the_online_script_ends_where_a_rewrite_does(shared_server, database, connection, key):
    def outcome(adopt):
        connection.execute(
            "CREATE SCHEMA x; SET search_path = x, public; CREATE SEQUENCE s;" + DETAILED.format(key=key)
        )
        connection.execute('ALTER SEQUENCE s OWNED BY "T"."Id"' if "nextval" in key else "DROP SEQUENCE s")
        adopt()
        rows = connection.execute("TABLE v ORDER BY 1").fetchall()
        lines = shared_server.run_client("pg_dump", "--schema-only", "-n", "x", database=database).splitlines()
        connection.execute("DROP SCHEMA x CASCADE")
        return rows, sorted(line.rstrip(",") for line in lines if not line.startswith("\\"))

    rewritten = outcome(lambda: connection.execute("""SELECT idgen_adopt('"T"', 'Id', allow_rewrite => true)"""))
    assert outcome(lambda: run_online(connection, """'"T"', 'Id'""")) == rewritten


def test_online_says_what_it_cannot_do(connection):
    connection.execute("CREATE TABLE t (id serial PRIMARY KEY)")
    with pytest.raises(errors.InvalidParameterValue, match="only prints"):
        connection.execute("SELECT idgen_adopt('t', 'id', online => true)")
    assert "becomes the last" in notices_of(
        connection, "SELECT idgen_adopt('t', 'id', dry_run => true, online => true)"
    )
    connection.execute("""CREATE TABLE u (t int REFERENCES t, n int) PARTITION BY LIST (n);
        CREATE TABLE v (t int REFERENCES t UNIQUE DEFERRABLE)""")
    with pytest.raises(
        errors.FeatureNotSupported, match="v_t_key .* cannot be built concurrently; table public.u has partitions"
    ):
        run_online(connection, "'t', 'id'")
