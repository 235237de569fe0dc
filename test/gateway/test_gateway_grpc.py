"""The gRPC service, called from Python."""

import itertools
import re
import time
import uuid
from pathlib import Path

import grpc
import idgen_pb2 as pb
import idgen_pb2_grpc
import pytest
import reflection_pb2
import reflection_pb2_grpc
from gateway_clients import PATIENCE, rpc_error
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from throwaway import wait_until

LAYOUT = "epoch=2025-01-01 time=41 node=10 sequence=12"


def test_generate_id(gateway):
    made = gateway.rpc.GenerateId(pb.GenerateIdRequest())
    assert made.id_string == str(made.id)
    assert made.id >> 12 & 1023 == 1 * 32 + 3
    assert made.timestamp_ms == (made.id >> 22) + 1288834974657
    made = gateway.rpc.GenerateId(pb.GenerateIdRequest(format=pb.UUID_V7))
    assert (made.id, made.timestamp_ms) == (0, uuid.UUID(made.id_string).int >> 80)
    made = gateway.rpc.GenerateId(pb.GenerateIdRequest(layout=LAYOUT))
    assert made.timestamp_ms == (made.id >> 22) + 1735689600000


def test_generate_batch(gateway):
    batch = gateway.rpc.GenerateBatch(pb.GenerateBatchRequest(count=10000))
    assert len(batch.ids) == 10000
    assert list(batch.ids) == sorted(set(batch.ids)) == list(map(int, batch.id_strings))


def test_every_format_of_the_extension_has_a_name_and_the_enum_has_no_other(
        new_gateway, shared_server, database, format_types):
    gateway = new_gateway("--database", shared_server.conninfo(database))
    choices = [(name.lower(), {"format": name}) for name in pb.IdFormat.keys()]
    for name, choice in choices + [(name, {"layout": name}) for name in format_types]:
        batch = gateway.rpc.GenerateBatch(pb.GenerateBatchRequest(count=2, **choice))
        assert len(set(batch.id_strings)) == 2
        assert list(map(str, batch.ids)) == (list(batch.id_strings) if format_types[name] == "bigint" else [])
        assert gateway.rpc.ParseId(pb.ParseIdRequest(id_string=batch.id_strings[0], **choice)).format == name


def test_parse_id(gateway):
    expected = pb.ParseIdResponse(
        format="snowflake", timestamp_ms=1705762800123, timestamp_human="2024-01-20T15:00:00.123Z",
        components={"datacenter_id": "1", "worker_id": "3", "node_id": "35", "sequence": "42"})
    assert gateway.rpc.ParseId(pb.ParseIdRequest(id=1748722046063489066)) == expected
    assert gateway.rpc.ParseId(pb.ParseIdRequest(id_string="1748722046063489066", format=pb.SNOWFLAKE)) == expected
    read = gateway.rpc.ParseId(pb.ParseIdRequest(id_string="01ARZ3NDEKTSV4RRFFQ69G5FAV"))
    assert (read.format, read.timestamp_ms) == ("ulid", 1469922850259)
    read = gateway.rpc.ParseId(pb.ParseIdRequest(id=5 << 23 | 7 << 10 | 9, format=pb.INSTAGRAM))
    assert (read.timestamp_ms, read.components["sequence"]) == (1314220021721 + 5, "9")
    assert gateway.rpc.ParseId(pb.ParseIdRequest(id=0, layout=LAYOUT)).timestamp_ms == 1735689600000


@pytest.mark.parametrize("method, fields, cause", [
    ("GenerateId", {"format": 99}, "format 99"),
    ("GenerateId", {"layout": "time=99"}, "layout"),
    ("GenerateId", {"format": pb.ULID, "layout": LAYOUT}, "only with"),
    ("GenerateId", {"layout": "x" * 70000}, "64 kB"),
    *(("GenerateBatch", {"count": count}, "1 to 10000") for count in (0, -1, 10001)),
    ("ParseId", {}, "id must be"),
    ("ParseId", {"id_string": "not-an-id"}, "not-an-id"),
    ("ParseId", {"id_string": "01ARZ3NDEKTSV4RRFFQ69G5FAV", "format": pb.SNOWFLAKE}, "01ARZ"),
    ("StreamIds", {"limit": -1}, "limit"),
    ("StreamIds", {"format": 99}, "format 99"),
])
def test_a_bad_request_is_told_the_cause(gateway, method, fields, cause):
    request = getattr(pb, f"{method}Request")(**fields)
    assert cause in rpc_error("INVALID_ARGUMENT", getattr(gateway.rpc, method), request)


def test_huge_and_compressed_messages_are_refused_unread(gateway):
    request = pb.GenerateIdRequest(layout="x" * 5_000_000)
    assert "larger than" in rpc_error("RESOURCE_EXHAUSTED", gateway.rpc.GenerateId, request)
    assert "gzip" in rpc_error("UNIMPLEMENTED", gateway.rpc.GenerateId, request, compression=grpc.Compression.Gzip)


@pytest.mark.parametrize("limit", [1, 500, 1201])
def test_a_stream_ends_at_its_limit(gateway, limit):
    messages = list(gateway.rpc.StreamIds(pb.StreamIdsRequest(limit=limit), timeout=PATIENCE))
    ids = [message.id for message in messages]
    assert len(ids) == limit
    assert ids == sorted(set(ids)) == [int(message.id_string) for message in messages]


def test_a_stream_starts_on_a_quiet_connection(gateway):
    with gateway.channel() as channel:
        rpc = idgen_pb2_grpc.IdGeneratorStub(channel)
        for _ in range(3):
            # The deadline is before the first keepalive ping, which would flush what the gateway had left unsent.
            assert len(list(rpc.StreamIds(pb.StreamIdsRequest(limit=2), timeout=25))) == 2


def resident_kb(gateway):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{gateway.process.pid}/status").read_text())[1])


def test_stalled_readers_hold_no_connection_and_no_growing_memory(new_gateway, conninfo):
    gateway = new_gateway("--database", conninfo, "--pool-size", 1)
    gateway.rpc.GenerateId(pb.GenerateIdRequest())
    memory_before = resident_kb(gateway)
    channel = gateway.channel()
    streams = [idgen_pb2_grpc.IdGeneratorStub(channel).StreamIds(pb.StreamIdsRequest(format=pb.ULID)) for _ in range(4)]
    first_ids = [next(stream).id_string for stream in streams]

    def stalled():
        made = gateway.metric("ids_total", protocol="grpc")
        time.sleep(0.5)
        return gateway.metric("ids_total", protocol="grpc") == made

    wait_until(stalled, "the gateway to stop making IDs for the streams")
    assert gateway.metric("open_streams") == 4
    assert resident_kb(gateway) - memory_before < 32 * 1024
    gateway.new_id().ok()  # Over the only connection.

    buffered = int(gateway.metric("ids_total", protocol="grpc")) // 4
    resumed = [first_ids[0], *(message.id_string for message in itertools.islice(streams[0], buffered + 1000))]
    assert len(resumed) == buffered + 1001 and resumed == sorted(set(resumed))

    streams[0].cancel()
    wait_until(lambda: gateway.metric("open_streams") == 3, "the cancelled stream to end")
    channel.close()
    wait_until(lambda: gateway.metric("open_streams") == 0, "the streams of the closed connection to end")


def test_health_checks(gateway):
    assert gateway.grpc_health() == gateway.grpc_health("idgen.IdGenerator") == "SERVING"


def test_reflection_describes_the_service_with_its_released_numbers(gateway):
    questions = [{"list_services": ""}, {"file_containing_symbol": "idgen.IdGenerator"}]
    services, files = reflection_pb2_grpc.ServerReflectionStub(gateway.channel()).ServerReflectionInfo(
        (reflection_pb2.ServerReflectionRequest(**question) for question in questions), timeout=PATIENCE)
    assert "idgen.IdGenerator" in [service.name for service in services.list_services_response.service]
    file = FileDescriptorProto.FromString(files.file_descriptor_response.file_descriptor_proto[0])
    assert [method.name for method in file.service[0].method] == ["GenerateId", "GenerateBatch", "ParseId", "StreamIds"]
    assert [(value.name, value.number) for value in file.enum_type[0].value[:3]] == [
        ("SNOWFLAKE", 0), ("UUID_V7", 1), ("ULID", 2)]
    assert {message.name: " ".join(f"{field.name}={field.number}" for field in message.field)
            for message in file.message_type} == {
        "GenerateIdRequest": "format=1 layout=2 shard=3 prefix=4",
        "GenerateIdResponse": "id=1 id_string=2 timestamp_ms=3",
        "GenerateBatchRequest": "count=1 format=2 layout=3 shard=4 prefix=5",
        "GenerateBatchResponse": "ids=1 id_strings=2",
        "ParseIdRequest": "id=1 id_string=2 format=3 layout=4",
        "ParseIdResponse": "format=1 timestamp_ms=2 timestamp_human=3 components=4",
        "StreamIdsRequest": "format=1 limit=2 layout=3 shard=4 prefix=5",
        "Id": "id=1 id_string=2",
    }
