"""What the three modes share, and what only the in-process ones do."""

import os
import socket
import subprocess
import time

import idgen_pb2 as pb
import pytest
from gateway_clients import PATIENCE, Client, rpc_error
from throwaway import wait_until

TWITTER_EPOCH = 1288834974657


@pytest.fixture(scope="module", params=["database", "registry", "fixed"])
def any_gateway(request, gateway_server, conninfo, tmp_path_factory):
    """A gateway in each mode, with node 35."""
    if request.param == "registry":
        gateway_server.install("gateway_registry")
    arguments = {
        "database": ["--database", f"{conninfo} options='-c idgen.shard_count=2048'"],
        "registry": ["--registry", gateway_server.conninfo("gateway_registry"), "--node-id", 35, "--shard-count", 2048],
        "fixed": ["--node-id", 35, "--shard-count", 2048, "--mark-file", tmp_path_factory.mktemp("mark") / "mark"],
    }
    with Client(*arguments[request.param], "--timeout-ms", PATIENCE * 1000) as gateway:
        wait_until(lambda: gateway.new_id().status == 200, "the first ID")
        yield gateway


@pytest.fixture
def fixed_gateway(new_gateway, tmp_path):
    return lambda node, *more: new_gateway("--node-id", node, "--mark-file", tmp_path / f"mark{node}", *more)


def batch(gateway, **body):
    return gateway.curl("/api/v1/ids/batch", body=body).ok()["ids"]


def test_snowflakes_carry_the_node_and_the_time(any_gateway):
    before = time.time() * 1000 - 1
    made = any_gateway.new_id().ok()
    ids = [int(made["id"]), *map(int, batch(any_gateway, count=10000))]
    ids += any_gateway.rpc.GenerateBatch(pb.GenerateBatchRequest(count=10000)).ids
    assert len(ids) == 20001 and ids == sorted(set(ids))
    assert {number >> 12 & 1023 for number in ids} == {35}
    assert before <= (ids[0] >> 22) + TWITTER_EPOCH <= time.time() * 1000
    health = any_gateway.curl("/api/v1/health").ok()
    assert (health["status"], health["generator_id"], made["generator"]) == ("healthy", "dc1-worker3", "dc1-worker3")


@pytest.mark.parametrize("shard", [0, 1341])
def test_a_request_names_its_shard(any_gateway, shard):
    ids = [any_gateway.new_id(format="instagram", shard=shard).ok()["id"]]
    ids += batch(any_gateway, format="instagram", shard=shard, count=3)
    ids += any_gateway.rpc.GenerateBatch(pb.GenerateBatchRequest(format=pb.INSTAGRAM, shard=shard, count=3)).ids
    stream = any_gateway.rpc.StreamIds(pb.StreamIdsRequest(format=pb.INSTAGRAM, shard=shard, limit=3))
    ids += [message.id for message in stream]
    assert [int(number) >> 10 & 8191 for number in set(ids)] == [shard] * 10
    small = any_gateway.new_id(format="smalltimeid", shard=shard).ok()["id"]
    assert int(small) >> 10 & 2047 == shard


def test_a_request_names_its_prefix(any_gateway):
    ids = [any_gateway.new_id(format="typeid", prefix="user").ok()["id"]]
    ids += batch(any_gateway, format="typeid", prefix="user", count=3)
    ids.append(any_gateway.rpc.GenerateId(pb.GenerateIdRequest(format=pb.TYPEID, prefix="user")).id_string)
    assert [(text[:5], len(text)) for text in set(ids)] == [("user_", 31)] * 5


def test_a_wrong_shard_or_prefix_is_refused(any_gateway):
    for body, cause in [
        ({"shard": 1}, "only with"),
        ({"format": "tiktok"}, "only be read"),
        ({"format": "ulid", "prefix": "user"}, "only with"),
        ({"format": "instagram", "shard": 8192}, "8192"),
        ({"format": "smalltimeid", "shard": 2048}, "2048"),
        *(({"format": "instagram", "shard": shard}, "whole number") for shard in (-1, 1.5, "1", 2**64)),
        *(({"format": "typeid", "prefix": prefix}, "prefix") for prefix in ("User", 'a"', "a b", "a\0", "a" * 64, 1)),
    ]:
        assert cause in any_gateway.new_id(**body).problem(400), body
    request = pb.GenerateIdRequest(format=pb.INSTAGRAM, shard=-1)
    assert "-1" in rpc_error("INVALID_ARGUMENT", any_gateway.rpc.GenerateId, request)


def test_what_can_never_succeed_is_not_an_outage(any_gateway):
    reply = any_gateway.new_id(format="js53")
    assert "35" in reply.problem(422) and "Retry-After" not in reply.headers
    any_gateway.new_id(format="epoch=2001-01-01 time=36 node=10 sequence=12").problem(422)  # It ended in 2003.


def test_ids_are_read_with_no_database(new_gateway, tmp_path):
    gateway = new_gateway("--database", f"host={tmp_path}")
    components = gateway.curl("/api/v1/ids/01ARZ3NDEKTSV4RRFFQ69G5FAV/info").ok()["components"]
    assert (components["timestamp"], components["randomness"]) == (1469922850259, "\\xd6764c61efb99302bd5b")
    assert components["randomness_hex"] == "d6764c61efb99302bd5b"
    read = gateway.rpc.ParseId(pb.ParseIdRequest(id_string="01ARZ3NDEKTSV4RRFFQ69G5FAV"))
    assert read.components["randomness_hex"] == "d6764c61efb99302bd5b"


def test_info_names_a_prefix_that_an_id_came_with(gateway):
    info = gateway.curl("/api/v1/ids/order_017f22e2-79b0-7cc3-98c4-dc0c0c07398f/info").ok()
    assert (info["format"], info["components"]["prefix"]) == ("uuid_v7", "order")


def test_the_extension_reads_every_format_as_the_gateway_made_it(fixed_gateway, connection, format_types):
    gateway = fixed_gateway(1, "--sole-generator")
    for name, sql_type in format_types.items():
        before = time.time() * 1000
        made = gateway.rpc.GenerateId(pb.GenerateIdRequest(layout=name))
        assert before - 1000 <= made.timestamp_ms <= time.time() * 1000, name
        assert made.id == (int(made.id_string) if sql_type == "bigint" else 0)
        query = "SELECT format, floor(1000 * extract(epoch FROM created_at)) FROM idgen_inspect(%s::text, %s)"
        expected = None if name in ("uuid_v4", "nanoid") else made.timestamp_ms
        assert connection.execute(query, [made.id_string, name]).fetchone() == (name, expected)
        assert len({made.id_string, *batch(gateway, format=name, count=3)}) == 4


def test_a_format_that_the_node_does_not_make_unique_needs_a_shard_or_the_flag(fixed_gateway):
    gateways = [fixed_gateway(1), fixed_gateway(2)]
    for name in ("instagram", "smalltimeid"):
        assert "shard" in gateways[0].new_id(format=name).problem(400)
    for name in ("mastodon", "epoch=2025-01-01 time=41 node=0 sequence=12"):
        assert "--sole-generator" in gateways[0].new_id(format=name).problem(422)
    crystals = [gateway.new_id(format="snowcrystal").ok()["id"] for gateway in gateways]
    infos = [gateways[0].curl(f"/api/v1/ids/{text}/info?format=snowcrystal").ok() for text in crystals]
    assert infos[0]["components"]["node"] != infos[1]["components"]["node"]


def run(*arguments):
    command = [os.environ["IDGEN_GATEWAY"], "--http", "127.0.0.1:0", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)


def test_with_its_output_closed_it_does_not_log_into_the_mark_file(tmp_path):
    mark = tmp_path / "mark"
    with socket.create_server(("127.0.0.1", 0)) as taken:  # So it logs an error and ends.
        arguments = ["--http", f"127.0.0.1:{taken.getsockname()[1]}", "--node-id", "1", "--mark-file", mark]
        for closed in ("2>&-", ">&- 2>&-", "<&- >&- 2>&-"):
            done = subprocess.run(["sh", "-c", f'"$@" {closed}', "sh", os.environ["IDGEN_GATEWAY"], *arguments])
            assert (done.returncode, mark.read_bytes()) == (1, b"")


def test_a_second_gateway_cannot_use_the_mark_file(fixed_gateway, tmp_path):
    fixed_gateway(1)
    done = run("--node-id", 1, "--mark-file", tmp_path / "mark1")
    assert done.returncode == 1 and "mark1" in done.stderr


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        (["--node-id", "1"], 2, "--mark-file"),
        (["--node-id", "1", "--mark-file", ""], 2, "--mark-file"),
        (["--node-id", "-1", "--mark-file", "mark"], 2, "--node-id"),
        (["--mark-file", "mark"], 2, "--node-id"),
        (["--sole-generator"], 2, "--registry"),
        (["--registry", "host=/nowhere", "--database", "host=/nowhere"], 2, "excludes"),
        (["--node-id", "1", "--mark-file", "mark", "--lease-seconds", "5"], 2, "--registry"),
        (["--node-id", "1", "--mark-file", "/nowhere/mark"], 1, "/nowhere/mark"),
        (["--registry", "host=/nowhere hots=x"], 1, "error"),
    ],
)
def test_options_that_make_no_mode_stop_the_start(arguments, status, cause):
    done = run(*arguments)
    assert done.returncode == status and cause in done.stderr, done.stderr
