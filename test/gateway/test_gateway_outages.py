"""A database that restarts, hangs, lacks something or has a wrong clock."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import idgen_pb2 as pb
import idgen_pb2_grpc
from gateway_clients import CURL, PATIENCE, generation_blocked, rpc_error
from throwaway import wait_until

BACKENDS = "SELECT pid FROM pg_stat_activity WHERE application_name = 'idgen-gateway'"


def expect_outage(gateway, cause):
    reply = gateway.new_id()
    assert cause in reply.problem(503) and reply.headers["Retry-After"] == "1"
    assert cause in rpc_error("UNAVAILABLE", gateway.rpc.GenerateBatch, pb.GenerateBatchRequest(count=5))
    assert cause in rpc_error("UNAVAILABLE", gateway.rpc.StreamIds, pb.StreamIdsRequest())
    health = gateway.curl("/api/v1/health")
    assert (health.status, health.json["status"]) == (503, "failing") and health.json["problems"]
    wait_until(lambda: gateway.grpc_health() == "NOT_SERVING", "the gRPC health check to fail")
    assert gateway.metric("serving") == 0


def expect_recovery(gateway):
    wait_until(lambda: gateway.new_id().status == 200, "service to resume")
    wait_until(lambda: gateway.grpc_health("idgen.IdGenerator") == "SERVING", "the gRPC health check to pass")


def curl_batches(gateway):
    """Makes five requests over one connection at each step. A step gives IDs, or none for a 503."""
    command = [*CURL, "-d", '{"count": 20}', *[f"{gateway.url}/api/v1/ids/batch"] * 5]
    while True:
        replies = [json.loads(line) for line in subprocess.run(command, capture_output=True, check=True).stdout.splitlines()]
        assert len(replies) == 5 and all("ids" in reply or reply["status"] == 503 for reply in replies), replies
        yield [int(text) for reply in replies for text in reply.get("ids", [])]


def grpc_calls(gateway):
    """Makes one call of each kind at each step, keeping what a broken stream has delivered."""
    with gateway.channel() as channel:
        rpc = idgen_pb2_grpc.IdGeneratorStub(channel)
        while True:
            ids = []
            try:
                ids.append(rpc.GenerateId(pb.GenerateIdRequest(), timeout=PATIENCE).id)
                ids += rpc.GenerateBatch(pb.GenerateBatchRequest(count=200), timeout=PATIENCE).ids
                for message in rpc.StreamIds(pb.StreamIdsRequest(limit=5), timeout=PATIENCE):
                    ids.append(message.id)
            except grpc.RpcError as error:
                assert error.code() == grpc.StatusCode.UNAVAILABLE, error
            yield ids


def test_64_clients_of_two_gateways_get_no_duplicate_across_a_crash(new_server, new_gateway):
    server = new_server(fake_clock=True)
    gateways = [new_gateway("--database", server.conninfo()) for _ in range(2)]
    clients = [kind(gateway) for kind in (curl_batches, grpc_calls) for gateway in gateways for _ in range(16)]
    received = [[] for _ in clients]
    together = threading.Barrier(len(clients) + 1, timeout=3 * PATIENCE)

    def work(client, ids):
        def step_until(served):
            for step in itertools.islice(client, 500):
                ids.extend(step)
                if bool(step) == served:
                    return
                time.sleep(0.2)
            raise TimeoutError(f"never got to served={served}")

        try:
            for served in (True, False, True):
                together.wait()
                step_until(served)
                together.wait()
        except BaseException:
            together.abort()
            raise
        finally:
            client.close()

    def round_of_calls(meanwhile=lambda: None):
        together.wait()
        meanwhile()
        together.wait()

    def crash_amid_calls():
        before = sum(map(len, received))
        wait_until(lambda: sum(map(len, received)) > before, "calls to be under way")
        server.stop("immediate")

    with ThreadPoolExecutor(len(clients)) as threads:
        workers = [threads.submit(work, *pair) for pair in zip(clients, received)]
        with contextlib.suppress(threading.BrokenBarrierError):
            round_of_calls()
            round_of_calls(crash_amid_calls)
            newest_ms = (max(map(max, received)) >> 22) + 1288834974657
            server.start()
            server.set_clock(newest_ms / 1000 - time.time() - 0.5)  # Back into milliseconds that were used.
            round_of_calls()
    assert not {repr(worker.exception()) for worker in workers if worker.exception()}
    assert all(ids == sorted(ids) for ids in received)
    assert len(set().union(*received)) == sum(map(len, received))


def test_a_gateway_waits_for_its_database_and_outlives_restarts(new_server, new_gateway):
    server = new_server().stop()
    gateway = new_gateway("--database", server.conninfo())
    expect_outage(gateway, "cannot be reached")
    assert str(server.directory) in gateway.log() and str(server.directory) not in gateway.new_id().problem(503)
    server.start()
    expect_recovery(gateway)
    for _ in range(2):
        server.restart()
        gateway.new_id().ok()  # A dead connection in the pool costs no request.


@contextlib.contextmanager
def frozen(server):
    """The server accepts connections and statements, and answers none."""
    postmaster = int((server.data / "postmaster.pid").read_text().split()[0])
    with server.connect() as connection, contextlib.ExitStack() as thaw:
        def freeze(pid):
            os.kill(pid, signal.SIGSTOP)
            thaw.callback(os.kill, pid, signal.SIGCONT)

        freeze(postmaster)
        for (pid,) in connection.execute(BACKENDS).fetchall():
            with contextlib.suppress(ProcessLookupError):
                freeze(pid)
        yield


def test_a_database_that_hangs_is_given_up_on(new_server, new_gateway):
    server = new_server()
    gateway, stopped = (new_gateway("--database", server.conninfo(), timeout_ms=500) for _ in range(2))
    expect_recovery(gateway)
    with frozen(server):
        wait_until(lambda: gateway.new_id().status == 503, "a request to time out")
        gateway.new_id().problem(503)  # By now while connecting.
        rpc_error("UNAVAILABLE", gateway.rpc.GenerateId, pb.GenerateIdRequest())
        wait_until(lambda: gateway.curl("/api/v1/health").status == 503, "the health check to fail")
        assert stopped.stop() == 0
    expect_recovery(gateway)


def test_a_statement_that_was_given_up_on_ends_in_the_server_too(new_gateway, shared_server, database, connection):
    gateway = new_gateway("--database", shared_server.conninfo(database), timeout_ms=500)
    expect_recovery(gateway)
    with generation_blocked(connection):
        gateway.new_id().problem(503)
        waiting = f"{BACKENDS} AND datname = %s AND wait_event_type = 'Lock'"
        wait_until(lambda: not shared_server.query(waiting, [database]), "the statement to end")


def test_a_batch_that_fails_part_way_gives_no_id(new_server, new_gateway):
    server = new_server()
    gateway = new_gateway("--database", server.conninfo())
    with ThreadPoolExecutor() as threads:
        slow_batch = {"count": 10000, "format": "epoch=2025-01-01 tick=10ms time=41 node=10 sequence=1"}
        reply = threads.submit(gateway.curl, "/api/v1/ids/batch", body=slow_batch)
        wait_until(lambda: server.value("SELECT sum(ids_generated) FROM idgen_stats"), "the batch's first IDs")
        server.query(f"SELECT pg_cancel_backend(pid) FROM ({BACKENDS} AND query LIKE '%idgen_generate%') AS backends")
        assert "canceling" in reply.result().problem(503)


def test_a_clock_that_is_behind_stops_only_the_formats_that_need_it(new_server, new_gateway):
    server = new_server(fake_clock=True)
    gateway = new_gateway("--database", server.conninfo())
    before = int(gateway.new_id().ok()["id"])
    server.set_clock(-3600)
    expect_outage(gateway, "clock")
    gateway.new_id(format="ulid").ok()
    server.set_clock(0)
    expect_recovery(gateway)
    assert int(gateway.new_id().ok()["id"]) > before


def test_the_extension_may_arrive_late_and_move(new_gateway, shared_server, database, connection):
    connection.execute("DROP EXTENSION idgen")
    gateway = new_gateway("--database", shared_server.conninfo(database))
    expect_outage(gateway, "CREATE EXTENSION idgen")
    connection.execute("CREATE EXTENSION idgen")
    gateway.new_id().ok()
    connection.execute("DROP EXTENSION idgen; CREATE SCHEMA moved; CREATE EXTENSION idgen SCHEMA moved")
    gateway.new_id().ok()


def test_a_fault_of_the_server_is_not_blamed_on_the_request(gateway, new_gateway, conninfo):
    assert "35" in gateway.new_id(format="js53").problem(422)  # Its node field holds 0 to 15.
    assert "35" in rpc_error("FAILED_PRECONDITION", gateway.rpc.GenerateId, pb.GenerateIdRequest(format=pb.JS53))
    read_only = new_gateway("--database", f"{conninfo} options='-c default_transaction_read_only=on'")
    assert "read-only" in read_only.new_id().problem(503)
    read_only.new_id(format="uuid_v7").ok()


def test_requests_share_what_connections_the_server_allows(new_gateway, shared_server, database):
    shared_server.query(f"CREATE ROLE {database}_limited LOGIN CONNECTION LIMIT 1")
    gateway = new_gateway("--database", shared_server.conninfo(database, f"{database}_limited"))
    calls = [gateway.rpc.GenerateBatch.future(pb.GenerateBatchRequest(count=2000)) for _ in range(32)]
    assert len({number for call in calls for number in call.result().ids}) == 32 * 2000


def test_the_pool_keeps_to_its_size(new_gateway, shared_server, database, connection):
    gateway = new_gateway("--database", shared_server.conninfo(database), "--pool-size", 3)
    with generation_blocked(connection):
        calls = [gateway.rpc.GenerateId.future(pb.GenerateIdRequest()) for _ in range(10)]
        wait_until(lambda: gateway.metric("pool_connections", state="busy") == 3 and gateway.metric("pool_waiting") >= 7,
                   "the requests to queue")
        assert len(shared_server.query(f"{BACKENDS} AND datname = %s", [database])) == 3
    assert len({call.result().id for call in calls}) == 10
