"""Lanes belong to a server and marks to a database."""

import subprocess

import pytest
from recipes import code_block
from witness import CONTINUE, HOUR, YEAR, ClockBehind, Crowd, Witness, assert_all_refuse, seconds_ahead, stored_mark


@pytest.fixture
def server(server):
    server.query("CREATE DATABASE other TEMPLATE postgres", database="template1")
    return server


def test_databases_share_no_id(server, witness):
    server.configure({"idgen.node_id": 1, "idgen.snowcrystal_node": "host"}).reload()
    with Crowd(witness, server.connect) as first, Crowd(witness, lambda: server.connect("other")) as second:
        first.wait_until_each_is("served", 10)
        second.wait_until_each_is("served", 10)


def test_neither_relies_on_the_others_reservation(server, witness):
    with server.connect() as first, server.connect("other") as second:
        second.execute("BEGIN")
        Witness().take(first)
        witness.take(second)
        server.set_clock(-HOUR)
        server.restart("immediate")
        second.close()
    server.query("DROP EXTENSION idgen")
    witness.check_with_clock_behind(server, database="other")


@pytest.mark.parametrize("policy", ["auto", "continue"])
def test_far_future_mark_in_one_does_not_touch_the_other(server, witness, policy):
    server.query(f"ALTER DATABASE postgres SET idgen.on_clock_regression = '{policy}'")
    ahead = Witness()
    server.query("SELECT idgen_advance_clock(now() + '1 year')", database="other")
    for _ in range(2):
        ahead.check_with_clock_behind(server, database="other")
        with server.connect() as connection:
            witness.take(connection)
            assert seconds_ahead(connection) <= 0
        assert server.value("SELECT status FROM idgen_health()") == "healthy"
        assert server.value("SELECT status FROM idgen_health()", database="other") == "failing"
        server.restart("immediate")


def test_reset_in_one_keeps_the_promise_of_the_other(server, witness):
    server.set_clock(YEAR)
    with server.connect() as first, Crowd(witness, lambda: server.connect("other", options=CONTINUE)) as crowd:
        Witness().take(first)
        crowd.wait_until_each_is("served")
        server.set_clock(0)
        assert_all_refuse(first, ClockBehind)
        for _ in range(3):
            crowd.wait_until_each_is("served")
            first.execute("SELECT idgen_reset_clock()")
            assert seconds_ahead(first) <= 0
    witness.check_with_clock_behind(server, database="other")

    server.query("SELECT idgen_reset_clock()", database="other")
    with server.connect("other") as second:
        assert seconds_ahead(second) <= 0


def test_reset_frees_a_database_that_was_idle_during_the_jump(server, witness):
    server.set_clock(YEAR)
    witness.visit(server, database="other")
    server.set_clock(0)
    mark = stored_mark(server, database="other")
    with server.connect() as idle:
        assert_all_refuse(idle, ClockBehind)
        notices = []
        idle.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        idle.execute("SELECT idgen_reset_clock()")
        assert notices == ["this database gave no IDs that lie in the future, but another one did"]
        assert seconds_ahead(idle) <= 0
    assert stored_mark(server, database="other") == mark
    witness.check_with_clock_behind(server, database="other")


def test_databases_that_count_on_keep_their_own_promises(server):
    """They share the second set of lanes, so the nearer one is drawn to the further one's time."""
    witnesses = {"postgres": Witness(), "other": Witness()}
    server.query("SELECT idgen_advance_clock(now() + '1 day')")
    server.query("SELECT idgen_advance_clock(now() + '1 year')", database="other")
    for _ in range(2):
        for database in ["postgres", "other", "postgres"]:
            witnesses[database].visit(server, database=database, options=CONTINUE)
        server.restart("immediate")


def test_a_database_that_was_idle_during_the_jump_does_not_count_on_from_it(server, witness):
    ahead = Witness()
    witness.visit(server)
    server.set_clock(YEAR)
    ahead.visit(server, database="other")
    server.set_clock(0)
    with server.connect(options=CONTINUE) as idle:
        witness.take(idle)
        assert seconds_ahead(idle) <= 0
    ahead.check_with_clock_behind(server, database="other")

    server.query("SELECT idgen_reset_clock()", database="other")
    server.restart()
    for database in ["postgres", "other"]:
        with server.connect(database) as connection:
            assert seconds_ahead(connection) <= 0


def test_the_manuals_command_recovers_all_databases(server):
    databases = ["postgres", "other", "third"]
    server.install(databases[-1])
    server.set_clock(YEAR)
    for database in databases:
        server.query("SELECT snowflake_nextval()", database=database)
    server.set_clock(0)

    subprocess.run(code_block("operating.md", "sh", "idgen_reset_clock"), shell=True, env=server.client_environment())
    for _ in range(2):
        for database in databases:
            with server.connect(database=database) as connection:
                assert seconds_ahead(connection) <= 0
                assert connection.execute("SELECT status FROM idgen_health()").fetchone() == ("healthy",)
        server.restart()
