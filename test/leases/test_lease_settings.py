"""The settings of a holder, and what must not get round them or leak from them."""

from pathlib import Path

import psycopg
import pytest
from fleet import GRANT, Clients, Registry, attempt, health, next_id, node_of, refusal
from throwaway import give_to_server, wait_until

SECRET = "hunter2"


def test_a_registry_needs_preloading_and_no_role_can_hide_it(fleet):
    server = fleet.server()
    server.configure({"idgen.registry": Registry(server).conninfo}).start()
    error = attempt(server)
    assert (error.sqlstate, "shared_preload_libraries" in error.diag.message_hint) == ("55000", True)
    assert health(server)[0] == "failing"
    assert attempt(server, "SELECT uuid_v7() IS NOT NULL") is True

    for options, first in [("-c idgen.registry=", "SELECT"), ("-c idgen.registry=", "RESET ALL"), ("", "SET idgen.registry = ''")]:
        with server.connect(user="app", options=options) as connection:
            connection.execute(first)
            with pytest.raises(psycopg.errors.InvalidParameterValue, match="idgen.registry"):
                connection.execute("SELECT snowflake_nextval()")


def test_a_session_cannot_choose_another_node(fleet, registry):
    server = fleet.holder(registry)
    next_id(server)
    with server.connect() as connection:
        connection.execute("SELECT snowflake_nextval(); SET idgen.node_id = 5")
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="set to node ID 5, but the server's lease"):
            connection.execute("SELECT snowflake_nextval()")
        connection.execute("RESET idgen.node_id")
        assert node_of(connection.execute("SELECT snowflake_nextval()").fetchone()[0]) == 1
        assert "libpq" not in Path(f"/proc/{connection.info.backend_pid}/maps").read_text()


def test_a_leased_node_fits_the_layout_or_is_an_error(fleet, registry):
    server = fleet.holder(registry, {"idgen.node_id": 3})
    next_id(server)
    assert server.value("SELECT (js53_parse(js53_nextval())).node_id") == 3
    for bits in (1, 2):
        error = attempt(server, f"SELECT snowflake_nextval('time=41 node={bits} sequence=12')")
        assert error.sqlstate == "22003"
        assert f"leased node ID 3 is outside the range 0 to {2**bits - 2}" in str(error)
    server.configure({"idgen.node_id": -1, "idgen.registry_node_bits": 2}).reload()
    assert next_id(server, "SELECT snowflake_nextval('time=41 node=2 sequence=12')") >> 12 & 3 == 1


def test_reloads_set_move_and_remove_the_registry(fleet, registry):
    server = fleet.server({"shared_preload_libraries": "idgen", "idgen.node_id": 8}).start()
    rebuilt = Registry(fleet.server().start())
    with Clients() as clients:
        clients.add(server)
        clients.await_more(server)
        server.configure({"idgen.registry": registry.conninfo}).reload()
        wait_until(lambda: registry.states() == {8: "held"}, "the lease")
        server.configure({"idgen.node_id": 6}).reload()
        wait_until(lambda: registry.states() == {8: "returned", 6: "held"}, "the new node")
        clients.await_more(server)

        # A registry that knows nothing gives a holder the node that it is using.
        server.configure({"idgen.node_id": -1, "idgen.registry": rebuilt.conninfo}).reload()
        wait_until(lambda: rebuilt.states() == {6: "held"}, "the same node")
        server.configure({"idgen.node_id": 2, "idgen.registry": ""}).reload()
        wait_until(lambda: rebuilt.states() == {6: "returned"}, "the return")
        clients.await_more(server)
    assert clients.nodes(server) == {8, 6, 2}


def test_a_password_works_from_a_file_and_shows_nowhere(fleet, registry):
    registry.query(f"ALTER ROLE lessee PASSWORD '{SECRET}'")
    rules = registry.server.data / "pg_hba.conf"
    rules.write_text("local all lessee scram-sha-256\n" + rules.read_text())
    registry.server.reload()

    server = fleet.holder(registry, {"idgen.registry": f"{registry.conninfo} password={SECRET}"})
    seen = [str(refusal(server, "idgen.registry holds a password")), health(server)[2]]
    for conninfo in (f"postgresql://lessee:{SECRET}@/postgres", f"sslpassword = {SECRET}"):
        server.configure({"idgen.registry": conninfo}).reload()
        seen.append(str(attempt(server, f"ALTER SYSTEM SET idgen.registry = '{conninfo}'")))
        assert "must not hold a password" in seen[-1]

    passfile = server.directory / "passfile"
    passfile.touch(0o600)
    give_to_server(passfile)
    passfile.write_text(f"*:*:*:lessee:not-{SECRET}\n")
    server.configure({"idgen.registry": f"{registry.conninfo} passfile={passfile}"}).reload()
    seen += [str(refusal(server, "password authentication failed")), health(server)[2]]
    passfile.write_text(f"*:*:*:lessee:{SECRET}\n")
    next_id(server)

    seen += [server.log(), registry.server.log(), str(registry.query("TABLE idgen_lease_records"))]
    assert [text for text in seen if SECRET in text] == []
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        server.query("SHOW idgen.registry", user="app")


def test_mistakes_in_the_set_up_are_named(fleet, registry):
    server = fleet.holder(registry, {"idgen.registry": "nonsense"})
    refusal(server, "idgen.registry is not a valid connection string")
    registry.query("DROP EXTENSION idgen")
    server.configure({"idgen.registry": registry.conninfo}).reload()
    refusal(server, "is not installed in the registry's database")
    registry.query('CREATE SCHEMA "Odd one"; GRANT USAGE ON SCHEMA "Odd one" TO lessee; CREATE EXTENSION idgen SCHEMA "Odd one"')
    refusal(server, "permission denied for function idgen_lease_acquire")
    registry.query(GRANT.format('"Odd one".'))
    next_id(server)


def test_a_worker_that_got_no_slot_says_so(fleet, registry):
    server = fleet.holder(registry, {"max_worker_processes": 1})  # The logical replication launcher takes it.
    assert "max_worker_processes" in refusal(server, "the lease worker got no slot").diag.message_hint
    assert health(server)[0] == "failing"
    assert "the lease worker got no slot" in server.log()
