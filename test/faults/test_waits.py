"""What a generator waits for: a synchronous standby, and no disk while the mark is renewed in time."""

import contextlib
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from pausing import stop_at_rest, stop_wal_writer
from throwaway import wait_until
from witness import HOUR, Witness, stored_mark

LOCAL = "-c synchronous_commit=local"
NEXT_MS = "SELECT unix_ms FROM snowflake_parse(snowflake_nextval())"


@pytest.fixture
def server(start_server):
    """It has the real clock, since statement_timeout does not fire under libfaketime."""
    return start_server(fake_clock=False)


@pytest.fixture
def standby(server, blank_server):
    standby = blank_server(fake_clock=True).copy_of(server, standby=True, settings={"wal_receiver_status_interval": 1})
    standby.set_clock(-HOUR)
    standby.start()
    server.configure({"synchronous_standby_names": "*"}).reload()
    wait_until(lambda: server.query("SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"), "the standby")
    return standby


@contextlib.contextmanager
def stalled_replication(server):
    sender = stop_at_rest(server, server.value("SELECT pid FROM pg_stat_replication"))
    try:
        yield sender
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(sender, signal.SIGCONT)


def test_no_id_is_beyond_the_replicated_mark(server, standby, witness):
    with server.connect() as first, server.connect(options=LOCAL) as local:
        witness.take(first)
        with stalled_replication(server) as sender:
            time.sleep(1.1)  # The replicated mark runs out.
            Witness().take(local)  # It moves the mark, and is not held up.
            first.execute("BEGIN; SET LOCAL synchronous_commit = local")
            Witness().take(first)
            first.execute("SET LOCAL synchronous_commit = on; SET LOCAL statement_timeout = '300ms'")
            with pytest.raises(psycopg.errors.QueryCanceled):
                first.execute(NEXT_MS)
            for level in ["remote_write", "on", "remote_apply"]:
                with pytest.raises(psycopg.errors.QueryCanceled):
                    server.query(NEXT_MS, options=f"-c statement_timeout=300 -c synchronous_commit={level}")
            first.close()
            local.close()
            os.kill(sender, signal.SIGKILL)  # The primary crashes.
    standby.promote()
    witness.check_with_clock_behind(standby)


@pytest.mark.parametrize("ending", ["receipt", "cancel", "no standby named"])
def test_the_wait_for_a_standby_shows_and_ends(server, standby, ending):
    def problems():
        return server.value("SELECT problems FROM idgen_health()")

    with server.connect() as waiting, ThreadPoolExecutor(1) as pool:
        with stalled_replication(server):
            waiting.execute("BEGIN; SET LOCAL statement_timeout = '60s'")
            call = pool.submit(waiting.execute, NEXT_MS)
            assert "synchronous standby" in wait_until(problems, "the wait to show")[0]
            assert not call.done()
            if ending == "cancel":
                waiting.cancel()
                assert "user request" in str(call.exception(60))
            elif ending == "no standby named":
                server.configure({"synchronous_standby_names": ""}).reload()
                call.result(60)
        if ending == "receipt":
            given = call.result(60).fetchone()[0]
            wait_until(lambda: stored_mark(standby) >= given, "the mark on the standby")
        waiting.execute("ROLLBACK")
        wait_until(lambda: not problems(), "health")


@pytest.mark.parametrize("flushed", [False, True])
def test_a_renewal_does_not_flush_and_counts_only_once_it_is_flushed(start_server, flushed):
    """The clock is put back to a given moment before each step, so that the test's own speed does not matter."""

    def next_at(moment):
        server.set_clock(moment / 1000 - time.time())
        return connection.execute(NEXT_MS).fetchone()[0]

    def unflushed():
        return server.value("SELECT pg_current_wal_insert_lsn() > pg_current_wal_flush_lsn()")

    server = start_server()
    connection = server.connect()
    connection.execute("BEGIN; SELECT snowflake_nextval()")
    writer = stop_wal_writer(server)
    try:
        for _ in range(20):
            first = stored_mark(server)
            if next_at(first - 500) <= first:
                break
        renewed = stored_mark(server)
        assert renewed > first and unflushed()
        if flushed:
            server.query("CREATE TABLE flush ()")
        given = next_at(first + 1)
        assert given > first
    finally:
        os.kill(writer, signal.SIGKILL)  # The server crashes, and loses what was not flushed.
    wait_until(lambda: server.log().count("ready to accept connections") == 2, "crash recovery")
    connection.close()
    assert stored_mark(server) >= given


def test_lock_timeout_does_not_apply_to_a_wait_for_a_slow_disk(start_server, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("LD_PRELOAD", f"{os.environ['WORK']}/slow_flush.so")
        server = start_server({"synchronous_commit": "off", "lock_timeout": 10}, fake_clock=False)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(6) as pool:
        connections = [stack.enter_context(server.connect()) for _ in range(6)]
        ids = pool.map(lambda connection: connection.execute("SELECT snowflake_nextval()").fetchone(), connections)
        assert len(set(ids)) == 6
        connections[0].execute("BEGIN; SELECT pg_advisory_xact_lock(1)")
        for connection in connections[1:]:
            with pytest.raises(psycopg.errors.LockNotAvailable):
                connection.execute("SELECT pg_advisory_xact_lock(1)")
