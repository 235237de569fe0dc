"""The tables that keep values unique, under everyday grants, and in the owner's dumps and restores."""

import pytest
from migration_queries import OWNER, extension_only, notices_of, set_node, value
from psycopg import errors

BACKDATE = "SELECT snowflake_at('2025-06-01 00:00+00') AS id FROM generate_series(1, 5)"
LEASE = """SELECT node_id FROM idgen_lease_acquire(gen_random_uuid(), 'key', 'name', -1, 10, -1,
    (extract(epoch FROM now()) * 1000)::bigint, (extract(epoch FROM now()) * 1000)::bigint + 60000, 60000)"""


@pytest.fixture
def tables(admin, edition):
    """The names of idgen's tables, each of which has rows."""
    set_node(admin, 1)
    admin.execute(f"CREATE TABLE t AS {BACKDATE}; ALTER TABLE t OWNER TO {OWNER}")
    if edition == "plain":
        return ["idgen_internal.backdated_ids"]
    admin.execute(f"SELECT segment_reserve('s', 10); {LEASE}")
    return ["idgen_backdated_ids", "idgen_segments", "idgen_lease_records"]


@pytest.fixture
def app(shared_server, admin, database):
    admin.execute(
        f"CREATE ROLE app_{database} LOGIN; GRANT ALL ON ALL TABLES IN SCHEMA public, idgen_internal TO app_{database}"
    )
    with shared_server.connect(database, f"app_{database}") as connection:
        yield connection


def contents(admin, tables):
    return [admin.execute(f"TABLE {table} ORDER BY 1").fetchall() for table in tables]


def test_emptying_every_table_works_and_spares_ours(admin, tables, app):
    before = contents(admin, tables)
    everything = value(
        app,
        """SELECT string_agg(schemaname || '.' || tablename, ', ') FROM pg_tables
        WHERE schemaname IN ('public', 'idgen_internal')
            AND (tablename = 't' OR tablename ~ 'backdated|segments|lease')""",
    )
    for statement in (
        f"TRUNCATE {everything} RESTART IDENTITY CASCADE",
        "; ".join(f"DELETE FROM {table}" for table in tables),
    ):
        assert notices_of(app, statement).count("keeps its rows") == len(tables)
        assert contents(admin, tables) == before
    assert value(app, "SELECT count(*) FROM t") == 0
    assert not set(app.execute(BACKDATE)) & set(before[0])

    admin.execute(
        f"""SET session_replication_role = replica; SET ROLE {app.info.user};
        TRUNCATE {tables[0]}; DELETE FROM {tables[0]}"""
    )
    assert value(admin, f"SELECT count(*) FROM {tables[0]}") == 10
    admin.execute(f"RESET ROLE; TRUNCATE {', '.join(tables)}")
    assert not any(contents(admin, tables))


def test_other_writes_are_refused(admin, tables, app, edition):
    before = contents(admin, tables)
    for table in tables:
        column = app.execute(f"TABLE {table}").description[-1].name
        statements = [
            f"UPDATE {table} SET {column} = '1'",
            f"INSERT INTO {table} TABLE {table} ON CONFLICT DO NOTHING",
            f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; TRUNCATE {table}",
        ]
        if edition == "extension":
            statements += [
                f"CREATE TRIGGER mine BEFORE UPDATE ON {table} EXECUTE FUNCTION suppress_redundant_updates_trigger()"
            ]
        for statement in statements:
            with pytest.raises(errors.InsufficientPrivilege, match="only its owner"):
                app.execute(statement)
    assert contents(admin, tables) == before


def test_only_the_owner_reads_the_record_and_another_role_dumps_by_grant(
    shared_server, database, admin, connection, edition, tables
):
    reader = f"reader_{database}"
    admin.execute(f"CREATE ROLE {reader} LOGIN; GRANT SELECT ON t TO {reader}")
    with pytest.raises(errors.InsufficientPrivilege):
        shared_server.query(f"TABLE {tables[0]}", database=database, user=reader)
    assert value(connection, f"SELECT count(*) FROM {tables[0]}") == 5
    admin.execute(
        f"GRANT SELECT ON {'ALL TABLES IN SCHEMA idgen_internal' if edition == 'plain' else tables[0]} TO {reader}"
    )
    assert shared_server.run_client("pg_dump", database=database, user=reader).count(str(value(admin, "TABLE t"))) == 2


@pytest.mark.parametrize("options", [[], ["--single-transaction"]])
def test_the_owner_dumps_and_restores_with_no_grant(shared_server, database, admin, edition, tables, tmp_path, options):
    target = f"target_{database}"
    admin.execute("SELECT idgen_snowflake()")
    shared_server.run_client("pg_dump", "-Fc", "-f", tmp_path / "dump", database=database, user=OWNER)
    admin.execute(f"CREATE DATABASE {target} OWNER {OWNER}")
    if edition == "extension":
        shared_server.install(target)
    shared_server.run_client("pg_restore", "--no-comments", *options, "-d", target, tmp_path / "dump", user=OWNER)
    with shared_server.connect(target) as restored:
        assert contents(restored, tables) == contents(admin, tables)
        set_node(restored, 1)
        assert len(restored.execute(f"TABLE t UNION {BACKDATE}").fetchall()) == 10
    admin.execute(f"DROP DATABASE {target} WITH (FORCE)")


def test_a_restore_into_a_database_in_use_merges_the_record(shared_server, database, admin, tables):
    dump = shared_server.run_client("pg_dump", "--data-only", "--table", tables[0], database=database, user=OWNER)
    admin.execute(f"DELETE FROM {tables[0]} WHERE id % 2 = 0")
    shared_server.run_client("psql", "-v", "ON_ERROR_STOP=1", database=database, user=OWNER, input=dump)
    assert value(admin, f"SELECT count(*) FROM {tables[0]} JOIN t USING (id)") == 5


@extension_only
def test_the_owner_adds_no_record_to_a_registry_in_use(connection, tables):
    with pytest.raises(errors.InsufficientPrivilege, match="whose leases are held"):
        connection.execute("INSERT INTO idgen_lease_records VALUES (9, 0, 9e15, 0, 0, 0, 0, true, 'x', 'key', 'name')")
