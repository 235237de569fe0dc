"""These tests run on both editions, as the database's owner, who has no special rights."""

import itertools
import os
import subprocess
from pathlib import Path

import pytest
from migration_queries import OWNER
from throwaway import Server

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def plain_script():
    return subprocess.check_output([Path(os.environ["ROOT"], "sql/plain/build"), "-"], text=True)


@pytest.fixture(scope="session")
def migration_server(plain_script):
    """Has a database for each edition, to be copied."""
    with Server() as server:
        server.create({"fsync": "off", "autovacuum": "off"}).start().install("extension")
        server.query(f"CREATE ROLE {OWNER} LOGIN")
        server.query(f"CREATE DATABASE plain OWNER {OWNER}")
        server.query(plain_script, database="plain", user=OWNER)
        yield server


@pytest.fixture
def shared_server(migration_server):
    return migration_server


@pytest.fixture(params=["extension", "plain"])
def edition(request):
    return request.param


@pytest.fixture
def database(shared_server, edition):
    name = f"test_{next(database_numbers)}"
    quicker = "" if os.environ["PG_VERSION"] == "14" else "STRATEGY FILE_COPY"
    shared_server.query(f"CREATE DATABASE {name} TEMPLATE {edition} OWNER {OWNER} {quicker}")
    yield name
    shared_server.query(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def connection(shared_server, database):
    with shared_server.connect(database, OWNER) as connection:
        yield connection


@pytest.fixture
def admin(shared_server, database):
    """A superuser's connection, for tests that make roles."""
    with shared_server.connect(database) as connection:
        yield connection
