"""Gateways that generate in process, through kills, pauses, clock steps and registry outages."""

import glob
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import idgen_pb2 as pb
import pytest
from gateway_clients import PATIENCE
from throwaway import clean_environment, wait_until


class Clock:
    """A wall clock for one gateway."""

    def __init__(self, path):
        self.path = path
        self.set(0)
        self.environment = {
            **clean_environment(),
            "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0],
            "FAKETIME_TIMESTAMP_FILE": str(path),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        }

    def set(self, offset_seconds):
        self.path.with_suffix(".new").write_text(f"{offset_seconds:+.3f}\n")
        self.path.with_suffix(".new").replace(self.path)


def node_of(number):
    return int(number) >> 12 & 1023


def status(gateway):
    return gateway.curl("/api/v1/health").json["status"]


def serving(gateway):
    wait_until(lambda: gateway.new_id().status == 200, "the gateway to make IDs")
    return gateway


class Caller:
    """Asks for IDs without pause until it is closed, and keeps them and the failures."""

    def __init__(self, threads, call):
        self.ids, self.failures, self.closed = [], [], threading.Event()
        self.work = threads.submit(self.run, call)

    def run(self, call):
        while not self.closed.wait(0.005):
            try:
                self.ids += call()
            except grpc.RpcError as error:
                self.failures.append(error.details())

    def progress(self):
        before = len(self.ids)
        wait_until(lambda: len(self.ids) > before + 100 or self.work.done(), "more IDs")

    def close(self):
        self.closed.set()
        self.work.result()


@pytest.fixture
def new_caller():
    callers = []
    with ThreadPoolExecutor(16) as threads:
        yield lambda call: callers.append(Caller(threads, call)) or callers[-1]
        for caller in callers:
            caller.closed.set()


def test_three_gateways_and_a_server_share_a_registry(new_server, blank_server, new_gateway, new_caller, tmp_path):
    primary = new_server()
    standby = blank_server().copy_of(primary, standby=True).start()
    primary.configure({"synchronous_standby_names": "*"}).reload()
    registry = f"host={primary.directory},{standby.directory} dbname=postgres user=postgres"
    server = new_server({"shared_preload_libraries": "idgen", "idgen.registry": registry})
    wait_until(lambda: server.value("SELECT status FROM idgen_health()") != "failing", "the server's lease")
    clock = Clock(tmp_path / "clock")
    gateways, callers = [], []

    def add_gateway(**options):
        gateways.append(serving(new_gateway("--registry", registry, **options)))
        rpc = gateways[-1].rpc
        callers.append(new_caller(lambda: rpc.GenerateBatch(pb.GenerateBatchRequest(count=50), timeout=PATIENCE).ids))

    def all_make_progress():
        for caller in callers:
            if not caller.closed.is_set():
                caller.progress()

    add_gateway(env=clock.environment)
    add_gateway()
    add_gateway()
    stepped, paused, killed = callers
    callers.append(new_caller(lambda: [row[0] for row in server.query("SELECT snowflake_batch(50)")]))
    all_make_progress()

    gateways[1].process.send_signal(signal.SIGSTOP)
    gateways[2].process.kill()
    killed.close()
    add_gateway()
    gateways[1].process.send_signal(signal.SIGCONT)
    clock.set(2)
    all_make_progress()

    primary.stop("immediate")
    all_make_progress()
    standby.promote()
    add_gateway()
    all_make_progress()
    assert [caller.failures for caller in callers if caller is not killed] == [[]] * 5

    clock.set(0)  # Back into milliseconds that were used.
    all_make_progress()
    for caller in callers:
        caller.close()
    assert not stepped.failures and not paused.failures
    assert all(caller.ids == sorted(caller.ids) for caller in callers)
    assert len({number for caller in callers for number in caller.ids}) == sum(len(caller.ids) for caller in callers)
    assert len({node_of(caller.ids[0]) for caller in callers}) == len(callers)


def test_a_gateway_waits_for_its_registry_and_stops_where_its_lease_does(new_server, new_gateway):
    registry = new_server().stop()
    gateway = new_gateway("--registry", registry.conninfo(), "--lease-seconds", 3)
    assert "lease" in gateway.new_id().problem(503) and status(gateway) == "failing"
    gateway.new_id(format="ulid").ok()
    registry.start()
    wait_until(lambda: gateway.metric("lease_remaining_seconds") > 0, "the lease")

    registry.stop("immediate")
    last_id = 0
    while (reply := gateway.new_id()).status == 200:
        last_id = int(reply.json["id"])
    assert "lease" in reply.problem(503) and status(gateway) == "failing"
    gateway.process.send_signal(signal.SIGSTOP)
    registry.start()
    until_ms = registry.value("SELECT 1000 * extract(epoch FROM max(ids_until)) FROM idgen_leases")
    assert (last_id >> 22) + 1288834974657 <= until_ms
    gateway.process.send_signal(signal.SIGCONT)
    serving(gateway)


def test_a_gateway_that_was_paused_past_its_lease_leaves_the_node_to_its_successor(
    new_gateway, shared_server, database
):
    options = ("--registry", shared_server.conninfo(database), "--node-id", 7)
    sleeper = serving(new_gateway(*options, "--lease-seconds", 2))
    sleeper.process.send_signal(signal.SIGSTOP)
    successor = serving(new_gateway(*options))
    sleeper.process.send_signal(signal.SIGCONT)
    assert "lease" in sleeper.new_id().problem(503)
    assert node_of(successor.new_id().ok()["id"]) == 7


def test_a_gateway_returns_its_lease_when_it_stops(new_gateway, shared_server, database, connection):
    gateway = serving(new_gateway("--registry", shared_server.conninfo(database), "--node-bits", 4))
    gateway.new_id(format="js53").ok()
    leases = "SELECT node_id, state FROM idgen_leases WHERE holder LIKE '%idgen-gateway%'"
    node = node_of(gateway.new_id().ok()["id"])
    assert connection.execute(leases).fetchall() == [(node, "held")]
    assert gateway.stop() == 0
    assert connection.execute(leases).fetchall() == [(node, "returned")]


def test_the_mark_file_outlives_a_kill(new_gateway, tmp_path):
    clock = Clock(tmp_path / "clock")
    options = ("--node-id", 7, "--mark-file", tmp_path / "mark")
    first = new_gateway(*options, env=clock.environment)
    before = int(first.new_id().ok()["id"])
    first.destroy()
    clock.set(-3600)
    second = new_gateway(*options, env=clock.environment)
    assert "clock" in second.new_id().problem(503) and status(second) == "failing"
    second.new_id(format="instagram", shard=1).problem(503)
    clock.set(0)
    after = int(serving(second).new_id().ok()["id"])
    assert before < after <= int(time.time() * 1000 + 1 - 1288834974657) << 22
    second.destroy()
    clock.set(-30)
    third = new_gateway(*options, env=clock.environment)
    assert status(third) == "warning" and int(third.new_id().ok()["id"]) > after
