"""What generators do when the clock of a running server steps."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import psycopg
import pytest
from throwaway import wait_until
from witness import CONTINUE, HOUR, YEAR, ClockBehind, Crowd, Witness, assert_all_refuse, seconds_ahead

# Each in a form that sorts in Python, with its time.
RANDOM_TAILED = {
    "uuid_v7()": "uuid_v7_timestamp(uuid_v7())",
    "ulid()::bytea": "ulid_timestamp(ulid())",
    "timeid()::bytea": "timeid_timestamp(timeid())",
    "objectid()::bytea": "objectid_timestamp(objectid())",
    "typeid('user')": "typeid_timestamp(typeid('user'))",
    "ksuid()": None,
    "xid_id()": None,
}


def test_step_within_the_tolerance_is_waited_out(start_server, witness):
    server = start_server({"idgen.clock_tolerance": "1min"})
    with server.connect() as connection:
        witness.take(connection)
        server.set_clock(-0.3)
        assert seconds_ahead(connection) <= 0
        witness.take(connection)


def test_by_default_a_step_of_up_to_a_minute_stops_no_call(server, witness):
    with Crowd(witness, server.connect) as crowd:
        for offset in [0, -2, -50]:
            server.set_clock(offset)
            crowd.wait_until_each_is("served")
        server.restart("immediate")
        crowd.wait_until_each_is("served")
        assert not any(crowd.counts["refused"])
    assert server.value("SELECT status FROM idgen_health()") == "warning"
    with server.connect(options="-c idgen.on_clock_regression=error") as connection:
        assert_all_refuse(connection, ClockBehind)
    server.set_clock(-120)
    assert server.value("SELECT status FROM idgen_health()") == "failing"
    witness.check_with_clock_behind(server)


@pytest.mark.parametrize(("policy", "allowed"), [("error", 0), ("auto", 60)])
def test_error_says_how_far_when_and_what_to_do(server, witness, policy, allowed):
    with server.connect(options=f"-c idgen.on_clock_regression={policy}") as connection:
        witness.take(connection)
        newest = connection.execute("SELECT snowflake_timestamp(snowflake_nextval())").fetchone()[0]
        server.set_clock(-HOUR)
        with pytest.raises(ClockBehind) as raised:
            connection.execute("SELECT snowflake_nextval()")
        error = raised.value.diag
        behind_ms = int(re.fullmatch(r"the clock is (\d+) ms behind the newest ID", error.message_primary)[1])
        times = re.fullmatch(r"The clock reads (.*) UTC\. Generation will resume when it reaches (.*) UTC\.",
                             error.message_detail)
        reads, resumes = (datetime.fromisoformat(text).replace(tzinfo=timezone.utc) for text in times.groups())
        assert error.sqlstate == "55000"
        assert (newest - resumes).total_seconds() == allowed
        assert behind_ms == round((newest - reads).total_seconds() * 1000) == pytest.approx(HOUR * 1000, abs=60_000)
        assert "idgen.on_clock_regression" in error.message_hint and "idgen_reset_clock()" in error.message_hint

        assert_all_refuse(connection, ClockBehind)
        server.set_clock(0)
        witness.take(connection)


def test_steps_while_eight_connections_generate(server, witness):
    with Crowd(witness, server.connect) as crowd:
        for offset, outcome in [(0, "served"), (-HOUR, "refused"), (0, "served"), (HOUR, "served"), (0, "refused")]:
            server.set_clock(offset)
            crowd.wait_until_each_is(outcome)
        server.configure({"idgen.on_clock_regression": "continue"}).reload()
        for offset in [0, -HOUR, 2 * HOUR, *(2 * HOUR - step * 0.004 for step in range(5)), 0]:
            server.set_clock(offset)
            crowd.wait_until_each_is("served")


def test_continue_keeps_the_pace_of_real_time(server, witness):
    """At four IDs a tick, 2,000 need 500 ms of ID time, and may not get it sooner."""
    layout = "'time=41 node=10 sequence=2'"
    with server.connect(options=CONTINUE) as connection:
        witness.take(connection)
        server.set_clock(-HOUR)
        id_time, real_time = connection.execute(f"""
            SELECT max(t) - min(t), clock_timestamp() - statement_timestamp()
            FROM snowflake_batch(2000, {layout}) id, snowflake_timestamp(id, {layout}) t""").fetchone()
        assert 0.499 <= id_time.total_seconds() <= real_time.total_seconds() + 0.001


@pytest.mark.parametrize("restart", [False, True], ids=["running", "restarted"])
def test_clock_that_was_a_year_ahead(server, witness, restart):
    witness.visit(server)
    in_the_future = Witness()
    server.set_clock(YEAR)
    in_the_future.visit(server)
    server.set_clock(0)
    if restart:
        server.restart()
    in_the_future.check_with_clock_behind(server)

    with server.connect(options=CONTINUE) as counting, server.connect() as refused, server.connect() as operator:
        in_the_future.take(counting)
        assert_all_refuse(refused, ClockBehind)
        notices = []
        operator.add_notice_handler(lambda notice: notices.append((notice.severity, notice.message_detail)))
        operator.execute("SELECT idgen_reset_clock()")
        assert notices[0][0] == "WARNING" and "duplicates" in notices[0][1]
        for connection in [counting, refused]:
            witness.take(connection)
            assert seconds_ahead(connection) <= 0
        operator.execute("SELECT idgen_reset_clock()")
        assert notices[1][0] == "NOTICE"

    # The lowered mark is durable, and it protects as before.
    witness.visit(server.restart("immediate"))
    server.set_clock(-HOUR)
    witness.check_with_clock_behind(server.restart("immediate"))


def test_needless_resets_while_eight_connections_generate(server, witness):
    with Crowd(witness, server.connect) as crowd:
        for _ in range(5):
            crowd.wait_until_each_is("served")
            server.query("SELECT idgen_reset_clock()")
    assert not any(crowd.counts["refused"])


def test_cancel_and_terminate_in_a_wait(start_server, witness):
    server = start_server({"idgen.clock_tolerance": "2h"})
    witness.visit(server)
    server.set_clock(-HOUR)
    with server.connect() as cancelled, server.connect() as terminated, server.connect() as patient, \
            ThreadPoolExecutor(3) as pool:
        try:
            pids = [connection.info.backend_pid for connection in (cancelled, terminated, patient)]
            calls = [pool.submit(witness.take, connection) for connection in (cancelled, terminated, patient)]
            event = "IdgenClock" if patient.info.server_version >= 170000 else "Extension"
            waiting = "SELECT count(*) FROM pg_stat_activity WHERE pid = ANY(%s) AND wait_event = %s"
            wait_until(lambda: server.value(waiting, [pids, event]) == 3, "the waits to show")
            held = "SELECT count(*) FROM pg_locks WHERE pid = ANY(%s) AND locktype = 'object'"
            assert server.value(held, [pids]) == 0

            server.query("SELECT pg_cancel_backend(%s), pg_terminate_backend(%s)", pids[:2])
            assert isinstance(calls[0].exception(60), psycopg.errors.QueryCanceled)
            assert isinstance(calls[1].exception(60), psycopg.OperationalError)
            assert not calls[2].done()
        finally:
            server.set_clock(0)
        calls[2].result(60)
        witness.take(cancelled)
    assert "terminated by signal" not in server.log()


def test_random_tailed_keep_order_through_small_steps(server):
    sql = f"SELECT {', '.join(RANDOM_TAILED)} FROM generate_series(1, 50)"
    rows = []
    with server.connect() as first, server.connect() as second:
        for offset in [0, -0.002, -3, -1, -9, 5, -4]:
            server.set_clock(offset)
            rows += first.execute(sql).fetchall() + second.execute(sql).fetchall()
    for generator, ids in zip(RANDOM_TAILED, zip(*rows)):
        assert list(ids) == sorted(set(ids)), generator


def test_random_tailed_follow_a_large_step(server):
    sql = f"SELECT {', '.join(RANDOM_TAILED)} FROM generate_series(1, 50)"
    rows = []
    with server.connect() as connection:
        for offset in [0, -HOUR, YEAR, 0, -HOUR]:
            server.set_clock(offset)
            rows += connection.execute(sql).fetchall()
            for time_of_new_id in filter(None, RANDOM_TAILED.values()):
                assert -60 < seconds_ahead(connection, time_of_new_id) <= 0, time_of_new_id
    for generator, ids in zip(RANDOM_TAILED, zip(*rows)):
        assert len(set(ids)) == len(ids), generator
        assert max(ids[200:]) < min(ids[150:200]) and max(ids[150:200]) < min(ids[100:150]), generator
    assert server.value("SELECT sum(wait_ms) FROM idgen_stats") == 0


def test_alter_system_sets_the_policy_as_the_manual_says(server, witness):
    witness.visit(server)
    server.set_clock(-HOUR)
    with server.connect() as connection:
        statement = "ALTER SYSTEM SET idgen.on_clock_regression = 'continue'"
        if connection.info.server_version < 170000:
            with pytest.raises(psycopg.errors.UndefinedObject):
                connection.execute(statement)
            connection.execute("LOAD 'idgen'")
        connection.execute(statement)
    server.reload()
    witness.visit(server)
