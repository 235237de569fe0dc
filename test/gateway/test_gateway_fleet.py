"""What an operator of many gateways needs: reloads, probes and pings."""

import json
import os
import signal
import socket
import struct
import subprocess
import time

import grpc
import idgen_pb2 as pb
import idgen_pb2_grpc
import pytest
from gateway_clients import CURL, PATIENCE, rpc_error
from test_gateway_program import make_certificate
from throwaway import wait_until


@pytest.fixture
def local_gateway(new_gateway, tmp_path):
    return lambda *more: new_gateway("--node-id", 1, "--mark-file", tmp_path / "mark", *more)


def reload(gateway, expected):
    gateway.process.send_signal(signal.SIGHUP)
    wait_until(lambda: expected in gateway.log(), "the reload")


def test_sighup_reloads_the_tokens_unless_the_file_is_bad(local_gateway, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("old\n")
    gateway = local_gateway("--token-file", tokens)

    def statuses():
        return [gateway.curl("/metrics", "-H", f"Authorization: Bearer {token}").status for token in ("old", "new")]

    stream = gateway.rpc.StreamIds(pb.StreamIdsRequest(), metadata=[("authorization", "Bearer old")], timeout=PATIENCE)
    next(stream)
    tokens.write_text("")
    reload(gateway, "reload 1 failed")
    assert statuses() == [200, 401]
    tokens.write_text("new\n")
    reload(gateway, "reload 2 is done")
    assert statuses() == [401, 200]
    assert gateway.rpc.GenerateId(pb.GenerateIdRequest(), metadata=[("authorization", "Bearer new")]).id > 0
    rpc_error("UNAUTHENTICATED", lambda *_, **__: stream, None)


def test_sighup_reloads_the_certificate_on_both_ports(local_gateway, tmp_path):
    certificate, key = make_certificate(tmp_path / "live")
    old = tmp_path / "old.pem"
    old.write_bytes(certificate.read_bytes())
    new, new_key = make_certificate(tmp_path / "new")
    gateway = local_gateway("--tls-cert", certificate, "--tls-key", key)

    def trusted_ports(root):
        ports = []
        command = [*CURL, "--cacert", root, f"{gateway.url}/livez"]
        if subprocess.run(command, capture_output=True, check=False).returncode == 0:
            ports.append("http")
        with gateway.channel(grpc.ssl_channel_credentials(root.read_bytes())) as channel:
            if not idgen_pb2_grpc.IdGeneratorStub(channel).GenerateId.future(pb.GenerateIdRequest()).exception():
                ports.append("grpc")
        return ports

    with gateway.channel(grpc.ssl_channel_credentials(old.read_bytes())) as channel:
        earlier = idgen_pb2_grpc.IdGeneratorStub(channel)
        first = earlier.GenerateId(pb.GenerateIdRequest()).id
        certificate.write_bytes(new.read_bytes())
        reload(gateway, "reload 1 failed")  # The key is still the old one.
        assert (trusted_ports(old), trusted_ports(new)) == (["http", "grpc"], [])
        key.write_bytes(new_key.read_bytes())
        reload(gateway, "reload 2 is done")
        wait_until(lambda: trusted_ports(new) == ["http", "grpc"], "the new certificate")
        assert trusted_ports(old) == []
        assert earlier.GenerateId(pb.GenerateIdRequest()).id > first


def test_liveness_needs_neither_a_token_nor_a_database(new_gateway, tmp_path):
    (tmp_path / "tokens").write_text("secret\n")
    gateway = new_gateway("--database", f"host={tmp_path}", "--token-file", tmp_path / "tokens")
    reply = gateway.curl("/livez")
    assert (reply.status, reply.body) == (200, b"ok\n")
    gateway.curl("/livez/").problem(401)


def test_an_idle_grpc_client_may_ping(gateway):
    """By default, gRPC sends GOAWAY at the fourth ping of a connection that has no call."""
    settings, ping, goaway, ack = 4, 6, 7, 1

    def frame(kind, flags=0, payload=b""):
        return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, 0) + payload

    host, port = gateway.grpc_address.split(":")
    with socket.create_connection((host, int(port)), PATIENCE) as peer, peer.makefile("rb") as incoming:
        peer.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(settings) + frame(settings, ack))
        for _ in range(5):
            peer.sendall(frame(ping, 0, bytes(8)))
            while (head := incoming.read(9))[3:5] != bytes([ping, ack]):
                assert head and head[3] != goaway
                incoming.read(int.from_bytes(head[:3], "big"))
            incoming.read(8)
            time.sleep(0.6)


@pytest.mark.skipif(not os.path.exists(os.environ.get("IDGEN_GRPCURL", "")), reason="grpcurl comes from conda-forge")
def test_grpcurl_calls_both_services_through_reflection(gateway):
    def grpcurl(method, request):
        command = [os.environ["IDGEN_GRPCURL"], "-plaintext", "-d", json.dumps(request), gateway.grpc_address, method]
        return json.loads(subprocess.check_output(command, timeout=PATIENCE))

    assert grpcurl("grpc.health.v1.Health/Check", {}) == {"status": "SERVING"}
    assert len(grpcurl("idgen.IdGenerator/GenerateBatch", {"format": "DISCORD", "count": 3})["ids"]) == 3
