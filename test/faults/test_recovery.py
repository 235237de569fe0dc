"""The mark in what survives a server: standbys, archived WAL, dumps and upgrades."""

import psycopg
import pytest
from throwaway import wait_until
from witness import CONTINUE, HOUR, ClockBehind, Crowd, Witness, assert_all_refuse, seconds_ahead, stored_mark

ReadOnly = psycopg.errors.ReadOnlySqlTransaction


def catch_up(standby, primary):
    position = primary.value("SELECT pg_current_wal_flush_lsn()")
    wait_until(lambda: standby.value("SELECT pg_last_wal_replay_lsn() >= %s", [position]), "the standby to catch up")


def restore(server, dump, database="postgres"):
    server.run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", input=dump, database=database)


def test_standby_refuses_until_it_is_promoted(server, blank_server, witness):
    standby = blank_server(fake_clock=True).copy_of(server, standby=True).start()
    witness.store(server)
    catch_up(standby, server)
    with standby.connect() as connection:
        assert_all_refuse(connection, ReadOnly)
        for sql in ["SELECT idgen_reset_clock()", "SELECT idgen_advance_clock(now())"]:
            with pytest.raises(ReadOnly):
                connection.execute(sql)
        for generator in ["uuid_v7_timestamp(uuid_v7())", "ulid_timestamp(ulid())"]:
            assert -60 < seconds_ahead(connection, generator) <= 0
        status, problems = connection.execute("SELECT status, problems FROM idgen_health()").fetchone()
        assert status == "warning" and "standby" in problems[0]

        # The mark moves on after this connection has looked at it.
        server.set_clock(HOUR)
        witness.store(server)
        catch_up(standby, server)
        assert "behind" in connection.execute("SELECT problems[2] FROM idgen_health()").fetchone()[0]
        standby.promote()
        assert_all_refuse(connection, ClockBehind)
        standby.set_clock(HOUR)
        witness.take(connection)


def test_failover_under_load_to_a_standby_whose_clock_is_behind(server, blank_server, witness):
    witness.store(server)
    standby = blank_server(fake_clock=True).copy_of(server, standby=True)
    standby.set_clock(-HOUR)
    standby.start()
    with Crowd(witness, server.connect) as crowd:
        for offset in [10, 20, 30]:
            server.set_clock(offset)
            crowd.wait_until_each_is("served")
            witness.store(server)
        wait_until(lambda: standby.value("SELECT count(*) FROM stored") >= 30, "rows on the standby")
        server.stop("immediate")
    standby.promote()
    Witness.of_stored(standby).check_with_clock_behind(standby)


def test_read_only_transaction_is_refused(server, witness):
    with server.connect() as connection:
        witness.take(connection)
        connection.execute("SET default_transaction_read_only = on")
        assert_all_refuse(connection, ReadOnly)
        connection.execute("SELECT uuid_v7(), ulid()")


def test_point_in_time_recovery(start_server, blank_server, witness):
    server = start_server({"archive_mode": "on", "archive_command": "cp %p ../%f"})
    recovered = blank_server(fake_clock=True).copy_of(server, settings={
        "archive_mode": "off",
        "restore_command": f"cp {server.directory}/%f %p",
        "recovery_target_name": "target",
        "recovery_target_action": "promote",
    })
    server.set_clock(HOUR)
    witness.store(server)
    server.query("SELECT pg_create_restore_point('target')")
    server.set_clock(2 * HOUR)
    Witness().store(server)
    last_file = server.value("SELECT pg_walfile_name(pg_switch_wal())")
    archived = "SELECT last_archived_wal >= %s FROM pg_stat_archiver"
    wait_until(lambda: server.value(archived, [last_file]), "the archiver")

    (recovered.data / "recovery.signal").touch()
    recovered.start()
    wait_until(lambda: not recovered.value("SELECT pg_is_in_recovery()"), "the end of recovery")
    assert recovered.value("SELECT count(*) FROM stored") == 10
    witness.check_with_clock_behind(recovered)


@pytest.mark.parametrize("dump_format", ["plain", "custom"])
def test_dump_and_restore_on_a_server_whose_clock_is_behind(start_server, witness, tmp_path, dump_format):
    source, target = start_server(), start_server()
    source.set_clock(HOUR)
    witness.store(source)
    dump = tmp_path / "dump"
    source.run_client("pg_dump", "-F", dump_format, "-f", dump)
    target.query("CREATE DATABASE restored")
    if dump_format == "plain":
        restore(target, dump.read_text(), "restored")
    else:
        target.run_client("pg_restore", "--exit-on-error", "-j", 2, "-d", "restored", dump)
    witness.check_with_clock_behind(target.restart("immediate"), database="restored")


def test_copy_of_a_template_has_its_mark(server, witness):
    server.install("original")
    server.set_clock(HOUR)
    witness.store(server, database="original")
    server.query("CREATE DATABASE copy TEMPLATE original")
    server.set_clock(0)
    witness.check_with_clock_behind(server.restart(), database="copy")


def test_old_dump_restored_into_a_database_in_use(server, witness):
    witness.store(server)
    old_dump = server.run_client("pg_dump", "--data-only")
    server.set_clock(HOUR)
    witness.store(server)
    restore(server, old_dump)
    server.set_clock(0)
    server.restart("immediate")

    # The manual's step after a restore makes the next dump carry the whole mark again.
    server.query("SELECT idgen_advance_clock(now())")
    server.query("CREATE DATABASE next")
    restore(server, server.run_client("pg_dump"), "next")
    witness.check_with_clock_behind(server)
    Witness.of_stored(server, database="next").check_with_clock_behind(server.restart(), database="next")


def test_newer_dump_restored_into_a_database_in_use(start_server, witness):
    source, target = start_server(), start_server()
    source.set_clock(HOUR)
    witness.store(source)
    with target.connect(options=CONTINUE) as connection:
        Witness().take(connection)
        restore(target, source.run_client("pg_dump"))
        target.set_clock(1.1)  # An open connection notices when its reservation ends.
        witness.take(connection)


def test_restored_mark_within_the_current_reservation_counts(server):
    with server.connect(options=CONTINUE) as connection:
        connection.execute("SELECT idgen_advance_clock(now() + '1 day'), snowflake_nextval()")
    restored = stored_mark(server) - 100
    server.query("SELECT setval('idgen_dumped_mark', %s)", [restored])
    assert server.value("SELECT unix_ms FROM snowflake_parse(snowflake_nextval())", options=CONTINUE) > restored


def test_one_table_arrives_without_the_mark_and_advance_clock_supplies_it(start_server, witness):
    source, target = start_server(), start_server()
    source.set_clock(HOUR)
    witness.store(source)
    restore(target, source.run_client("pg_dump", "-t", "stored"))
    with target.connect(options=CONTINUE) as connection:
        assert seconds_ahead(connection) <= 0
        target.query("SELECT idgen_advance_clock(snowflake_timestamp(max(id6), 'time=41 node=10 sequence=2')) FROM stored")
        witness.take(connection)
    mark = stored_mark(target)
    target.query("SELECT idgen_advance_clock('2020-01-01'), idgen_advance_clock('-infinity')")
    with pytest.raises(psycopg.errors.DatetimeFieldOverflow):
        target.query("SELECT idgen_advance_clock('infinity')")
    assert stored_mark(target) == mark
    witness.check_with_clock_behind(target.restart("immediate"))


@pytest.mark.parametrize("defaults", [
    "",
    "GRANT ALL ON SEQUENCES TO owner; GRANT ALL ON TABLES TO owner; GRANT ALL ON FUNCTIONS TO owner",
    "GRANT ALL ON SEQUENCES TO PUBLIC; GRANT ALL ON TABLES TO PUBLIC",
    "REVOKE ALL ON FUNCTIONS FROM PUBLIC; GRANT EXECUTE ON FUNCTIONS TO owner",
], ids=["stock", "all to the owner", "all to public", "functions to the owner alone"])
def test_owner_can_generate_and_dump_but_not_lower_the_mark(server, witness, defaults):
    server.query("CREATE ROLE owner LOGIN")
    server.query("CREATE DATABASE app OWNER owner")
    for statement in filter(None, defaults.split("; ")):
        server.query(f"ALTER DEFAULT PRIVILEGES {statement}", database="app")
    server.query("CREATE EXTENSION idgen", database="app")
    server.set_clock(HOUR)
    witness.store(server, database="app", user="owner")
    dump = server.run_client("pg_dump", database="app", user="owner")
    server.query("CREATE DATABASE restored OWNER owner")
    restore(server, dump, "restored")

    for database in ["app", "restored"]:
        with server.connect(database, "owner") as owner:
            attempts = ["SELECT idgen_reset_clock()", "SELECT idgen_advance_clock('2060-01-01')"]
            attempts += ["SELECT setval('idgen_mark', 1)", "SELECT nextval('idgen_mark')",
                         "ALTER SEQUENCE idgen_mark RESTART", "ALTER SEQUENCE idgen_dumped_mark RESTART"]
            owner.execute("SELECT setval('idgen_dumped_mark', 1)" if database == "app" else "SELECT")
            for sql in attempts:
                with pytest.raises(psycopg.errors.InsufficientPrivilege):
                    owner.execute(sql)
    server.set_clock(0)
    witness.check_with_clock_behind(server.restart(), database="restored")
    Witness.of_stored(server, database="app").check_with_clock_behind(server, database="app")


def test_privileges_are_taken_back_whatever_the_schema_holds(server):
    server.query("CREATE ROLE app")
    server.query("CREATE DATABASE crowded")
    with server.connect("crowded") as connection:
        connection.execute("""
            CREATE FUNCTION format(text, text, text, text) RETURNS text RETURN 'SELECT';
            ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO app;
            ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO app;
            CREATE EXTENSION idgen""")
        assert connection.execute("""
            SELECT has_sequence_privilege('app', 'idgen_mark', 'UPDATE, USAGE'),
                   has_function_privilege('app', 'idgen_stats_reset()', 'EXECUTE')""").fetchone() == (False, False)
