"""idgen_backfill for every format, beside other writers, and after an interruption."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from migration_queries import notices_of, value
from psycopg import errors
from throwaway import wait_until

START = "timestamptz '2025-06-01 00:00:00+00'"


def backfill(connection, name, batch_size=100):
    return notices_of(connection, f"CALL idgen_backfill('t', 'id', 'at', '{name}', {batch_size})")


def assert_unique(connection, rows):
    assert connection.execute("SELECT count(*), count(DISTINCT id) FROM t").fetchone() == (rows, rows)


def test_every_format_that_holds_a_time(connection, edition):
    formats = connection.execute("""SELECT name, sql_type FROM idgen_describe_format(NULL)
        JOIN idgen_internal.format_traits(NULL) USING (name) WHERE first_instant IS NOT NULL AND generation <> 'never'""").fetchall()
    assert len(formats) >= (16 if edition == "extension" else 11)
    formats += [("objectid", "bytea")] if edition == "extension" else []
    for name, column in [*formats, ("ulid", "char(26)"), ("ulid", "uuid"), ("uuid_v7", "ulid"), ("uuid_v7", "text"),
                         ("epoch=2020-01-01 sequence=4", "bigint")]:
        connection.execute(f"""DROP TABLE IF EXISTS t; CREATE TABLE t (at timestamptz, id {column});
            INSERT INTO t SELECT {START} + n * 7 % 30 * interval '1 day' FROM generate_series(1, 90) n""")
        backfill(connection, name, 40)
        assert_unique(connection, 90)
        assert value(connection, "SELECT array_agg(at ORDER BY id) = array_agg(at ORDER BY at) FROM t"), name
        if edition == "extension":
            text = "encode(id, 'hex')" if column == "bytea" else "id::text"
            time = f"(idgen_inspect({text}, '{'ulid' if column == 'ulid' else name}')).created_at"
        elif column == "bigint":
            time = f"snowflake_timestamp(id, (idgen_describe_format('{name}')).layout)"
        else:
            time = "ulid_timestamp(id)" if column == "ulid" else f"{name}_timestamp(id::{'uuid' if name == 'uuid_v7' else column})"
        assert value(connection, f"SELECT bool_and(time = at) FROM (SELECT at, {time} AS time FROM t) s"), name


@pytest.mark.parametrize("name, per_ms", [("js53", 256), ("instagram", 512), ("sonyflake", 25.6)])
def test_one_timestamp_spills_no_further_than_it_must(connection, name, per_ms):
    connection.execute(f"CREATE TABLE t AS SELECT {START} AS at, NULL::bigint AS id FROM generate_series(1, 2048)")
    said = backfill(connection, name, 300)
    assert_unique(connection, 2048)
    tick = value(connection, f"SELECT tick_ms FROM idgen_describe_format('{name}')")
    assert f"{2048 - round(per_ms * tick)} rows spilled into later milliseconds, by at most {round(2048 / per_ms) - tick} ms" in said
    assert "filled 300 of 2048 rows" in said


def test_it_avoids_the_tables_ids_and_those_of_snowflake_at(connection):
    connection.execute(f"""CREATE TABLE t (at timestamptz, id bigint UNIQUE);
        CREATE TABLE elsewhere AS SELECT snowflake_at({START}) AS id FROM generate_series(1, 3);
        CREATE TABLE by_hand AS SELECT snowflake_make({START}, 1023, (first + n) % 4096) AS id
            FROM (SELECT min(id) % 4096 FROM elsewhere) e (first), generate_series(5, 500, 5) n;
        INSERT INTO t SELECT {START}, id FROM by_hand;
        INSERT INTO t SELECT {START} FROM generate_series(1, 600)""")
    backfill(connection, "snowflake")
    connection.execute(f"INSERT INTO t SELECT {START}, id FROM elsewhere")
    assert_unique(connection, 703)
    connection.execute(f"DELETE FROM t WHERE id IN (TABLE by_hand); INSERT INTO t SELECT {START}, snowflake_at({START})")
    assert_unique(connection, 604)


def test_instagram_waits_for_live_ids_that_are_not_yet_committed(shared_server, database, connection):
    connection.execute("CREATE TABLE t (at timestamptz, id bigint)")
    with ThreadPoolExecutor() as pool, shared_server.connect(database, autocommit=False) as writer:
        # As from a burst that reached the upper half of the sequence.
        at = value(writer, "INSERT INTO t SELECT now(), instagram_make(now(), 0, generate_series(0, 599)) RETURNING at")
        connection.execute("INSERT INTO t SELECT %s FROM generate_series(1, 600)", [at])
        call = pool.submit(backfill, connection, "instagram")
        wait_until(lambda: call.done() or shared_server.value(
            "SELECT wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = %s", [connection.info.backend_pid]), "the wait")
        writer.execute("SELECT pg_sleep(0.3)")
        writer.commit()
        call.result()
    assert_unique(connection, 1200)


def test_a_layout_without_a_node_spills_only_into_the_past(connection):
    layout = "node=0 sequence=2"
    connection.execute("CREATE TABLE t AS SELECT now() AS at, NULL::bigint AS id FROM generate_series(1, 1000)")
    backfill(connection, layout)
    assert_unique(connection, 1000)
    assert value(connection, f"SELECT snowflake_nextval('{layout}') > max(id) FROM t")


def test_it_commits_batches_skips_locked_rows_and_resumes(shared_server, database, connection):
    connection.execute(f"""CREATE TABLE t (n int, at timestamptz, id bigint) PARTITION BY HASH (n);
        CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO t SELECT generate_series(1, 1000), {START}""")

    def blocked():
        """The first batch waits too, but only for a millisecond."""
        waited = "SELECT bool_or(clock_timestamp() > waitstart + '200 ms') FROM pg_locks WHERE pid = %s"
        return shared_server.value(waited, [connection.info.backend_pid])

    with ThreadPoolExecutor() as pool, shared_server.connect(database, autocommit=False) as writer:
        writer.execute("UPDATE t SET at = at + interval '0' WHERE n <= 10")
        call = pool.submit(backfill, connection, "js53")
        wait_until(blocked, "the last pass")
        connection.cancel()
        with pytest.raises(errors.QueryCanceled):
            call.result()
        before = set(connection.execute("SELECT n, id FROM t WHERE id IS NOT NULL"))
        assert len(before) == 990

        call = pool.submit(backfill, connection, "js53")
        wait_until(blocked, "the last pass")
        writer.execute("INSERT INTO t VALUES (0, now())")
        writer.commit()
        assert "1 rows that were written meanwhile have no ID" in call.result()
    backfill(connection, "js53")
    assert_unique(connection, 1001)
    assert before < set(connection.execute("SELECT n, id FROM t"))


@pytest.mark.parametrize("name, generator", [("snowflake", "snowflake_nextval()"), ("instagram", "instagram_id(3)")])
def test_live_inserts_and_updates_go_on(shared_server, database, connection, name, generator):
    connection.execute(f"""CREATE TABLE t (n serial PRIMARY KEY, at timestamptz DEFAULT clock_timestamp(), hits int DEFAULT 0,
            id bigint UNIQUE);
        ALTER TABLE t ALTER id SET DEFAULT {generator};
        INSERT INTO t (id) SELECT CASE WHEN n % 2 = 0 THEN {generator} END FROM generate_series(1, 4000) n""")
    with ThreadPoolExecutor() as pool, shared_server.connect(database) as writer:
        call, rounds = pool.submit(backfill, connection, name), 0
        while not call.done():
            writer.execute("INSERT INTO t DEFAULT VALUES; UPDATE t SET hits = hits + 1 WHERE n = 3999")
            rounds += 1
        call.result()
    assert_unique(connection, 4000 + rounds)
    assert value(connection, "SELECT sum(hits) FROM t") == rounds


def test_a_column_with_a_feed_is_refused(connection):
    connection.execute("""CREATE TABLE t (at timestamptz, id bigint UNIQUE DEFAULT idgen_snowflake());
        INSERT INTO t VALUES (now()); ALTER TABLE t ALTER id SET NOT NULL; SELECT idgen_create_feed('t', 'id')""")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="idgen_drop_feed"):
        backfill(connection, "snowflake")


def test_rows_move_to_the_partitions_of_their_ids(connection):
    connection.execute(f"""CREATE TABLE t (at date, id bigint) PARTITION BY RANGE (id); CREATE TABLE rest PARTITION OF t DEFAULT;
        CREATE TABLE old PARTITION OF t FOR VALUES FROM (0) TO (snowflake_from_timestamp({START}));
        INSERT INTO t SELECT date '2025-05-22' + generate_series(0, 14)""")
    backfill(connection, "snowflake", 4)
    assert value(connection, "SELECT count(*) FROM old") == 10


def test_the_table_is_read_a_fixed_number_of_times(connection):
    """A statement trigger sees each batch's own counters, and both indexes are there to tempt the planner."""
    connection.execute(f"""CREATE TABLE t AS SELECT {START} AS at, NULL::bigint AS id FROM generate_series(1, 20000);
        CREATE INDEX ON t (at); CREATE INDEX ON t (id); ANALYZE t;
        CREATE TABLE reads (rows bigint);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO reads SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relid = TG_RELID;
            RETURN NULL;
        END $$;
        CREATE TRIGGER note AFTER UPDATE ON t EXECUTE FUNCTION note()""")
    backfill(connection, "snowflake", 1000)
    assert connection.execute("SELECT count(*), max(rows) <= 5 * 20000 FROM reads").fetchone() == (20, True)


def test_it_has_the_callers_rights(admin, database):
    role = f"filler_{database}"
    admin.execute(f"""CREATE ROLE {role}; CREATE TABLE t AS SELECT now() AS at, NULL::bigint AS id;
        GRANT SELECT ON t TO {role}; SET ROLE {role}""")
    with pytest.raises(errors.InsufficientPrivilege, match="permission denied"):
        backfill(admin, "snowflake")
    admin.execute(f"RESET ROLE; GRANT UPDATE (id) ON t TO {role}; ALTER TABLE t ENABLE ROW LEVEL SECURITY; SET ROLE {role}")
    with pytest.raises(errors.InsufficientPrivilege, match="row-level security"):
        backfill(admin, "snowflake")
    admin.execute(f"RESET ROLE; ALTER TABLE t DISABLE ROW LEVEL SECURITY; SET ROLE {role}")
    backfill(admin, "snowflake")
    assert_unique(admin, 1)


@pytest.mark.parametrize("edition, name, time_of", [
    ("extension", "ksuid", "ksuid_timestamp(id)"), ("extension", "xid", "xid_timestamp(id)"),
    *((edition, "tsid", "to_timestamp(((id >> 22) + 1577836800000) / 1000)") for edition in ("extension", "plain"))])
def test_old_rows_sort_before_the_defaults_new_ones(connection, name, time_of):
    column = {"ksuid": 'text COLLATE "C" DEFAULT ksuid()', "xid": 'text COLLATE "C" DEFAULT xid_id()',
              "tsid": "bigint DEFAULT snowflake_nextval('tsid')"}[name]
    connection.execute(f"""CREATE TABLE t (n serial PRIMARY KEY, at timestamptz, id {column});
        INSERT INTO t (at, id) SELECT {START} + n / 7 * interval '1 s', NULL FROM generate_series(1, 70) n;
        INSERT INTO t DEFAULT VALUES""")
    backfill(connection, name)
    assert value(connection, "SELECT array_agg(n ORDER BY id) FROM t") == list(range(1, 72))
    assert value(connection, f"SELECT count(*) FROM t WHERE {time_of} = at") == 70


def test_two_backfills_and_snowflake_at_share_ticks(shared_server, database, connection):
    """Each batch is larger than the part that the library claims at once."""
    for table in "t", "u":
        connection.execute(f"""CREATE TABLE {table} AS
            SELECT {START} + n % 50 * interval '1 ms' AS at, NULL::bigint AS id FROM generate_series(1, 7500) n""")
    connection.execute("CREATE TABLE v (id bigint)")
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(shared_server.query, f"CALL idgen_backfill('{table}', 'id', 'at', 'snowflake', 2500)",
                             database=database) for table in ("t", "u")]
        while not all(call.done() for call in calls):
            connection.execute(f"INSERT INTO v SELECT snowflake_at({START} + n * interval '1 ms') FROM generate_series(0, 49) n")
        for call in calls:
            call.result()
    singles = value(connection, "SELECT count(*) FROM v")
    assert value(connection, "SELECT count(*) FROM (SELECT id FROM t UNION SELECT id FROM u UNION TABLE v) s") == 15000 + singles
    assert value(connection, "SELECT count(*) FROM (TABLE t UNION ALL TABLE u) s WHERE snowflake_timestamp(id) = at") == 15000
