"""These tests run on both editions, and their server starts at noon UTC on 10 June 2026, whatever today's date is."""

import itertools
import os
import subprocess
import time
from datetime import datetime, timezone
from pathlib import Path

import pytest
from throwaway import Server

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def shared_server():
    """Has a database for each edition, to be copied. The plain-SQL one was installed by a role without privileges."""
    with Server(fake_clock=True) as server:
        server.set_clock(datetime(2026, 6, 10, 12, tzinfo=timezone.utc).timestamp() - time.time())
        server.create({"fsync": "off", "wal_level": "logical"}).start().install("extension")
        server.query("CREATE ROLE installer LOGIN")
        server.query("CREATE DATABASE plain OWNER installer")
        script = subprocess.check_output([Path(os.environ["ROOT"], "sql/plain/build"), "-"], text=True)
        server.query(script, database="plain", user="installer")
        yield server


@pytest.fixture(params=["extension", "plain"])
def edition(request):
    return request.param


@pytest.fixture
def database(shared_server, edition):
    name = f"test_{next(database_numbers)}"
    shared_server.query(f"CREATE DATABASE {name} TEMPLATE {edition}")
    yield name
    shared_server.query(f"DROP DATABASE {name} WITH (FORCE)")
