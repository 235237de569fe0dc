"""idgen_health(), idgen_stats and the log."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import psycopg
import pytest
from throwaway import wait_until
from witness import CONTINUE, HOUR, YEAR, ClockBehind, stored_mark

NODE = "SELECT node_id FROM snowflake_parse(snowflake_nextval())"


def health(server, **where):
    return server.query("SELECT status, problems FROM idgen_health()", **where)[0]


def assert_reports(server, status, words, **where):
    found, problems = health(server, **where)
    assert found == status and len(problems) == 1 and words in problems[0], problems


def findings(server, **where):
    return server.query("SELECT code, severity, object FROM idgen_internal.server_findings()", **where)


def stats(server, column):
    return dict(server.query(f"SELECT format, {column} FROM idgen_stats WHERE {column} <> 0"))


def test_health_of_a_sound_server(start_server):
    server = start_server({"idgen.datacenter_id": 1, "idgen.worker_id": 3})
    server.query("CREATE ROLE monitor LOGIN")
    server.query("SELECT snowflake_nextval()")
    server.set_clock(HOUR)  # Uptime does not follow the wall clock.
    sql = "SELECT status, generator_id, clock_offset_ms, uptime_seconds BETWEEN 0 AND 600, problems FROM idgen_health()"
    assert server.query(sql, user="monitor") == [("healthy", "dc1-worker3", 0, True, [])]


def test_an_update_takes_back_grants_and_keeps_node_0_until_a_restart(start_server):
    server = start_server({"wal_level": "logical"})
    server.query("CREATE PUBLICATION p")
    assert health(server) == ("healthy", [])
    server.query("DROP PUBLICATION p; DROP EXTENSION idgen")
    server.query("CREATE EXTENSION idgen VERSION '1.1'; CREATE ROLE app")
    server.query("GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO app")
    assert_reports(server, "warning", "can move the mark")
    assert server.value(NODE) == 0
    server.query("ALTER EXTENSION idgen UPDATE")
    assert server.value(NODE) == 0 and server.query("SELECT * FROM idgen_node()") == [(0, "default")]
    assert server.value("SELECT idgen_generator_id()") == "dc0-worker0"
    assert findings(server) == [("node_default", "advice", "node")]
    for begin, end in [
        ("CREATE PUBLICATION p", "DROP PUBLICATION p"),
        ("CREATE SUBSCRIPTION s CONNECTION '' PUBLICATION p WITH (connect = false, slot_name = NONE)",
         "DROP SUBSCRIPTION s"),
        ("SELECT pg_create_logical_replication_slot('s', 'pgoutput')", "SELECT pg_drop_replication_slot('s')"),
    ]:
        server.query(begin)
        assert_reports(server, "warning", "logical replication")
        assert health(server, options="-c idgen.node_id=0") == ("healthy", [])
        server.query(end)
        assert health(server) == ("healthy", [])
    assert server.restart().value(NODE) >= 512 and findings(server) == []


def test_health_reports_a_clock_behind_the_mark(server, witness):
    witness.visit(server)
    server.set_clock(-HOUR)
    for _ in range(2):
        assert_reports(server, "failing", "behind the mark")
        assert_reports(server, "warning", "count on", options=CONTINUE)
        assert server.value("SELECT clock_offset_ms FROM idgen_health()") == pytest.approx(HOUR * 1000, abs=120_000)
        server.restart()
    server.set_clock(0)
    assert health(server) == ("healthy", [])


def test_health_warns_a_year_before_a_format_ends(server):
    instagram_ends = (1_314_220_021_721 + 2**40) / 1000
    server.set_clock(instagram_ends - YEAR - HOUR - time.time())
    assert health(server) == ("healthy", [])
    server.set_clock(instagram_ends - YEAR + HOUR - time.time())
    assert_reports(server, "warning", "format instagram runs out of time at 2046-")
    server.set_clock(instagram_ends + HOUR - time.time())
    with pytest.raises(psycopg.errors.DatetimeFieldOverflow):
        server.query("SELECT instagram_id()")
    assert "instagram" in health(server)[1][0]


def test_health_warns_of_a_custom_layout_near_its_end(server):
    today = datetime.now(timezone.utc).date()
    server.query(f"SELECT snowflake_nextval('epoch={today} time=34')")  # 199 days
    assert_reports(server, "warning", "custom layout")
    assert health(server.install("other"), database="other") == ("healthy", [])
    server.query("SELECT idgen_stats_reset()")
    with pytest.raises(psycopg.errors.DatetimeFieldOverflow):
        server.query("SELECT snowflake_nextval('time=31')")
    assert health(server) == ("healthy", [])


def test_health_warns_of_a_setting_that_does_not_exist(server):
    assert_reports(server, "warning", "idgen.nodeid", options="-c idgen.nodeid=1")
    server.configure({"idgen.registery": "host=x"}).reload()
    assert_reports(server, "warning", "idgen.registery")
    server.configure({"shared_preload_libraries": "idgen"}).restart()
    assert_reports(server, "warning", "idgen.registery")


def test_health_sees_a_mark_that_is_ahead_of_every_id(start_server):
    server = start_server({"synchronous_standby_names": "absent"})
    server.set_clock(YEAR)
    with server.connect() as connection, ThreadPoolExecutor(1) as pool:
        call = pool.submit(connection.execute, "SELECT snowflake_nextval()")  # It moves the mark, and waits in vain.
        wait_until(lambda: health(server)[1], "the wait for the standby")
        connection.cancel()
        assert isinstance(call.exception(60), psycopg.errors.QueryCanceled)
    server.set_clock(0)
    server.configure({"synchronous_standby_names": ""}).reload()
    assert_reports(server, "warning", "the mark is at")
    server.query("SELECT idgen_reset_clock()")
    assert health(server.restart()) == ("healthy", [])


def test_health_reports_a_rejected_setting_and_the_node_of_backdated_ids(server):
    assert_reports(server, "warning", "backdated", options="-c idgen.node_id=1023")
    server.configure({"idgen.worker_id": 32}).reload()
    assert_reports(server, "failing", "idgen.worker_id")
    with pytest.raises(psycopg.errors.InvalidParameterValue):
        server.query("SELECT snowflake_nextval()")


@pytest.mark.parametrize(("definition", "name"), [
    ("TABLE t (id bigint DEFAULT js53_nextval())", "public.t.id"),
    ("TABLE t (id bigint DEFAULT idgen_js53())", "public.t.id"),
    ("TABLE t (a bigint DEFAULT idgen_snowflake('discord'), b text DEFAULT idgen_snowflake('node=3')::text)", "public.t.b"),
    ("TABLE t (id bigint DEFAULT snowflake_nextval(layout => 'js53'))", "public.t.id"),
    ("DOMAIN key AS bigint DEFAULT js53_nextval()", "public.key"),
])
def test_health_fails_where_a_default_has_no_room_for_the_node(connection, definition, name):
    def report(node):
        connection.execute(f"SET idgen.node_id = {node}")
        found = connection.execute("SELECT code, object FROM idgen_internal.server_findings() WHERE severity = 'failure'")
        return connection.execute("SELECT status = 'failing' FROM idgen_health()").fetchone()[0], found.fetchall()

    assert report(20) == (False, [])
    connection.execute(f"CREATE {definition}")
    assert report(20) == (True, [("node_too_wide", name)])
    assert report(6) == report(-1) == (False, [])


def test_health_warns_after_a_call_had_no_room_for_the_node(start_server):
    server = start_server({"idgen.node_id": 20})
    assert health(server) == ("healthy", [])
    with pytest.raises(psycopg.errors.NumericValueOutOfRange):
        server.query("SELECT js53_nextval()")
    assert_reports(server, "warning", "node ID 20 is too wide for format js53")
    assert health(server, options="-c idgen.node_id=3") == ("healthy", [])


def test_any_role_learns_the_node_and_the_mark_without_writing(server, blank_server):
    server.query("CREATE ROLE monitor LOGIN")
    [(twitter, js53)] = server.query("SELECT (snowflake_parse(snowflake_nextval())).node_id, (js53_parse(js53_nextval())).node_id")
    name = f"dc{twitter // 32}-worker{twitter % 32} (automatic)"
    assert server.query("SELECT generator_id, idgen_generator_id() FROM idgen_health()") == [(name, name)]
    standby = blank_server().copy_of(server, standby=True).start()
    question = """SELECT t.*, j.*, i.node_id, extract(epoch FROM mark) * 1000, longest_lead::text,
                         ARRAY(SELECT code FROM idgen_internal.server_findings()), pg_current_xact_id_if_assigned()
                  FROM idgen_node() t, idgen_node('js53') j, idgen_node('instagram') i, idgen_internal.clock_state()"""
    mark = stored_mark(server)
    assert server.query(question, user="monitor") == [(twitter, "automatic", js53, "automatic", 0, mark, "00:01:00", [], None)]
    [later] = standby.query(question, user="monitor")
    assert later[0] != twitter and later[2] != js53 and later[5:] == (mark, "00:01:00", ["standby"], None)
    [chosen] = server.query(question, options="-c idgen.node_id=0 -c idgen.on_clock_regression=error")
    assert chosen[:7] == (0, "set", 0, "set", 0, mark, "00:00:00.005")
    assert server.value("SELECT now() + longest_lead > '9999-01-01' FROM idgen_internal.clock_state()", options=CONTINUE)


def test_counts_of_ids_are_exact(server):
    def generate(_):
        for _ in range(3):  # Later backends take over the counters of earlier ones.
            with server.connect() as connection:
                connection.execute("""BEGIN;
                    SELECT count(snowflake_nextval()), count(uuid_v7()), count(ulid()), count(instagram_id(i % 7))
                    FROM generate_series(1, 250) i; SELECT count(*) FROM snowflake_batch(50); ROLLBACK""")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(generate, range(8)))
    assert stats(server, "ids_generated") == {"snowflake": 7200, "uuid_v7": 6000, "ulid": 6000, "instagram": 6000}
    assert stats(server, "clock_drift_events") == {}

    server.query("SELECT idgen_stats_reset()")
    server.query("SELECT ulid()")
    assert stats(server, "ids_generated") == {"ulid": 1}


def test_counts_of_overflows_and_clock_events_are_exact_and_the_log_is_bounded(server):
    narrow = "snowflake_nextval('time=41 node=10 sequence=2')"
    started = time.monotonic()
    with server.connect(options="-c idgen.node_id=1") as connection:
        connection.execute(f"SELECT {narrow}, snowflake_nextval()")
        server.set_clock(-HOUR)
        for _ in range(100):
            with pytest.raises(ClockBehind):
                connection.execute("SELECT snowflake_nextval()")
        # Behind the clock, only a full tick is left: these 40 go from the second ID of one to the first of the 11th.
        connection.execute("SET idgen.on_clock_regression = 'continue'")
        connection.execute(f"SELECT {narrow} FROM generate_series(1, 40)")
    assert stats(server, "ids_generated") == {"snowflake": 1, "custom": 41}
    assert stats(server, "clock_drift_events") == {"snowflake": 100, "custom": 40}
    assert stats(server, "sequence_overflows") == {"custom": 10}
    assert list(stats(server, "wait_ms")) == ["custom"]
    assert 1 <= server.log().count("idgen: the clock is") <= 1 + (time.monotonic() - started) / 10

    server.query("CREATE ROLE monitor LOGIN")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        server.query("SELECT idgen_stats_reset()", user="monitor")
    server.query("SELECT idgen_stats_reset()")
    totals = "SELECT sum(ids_generated + sequence_overflows + clock_drift_events + wait_ms) FROM idgen_stats"
    assert server.value(totals, user="monitor") == 0
