"""Backdated IDs across connections, nodes, crashes and dumps."""

import random
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from migration_queries import OWNER, extension_only, set_node, value
from recipes import plain_script

INSTANT = "'2025-06-01 00:00:00+00'"
BOTH = f"SELECT snowflake_at({INSTANT}), js53_at({INSTANT}) FROM generate_series(1, 5)"


def ids(rows):
    return {value for row in rows for value in row}


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
def test_open_transactions_neither_wait_nor_repeat(shared_server, database, edition, isolation):
    with shared_server.connect(database) as one, shared_server.connect(database) as other:
        for connection in one, other:
            connection.execute(f"SET lock_timeout = '20s'; BEGIN ISOLATION LEVEL {isolation}; SELECT 1")
        given = [ids(connection.execute(BOTH)) for connection in (one, other, one)]
        one.execute("COMMIT")
        if (edition, isolation) == ("plain", "SERIALIZABLE"):  # Each has read what the other has written.
            with pytest.raises(psycopg.errors.SerializationFailure):
                other.execute(f"{BOTH}; COMMIT")
            other.execute("ROLLBACK; BEGIN ISOLATION LEVEL SERIALIZABLE")
            given[1] = ids(other.execute(BOTH))
        given.append(ids(other.execute(BOTH)))
        other.execute("COMMIT")
    assert len(set().union(*given)) == 40


def test_racing_callers_share_ticks_to_the_last_id(shared_server, database):
    def call(seed):
        chance, kept = random.Random(seed), []
        with shared_server.connect(database) as connection:
            for _ in range(10):
                with connection.transaction(force_rollback=(undone := chance.random() < 0.3)):
                    rows = connection.execute(
                        f"SELECT js53_at({INSTANT}::timestamptz + (n + {seed}) % 2 * interval '1 ms') "
                        "FROM generate_series(1, 12) n").fetchall()
                kept += [] if undone else [row[0] for row in rows]
        return kept

    with ThreadPoolExecutor(4) as pool:
        given = [key for kept in pool.map(call, range(4)) for key in kept]
    assert len(set(given)) == len(given) > 0

    # What the rollbacks left free can still be had, and nothing more.
    first_tick = [key for key in given if key >> 12 == min(given) >> 12]
    rest = shared_server.query(f"SELECT js53_at({INSTANT}) FROM generate_series(1, {256 - len(first_tick)})",
                               database=database)
    assert len(ids(rest) | set(first_tick)) == 256
    with pytest.raises(psycopg.errors.NumericValueOutOfRange, match="all 256 backdated IDs"):
        shared_server.query(f"SELECT js53_at({INSTANT})", database=database)


@pytest.mark.parametrize("edition, family, generator", [
    ("extension", "snowflake", "snowflake_nextval"), ("extension", "smalltimeid", "smalltimeid"),
    ("extension", "js53", "idgen_js53"), ("plain", "js53", "idgen_js53")])
def test_no_live_id_is_repeated(connection, family, generator):
    connection.execute(f"CREATE TABLE t AS SELECT {generator}() AS id FROM generate_series(1, 2000)")
    connection.execute(f"INSERT INTO t SELECT {family}_at({family}_timestamp(id)) FROM t")
    assert connection.execute("SELECT count(DISTINCT id) FROM t").fetchone() == (4000,)


@pytest.mark.parametrize("node, start, js53_start", [(0, 0, 0), (1, 2048, 128), (2, 1024, 64), (3, 3072, 192), (14, 1792, 112)])
def test_a_node_starts_at_its_bits_in_reverse(admin, node, start, js53_start):
    set_node(admin, node)
    assert admin.execute(BOTH).fetchall() == [
        ((1748736000000 - 1288834974657 << 22) + (1023 << 12) + start + n, (1748736000000 - 1735689600000 << 12) + (15 << 8) + js53_start + n)
        for n in range(5)]
    fields = f"SELECT node_id, sequence FROM snowflake_parse(snowflake_at({INSTANT}, 'sonyflake'), 'sonyflake')"
    assert admin.execute(fields).fetchone() == (65535, js53_start)


def test_a_copy_with_an_automatic_node_backdates_elsewhere(shared_server, database):
    dates = f"SELECT {INSTANT}::timestamptz + n / 3 * interval '1 day' AS at FROM generate_series(0, 299) n"
    with shared_server.connect(database, OWNER) as connection:
        connection.execute(f"""SELECT idgen_snowflake(), snowflake_at({INSTANT}), js53_at({INSTANT});
            CREATE TABLE t AS SELECT at, NULL::bigint AS a, NULL::bigint AS b FROM ({dates}) d""")
    shared_server.query(f"CREATE DATABASE {database}_copy TEMPLATE {database}")
    given = []
    for name in database, f"{database}_copy":
        with shared_server.connect(name, OWNER) as connection:
            connection.execute("CALL idgen_backfill('t', 'a', 'at', 'snowflake')")
            connection.execute("CALL idgen_backfill('t', 'b', 'at', 'js53', 7)")
            given += [ids(connection.execute("SELECT a, b, snowflake_at(at), js53_at(at + '1 s') FROM t"))]
    shared_server.query(f"DROP DATABASE {database}_copy WITH (FORCE)")
    assert len(given[0] | given[1]) == 2 * 4 * 300


@pytest.mark.parametrize("name, lowest, start", [("js53", 0, 192), ("instagram", 512, 896)])
@pytest.mark.parametrize("batch_size", [7, 100, 10000])
def test_a_backfill_moves_its_start_down_to_keep_a_tick_in_order(admin, name, lowest, start, batch_size):
    set_node(admin, 3)
    end = 256 if name == "js53" else 1024
    counts = [1, end - start, end - start + 1, end - lowest, 2]
    admin.execute("CREATE TABLE t (n serial PRIMARY KEY, at timestamptz, id bigint)")
    for day, count in enumerate(counts):
        admin.execute(f"INSERT INTO t (at) SELECT {INSTANT}::timestamptz + '{day} days' FROM generate_series(1, {count})")
    admin.execute(f"CALL idgen_backfill('t', 'id', 'at', '{name}', {batch_size})")
    assert value(admin, f"SELECT array_agg(id % {end} ORDER BY n) FROM t WHERE {name}_timestamp(id) = at") == [
        first + n for first, count in zip([start, start, start - 1, lowest, start], counts, strict=True) for n in range(count)]


def test_ids_of_another_node_or_release_are_never_repeated_and_waste_no_room(admin):
    set_node(admin, 0)
    earlier = ids(admin.execute(f"SELECT js53_at({INSTANT}::timestamptz + n % 2 * interval '1 s') FROM generate_series(1, 300) n"))
    set_node(admin, 2)
    admin.execute(f"CREATE TABLE t AS SELECT {INSTANT}::timestamptz AS at, NULL::bigint AS id FROM generate_series(1, 106)")
    admin.execute("CALL idgen_backfill('t', 'id', 'at', 'js53')")
    given = earlier | ids(admin.execute("SELECT id, js53_at(at + '1 s') FROM t"))
    assert len(given) == 512 and len({key >> 12 for key in given}) == 2


@pytest.mark.parametrize("call, error", [
    ("snowflake_at('2000-01-01')", psycopg.errors.DatetimeFieldOverflow),
    ("js53_at('infinity')", psycopg.errors.DatetimeFieldOverflow),
    ("snowflake_at(now(), 'mastodon')", psycopg.errors.InvalidParameterValue),
    ("snowflake_at(now(), 'instagram')", psycopg.errors.InvalidParameterValue),
    ("snowflake_at(now(), 'tiktok')", psycopg.errors.FeatureNotSupported),
    ("1; SET TRANSACTION READ ONLY; SELECT js53_at(now())", psycopg.errors.ReadOnlySqlTransaction),
])
def test_bad_calls(connection, call, error):
    with pytest.raises(error):
        connection.execute(f"SELECT {call}")


def test_the_highest_node_cannot_backdate(admin):
    set_node(admin, 15)
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="node ID 15 is the one"):
        admin.execute(f"SELECT js53_at({INSTANT})")
    assert value(admin, f"SELECT node_id FROM snowflake_parse(snowflake_at({INSTANT}, 'node=3'), 'node=3')") == 7


@extension_only
def test_calls_for_one_tick_cost_the_same_number_of_index_reads_each(connection):
    def reads(calls):
        counter = "SELECT pg_stat_get_xact_blocks_fetched('idgen_backdated_ids_pkey'::regclass)"
        with connection.transaction(force_rollback=True):
            before = connection.execute(counter).fetchone()[0]
            connection.execute(f"SELECT count(smalltimeid_at({INSTANT})) FROM generate_series(1, {calls})")
            return connection.execute(counter).fetchone()[0] - before

    assert 0 < reads(20000) < 20 * reads(2000)


def test_a_crash_frees_no_id_though_commits_are_asynchronous(new_server):
    server = new_server({"synchronous_commit": "off", "wal_writer_delay": "10s", "idgen.node_id": 1})
    server.query("CREATE DATABASE plain")
    server.query(f"SET synchronous_commit = on; {plain_script()} SELECT idgen_set_node(1)", database="plain")
    for database in "plain", "postgres":
        given = ids(server.query(BOTH, database=database))
        if database == "postgres":
            counted = server.query("SELECT format, ids_generated FROM idgen_stats WHERE ids_generated > 0 ORDER BY 1")
            assert counted == [("js53", 5), ("snowflake", 5)]
        server.restart("immediate")
        assert len(given | ids(server.query(BOTH, database=database))) == 20
