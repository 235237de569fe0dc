"""The registry's functions, called directly."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest


def acquire(connection, token=None, node=-1, bits=10, term=600_000):
    now = int(time.time() * 1000)
    return connection.execute("SELECT * FROM idgen_lease_acquire(%s, %s, 'name', %s, %s, -1, %s, %s, %s)",
                              [token or uuid.uuid4(), str(token), node, bits, now, now, term]).fetchone()


def test_concurrent_and_repeated_claims_get_one_node_for_each_token(shared_server, database):
    tokens = [uuid.uuid4() for _ in range(63 - 1)]

    def claim_all(order):
        with shared_server.connect(database) as connection:
            return {token: acquire(connection, token, bits=6)[0] for token in order}

    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(claim_all, [tokens, tokens, tokens[::-1], tokens[::-1]])
    assert others == [first] * 3
    assert set(first.values()) == set(range(63)) - {15}
    with pytest.raises(psycopg.errors.ConfigurationLimitExceeded, match="is full: 62 held"):
        claim_all([uuid.uuid4()])


def test_late_messages_of_a_returned_lease_change_nothing(connection):
    token = uuid.uuid4()
    node, after, _ = acquire(connection, token)
    end = int(time.time() * 1000)
    connection.execute("SELECT idgen_lease_return(%s, %s)", [token, end])
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="was returned"):
        acquire(connection, token)
    connection.execute("SELECT idgen_lease_return(%s, %s)", [token, after])
    assert acquire(connection, node=node)[1] == end
    connection.execute("SELECT idgen_lease_return(%s, %s)", [token, after])
    assert connection.execute("SELECT state FROM idgen_leases").fetchall() == [("held",)]


@pytest.mark.parametrize("arguments", [{"node": -2}, {"node": 2**30}, {"bits": 0}, {"bits": 17}, {"term": 999}, {"term": 2**62}])
def test_arguments_are_range_checked(connection, arguments):
    with pytest.raises(psycopg.errors.NumericValueOutOfRange):
        acquire(connection, **arguments)


def test_rights_and_dumps(registry):
    with registry.server.connect(user="lessee") as lessee, registry.server.connect(user="app") as app:
        acquire(lessee, token := uuid.uuid4(), node=12)
        registry.query("GRANT EXECUTE ON FUNCTION idgen_lease_release TO lessee")
        for forbidden in (lambda: acquire(app), lambda: lessee.execute("DELETE FROM idgen_lease_records"),
                          lambda: lessee.execute("SELECT idgen_lease_release(12)")):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                forbidden()
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="never leased node ID 13"):
        registry.query("SELECT idgen_lease_release(13)")

    registry.query("ALTER DATABASE postgres OWNER TO app")
    dump = registry.server.run_client("pg_dump", user="app")
    registry.query("CREATE DATABASE restored")
    registry.server.run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", database="restored", input=dump)
    with registry.server.connect("restored") as restored:
        with pytest.raises(psycopg.errors.ObjectInUse):
            acquire(restored, node=12)
        assert acquire(restored, token)[0] == 12
