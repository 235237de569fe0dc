"""Everyday grants, an owner's restore and changes to the sequences do not harm the mark or the node."""

import os

import psycopg
import pytest
from witness import CONTINUE, HOUR, ClockBehind, Witness, assert_all_refuse, seconds_ahead, stored_mark

SEQUENCES = [
    "idgen_mark",
    "idgen_dumped_mark",
    "idgen_internal.node",
    "idgen_internal.previous_node",
    "idgen_internal.node_home",
]
FINDINGS = "SELECT code, severity FROM idgen_internal.server_findings()"


def test_a_grant_on_everything_leaves_out_the_mark(server):
    server.query("CREATE ROLE app LOGIN; CREATE SEQUENCE own")
    for grant in [
        "ALL ON ALL SEQUENCES IN SCHEMA public, idgen_internal TO app WITH GRANT OPTION",
        "USAGE ON ALL SEQUENCES IN SCHEMA public TO PUBLIC",
        "ALL ON ALL TABLES IN SCHEMA public TO app",
        "UPDATE ON idgen_mark TO app",
    ]:
        server.query(f"GRANT {grant}", options="-c session_replication_role=replica")
        with server.connect(user="app") as app:
            app.execute("SELECT nextval('own'), snowflake_nextval()")
            for sequence in SEQUENCES:
                for call in (f"setval('{sequence}', 1)", f"nextval('{sequence}')"):
                    with pytest.raises(psycopg.errors.InsufficientPrivilege):
                        app.execute(f"SELECT {call}")
    assert server.query(FINDINGS) == []

    server.query("ALTER EVENT TRIGGER idgen_guard_mark DISABLE")
    server.query("GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO pg_monitor")
    assert server.value("SELECT problems FROM idgen_health()") == ["pg_monitor can move the mark"]
    server.query(server.value("SELECT hint FROM idgen_internal.server_findings()").removeprefix("Run ").rstrip("."))
    assert server.query(FINDINGS) == []


def test_an_owner_restores_a_dump_and_keeps_the_mark(server, witness, tmp_path):
    server.query("CREATE ROLE owner LOGIN")
    for database in ["app", "by_psql", "by_pg_restore"]:
        server.query(f"CREATE DATABASE {database} OWNER owner TEMPLATE postgres", database="template1")
    as_owner = {"user": "owner", "database": "app"}
    server.query("GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO owner", database="app")
    server.set_clock(HOUR)
    witness.store(server, **as_owner)
    node = server.value("SELECT node_id FROM idgen_node('js53')", **as_owner)
    server.run_client("pg_dump", "-Fc", "-f", tmp_path / "dump", **as_owner)
    script = server.run_client("pg_dump", "--no-comments", **as_owner)
    server.run_client("psql", "-X", "-1", "-v", "ON_ERROR_STOP=1", input=script, user="owner", database="by_psql")
    server.run_client(
        "pg_restore", "--no-comments", "--single-transaction", "-d", "by_pg_restore", tmp_path / "dump", user="owner"
    )
    server.set_clock(0)
    assert server.value("SELECT node_id FROM idgen_node('js53')", database="by_psql") != node
    server.restart("immediate")
    for database in ["by_psql", "by_pg_restore"]:
        Witness.of_stored(server, database=database).check_with_clock_behind(server, database=database)


@pytest.mark.parametrize("policy", ["auto", "continue"])
def test_an_owner_has_no_power_over_another_database(start_server, witness, policy):
    server = start_server({"idgen.on_clock_regression": policy})
    server.query("CREATE ROLE owner LOGIN")
    server.query("CREATE DATABASE app OWNER owner TEMPLATE postgres", database="template1")
    node = server.value("SELECT node_id FROM idgen_node()")
    with server.connect() as other:
        witness.take(other)
        for lead_ms in [1_500, 30_000, HOUR * 1000, 2**62]:
            with server.connect("app", "owner") as owner:
                owner.execute(
                    """SELECT setval('idgen_dumped_mark', (extract(epoch FROM now()) * 1000)::bigint + %s),
                                        setval('idgen_internal.node', %s)""",
                    [lead_ms, lead_ms],
                )
                try:
                    Witness().take(owner)
                except (ClockBehind, psycopg.errors.DatetimeFieldOverflow):
                    assert lead_ms > 60_000
            witness.take(other)
            assert seconds_ahead(other) <= 0
            assert other.execute("SELECT status, node_id FROM idgen_health(), idgen_node()").fetchone() == (
                "healthy",
                node,
            )
    assert server.value("SELECT status FROM idgen_health()", database="app") != "healthy"


def test_altered_sequences_are_harmless_or_refused(server, witness):
    with server.connect() as first, server.connect() as second:
        for sequence in SEQUENCES:
            first.execute(f"ALTER SEQUENCE {sequence} CACHE 100 INCREMENT 7 CYCLE")
        witness.take(first)
        witness.take(second)
        assert server.query(FINDINGS) == []
        changes = [("idgen_mark MAXVALUE 1000 RESTART", psycopg.errors.NumericValueOutOfRange)]
        if int(os.environ["PG_VERSION"]) >= 15:
            changes += [(f"{sequence} SET UNLOGGED", ClockBehind) for sequence in SEQUENCES[:3]]
        for change, error in changes:
            first.execute(f"ALTER SEQUENCE {change}")
            assert_all_refuse(second, error)
            assert server.query(FINDINGS) == [("sequence_altered", "failure")]
            first.execute(
                server.value("SELECT hint FROM idgen_internal.server_findings()").removeprefix("Run ").rstrip(".")
            )
            witness.take(second)
    server.set_clock(-HOUR)
    witness.check_with_clock_behind(server.restart("immediate"))


def test_sequences_that_a_subscription_overwrites(server, witness):
    """REFRESH SEQUENCES came with 19. This does what it does, to the catalog and to the values."""
    server.query("CREATE SUBSCRIPTION s CONNECTION '' PUBLICATION p WITH (connect = false, slot_name = NONE)")
    server.query("""INSERT INTO pg_subscription_rel
                    SELECT oid, sequence, 'r', NULL FROM pg_subscription, idgen_internal.mark_sequences()""")
    assert server.query(FINDINGS) == [("sequence_subscribed", "advice")]
    with server.connect(options=CONTINUE) as connection:
        connection.execute("SELECT idgen_advance_clock(now() + '1 day')")
        witness.take(connection)
        mark = stored_mark(server)
        assert ("sequence_subscribed", "failure") in server.query(FINDINGS)
        for sequence in SEQUENCES:
            server.query(f"SELECT setval('{sequence}', 5)")
        witness.visit(server, options=CONTINUE)
        witness.take(connection)
    assert stored_mark(server) >= mark
    witness.check_with_clock_behind(server.restart("immediate"))
