"""The program: its options, tokens, TLS, metrics, stop and installation."""

import os
import re
import shlex
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import demo_gateway
import grpc
import idgen_pb2 as pb
import idgen_pb2_grpc
import pytest
from gateway_clients import CURL, PATIENCE, SOURCE, generation_blocked, rpc_error
from throwaway import clean_environment, wait_until


@pytest.fixture
def run(conninfo):
    """Runs the program where it is expected to exit by itself."""
    return lambda *arguments, database=conninfo: subprocess.run(
        [os.environ["IDGEN_GATEWAY"], "--database", database, *map(str, arguments)],
        capture_output=True, text=True, timeout=PATIENCE, env=clean_environment(), check=False)


@pytest.fixture
def taken_port():
    """A port that no gateway can bind, so that a test can name any address without listening beyond loopback."""
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as listener:
        yield listener.getsockname()[1]


@pytest.fixture
def token_file(tmp_path):
    path = tmp_path / "tokens"
    path.write_text("old+token/1==\r\n\n  new-token\n")
    return path


def make_certificate(directory):
    directory.mkdir(exist_ok=True)
    certificate, key = directory / "certificate.pem", directory / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=gateway", "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key],
                   check=True, capture_output=True)
    return certificate, key


def test_the_help_the_man_page_and_the_manual_list_the_same_options(run):
    def options(text):
        return set(re.findall(r"--[a-z][a-z-]+", text))

    done = run("--help")
    assert done.returncode == 0
    assert "127.0.0.1:8080" in done.stdout and "127.0.0.1:50051" in done.stdout
    assert options(done.stdout) == options((SOURCE / "idgen-gateway.1").read_text().replace("\\-", "-"))
    assert options(done.stdout) <= options((SOURCE.parents[1] / "docs" / "gateway.md").read_text())
    assert re.fullmatch(r"idgen-gateway \d+\.\d+\.\d+\n", run("--version").stdout)


@pytest.mark.parametrize("arguments, status, cause", [
    (["--port", "1"], 2, "--port"),
    (["--pool-size", "0"], 2, "--pool-size"),
    (["--tls-cert", "certificate.pem"], 2, "--tls-key"),
    (["--token-file", "tokens", "--allow-unauthenticated"], 2, "excludes"),
    (["--token-file", "/dev/null"], 1, "holds no token"),
    (["--token-file", "no-such-file"], 1, "cannot read no-such-file"),
    (["--token-file", SOURCE / "idgen.proto"], 1, "only letters"),
    *((["--grpc", address], 1, "HOST:PORT") for address in ("8080", ":8080", "127.0.0.1:", "127.0.0.1:65536", "::1:80")),
])
def test_bad_options_stop_the_start(run, taken_port, arguments, status, cause):
    done = run("--http", f"127.0.0.1:{taken_port}", *arguments)
    assert done.returncode == status and cause in done.stderr, done.stderr


def test_a_malformed_connection_string_stops_the_start(run, taken_port, conninfo):
    done = run("--http", f"127.0.0.1:{taken_port}", database=f"{conninfo} hots=x")
    assert done.returncode == 1 and "hots" in done.stderr
    for secret in ("password=my hunter2", "postgresql://me:hunter2%@localhost", "postgresql://me:hunter2/x@localhost"):
        done = run("--http", f"127.0.0.1:{taken_port}", database=secret)
        assert done.returncode == 1 and "--database" in done.stderr and "hunter2" not in done.stderr


@pytest.mark.parametrize("option", ["--http", "--grpc"])
def test_a_port_in_use_stops_the_start(run, taken_port, option):
    done = run(option, f"127.0.0.1:{taken_port}")
    assert done.returncode == 1 and f"cannot listen on 127.0.0.1:{taken_port}" in done.stderr


@pytest.mark.parametrize("option", ["--http", "--grpc"])
def test_an_address_beyond_loopback_needs_a_token(run, taken_port, option):
    done = run(option, f"0.0.0.0:{taken_port}")
    assert done.returncode == 1 and "--token-file" in done.stderr and "cannot listen" not in done.stderr


def test_a_token_or_the_waiver_allows_such_an_address(run, taken_port, token_file):
    address = f"0.0.0.0:{taken_port}"
    assert f"cannot listen on {address}" in run("--http", address, "--allow-unauthenticated").stderr
    with_token = run("--http", address, "--token-file", token_file).stderr
    assert f"cannot listen on {address}" in with_token and "clear text" in with_token


def test_pg_variables_and_a_single_protocol(new_gateway, gateway_server):
    gateway = new_gateway(listen=["--http", "localhost:0"], env=gateway_server.client_environment("gateway", "gateway"))
    assert gateway.new_id().ok()["generator"] == "dc1-worker3"
    assert gateway.url.startswith("http://127.0.0.1:") and not gateway.grpc_address


def test_tokens_guard_both_ports(new_gateway, conninfo, token_file):
    gateway = new_gateway("--database", conninfo, "--token-file", token_file)
    for path in ("/api/v1/ids", "/api/v1/ids/batch", "/api/v1/ids/1/info", "/api/v1/health", "/metrics"):
        reply = gateway.curl(path, body={} if path.endswith(("ids", "batch")) else None)
        assert "Bearer" in reply.problem(401) and reply.headers["WWW-Authenticate"].startswith("Bearer")
    for method in pb.DESCRIPTOR.services_by_name["IdGenerator"].methods:
        rpc_error("UNAUTHENTICATED", getattr(gateway.rpc, method.name), getattr(pb, method.input_type.name)())
    for wrong in ("Bearer new-toke", "Bearer new-token2", "Bearer", "Basic new-token", "new-token"):
        gateway.curl("/api/v1/ids", "-H", f"Authorization: {wrong}", body={}).problem(401)
        rpc_error("UNAUTHENTICATED", gateway.rpc.GenerateId, pb.GenerateIdRequest(), metadata=[("authorization", wrong)])
    for right in ("Bearer old+token/1==", "bearer new-token"):
        gateway.curl("/api/v1/ids", "-H", f"Authorization: {right}", body={}).ok()
        assert gateway.rpc.GenerateId(pb.GenerateIdRequest(), metadata=[("authorization", right)]).id > 0
    assert gateway.grpc_health() == "SERVING"  # Probes cannot send a token.
    assert "new-token" not in gateway.log()


def test_tls_on_both_ports(new_gateway, conninfo, tmp_path):
    certificate, key = make_certificate(tmp_path)
    gateway = new_gateway("--database", conninfo, "--tls-cert", certificate, "--tls-key", key)
    assert gateway.url.startswith("https:")
    plain = subprocess.run([*CURL, gateway.url.replace("https:", "http:") + "/metrics"], capture_output=True, check=False)
    assert plain.returncode != 0 and not plain.stdout
    rpc_error("UNAVAILABLE", gateway.rpc.GenerateId, pb.GenerateIdRequest())

    body = b'{"count": 10000}'.rjust(60000)
    assert len(gateway.curl("/api/v1/ids/batch", "--cacert", certificate, body=body).ok()["ids"]) == 10000
    gateway.curl("/api/v1/ids", "--cacert", certificate, body=body * 9).problem(413)
    with gateway.channel(grpc.ssl_channel_credentials(certificate.read_bytes())) as channel:
        assert idgen_pb2_grpc.IdGeneratorStub(channel).GenerateId(pb.GenerateIdRequest()).id > 0


def test_a_key_of_another_certificate_stops_the_start(run, taken_port, tmp_path):
    certificate, _ = make_certificate(tmp_path / "one")
    _, key = make_certificate(tmp_path / "other")
    done = run("--http", f"127.0.0.1:{taken_port}", "--tls-cert", certificate, "--tls-key", key)
    assert done.returncode == 1 and f"{key} is not" in done.stderr


def test_metrics_count_requests_and_ids(new_gateway, conninfo):
    gateway = new_gateway("--database", conninfo)
    gateway.new_id().ok()
    gateway.new_id(format="snowfall").problem(400)
    gateway.curl("/api/v1/ids/batch", body={"count": 7}).ok()
    gateway.curl("/elsewhere").problem(404)
    gateway.rpc.GenerateBatch(pb.GenerateBatchRequest(count=5))
    assert gateway.metric("ids_total", protocol="http") == 8
    assert gateway.metric("ids_total", protocol="grpc") == 5
    one_id = {"protocol": "http", "operation": "GenerateId"}
    assert gateway.metric("requests_total", **one_id, code="200") == 1
    assert gateway.metric("requests_total", **one_id, code="400") == 1
    assert gateway.metric("requests_total", protocol="http", operation="none", code="404") == 1
    assert gateway.metric("requests_total", protocol="grpc", operation="GenerateBatch", code="OK") == 1
    assert gateway.metric("request_duration_seconds_bucket", **one_id, le="+Inf") == 2
    assert gateway.metric("request_duration_seconds_sum", **one_id) > 0
    assert gateway.metric("serving") == 1


def test_sigterm_finishes_requests_and_ends_idle_clients_and_streams(new_gateway, shared_server, database):
    gateway = new_gateway("--database", shared_server.conninfo(database))
    stream = gateway.rpc.StreamIds(pb.StreamIdsRequest(format=pb.ULID))  # These never wait for the lock.
    next(stream)
    with gateway.wire() as idle, ThreadPoolExecutor() as threads, shared_server.connect(database) as blocker:
        idle.send(b"GET /metrics HTTP/1.1\r\nHost: gateway\r\n\r\n").reply()
        with generation_blocked(blocker):
            in_progress = threads.submit(gateway.new_id)
            waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%idgen_generate%'"
            wait_until(lambda: shared_server.query(waiting), "the request to reach the database")
            gateway.process.terminate()
            assert idle.is_closed()
            with pytest.raises(ConnectionRefusedError):
                gateway.wire()
        assert in_progress.result().ok()["format"] == "snowflake"
    assert gateway.process.wait(PATIENCE) == 0
    with pytest.raises(grpc.RpcError):
        list(stream)


def test_the_component_installs_the_program_and_its_descriptions(tmp_path):
    build = Path(os.environ["IDGEN_GATEWAY"]).parent
    subprocess.run(["cmake", "--install", build, "--component", "gateway", "--prefix", tmp_path], check=True)
    assert {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()} == {
        "bin/idgen-gateway", "share/idgen/idgen.proto", "share/idgen/openapi.yaml", "share/man/man1/idgen-gateway.1",
        "lib/systemd/system/idgen-gateway.service", "lib/sysusers.d/idgen-gateway.conf"}


def test_the_units_reload_command_needs_no_program_but_the_shell(new_gateway, conninfo):
    gateway = new_gateway("--database", conninfo)
    command = re.search(r"^ExecReload=(.*)", (SOURCE / "idgen-gateway.service").read_text(), re.M)[1]
    subprocess.run(shlex.split(command.replace("${MAINPID}", str(gateway.process.pid))), env={"PATH": "/none"}, check=True)
    wait_until(lambda: "reload 1 is done" in gateway.log(), "the reload")


def test_the_demo_shows_each_route(new_server, capfd):
    demo_gateway.run(new_server())
    output = capfd.readouterr().out
    assert output.count("$ curl ") == 6
    for shown in ('"format":"uuid_v7"', '"worker_id":', '"count":3', '"status":400', '"uptime_seconds"'):
        assert shown in output
