"""segment_reserve()."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from pausing import stop_wal_writer
from psycopg import errors
from throwaway import wait_until

LARGEST = 2**63 - 1


def reserve(connection, name, count):
    segment = connection.execute("SELECT segment_reserve(%s, %s)", [name, count]).fetchone()[0]
    return segment.lower, segment.upper


def test_each_name_counts_from_one(connection):
    calls = [("a", 10), ("a", 1), ("A", 5), ("a", 2**40)]
    assert [reserve(connection, *call) for call in calls] == [(1, 11), (11, 12), (1, 6), (12, 12 + 2**40)]


def test_a_rollback_returns_the_numbers(connection):
    with connection.transaction(force_rollback=True):
        reserve(connection, "a", 10)
    assert reserve(connection, "a", 3) == (1, 4)


@pytest.mark.parametrize("name, count", [("a", 0), ("a", -1), ("", 1), ("x" * 256, 1)])
def test_bad_arguments(connection, name, count):
    with pytest.raises(errors.InvalidParameterValue):
        reserve(connection, name, count)


def test_the_end_is_an_error_that_loses_nothing(connection):
    with pytest.raises(errors.NumericValueOutOfRange, match="1 to 9223372036854775806"):
        reserve(connection, "a", LARGEST)
    reserve(connection, "a", LARGEST - 11)
    for count in (11, LARGEST - 1):
        with pytest.raises(errors.NumericValueOutOfRange, match='segment "a"'):
            reserve(connection, "a", count)
    assert reserve(connection, "a", 10) == (LARGEST - 10, LARGEST)
    with pytest.raises(errors.NumericValueOutOfRange):
        reserve(connection, "a", 1)


def test_read_only_transactions_are_refused(connection):
    connection.execute("SET default_transaction_read_only = on")
    with pytest.raises(errors.ReadOnlySqlTransaction, match="segment_reserve"):
        reserve(connection, "a", 1)


def test_concurrent_segments_leave_neither_gap_nor_overlap(shared_server, database):
    def job(size):
        with shared_server.connect(database) as connection:
            return [reserve(connection, "shared", size) for _ in range(40)]

    with ThreadPoolExecutor(4) as pool:
        segments = sorted(sum(pool.map(job, [1, 7, 100, 1000]), []))
    assert [lower for lower, _ in segments] == [1] + [upper for _, upper in segments[:-1]]
    assert segments[-1][1] == 1 + 40 * 1108


def test_an_old_snapshot_fails_rather_than_repeats(shared_server, database, connection):
    reserve(connection, "a", 1)
    with shared_server.connect(database) as old:
        old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        reserve(connection, "a", 1)
        with pytest.raises(errors.SerializationFailure):
            reserve(old, "a", 1)


def test_a_commit_survives_a_crash_with_synchronous_commit_off(new_server):
    server = new_server({"synchronous_commit": "off", "autovacuum": "off", "bgwriter_lru_maxpages": 0})
    server.query("CHECKPOINT")
    # With the WAL writer held, nothing but the commit itself can write the WAL.
    writer = stop_wal_writer(server)
    try:
        with server.connect() as connection:
            assert reserve(connection, "a", 100) == (1, 101)
    finally:
        os.kill(writer, signal.SIGKILL)

    def next_segment():
        try:
            with server.connect() as connection:
                return reserve(connection, "a", 1)
        except psycopg.OperationalError:
            return None

    wait_until(lambda: "reinitializing" in server.log(), "the crash")
    assert wait_until(next_segment, "recovery") == (101, 102)


def test_grants_dumps_and_another_schema(shared_server):
    server = shared_server
    for statement in ("CREATE ROLE segment_owner LOGIN", "CREATE ROLE segment_job LOGIN",
                      "CREATE DATABASE segments OWNER segment_owner", "CREATE DATABASE segments_restored"):
        server.query(statement)
    server.query('CREATE SCHEMA "My IDs"; GRANT USAGE ON SCHEMA "My IDs" TO PUBLIC;'
                 'CREATE EXTENSION idgen SCHEMA "My IDs"', database="segments")
    call = """SELECT "My IDs".segment_reserve('a', 10)::text"""
    with pytest.raises(errors.InsufficientPrivilege):
        server.query(call, database="segments", user="segment_job")

    server.query('GRANT EXECUTE ON FUNCTION "My IDs".segment_reserve TO segment_job', database="segments")
    with server.connect("segments", "segment_job") as job:
        job.execute("CREATE TEMP TABLE idgen_segments (name text PRIMARY KEY, next_value bigint)")
        assert job.execute(call).fetchone() == ("[1,11)",)
        with pytest.raises(errors.InsufficientPrivilege):
            job.execute('UPDATE "My IDs".idgen_segments SET next_value = 1')

    dump = server.run_client("pg_dump", database="segments", user="segment_owner")
    server.run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", database="segments_restored", input=dump)
    assert server.value(call, database="segments_restored", user="segment_job") == "[11,21)"
    with pytest.raises(errors.InsufficientPrivilege):
        server.query(call, database="segments_restored", user="segment_owner")
