"""The REST routes, called with curl."""

import re
import time
import uuid
from datetime import datetime
from urllib.parse import quote

import jsonschema
import pytest
import yaml
from gateway_clients import SOURCE

TWITTER_EPOCH = 1288834974657
LAYOUT = "epoch=2025-01-01 time=41 node=10 sequence=12"
LAYOUT_EPOCH = 1735689600000


def unix_ms(text):
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", text)
    return round(datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp() * 1000)


@pytest.mark.parametrize("options", [("-X", "POST"), ("-d", ""), ("-d", "{}"), ("-d", '{"format": null}')])
def test_the_default_is_a_snowflake_from_the_databases_node(gateway, options):
    reply = gateway.curl("/api/v1/ids", *options)
    made = reply.ok()
    assert made == {"id": str(int(made["id"])), "format": "snowflake", "generator": "dc1-worker3",
                    "timestamp": made["timestamp"]}
    assert int(made["id"]) >> 12 & 1023 == 1 * 32 + 3
    assert unix_ms(made["timestamp"]) == (int(made["id"]) >> 22) + TWITTER_EPOCH
    assert reply.headers["Cache-Control"] == "no-store"


def test_the_timestamp_is_the_one_in_the_id(gateway):
    made = gateway.new_id(format="uuid_v7").ok()
    assert unix_ms(made["timestamp"]) == uuid.UUID(made["id"]).int >> 80
    made = gateway.new_id(format="objectid").ok()
    assert unix_ms(made["timestamp"]) == int(made["id"][:8], 16) * 1000
    made = gateway.new_id(format=LAYOUT).ok()
    assert unix_ms(made["timestamp"]) == (int(made["id"]) >> 22) + LAYOUT_EPOCH


def test_a_format_without_a_time_gets_the_databases(gateway):
    before = time.time() * 1000 - 1
    assert before <= unix_ms(gateway.new_id(format="nanoid").ok()["timestamp"]) <= time.time() * 1000


def test_every_format_of_the_extension_is_served_and_read_back(new_gateway, shared_server, database, format_types):
    gateway = new_gateway("--database", shared_server.conninfo(database))  # Node 0 fits every layout.
    assert {"snowflake", "ulid", "nanoid"} <= format_types.keys()
    for name in format_types:
        made = gateway.new_id(format=name).ok()
        batch = gateway.curl("/api/v1/ids/batch", body={"format": name, "count": 3}).ok()
        assert len({made["id"], *batch["ids"]}) == 4
        info = gateway.curl(f"/api/v1/ids/{made['id']}/info?format={name}").ok()
        assert made["format"] == info["format"] == name
        expected = None if name in ("uuid_v4", "nanoid") else made["timestamp"]
        assert info["components"]["timestamp_human"] == expected


@pytest.mark.parametrize("count", [1, 2.0, 10000])
def test_a_batch_is_whole_and_in_order(gateway, count):
    batch = gateway.curl("/api/v1/ids/batch", body={"count": count}).ok()
    ids = batch.pop("ids")
    assert batch == {"count": count, "generator": "dc1-worker3"}
    assert len(ids) == count
    assert ids == [str(number) for number in sorted(set(map(int, ids)))]


def test_info_gives_a_snowflakes_fields(gateway):
    assert gateway.curl("/api/v1/ids/1748722046063489066/info").ok() == {
        "id": "1748722046063489066",
        "format": "snowflake",
        "components": {"timestamp": 1705762800123, "timestamp_human": "2024-01-20T15:00:00.123Z",
                       "datacenter_id": 1, "worker_id": 3, "node_id": 35, "sequence": 42},
    }


@pytest.mark.parametrize("id_text, name, created", [
    ("7157846372921344042", "snowflake", "2064-12-01T23:08:56.316Z"),  # Though other layouts give likelier dates.
    ("017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "uuid_v7", "2022-02-22T19:22:22.000Z"),  # RFC 9562, A.6.
    ("01ARZ3NDEKTSV4RRFFQ69G5FAV", "ulid", "2016-07-30T23:54:10.259Z"),
    ("507f1f77bcf86cd799439011", "objectid", "2012-10-17T21:13:27.000Z"),
])
def test_info_recognises_the_format(gateway, id_text, name, created):
    info = gateway.curl(f"/api/v1/ids/{id_text}/info").ok()
    assert (info["format"], info["components"]["timestamp_human"]) == (name, created)
    assert info["components"]["timestamp"] == unix_ms(created)


@pytest.mark.parametrize("written", [quote(LAYOUT), LAYOUT.replace(" ", "+"), LAYOUT.replace(" ", "%20")])
def test_info_takes_a_layout(gateway, written):
    components = gateway.curl(f"/api/v1/ids/{5 << 22 | 7 << 12 | 9}/info?format={written}").ok()["components"]
    assert (components["timestamp"], components["node_id"], components["sequence"]) == (LAYOUT_EPOCH + 5, 7, 9)


def test_health_is_the_extensions(new_server, new_gateway):
    gateway = new_gateway("--database", new_server({"idgen.node_id": 35}).conninfo())
    gateway.new_id().ok()
    health = gateway.curl("/api/v1/health").ok()
    assert (health["status"], health["generator_id"], health["problems"]) == ("healthy", "dc1-worker3", [])
    assert type(health["clock_offset_ms"]) is type(health["uptime_seconds"]) is int


@pytest.mark.parametrize("route, body, cause", [
    ("ids", b"{", "not valid JSON"),
    ("ids", b"{} {}", "not valid JSON"),
    ("ids", b"{}\0junk", "not valid JSON"),
    ("ids", b"format=ulid", "not valid JSON"),
    ("ids", b'{"format": "\xff"}', "not valid JSON"),
    pytest.param("ids", b"[" * 30000 + b"]" * 30000, "JSON object", id="deep"),
    ("ids", {"format": 7}, "format must be a string"),
    ("ids", {"format": ""}, "format must be"),
    ("ids", {"format": "x" * 257}, "format must be"),
    ("ids", {"format": "ulid\0x"}, "NUL"),
    ("ids", {"format": "snowfall"}, "snowfall"),
    ("ids", {"format": "time=99"}, "layout"),
    ("ids", {"fromat": "ulid"}, "fromat"),
    ("ids", {"count": 5}, "count"),
    ("ids?format=ulid", {}, "query"),
    ("ids/batch", {"count": 1, "format": "snowfall"}, "snowfall"),
    ("ids/batch", b'{"count": 1e999}', "not valid JSON"),
    ("ids/batch", {}, "1 to 10000"),
    *(("ids/batch", {"count": count}, "1 to 10000") for count in (0, -1, 10001, 2**32 + 1, 2**64, 1.5, "5", True)),
    ("ids/not-an-id/info", None, "not-an-id"),
    ("ids/-5/info?format=snowflake", None, "-5"),
    ("ids/123/info?format=ulid", None, "123"),
    ("ids/123/info?format=snowfall", None, "snowfall"),
    ("ids/123/info?fromat=ulid", None, "fromat"),
    ("ids/123%00/info", None, "NUL"),
    ("ids/%ff/info", None, "ID"),
    ("ids//info", None, "id must be"),
])
def test_a_bad_request_is_told_the_cause(gateway, route, body, cause):
    assert cause in gateway.curl(f"/api/v1/{route}", body=body).problem(400)


def test_request_text_never_becomes_sql(new_gateway, shared_server, database):
    gateway = new_gateway("--database", f"{shared_server.conninfo(database)} options='-c log_statement=all'")
    text = "ulid'); CREATE TABLE quoted (); --"
    assert "CREATE TABLE quoted" in gateway.new_id(format=text).problem(400)
    gateway.curl(f"/api/v1/ids/{quote(text)}/info?format={quote(text)}").problem(400)
    assert shared_server.value("SELECT to_regclass('quoted')", database=database) is None
    gateway.new_id(format="typeid", prefix=text).problem(400)
    gateway.new_id(format=LAYOUT).ok()
    assert f"$1 = '{LAYOUT}'" in shared_server.log() and "CREATE TABLE quoted" not in shared_server.log()


def test_unknown_routes_and_methods(gateway):
    assert "/api/v2/ids" in gateway.curl("/api/v2/ids", body={}).problem(404)
    gateway.curl("/api/v1/ids/info").problem(404)
    for path, method, allowed in [("ids", "GET", "POST"), ("ids/batch", "PUT", "POST"), ("health", "DELETE", "GET, HEAD")]:
        reply = gateway.curl(f"/api/v1/{path}", "-X", method)
        reply.problem(405)
        assert reply.headers["Allow"] == allowed


def test_replies_match_the_openapi_description(gateway):
    served = gateway.curl("/openapi.yaml").body
    assert served == (SOURCE / "openapi.yaml").read_bytes()
    description = yaml.safe_load(served)
    resolver = jsonschema.RefResolver.from_schema(description)
    calls = [("/api/v1/ids", {}), ("/api/v1/ids", {"format": 1}), ("/api/v1/ids", b" " * 70000),
             ("/api/v1/ids/batch", {"count": 2}), ("/api/v1/ids/{id}/info", None), ("/api/v1/health", None),
             ("/livez", None), ("/metrics", None), ("/openapi.yaml", None)]
    assert {path for path, _ in calls} == description["paths"].keys()
    for path, body in calls:
        reply = gateway.curl(path.format(id=1 << 60), body=body)
        response = description["paths"][path]["get" if body is None else "post"]["responses"][str(reply.status)]
        if "$ref" in response:
            response = resolver.resolve(response["$ref"])[1]
        media_type = reply.headers.get_content_type()
        content = reply.json if media_type.endswith("json") else reply.body.decode()
        jsonschema.Draft202012Validator(response["content"][media_type]["schema"], resolver).validate(content)
