"""These tests run on both editions, as the database's owner, who has no special rights."""

import pytest
from migration_queries import OWNER
from recipes import EDITIONS, database_from, plain_script
from throwaway import Server


@pytest.fixture(scope="session")
def migration_server():
    """Has a database for each edition, to be copied."""
    with Server() as server:
        server.create({"fsync": "off", "autovacuum": "off"}).start().install("extension")
        server.query(f"CREATE ROLE {OWNER} LOGIN")
        server.query(f"CREATE DATABASE plain OWNER {OWNER}")
        server.query(plain_script(), database="plain", user=OWNER)
        yield server


@pytest.fixture
def shared_server(migration_server):
    return migration_server


@pytest.fixture(params=EDITIONS)
def edition(request):
    return request.param


@pytest.fixture
def database(shared_server, edition):
    with database_from(shared_server, edition, OWNER) as name:
        yield name


@pytest.fixture
def connection(shared_server, database):
    with shared_server.connect(database, OWNER) as connection:
        yield connection


@pytest.fixture
def admin(shared_server, database):
    """A superuser's connection, for tests that make roles."""
    with shared_server.connect(database) as connection:
        yield connection
