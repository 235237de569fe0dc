"""Outages, pauses, lost answers and wrong clocks, under load."""

import contextlib
import select
import socket
import threading

import pytest
from fleet import SHORT, Clients, Registry, attempt, health, next_id, node_of, paused, refusal, time_of, worker_pid
from throwaway import wait_until

YEAR = 365 * 86400
MARK_IS_AHEAD = "SELECT last_value > extract(epoch FROM now() + '2s') * 1000 FROM idgen_mark"


def test_generation_outlasts_the_registry_until_the_lease_ends(fleet, registry):
    server = fleet.holder(registry, clock=0)
    with Clients() as clients:
        clients.add(server)
        clients.await_more(server)
        registry.server.stop("immediate")
        server.reload()
        wait_until(lambda: health(server)[0] == "warning", "the warning")
        assert "the lease of node ID 1 is not being renewed" in health(server)[2]
        server.set_clock(400)
        clients.await_more(server)

        server.set_clock(601)
        assert refusal(server, "the lease of node ID 1 ends at").sqlstate == "55000"
        assert health(server)[:2] == ("failing", "dc0-worker1")
        registry.server.start()
        clients.await_more(server)
        wait_until(lambda: health(server)[0] == "healthy", "health")
    assert clients.nodes(server) == {1}


def test_a_holder_that_is_paused_past_its_lease_loses_the_node(fleet, registry):
    sleeper = fleet.holder(registry, SHORT)
    with Clients() as clients:
        clients.add(sleeper)
        clients.await_more(sleeper)
        # Only the worker stops, so backends go on trying.
        with paused(worker_pid(sleeper)):
            heir = fleet.holder(registry, {"idgen.node_id": 1, **SHORT})
            clients.add(heir)
            clients.await_more(heir)
            heir.configure({"idgen.registry_lease": "10min"}).reload()
            wait_until(lambda: registry.query("SELECT expires_at > now() + '1min' FROM idgen_leases")[0][0], "a long lease")
            refusal(sleeper, "the lease of node ID 1 ends at")
        clients.await_more(sleeper, heir)
    assert (clients.nodes(sleeper), clients.nodes(heir)) == ({1, 2}, {1})


def test_clocks_that_are_minutes_apart_share_no_span(fleet, registry):
    only_node = {"idgen.registry_node_bits": 1, "idgen.on_clock_regression": "continue", **SHORT}
    slow = fleet.holder(registry, only_node, clock=-300)
    with Clients() as clients:
        clients.add(slow)
        clients.await_more(slow)
        # The registry thinks that the lease is over, while on the holder's clock it is not.
        with paused(worker_pid(slow)):
            slow.set_clock(-600)
            fast = fleet.holder(registry, only_node, clock=300)
            clients.add(fast)
            clients.await_more(fast, slow)
            fast.stop()
        refusal(slow, "1 used up to times that the server's clock has not reached")

        exact = fleet.holder(registry, {"idgen.node_id": 0, **only_node}, clock=0)
        clients.add(exact)
        refusal(exact, "ms ahead of the server's clock")
        assert exact.value("SELECT clock_offset_ms FROM idgen_health()") == 0
        exact.set_clock(302)
        clients.await_more(exact)
    assert clients.nodes(slow) == clients.nodes(fast) == clients.nodes(exact) == {0}


def test_a_clock_that_is_a_year_ahead_spoils_neither_the_node_nor_the_mark(fleet, registry):
    server = fleet.holder(registry, {"idgen.node_id": 4}, clock=0)
    next_id(server)
    server.set_clock(YEAR)
    refusal(server, "ms ahead of the registry's")
    server.set_clock(0)
    next_id(server)
    assert server.value(MARK_IS_AHEAD) is False
    assert registry.query("SELECT ids_until < now() + '11min' FROM idgen_leases") == [(True,)]


def test_an_operator_can_undo_a_registry_clock_that_was_a_year_ahead(fleet):
    server = fleet.server({"shared_preload_libraries": "idgen", "idgen.node_id": 4}, fake_clock=True)
    server.configure({"idgen.registry": Registry(server).conninfo}).set_clock(YEAR)
    next_id(server.start())
    server.stop().set_clock(0)
    server.start().query("SELECT idgen_reset_clock()")
    refusal(server, "node ID 4 was used up to")
    server.query("SELECT idgen_lease_release(4, force => true)")
    assert "forgot that node ID 4 was leased for times far in the future" in server.log()
    assert node_of(next_id(server)) == 4


def test_a_lease_follows_and_covers_ids_that_count_on_ahead_of_the_clock(fleet, registry):
    server = fleet.holder(registry, {"idgen.on_clock_regression": "continue"})
    server.query("SELECT idgen_advance_clock(now() + '30min')")
    newest = time_of(next_id(server))
    server.stop()
    [(state, end, lead)] = registry.query(
        "SELECT state, extract(epoch FROM ids_until) * 1000, ids_until - now() > '25min' FROM idgen_leases")
    assert (state, lead) == ("returned", True)
    assert newest <= end <= newest + 1000


class Relay:
    """Stands before a registry. It can swallow the answer to a request, after the registry has committed it."""

    def __init__(self, directory, registry):
        self.registry, self.swallowed, self.to_swallow = registry, 0, 0
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path := directory / ".s.PGSQL.5432"))
        path.chmod(0o777)
        self.listener.listen()
        self.conninfo = f"host={directory} dbname=postgres user=lessee"

    def serve(self):
        with contextlib.suppress(OSError):
            while True:
                with self.listener.accept()[0] as client, socket.socket(socket.AF_UNIX) as upstream:
                    upstream.connect(str(self.registry.server.directory / ".s.PGSQL.5432"))
                    self.relay(client, upstream)

    def relay(self, client, upstream):
        while data := (source := select.select([client, upstream], [], [])[0][0]).recv(65536):
            (upstream if source is client else client).sendall(data)
            if b"idgen_lease_acquire" in data and self.swallowed < self.to_swallow:
                upstream.recv(65536)
                self.swallowed += 1
                return


@pytest.fixture
def relay(blank_server, registry):
    relay = Relay(blank_server().directory, registry)
    yield relay
    relay.listener.shutdown(socket.SHUT_RDWR)
    relay.listener.close()


def test_lost_answers_use_up_no_nodes(fleet, registry, relay):
    relay.to_swallow = 3
    threading.Thread(target=relay.serve, daemon=True).start()
    assert node_of(next_id(fleet.holder(relay))) == 1
    assert (relay.swallowed, registry.states()) == (3, {1: "held"})


def test_a_silent_host_holds_up_neither_the_next_nor_a_shutdown(fleet, registry, relay):
    hosts = relay.conninfo.replace(" ", f",{registry.server.directory} ", 1)
    server = fleet.holder(registry, {"idgen.registry": hosts})
    assert node_of(next_id(server)) == 1
    assert "the registry did not answer within" in server.log()

    server.configure({"idgen.registry": relay.conninfo}).reload()
    assert node_of(attempt(server)) == 1
    assert "could not return the node lease" in server.stop().log()


def test_a_lease_counts_only_once_the_synchronous_standby_has_it(fleet, registry, blank_server):
    standby = blank_server().copy_of(registry.server, standby=True)
    registry.query("ALTER ROLE lessee SET synchronous_commit = off; ALTER ROLE lessee SET client_min_messages = error")
    registry.server.configure({"synchronous_standby_names": "*"}).restart()
    hosts = f"host={standby.directory},{registry.server.directory} dbname=postgres user=lessee"
    server = fleet.holder(registry, {"idgen.registry": hosts})

    # A wait that is cancelled leaves the commit on the primary alone.
    wait_until(lambda: registry.query("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"),
               "the wait for the standby")
    wait_until(lambda: "could not take or renew" in server.log(), "the failure")
    assert attempt(server).sqlstate == "55000"
    standby.start()
    assert node_of(next_id(server)) == 1

    registry.server.stop("immediate")
    standby.promote()
    assert node_of(next_id(fleet.holder(Registry(standby)))) == 2
