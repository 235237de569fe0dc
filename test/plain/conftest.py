"""Databases of an ordinary role, with the plain-SQL edition in them or without."""

import itertools

import pytest
from plain_edition import OWNER, create_database, from_faults, install, witnessing
from throwaway import Server

numbers = itertools.count()
faults = from_faults("conftest")
start_server, server = faults.start_server, faults.server


@pytest.fixture
def new_database(shared_server):
    names = []

    def create(template="template1"):
        names.append(create_database(shared_server, f"plain_{next(numbers)}", template))
        return names[-1]

    yield create
    for name in names:
        shared_server.query(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def blank(shared_server, new_database):
    """The owner's connection to an empty database."""
    with shared_server.connect(new_database(), OWNER) as connection:
        yield connection


@pytest.fixture(scope="session")
def plain_template(shared_server):
    install(shared_server, "plain_template")
    return "plain_template"


@pytest.fixture
def plain(shared_server, new_database, plain_template):
    """The same with the edition in it. Copying a database is cheaper than installing."""
    with shared_server.connect(new_database(plain_template), OWNER) as connection:
        yield connection


@pytest.fixture(scope="session")
def pristine_data():
    """What start_server() copies. With the WAL writer asleep, only a flush gets a record to disk before a crash."""
    with Server() as server:
        server.create({"wal_writer_delay": "10s", "autovacuum": "off", "shared_buffers": "8MB"}).start()
        yield install(server).stop().data


@pytest.fixture
def witness():
    return witnessing.Witness()
