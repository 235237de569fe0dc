"""These tests run on both editions. Tables have an owner, a writer and a reader, none of whom is a superuser."""

import contextlib

import pytest
from feeding import SETTINGS, add_edition
from recipes import EDITIONS, database_from
from throwaway import Server


@pytest.fixture(scope="session")
def shared_server():
    with Server() as server:
        server.create(SETTINGS).start()
        for edition in EDITIONS:
            add_edition(server, edition, edition)
        yield server


@pytest.fixture(params=EDITIONS)
def edition(request):
    return request.param


@pytest.fixture
def database(shared_server, edition):
    with database_from(shared_server, edition, "installer") as name:
        yield name


@pytest.fixture
def connect(shared_server, database):
    """Opens a connection as a role."""
    with contextlib.ExitStack() as connections:
        yield lambda role: connections.enter_context(contextlib.closing(shared_server.connect(database, role)))


@pytest.fixture
def owner(connect):
    return connect("owner")
