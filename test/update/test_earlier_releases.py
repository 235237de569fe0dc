"""What earlier releases stored opens whole, and the library of the last one can run beside this one."""

import contextlib
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from test_upgrade import TABLES, check_indexes, contents, fill
from throwaway import DEFAULT_SETTINGS, SUPERUSER, wait_until

TSID = "epoch=2020-01-01 time=41 node=10 sequence=12"
LEASE = "SELECT node_id FROM idgen_lease_acquire(gen_random_uuid(), %s, 'a', -1, 10, -1, {0}, {0}, 600000)".format(
    "(extract(epoch FROM now()) * 1000)::bigint"
)
GENERATORS = [
    "snowflake_nextval()",
    f"snowflake_nextval('{TSID}')",
    "instagram_id(5)",
    "smalltimeid()",
    "js53_nextval()",
    "snowcrystal()",
    "uuid_v7()",
    "objectid()",
]


def use_everything(server):
    """Fills a database of an earlier release, and returns what must outlast it."""
    fill(server)
    server.query(f"""
        CREATE ROLE app;
        GRANT ALL ON ALL ROUTINES IN SCHEMA public TO app;
        GRANT SELECT ON ALL TABLES IN SCHEMA public TO app;
        INSERT INTO layouts VALUES ('{TSID}');
        CREATE INDEX ON layouts ((layout::text));
        CREATE TABLE booked (id ulid, EXCLUDE USING btree (id WITH =));
        CREATE TABLE stamped (id bigint DEFAULT snowflake_nextval('{TSID}'),
                              at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id, '{TSID}')) STORED);
        INSERT INTO stamped DEFAULT VALUES;
        CREATE VIEW recent AS SELECT id, (ulid_parse(id)).*, idgen_diagram(id) FROM ulid_keys
            WHERE ulid_timestamp(id) > '2020-01-01' AND id IN (SELECT id FROM hashed) ORDER BY id LIMIT 5;
        CREATE VIEW monitor AS SELECT h.*, s.*
            FROM idgen_health() h, idgen_stats s, idgen_partitions('daily', 'snowflake');
        CREATE FUNCTION age_of(id objectid) RETURNS interval RETURN now() - objectid_timestamp(id);
        CREATE FUNCTION adopt(t regclass) RETURNS bigint RETURN (SELECT count(*) FROM idgen_adopt(t, 'id'))""")
    return {
        "release": server.value("SELECT extversion FROM pg_extension WHERE extname = 'idgen'"),
        "contents": contents(server),
        "recent": server.query("SELECT id::text, unix_ms, randomness FROM recent"),
        "backdated": server.value("SELECT snowflake_at('2020-01-01')"),
        "segment": server.value("SELECT segment_reserve('invoices', 100)"),
        "node": server.value(LEASE, ["first"]),
        "mark": server.value("SELECT last_value FROM idgen_mark"),
    }


def check_everything(server, before, updated=True):
    assert contents(server) == before["contents"]
    assert server.query("SELECT id::text, unix_ms, randomness FROM recent") == before["recent"]
    marks = "SELECT greatest(a.last_value, b.last_value) FROM idgen_mark a, idgen_dumped_mark b"
    assert server.value(marks) >= before["mark"]
    assert server.value("SELECT has_function_privilege('app', 'segment_reserve(text, bigint)', 'EXECUTE')")
    check_indexes(server)
    server.query("DROP EXTENSION amcheck")
    with server.connect() as connection, connection.transaction(force_rollback=True):

        def value(sql, *parameters):
            return connection.execute(sql, parameters or None).fetchone()[0]

        for table in TABLES:
            assert value(f"INSERT INTO {table} (n) VALUES (0) RETURNING id > ALL (SELECT id FROM {table})")
        assert value("INSERT INTO stamped DEFAULT VALUES RETURNING at > now() - interval '1 minute'")
        assert value("SELECT snowflake_at('2020-01-01')") != before["backdated"]
        assert value("SELECT segment_reserve('invoices', 100)").lower >= before["segment"].upper
        assert value(LEASE, "second") != before["node"]
        assert value("SELECT count(*) FROM monitor WHERE status <> 'failing' AND ids_generated >= 0") > 0
        assert value("SELECT count(*) FROM snowflake_keys WHERE snowflake_timestamp(id) > '2020-01-01'") == 2001
        assert value("SELECT count(age_of(id)) FROM objectid_keys") == 2001
        if not updated and before["release"] == "1.0":
            return  # Its migration tools need the update.
        connection.execute("CREATE TABLE counted (id bigserial PRIMARY KEY)")
        assert value("SELECT adopt('counted')") > 0
        assert value("INSERT INTO counted DEFAULT VALUES RETURNING id") > 2**60
    server.query("CREATE TABLE late (id bigint, at timestamptz); INSERT INTO late VALUES (NULL, '2021-01-01')")
    server.query("CALL idgen_backfill('late', 'id', 'at', 'snowflake')")
    assert server.value("SELECT snowflake_timestamp(id) = at FROM late")
    server.query("DROP TABLE late")


def install_new_release(installation, server):
    installation.make_install()
    if installation.release == "1.0":
        server.restart()


def update(server):
    server.query("ALTER EXTENSION idgen UPDATE")
    assert server.value("SELECT idgen_version()").startswith("1.2.")


def test_a_database_works_before_the_update_and_after_it(installation, old_server):
    before = use_everything(old_server)
    install_new_release(installation, old_server)
    check_everything(old_server, before, updated=False)
    update(old_server)
    check_everything(old_server, before)


@pytest.mark.parametrize("archive", ["plain", "custom"])
def test_a_dump_restores_whole(old_server, blank_server, tmp_path, archive):
    before = use_everything(old_server)
    old_server.run_client("pg_dump", "--format", archive, "--file", tmp_path / "dump")
    new = blank_server().create().start()
    new.query("CREATE ROLE app")
    if archive == "plain":
        new.run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", tmp_path / "dump")
    else:
        new.run_client("pg_restore", "--exit-on-error", "-j2", "-d", "postgres", tmp_path / "dump")
    assert new.value("SELECT extversion FROM pg_extension WHERE extname = 'idgen'") == "1.2"
    check_everything(new, before)


@pytest.mark.parametrize("updated_first", [False, True])
def test_pg_upgrade_at_either_version(installation, old_server, blank_server, updated_first):
    before = use_everything(old_server)
    if updated_first:
        install_new_release(installation, old_server)
        update(old_server)
    old_server.stop()
    new = blank_server().create()
    new.run_as_server(
        "pg_upgrade",
        "-b",
        old_server.bin,
        "-B",
        new.bin,
        "-d",
        old_server.data,
        "-D",
        new.data,
        "-U",
        SUPERUSER,
        "--socketdir",
        new.directory,
        *(["--no-sync"] if os.environ["PG_VERSION"] != "14" else []),
    )
    new.take_data(DEFAULT_SETTINGS).start()
    check_everything(new, before, updated=updated_first)
    update(new)
    check_everything(new, before)


def has_new_library(connection):
    return connection.execute("SELECT idgen_version()").fetchone()[0].startswith("1.2.")


@pytest.mark.parametrize("release", ["1.1"])
@pytest.mark.parametrize("first_user", ["old", "new"])
def test_old_and_new_connections_generate_side_by_side(installation, old_server, first_user):
    old = [old_server.connect() for _ in range(2)]
    for connection in old:
        connection.execute("SELECT snowflake_nextval()" if first_user == "old" else "LOAD 'idgen'")
    installation.make_install()
    new = [old_server.connect() for _ in range(2)]
    assert [has_new_library(connection) for connection in old + new] == [False, False, True, True]
    new[0].execute("SELECT snowflake_nextval()")
    columns = ", ".join(f"{generator}::text" for generator in GENERATORS)
    batches = {connection: [] for connection in old + new}
    done = threading.Event()

    def generate(connection):
        while not done.is_set():
            batches[connection].append(connection.execute(f"SELECT {columns} FROM generate_series(1, 200)").fetchall())

    def work_through_renewals_of_the_mark(jobs):
        for _ in range(2):
            mark, counts = old_server.value("SELECT last_value FROM idgen_mark"), list(map(len, batches.values()))
            wait_until(
                lambda mark=mark, counts=counts: (
                    any(job.done() for job in jobs)
                    or old_server.value("SELECT last_value FROM idgen_mark") > mark
                    and all(len(made) > count for made, count in zip(batches.values(), counts, strict=True))
                ),
                "a renewal",
            )

    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(generate, connection) for connection in batches]
        try:
            work_through_renewals_of_the_mark(jobs)
            update(old_server)
            work_through_renewals_of_the_mark(jobs)
        finally:
            done.set()
        for job in jobs:
            job.result()

    rows = [row for made in batches.values() for batch in made for row in batch]
    for generator, ids in zip(GENERATORS, zip(*rows, strict=True), strict=True):
        assert len(set(ids)) == len(ids), generator
    for made in batches.values():
        keys = [int(row[0]) for batch in made for row in batch]
        assert keys == sorted(keys)
    total = len(rows) * len(GENERATORS) + (3 if first_user == "old" else 1)
    for connection in (old[0], new[0]):
        assert connection.execute("SELECT sum(ids_generated) FROM idgen_stats").fetchone() == (total,)
    # The two share lanes and the node, so they keep one order between them.
    keys = [connection.execute("SELECT snowflake_nextval()").fetchone()[0] for connection in [old[0], new[0]] * 200]
    assert keys == sorted(set(keys))
    for connection in batches:
        connection.close()


@pytest.mark.parametrize("release", ["1.0"])
@pytest.mark.parametrize("first_user", ["old", "new"])
def test_skipping_the_restart_after_1_0_repeats_no_id(installation, old_server, first_user):
    def generate(connection):
        ids = []
        for _ in range(100):
            with contextlib.suppress(psycopg.errors.ObjectNotInPrerequisiteState):
                ids += connection.execute("SELECT snowflake_nextval() FROM generate_series(1, 500)").fetchall()
        return ids

    with old_server.connect() as old:
        old.execute("SELECT snowflake_nextval()" if first_user == "old" else "LOAD 'idgen'")
        installation.make_install()
        with old_server.connect() as new, ThreadPoolExecutor(2) as pool:
            with contextlib.suppress(psycopg.errors.ObjectNotInPrerequisiteState):
                new.execute("SELECT snowflake_nextval()")
            ids = [id for made in pool.map(generate, [old, new]) for id in made]
    assert len(set(ids)) == len(ids) > 0
    assert old_server.restart("immediate").value("SELECT snowflake_nextval()") > max(ids)[0]


@pytest.mark.parametrize("preloaded", [True, False])
def test_an_update_under_the_old_library_says_what_to_do(installation, old_server, preloaded):
    if preloaded:
        old_server.configure({"shared_preload_libraries": "idgen"}).restart()
    with old_server.connect() as connection:
        connection.execute("SELECT snowflake_nextval()")
        installation.make_install()
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState) as raised:
            connection.execute("ALTER EXTENSION idgen UPDATE")
        assert ("Restart the server" if preloaded else "new connection") in raised.value.diag.message_hint
        version = connection.execute("SELECT extversion FROM pg_extension WHERE extname = 'idgen'").fetchone()
        assert version == (installation.release,)
        connection.execute("SELECT snowflake_nextval()")
    update(old_server.restart() if preloaded or installation.release == "1.0" else old_server)
