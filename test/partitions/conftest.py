"""These tests run on both editions, and their server starts at noon UTC on 10 June 2026, whatever today's date is."""

import time
from datetime import datetime, timezone

import pytest
from recipes import EDITIONS, database_from, plain_script
from throwaway import Server


@pytest.fixture(scope="session")
def shared_server():
    """Has a database for each edition, to be copied. The plain-SQL one was installed by a role without privileges."""
    with Server(fake_clock=True) as server:
        server.set_clock(datetime(2026, 6, 10, 12, tzinfo=timezone.utc).timestamp() - time.time())
        server.create({"fsync": "off", "wal_level": "logical"}).start().install("extension")
        server.query("CREATE ROLE installer LOGIN")
        server.query("CREATE DATABASE plain OWNER installer")
        server.query(plain_script(), database="plain", user="installer")
        yield server


@pytest.fixture(params=EDITIONS)
def edition(request):
    return request.param


@pytest.fixture
def database(shared_server, edition):
    with database_from(shared_server, edition) as name:
        yield name
