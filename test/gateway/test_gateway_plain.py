"""The database mode on the plain-SQL edition."""

import time

import idgen_pb2 as pb
import pytest
from gateway_clients import PATIENCE, Client, rpc_error
from recipes import plain_script


@pytest.fixture(scope="module")
def plain_server(shared_server):
    """The edition is in a schema off the search path, and a stranger has a function of the same name as one of its."""
    shared_server.query("CREATE ROLE hosted LOGIN; CREATE ROLE hosted_gateway LOGIN; CREATE ROLE stranger LOGIN")
    shared_server.query("CREATE DATABASE hosted OWNER hosted")
    shared_server.query("CREATE SCHEMA stranger AUTHORIZATION stranger", database="hosted")
    shared_server.query("CREATE FUNCTION idgen_version() RETURNS text RETURN ''", database="hosted", user="stranger")
    shared_server.query(
        f"""CREATE SCHEMA "Id Tools"; GRANT USAGE ON SCHEMA "Id Tools" TO hosted_gateway; SET search_path = "Id Tools";
        {plain_script()}""",
        database="hosted",
        user="hosted",
    )
    shared_server.query('SELECT "Id Tools".idgen_set_node(5)', database="hosted", user="hosted")
    return shared_server


@pytest.fixture(scope="module")
def plain_gateway(plain_server):
    with Client(
        "--database", plain_server.conninfo("hosted", "hosted_gateway"), "--timeout-ms", PATIENCE * 1000
    ) as one:
        yield one


def test_it_serves_what_the_edition_has_and_names_what_it_lacks(plain_gateway, connection, format_types):
    lacking = {"smalltimeid", "objectid", "snowcrystal", "timeid", "ksuid", "xid", "nanoid"}
    for name in [*format_types, "twitter", "UUID_V7", "epoch=2025-01-01 time=41 node=8 sequence=14"]:
        if name in lacking:
            assert "plain-SQL edition" in plain_gateway.new_id(format=name).problem(422)
            continue
        start = time.time() - 1
        made = plain_gateway.new_id(format=name).ok()
        ids = [made["id"], *plain_gateway.curl("/api/v1/ids/batch", body={"format": name, "count": 3}).ok()["ids"]]
        assert (len(set(ids)), made["generator"]) == (4, "dc0-worker5"), name
        # The extension reads them.
        query = "SELECT extract(epoch FROM created_at) FROM unnest(%s::text[]) id, idgen_inspect(id, %s)"
        times = [created for (created,) in connection.execute(query, [ids, name])]
        assert len(times) == 4 and (name == "uuid_v4" or start <= min(times) <= max(times) <= time.time()), name


def test_shards_prefixes_streams_and_health(plain_gateway):
    assert int(plain_gateway.new_id(format="instagram", shard=77).ok()["id"]) >> 10 & 8191 == 77
    assert "8192" in plain_gateway.new_id(format="instagram", shard=8192).problem(400)
    assert plain_gateway.new_id(format="typeid", prefix="user").ok()["id"].startswith("user_")
    request = pb.GenerateIdRequest(format=pb.SMALLTIMEID, shard=0)
    assert "plain-SQL edition" in rpc_error("FAILED_PRECONDITION", plain_gateway.rpc.GenerateId, request)
    ids = [message.id for message in plain_gateway.rpc.StreamIds(pb.StreamIdsRequest(limit=1200))]
    assert len(ids) == 1200 and ids == sorted(set(ids)) and {id >> 12 & 1023 for id in ids} == {5}
    health = plain_gateway.curl("/api/v1/health").ok()
    assert (health["status"], health["generator_id"]) == ("healthy", "dc0-worker5")
