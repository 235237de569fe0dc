"""The database mode beside a missing standby, a failover and greedy clients."""

import signal
from concurrent.futures import ThreadPoolExecutor

import idgen_pb2 as pb
import pytest
from gateway_clients import generation_blocked
from throwaway import wait_until

BACKENDS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'idgen-gateway'"


def health(gateway):
    return gateway.curl("/api/v1/health").json


def test_a_missing_standby_strands_no_backend_and_fails_the_health_check(new_server, new_gateway):
    server = new_server()
    gateway = new_gateway("--database", server.conninfo(), "--pool-size", 2, timeout_ms=500)
    wait_until(lambda: gateway.new_id().status == 200, "the first ID")
    server.configure({"synchronous_standby_names": "away"}).reload()
    for _ in range(4):
        wait_until(lambda: gateway.new_id().status == 503, "a request to time out")
        assert server.value(BACKENDS) <= 2
    wait_until(lambda: health(gateway)["status"] == "failing", "the health check to fail")
    assert "standby" in health(gateway)["problems"][-1]
    server.configure({"synchronous_standby_names": ""}).reload()
    wait_until(lambda: health(gateway)["status"] == "healthy", "health to return with no request")
    gateway.new_id().ok()


def test_a_commit_that_waits_for_a_standby_is_cancelled(new_server, new_gateway):
    """statement_timeout does not end this wait. A statement commits when it renews the mark; here every one does."""
    server = new_server()
    server.query("""CREATE TABLE writes (n int);
        ALTER FUNCTION idgen_generate(text, bigint) RENAME TO set_aside;
        CREATE FUNCTION idgen_generate(text, bigint) RETURNS SETOF text LANGUAGE sql
        AS $$ INSERT INTO writes VALUES (1) RETURNING ulid()::text $$""")
    gateway = new_gateway("--database", server.conninfo(), "--pool-size", 2, timeout_ms=500)
    wait_until(lambda: gateway.new_id(format="ulid").status == 200, "the first ID")
    server.configure({"synchronous_standby_names": "away"}).reload()
    wait_until(lambda: gateway.new_id(format="ulid").status == 503, "a request to time out")
    wait_until(lambda: "canceling wait for synchronous replication" in server.log(), "the gateway to cancel it")


def test_health_degrades_when_the_server_ends_a_late_statement_first(new_gateway, shared_server, database, connection):
    gateway = new_gateway("--database", shared_server.conninfo(database), timeout_ms=1000)
    waiting = f"{BACKENDS} AND datname = %s AND wait_event_type = 'Lock'"
    with ThreadPoolExecutor() as threads, generation_blocked(connection):
        blocked = threads.submit(gateway.new_id)
        wait_until(lambda: shared_server.value(waiting, [database]), "the request to reach the database")
        gateway.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: not shared_server.value(waiting, [database]), "the server's time limit")
        gateway.process.send_signal(signal.SIGCONT)
        assert blocked.result().status == 503
        assert "not finished making IDs" in health(gateway)["problems"][-1]


@pytest.mark.parametrize("attributes", ["", "target_session_attrs=read-write"])
def test_a_host_that_has_become_read_only_is_left_for_the_next(new_server, new_gateway, attributes):
    old, new = new_server({"idgen.node_id": 1}), new_server({"idgen.node_id": 2})
    gateway = new_gateway("--database", f"host={old.directory},{new.directory} user=postgres {attributes}")
    assert gateway.new_id().ok()["generator"] == "dc0-worker1"
    old.configure({"default_transaction_read_only": "on"}).reload()
    wait_until(lambda: gateway.new_id().ok()["generator"] == "dc0-worker2", "the move, with no failed request")


def test_slow_batches_leave_connections_for_others(new_gateway, shared_server, database):
    gateway = new_gateway("--database", shared_server.conninfo(database), "--pool-size", 3)
    # Each takes six seconds, at 16 IDs in 10 ms.
    slow = pb.GenerateBatchRequest(count=10000, layout="epoch=2025-01-01 tick=10ms time=39 node=16 sequence=4")
    calls = [gateway.rpc.GenerateBatch.future(slow) for _ in range(16)]
    wait_until(lambda: shared_server.value("SELECT sum(ids_generated) FROM idgen_stats", database=database), "work")
    for _ in range(5):
        gateway.new_id().ok()
        assert health(gateway)["status"] == "healthy"
    assert sum(call.done() and not call.exception() for call in calls) < 3


def test_a_batch_that_cannot_be_done_in_time_is_refused_at_once(new_gateway, conninfo, tmp_path):
    gateway = new_gateway("--database", conninfo, timeout_ms=100)
    assert "fewer" in gateway.curl("/api/v1/ids/batch", body={"format": "sonyflake", "count": 10000}).problem(422)
    local = new_gateway("--node-id", 1, "--mark-file", tmp_path / "mark", "--shard-count", 500_000, timeout_ms=100)
    slow = {"format": "smalltimeid", "shard": 1, "count": 10000}
    assert "fewer" in local.curl("/api/v1/ids/batch", body=slow).problem(422)


def test_health_answers_while_every_connection_is_at_work(new_gateway, shared_server, database, connection):
    gateway = new_gateway("--database", shared_server.conninfo(database), "--pool-size", 1)
    with ThreadPoolExecutor() as threads, generation_blocked(connection):
        blocked = threads.submit(gateway.new_id)
        waiting = f"{BACKENDS} AND datname = %s AND wait_event_type = 'Lock'"
        wait_until(lambda: shared_server.value(waiting, [database]), "the request to reach the database")
        assert health(gateway)["status"] == "healthy" and not blocked.done()
    blocked.result().ok()
