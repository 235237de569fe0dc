"""pg_upgrade from PostgreSQL 15 to 18, and agreement with the UUIDv7 functions of 18."""

import os
import uuid
from datetime import datetime, timedelta, timezone

import psycopg
import pytest
from throwaway import DEFAULT_SETTINGS, SUPERUSER

OLD_BIN = os.environ.get("IDGEN_OLD_BIN")
NEW_BIN = os.environ.get("IDGEN_NEW_BIN")
pytestmark = pytest.mark.skipif(not NEW_BIN, reason="fetching PostgreSQL 15 and 18 needs micromamba, mamba or conda")

ROWS = 2000
NATIVE_TYPES = ["ulid", "objectid", "snowcrystal", "timeid"]
# The family, the key's type and its default.
KEYS = [
    *((name, name, f"{name}()") for name in NATIVE_TYPES),
    ("snowflake", "bigint", "snowflake_nextval()"),
    ("js53", "bigint", "js53_nextval()"),
    ("instagram", "bigint", "instagram_id(7)"),
    ("smalltimeid", "bigint", "smalltimeid()"),
    ("uuid_v7", "uuid", "uuid_v7()"),
    ("typeid", 'text COLLATE "C"', "typeid('user')"),
]
TABLES = [f"{family}_keys" for family, _, _ in KEYS]


def fill(server):
    for family, sql_type, default in KEYS:
        server.query(f"""
            CREATE TABLE {family}_keys (id {sql_type} PRIMARY KEY DEFAULT {default}, n int);
            INSERT INTO {family}_keys (n) SELECT generate_series(1, {ROWS});
            CREATE INDEX {family}_by_hash ON {family}_keys USING hash (id);
            CREATE INDEX {family}_by_brin ON {family}_keys USING brin (id);
            CREATE INDEX {family}_by_time ON {family}_keys ({family}_timestamp(id))""")
    server.query("""
        CREATE TABLE layouts (layout snowflake_layout);
        INSERT INTO layouts VALUES ('sonyflake'), ('epoch=2025-01-01 time=41 node=12 sequence=10');
        CREATE TABLE hashed (id ulid PRIMARY KEY) PARTITION BY HASH (id);
        CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO hashed SELECT id FROM ulid_keys;
        CREATE TABLE daily (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
        SELECT idgen_create_partitions('daily', 'snowflake', now() - interval '1 day', now() + interval '1 day', '1 day');
        INSERT INTO daily SELECT id FROM snowflake_keys""")


def contents(server):
    return {table: server.query(f"SELECT tableoid::regclass::text, t::text FROM {table} t ORDER BY 2")
            for table in [*TABLES, "layouts", "hashed", "daily"]}


def forget_column_stamps(server):
    """PostgreSQL 15.20 gives every column the option pg_attver, with or without idgen. 18.6, an earlier release, refuses it."""
    for (database,) in server.query("SELECT datname FROM pg_database WHERE datallowconn"):
        server.query("UPDATE pg_attribute SET attoptions = NULL WHERE attoptions::text ~ '^{pg_attver=\\d+}$'", database=database)


def upgrade(old, new):
    if b"pg_attver" not in (new.bin / "postgres").read_bytes():
        forget_column_stamps(old)
    old.stop()
    new.run_as_server("initdb", "-D", new.data, "-U", SUPERUSER, "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync",
                      "--no-data-checksums")
    try:
        new.run_as_server("pg_upgrade", "-b", old.bin, "-B", new.bin, "-d", old.data, "-D", new.data, "-U", SUPERUSER,
                          "--socketdir", new.directory, "--no-sync")
    except RuntimeError:
        for log in new.data.glob("pg_upgrade_output.d/*/log/pg_upgrade_dump_*.log"):
            print(log.name, log.read_text()[-2000:])
        raise
    return new.take_data(DEFAULT_SETTINGS).start()


def check_indexes(server):
    server.query("CREATE EXTENSION amcheck")
    checked = server.query("""
        SELECT bt_index_parent_check(c.oid, heapallindexed => true, rootdescend => true)
        FROM pg_class c JOIN pg_am ON pg_am.oid = relam
        WHERE amname = 'btree' AND relkind = 'i' AND relnamespace = 'public'::regnamespace""")
    assert len(checked) > 2 * len(KEYS)

    # amcheck knows only B-trees, so each of the others must find every row by itself.
    with server.connect(options="-c enable_seqscan=off -c enable_hashjoin=off -c enable_mergejoin=off -c jit=off") as connection:
        for family, _, _ in KEYS:
            for kept, dropped in (("hash", "brin"), ("brin", "hash")):
                with connection.transaction(force_rollback=True):
                    connection.execute(f"ALTER TABLE {family}_keys DROP CONSTRAINT {family}_keys_pkey")
                    connection.execute(f"DROP INDEX {family}_by_{dropped}")
                    query = f"SELECT sum((SELECT count(*) FROM {family}_keys WHERE id = k.id)) FROM {family}_keys k WHERE n % 20 = 0"
                    assert f"{family}_by_{kept}" in str(connection.execute(f"EXPLAIN {query}").fetchall())
                    assert connection.execute(query).fetchone() == (ROWS / 20,)
    assert server.value("SELECT sum((SELECT count(*) FROM hashed WHERE id = k.id)) FROM ulid_keys k") == ROWS


def test_pg_upgrade_keeps_tables_indexes_and_the_mark(new_server, blank_server):
    old = new_server(bin_dir=OLD_BIN)
    fill(old)
    before = contents(old)
    backdated = old.value("SELECT snowflake_at('2020-01-01')")
    segment = old.value("SELECT segment_reserve('invoices', 100)")
    # A second database, whose mark is ahead of the clock.
    mark = old.install("ahead").value("SELECT idgen_advance_clock(now() + interval '1 hour')", database="ahead")

    new = upgrade(old, blank_server(bin_dir=NEW_BIN))
    assert new.value("SHOW server_version").startswith("18")
    assert contents(new) == before
    check_indexes(new)

    for table in TABLES:
        new.query(f"INSERT INTO {table} (n) VALUES (0)")
    for table in ("snowflake_keys", "instagram_keys", "snowcrystal_keys"):
        assert new.value(f"SELECT n FROM {table} ORDER BY id DESC LIMIT 1") == 0
    assert new.value("SELECT snowflake_at('2020-01-01')") != backdated
    assert new.value("SELECT segment_reserve('invoices', 100)").lower >= segment.upper

    with new.connect("ahead") as connection:
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="behind"):
            connection.execute("SELECT snowflake_nextval()")
        connection.execute("SET idgen.on_clock_regression = 'continue'")
        assert connection.execute("SELECT snowflake_timestamp(snowflake_nextval())").fetchone()[0] > mark


def test_uuid_v7_agrees_with_the_functions_of_18(new_server):
    server = new_server(bin_dir=NEW_BIN)
    epoch = datetime(1970, 1, 1, tzinfo=timezone.utc)
    for generator in ("uuid_v7()", "uuidv7()", "uuid_v7_at(now() - n * interval '1 day')", "uuidv7(n * interval '1 day')"):
        rows = server.query(f"""
            SELECT id, uuid_extract_version(id), uuid_extract_timestamp(id), uuid_v7_timestamp(id), (uuid_v7_parse(id)).created_at
            FROM (SELECT {generator} AS id FROM generate_series(1, 1000) n) ids""")
        assert len(rows) == 1000
        for id, version, *readings in rows:
            assert (version, id.variant) == (7, uuid.RFC_4122)
            assert readings == [epoch + timedelta(milliseconds=id.int >> 80)] * 3
