"""Never twice in plain SQL: under load, clock steps, cancels, crashes, failover, restores and a pooler."""

import functools
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from plain_edition import OWNER, create_database, findings, from_faults, value, witnessing
from psycopg import errors
from recipes import plain_script
from throwaway import wait_until

HOUR, YEAR, CONTINUE, ClockBehind = witnessing.HOUR, witnessing.YEAR, witnessing.CONTINUE, witnessing.ClockBehind
pooled = from_faults("test_pgbouncer").pooled

TINY = "snowflake_nextval('time=41 node=10 sequence=2')"
LOCK = "LOCK idgen_internal.lane_1ms_12_lock IN SHARE UPDATE EXCLUSIVE MODE"
LOCKS = "SELECT count(*) FROM pg_locks WHERE relation = 'idgen_internal.lane_1ms_12_lock'::regclass AND granted = %s"
COUNTER = "SELECT last_value & 2097151 FROM idgen_internal.lane_1ms_12"


class Crowd(witnessing.Crowd):
    SIZE = 16


def race(connect, witness, rows=100):
    """Sixteen connections generate at full speed. Only the tiny layout has to wait, so it has a round of its own."""
    usual = f"SELECT {', '.join(witnessing.GENERATORS[:-1])} FROM generate_series(1, {rows})"

    def client(_):
        with connect() as connection:
            for _ in range(5):
                witness.take(connection, usual)
                witness.take(connection, witnessing.select_ids(5))

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(client, range(16)))


def test_sixteen_connections_with_sequences_that_overflow(shared_server, plain, witness):
    race(lambda: shared_server.connect(plain.info.dbname, "plain_visitor"), witness)
    assert len(witness.seen[0]) == 16 * 5 * 105


@pytest.mark.parametrize("bug", [False, True], ids=["as it is", "without the lock"])
def test_a_session_that_stalls_before_setval_takes_no_lane_back(shared_server, blank, bug):
    """The advisory lock stands for a process that loses its CPU at the worst moment."""
    setval = "drawn := setval(lane, start +"
    stall = "PERFORM pg_advisory_xact_lock(1) WHERE current_setting('application_name') = 'slow'; "
    text = plain_script().replace(setval, stall + setval)
    blank.execute(text.replace("EXECUTE t.lock;", "") if bug else text)
    blank.execute("SELECT snowflake_nextval()")
    where = {"database": blank.info.dbname, "user": OWNER}
    generate = functools.partial(shared_server.value, "SELECT snowflake_nextval()", **where)
    waiting = functools.partial(shared_server.value, "SELECT count(*) FROM pg_locks WHERE NOT granted")
    with ThreadPoolExecutor(2) as pool, blank.transaction():
        blank.execute("SELECT pg_advisory_xact_lock(1)")
        slow = pool.submit(generate, application_name="slow")
        wait_until(waiting, "the stall")
        time.sleep(0.005)
        other = pool.submit(generate)
        wait_until(lambda: other.done() or waiting() == 2, "the other session")
    newest = max(slow.result(), other.result())
    went_back = blank.execute("SELECT idgen_advance_clock('-infinity') < snowflake_timestamp(%s)", [newest])
    assert went_back.fetchone() == (bug,)


@pytest.mark.parametrize("bug", [False, True], ids=["as it is", "without taking the counter back"])
def test_calls_that_keep_failing_never_use_up_the_unused_counters(blank, bug):
    blank.execute(plain_script().replace("(3 << 18) <> 0", "0 <> 0") if bug else plain_script())
    blank.execute("""
        SELECT js53_nextval(), idgen_advance_clock(now() + interval '1 hour');
        SELECT setval('idgen_internal.lane_1ms_12', (last_value | 2097151) - 20) FROM idgen_internal.lane_1ms_12""")
    tick = "SELECT last_value >> 21 FROM idgen_internal.lane_1ms_12"
    before = blank.execute(tick).fetchone()
    for _ in range(40):
        with pytest.raises(ClockBehind):
            blank.execute("SELECT snowflake_nextval()")
    assert (blank.execute(tick).fetchone() != before) == bug
    assert bug or blank.execute(COUNTER).fetchone()[0] % 2**20 >= 2**16


def test_cancels_and_timeouts_in_the_slow_path_leave_no_lock(shared_server, plain, witness):
    where = {"database": plain.info.dbname}
    with shared_server.connect(user="plain_visitor", **where) as victim, ThreadPoolExecutor(1) as pool:
        witness.take(victim)
        with plain.transaction():
            plain.execute(LOCK)
            waiting = pool.submit(victim.execute, "SELECT snowflake_nextval()")
            wait_until(lambda: shared_server.value(LOCKS, [False], **where), "the wait for the lock")
            time.sleep(0.05)
            victim.cancel()
            assert isinstance(waiting.exception(), errors.QueryCanceled)

        # The transaction stays open, so a lock that outlived its call would still be there.
        with victim.transaction():
            for timeout in range(1, 40, 3):
                with pytest.raises(errors.QueryCanceled), victim.transaction():
                    victim.execute(
                        f"SET LOCAL statement_timeout = {timeout}; SELECT count({TINY}) FROM generate_series(1, 9999)"
                    )
                witness.take(victim)
                assert plain.execute(LOCKS, [True]).fetchone() == (0,)
                witness.take(plain)


def test_a_stopped_holder_of_one_lanes_lock_stalls_only_that_lane_and_only_for_lock_timeout(shared_server, plain):
    plain.execute("SELECT snowflake_nextval(); SET statement_timeout = '30s'; SET lock_timeout = '50ms'")
    with shared_server.connect(plain.info.dbname) as holder, holder.transaction():
        holder.execute(LOCK)
        os.kill(holder.info.backend_pid, signal.SIGSTOP)
        try:
            plain.execute("SELECT js53_nextval(), instagram_id(1), snowflake_nextval('sonyflake'), idgen_health()")
            with pytest.raises(errors.LockNotAvailable):
                plain.execute("SELECT snowflake_nextval()")
        finally:
            os.kill(holder.info.backend_pid, signal.SIGCONT)
    plain.execute("SELECT snowflake_nextval()")


def test_by_default_a_clock_up_to_a_minute_behind_stops_nothing(server, witness):
    with server.connect(user="plain_visitor") as connection:
        witness.take(connection)
        for offset in (-2, -45):
            server.set_clock(offset)
            witness.take(connection)
        assert findings(connection) == {"clock_behind": "warning"}
        assert value(connection, "SELECT longest_lead = '1 min' AND mark > now() FROM idgen_internal.clock_state()")
        connection.execute("SET idgen.on_clock_regression = error")
        witnessing.assert_all_refuse(connection, ClockBehind)
        connection.execute("RESET ALL")
        server.set_clock(-120)
        witnessing.assert_all_refuse(connection, ClockBehind)
        assert findings(connection) == {"clock_behind": "failure"}
        connection.execute("SET idgen.on_clock_regression = onward")
        assert findings(connection) == {"setting_rejected": "failure"}


def test_a_wait_ends_when_the_clock_steps_back_an_hour(server):
    options = "-c idgen.clock_tolerance=1min -c statement_timeout=2h"
    with server.connect(options=options) as connection, ThreadPoolExecutor(1) as pool:
        connection.execute("SELECT snowflake_nextval()")
        server.set_clock(-40)
        call = pool.submit(connection.execute, "SELECT snowflake_nextval()")
        time.sleep(0.2)
        assert not call.done()
        server.set_clock(-HOUR)
        try:
            assert isinstance(call.exception(30), ClockBehind)
        finally:
            connection.cancel()


def test_open_transactions_of_others_hold_up_no_one(shared_server, plain, witness):
    with shared_server.connect(plain.info.dbname) as other, other.transaction():
        other.execute("ANALYZE; SELECT FROM idgen_internal.lane_1ms_12_lock FOR UPDATE")
        plain.execute("SET statement_timeout = '30s'")
        witness.take(plain)


def test_a_step_back_is_waited_out_refused_or_counted_through(server, witness):
    with server.connect(user=OWNER) as connection:
        connection.execute("SET idgen.clock_tolerance = '1min'")
        witness.take(connection)
        server.set_clock(-0.5)
        witness.take(connection)
        assert witnessing.seconds_ahead(connection) <= 0

        server.set_clock(-HOUR)
        witnessing.assert_all_refuse(connection, ClockBehind)
        status, offset = connection.execute("SELECT status, clock_offset_ms FROM idgen_health()").fetchone()
        assert status == "failing" and 0.9 * HOUR < offset / 1000 < HOUR

        connection.execute("SELECT idgen_set_clock_policy('continue')")
        started, ahead = time.monotonic(), witness.take(connection)[-1][-1] >> 12
        ticks = (witness.take(connection, witnessing.select_ids(300))[-1][-1] >> 12) - ahead
        assert 74 <= ticks <= (time.monotonic() - started) * 1000
        assert connection.execute("SELECT status FROM idgen_health()").fetchone() == ("warning",)

        connection.execute("SELECT idgen_set_clock_policy('error')")
    with server.connect(options=CONTINUE) as connection:
        witnessing.assert_all_refuse(connection, ClockBehind)


def test_steps_while_sixteen_connections_generate(server, witness):
    with Crowd(witness, lambda: server.connect(options=CONTINUE)) as crowd:
        for offset in (-0.003, -2, 5, -HOUR, HOUR):
            server.set_clock(offset)
            crowd.wait_until_each_is("served", 2)


def test_there_is_a_way_back_from_a_clock_that_was_ahead(server, witness):
    with server.connect(user=OWNER) as connection:
        notices = []
        connection.add_notice_handler(lambda notice: notices.append(notice.severity))
        witness.take(connection)
        connection.execute("SELECT idgen_reset_clock()")
        server.set_clock(YEAR)
        witnessing.Witness().take(connection)
        server.set_clock(0)
        witnessing.assert_all_refuse(connection, ClockBehind)
        connection.execute("SELECT idgen_reset_clock()")
        witness.take(connection)
        assert witnessing.seconds_ahead(connection) <= 0
        assert notices == ["NOTICE", "WARNING"]
        assert connection.execute("SELECT status FROM idgen_health()").fetchone() == ("healthy",)


def test_a_time_that_a_layout_cannot_hold_is_refused_though_its_lane_is_current(server):
    server.set_clock(int(server.value("SELECT extract(epoch FROM '2082-01-01'::timestamptz - now())")))
    with server.connect() as connection:
        connection.execute("SELECT snowflake_nextval('discord'), idgen_set_clock_policy('continue')")
        for _ in range(20):
            with pytest.raises(errors.DatetimeFieldOverflow):
                connection.execute("SELECT snowflake_nextval('discord'), snowflake_nextval()")
        with pytest.raises(errors.DatetimeFieldOverflow):
            connection.execute("SELECT instagram_id(1)")
        assert connection.execute("SELECT last_value < 9 FROM idgen_internal.lane_1ms_10").fetchone() == (True,)


def test_a_crash_with_the_clock_an_hour_back(server, witness):
    for _ in range(3):
        witness.store(server)
    server.stop("immediate").set_clock(-HOUR)
    witness.check_with_clock_behind(server.start())


def test_a_promotion_with_the_clock_an_hour_back(server, blank_server, witness):
    standby = blank_server(fake_clock=True).copy_of(server, standby=True)
    standby.set_clock(-HOUR)
    standby.start()
    for _ in range(3):
        witness.store(server)
    position = server.value("SELECT pg_current_wal_flush_lsn()")
    wait_until(lambda: standby.value("SELECT pg_last_wal_replay_lsn() >= %s", [position]), "the standby")
    with standby.connect(user="plain_visitor") as connection:
        witnessing.assert_all_refuse(connection, errors.ReadOnlySqlTransaction)
        assert connection.execute("SELECT status FROM idgen_health()").fetchone() == ("warning",)
        assert all(connection.execute("SELECT uuid_v7(), ulid(), typeid('a')").fetchone())
    server.stop("immediate")
    standby.promote()
    witness.check_with_clock_behind(standby)


def test_a_restored_dump_with_the_clock_an_hour_back(server, witness):
    server.query("SELECT idgen_set_node(5)")
    witness.store(server, user=OWNER)
    dump = server.run_client("pg_dump", user=OWNER)
    server.set_clock(-HOUR)
    where = {"database": create_database(server, "restored")}
    server.run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", input=dump, user=OWNER, **where)
    witness.check_with_clock_behind(server, user="plain_visitor", **where)
    assert server.value("SELECT generator_id FROM idgen_health()", **where) == "dc0-worker5"


def test_through_pgbouncer_in_transaction_mode(server, pooled, witness):
    with Crowd(witness, pooled) as crowd:
        crowd.wait_until_each_is("served")
        server.set_clock(-HOUR)
        crowd.wait_until_each_is("refused")
        server.query("SELECT idgen_set_clock_policy('continue')")
        crowd.wait_until_each_is("served")
    assert server.value(LOCKS, [True]) == 0
