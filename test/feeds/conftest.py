"""These tests run on both editions. Tables have an owner, a writer and a reader, none of whom is a superuser."""

import contextlib
import itertools

import pytest
from feeding import SETTINGS, add_edition
from throwaway import Server

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def shared_server():
    with Server() as server:
        server.create(SETTINGS).start()
        for edition in ("extension", "plain"):
            add_edition(server, edition, edition)
        yield server


@pytest.fixture(params=["extension", "plain"])
def edition(request):
    return request.param


@pytest.fixture
def database(shared_server, edition):
    name = f"test_{next(database_numbers)}"
    shared_server.query(f"CREATE DATABASE {name} TEMPLATE {edition} OWNER installer")
    yield name
    shared_server.query(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def connect(shared_server, database):
    """Opens a connection as a role."""
    with contextlib.ExitStack() as connections:
        yield lambda role: connections.enter_context(contextlib.closing(shared_server.connect(database, role)))


@pytest.fixture
def owner(connect):
    return connect("owner")
