"""Who gets which node ID through starts, stops, crashes, clones and failovers."""

import os
import signal

from fleet import SHORT, Clients, Registry, attempt, health, next_id, node_of, paused, refusal, worker_pid
from throwaway import wait_until


def test_clean_stop_keeps_the_node_and_a_crash_takes_another(fleet, registry):
    first = fleet.holder(registry, {"cluster_name": "first"})
    first.query("CREATE PUBLICATION everything")  # With a lease, that is no reason to warn of the default node.
    ids = [next_id(first)]
    assert health(first) == ("healthy", "dc0-worker1", "")
    first.stop()
    assert registry.states() == {1: "returned"}

    second = fleet.holder(registry)
    assert node_of(next_id(second)) == 2
    assert health(second)[1] == "dc0-worker2"
    ids.append(next_id(first.start()))
    ids.append(next_id(first.restart("immediate")))
    ids.append(next_id(first.restart()))
    assert [node_of(id) for id in ids] == [1, 1, 3, 3]
    assert ids == sorted(ids)
    assert registry.query(
        "SELECT node_id, holder LIKE 'first (%)', state, expires_at - renewed_at = '10min', ids_after = '-infinity' "
        "FROM idgen_leases WHERE ids_until > now() + '5min' ORDER BY 1"
    ) == [(1, True, "held", True, False), (2, False, "held", True, True), (3, True, "held", True, False)]


def test_clones_and_a_promoted_standby_get_nodes_of_their_own(fleet, registry, blank_server):
    original = fleet.holder(registry)
    with Clients() as clients:
        clients.add(original)
        clients.await_more(original)
        running_clone = blank_server().copy_of(original).start()
        standby = blank_server().copy_of(original, standby=True).start()
        assert health(standby)[:2] == ("warning", "unassigned")
        standby.promote()
        stopped_clone = fleet.copy(original.stop()).start()
        others = [running_clone, standby, stopped_clone]
        clients.add(*others)
        clients.await_more(*others)
        clients.await_more(original.start(), *others)
    assert clients.nodes(original) == {1}
    assert sorted(node for server in others for node in clients.nodes(server)) == [2, 3, 4]


def test_an_explicit_node_has_one_holder_at_a_time(fleet, registry):
    first = fleet.holder(registry, {"idgen.datacenter_id": 1, "idgen.worker_id": 3, "cluster_name": "first"})
    assert node_of(next_id(first)) == 35
    second = fleet.holder(registry, {"idgen.node_id": 35})
    assert refusal(second, 'node ID 35 is held by "first (').sqlstate == "55000"
    assert health(second)[:2] == ("failing", "unassigned")
    assert attempt(second, "SELECT snowflake_nextval('mastodon') > 0 AND instagram_id(1) > 0") is True
    with Clients() as clients:
        clients.add(first, second)
        clients.await_more(first)
        first.stop()
        clients.await_more(second)
    assert clients.nodes(second) == {35}


def test_after_a_crash_an_explicit_node_waits_for_expiry_or_an_operator(fleet, registry):
    server = fleet.holder(registry, {"idgen.node_id": 7})
    next_id(server)
    refusal(server.configure(SHORT).restart("immediate"), "node ID 7 is held")
    registry.query("SELECT idgen_lease_release(7, force => true)")
    assert node_of(next_id(server)) == 7

    server.stop("immediate")
    [(span_end,)] = registry.query("SELECT ids_until FROM idgen_leases")
    assert server.start().value("SELECT snowflake_timestamp(%s)", [next_id(server)]) > span_end


def test_a_holder_that_is_alive_survives_a_release(fleet, registry):
    holder = fleet.holder(registry, {"idgen.node_id": 7})
    next_id(holder)
    rival = fleet.holder(registry, {"idgen.node_id": 7, "idgen.registry_lease": "1s"})
    remaining = "SELECT expires_at > now() + '5min' AND ids_until > now() + '5min' FROM idgen_leases"
    with paused(worker_pid(holder)):
        registry.query("SELECT idgen_lease_release(7)")
        assert registry.query(remaining) == [(False,)]
    holder.reload()  # It renews at once.
    wait_until(lambda: registry.query(remaining) == [(True,)], "the renewal")
    refusal(rival, "node ID 7 is held")

    # Force does take it away, and the holder stops as soon as it hears of that.
    with paused(worker_pid(holder)):
        registry.query("SELECT idgen_lease_release(7, force => true)")
        rival.configure({"idgen.registry_lease": "10min"}).reload()
        wait_until(lambda: registry.query(remaining) == [(True,)], "the rival's lease")
    holder.reload()
    refusal(holder, "node ID 7 is held")


def test_a_server_can_be_its_own_registry(fleet):
    server = fleet.server({"shared_preload_libraries": "idgen", "idgen.node_id": 9})
    registry = Registry(server)
    next_id(server.configure({"idgen.registry": registry.conninfo}).start())
    server.stop()
    assert (server.data / "idgen_lease_end").exists()
    assert node_of(next_id(server.start())) == 9
    assert not (server.data / "idgen_lease_end").exists()

    end = server.stop().data / "idgen_lease_end"
    end.write_text(end.read_text()[:-3])
    refusal(server.start(), "node ID 9 is held")


def test_a_clone_can_deliver_the_end_of_a_lease_without_harm(fleet, registry):
    original = fleet.holder(registry, {"idgen.node_id": 9})
    next_id(original)
    registry.server.stop()
    clone = fleet.copy(original.stop())
    registry.server.start()
    next_id(original.start())
    refusal(clone.start(), "node ID 9 is held")


def test_the_worker_comes_back_with_the_same_node(fleet, registry):
    server = fleet.holder(registry)
    with Clients() as clients:
        clients.add(server)
        clients.await_more(server)
        os.kill(pid := worker_pid(server), signal.SIGTERM)
        wait_until(lambda: worker_pid(server) not in (pid, None), "a new worker")
        clients.await_more(server)
    assert clients.nodes(server) == {1}


def test_a_full_pool_is_an_error_until_a_node_is_free(fleet, registry):
    first = fleet.holder(registry, {"idgen.registry_node_bits": 1})
    next_id(first)
    second = fleet.holder(registry, {"idgen.registry_node_bits": 1})
    assert refusal(second, "the pool of 1-bit node IDs is full: 1 held").sqlstate == "55000"
    first.stop()
    assert node_of(next_id(second)) == 0
