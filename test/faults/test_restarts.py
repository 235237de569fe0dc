"""The durable mark on one server: rollbacks, restarts and crashes, and what it costs in WAL."""

import re
import time

import psycopg
import pytest
from witness import CONTINUE, HOUR, Crowd, assert_all_refuse, crash_a_backend, seconds_ahead, stored_mark

FAULTS = {
    "clean restart": lambda server: server.restart("fast"),
    "immediate shutdown": lambda server: server.restart("immediate"),
    "backend crash": crash_a_backend,
}


def test_rollback(server, witness):
    with server.connect() as connection:
        for undo in ["ROLLBACK TO point", "ROLLBACK"]:
            connection.execute("BEGIN; SAVEPOINT point")
            witness.take(connection)
            connection.execute(undo)
            witness.take(connection)
            connection.execute("ROLLBACK")
    server.set_clock(-HOUR)
    witness.check_with_clock_behind(server.restart("immediate"))


@pytest.mark.parametrize("preloaded", ["", "idgen"], ids=["on demand", "preloaded"])
@pytest.mark.parametrize("fault", FAULTS)
def test_selected_ids_survive_with_the_clock_an_hour_back(start_server, witness, fault, preloaded):
    server = start_server({"shared_preload_libraries": preloaded})
    connection = server.connect()
    connection.execute("BEGIN")  # It never commits, so nothing but idgen flushes the mark.
    witness.take(connection)
    server.set_clock(-HOUR)
    FAULTS[fault](server)
    connection.close()
    witness.check_with_clock_behind(server)

    # What was counted on survives in the same way, and the clock takes over once it has caught up.
    FAULTS[fault](server)
    witness.check_with_clock_behind(server)
    server.set_clock(10)
    witness.visit(server)


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_while_eight_connections_generate(start_server, witness, fault):
    server = start_server({"idgen.on_clock_regression": "continue"})
    with Crowd(witness, server.connect) as crowd:
        for offset in [0, -HOUR]:
            crowd.wait_until_each_is("served")
            server.set_clock(offset)
            FAULTS[fault](server)
        crowd.wait_until_each_is("served")


def test_quick_restart_waits_out_a_second_at_most(start_server, witness):
    server = start_server({"idgen.clock_tolerance": 0})
    witness.visit(server)
    stopped_at = time.time()
    assert stored_mark(server) <= time.time() * 1000 + 1000
    mark = stored_mark(server)
    with server.restart().connect() as connection:
        server.set_clock(stopped_at - time.time())  # as if the restart had taken no time
        assert connection.execute("SELECT status FROM idgen_health()").fetchone() == ("healthy",)
        first = witness.take(connection)[0][0]
        assert seconds_ahead(connection) <= 0
    assert server.value("SELECT unix_ms FROM snowflake_parse(%s)", [first]) > mark
    assert server.value("SELECT sum(clock_drift_events) FROM idgen_stats") == 0


def sequence_records(server, work):
    """How many WAL records of sequences are written during `work`."""
    start = server.value("SELECT pg_current_wal_insert_lsn()")
    work()
    server.query("SELECT pg_logical_emit_message(true, 'end', '')")
    end = server.value("SELECT pg_switch_wal()")
    records = server.run_as_server("pg_waldump", "-p", server.data / "pg_wal", "-s", start, "-e", end)
    return len(re.findall(r"^rmgr: Sequence", records, re.MULTILINE))


def test_eight_wal_records_a_second_and_none_when_idle(server, witness):
    def generate():
        with Crowd(witness, server.connect) as crowd:
            crowd.wait_until_each_is("served")
            time.sleep(2)
            crowd.wait_until_each_is("served")

    def idle():
        time.sleep(1.5)
        server.query("SELECT idgen_health(), uuid_v7(), ulid(), (SELECT count(*) FROM idgen_stats)")

    started = time.monotonic()
    assert 4 <= sequence_records(server, generate) <= 8 * (time.monotonic() - started + 1)
    with server.connect() as connection:
        witness.take(connection)
        assert sequence_records(server, idle) == 0


def test_lastval_is_untouched(server, witness):
    with server.connect() as connection:
        witness.take(connection)
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="lastval"):
            connection.execute("SELECT lastval()")
        connection.execute("CREATE SEQUENCE own START 42; SELECT nextval('own')")
        before = stored_mark(server)
        server.set_clock(10)
        witness.take(connection)
        assert stored_mark(server) > before
        assert connection.execute("SELECT lastval()").fetchone() == (42,)


def test_extension_made_anew_under_open_connections(server, witness):
    with server.connect() as first, server.connect() as second:
        witness.take(first)
        witness.take(second)
        first.execute("DROP EXTENSION idgen")
        assert_all_refuse(second, psycopg.errors.UndefinedFunction)
        first.execute("CREATE EXTENSION idgen")
        witness.take(second)  # Its old window may still be open, but the new mark must cover these.
    server.set_clock(-HOUR)
    witness.check_with_clock_behind(server.restart("immediate"))


def test_rolled_back_drop_keeps_the_mark(server, witness):
    with server.connect(options=CONTINUE) as connection:
        connection.execute("SELECT idgen_advance_clock(now() + '1 day')")
        witness.take(connection)
        connection.execute("BEGIN; DROP EXTENSION idgen; CREATE EXTENSION idgen; SELECT snowflake_nextval(); ROLLBACK")
        witness.take(connection)


def test_mark_is_rewritten_after_all_sequences_are_restarted(server, witness):
    """Scripts that clean a database do that."""
    with server.connect(options=CONTINUE) as connection:
        connection.execute("SELECT idgen_advance_clock(now() + '1 day')")
        witness.take(connection)
        connection.execute("ALTER SEQUENCE idgen_mark RESTART; ALTER SEQUENCE idgen_dumped_mark RESTART")
        witness.take(connection)
    witness.check_with_clock_behind(server.restart("immediate"))
