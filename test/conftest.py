"""Fixtures for every test that needs a server. Run the tests with scripts/test."""

import contextlib

import pytest
from recipes import database_with
from throwaway import SUPERUSER, Server


@pytest.fixture(scope="session")
def shared_server():
    """A server for tests that neither stop it nor change its settings or clock."""
    with Server() as server:
        yield server.create({"jit": "off"}).start()  # A disabled kind of scan makes a plan look worth compiling.


@pytest.fixture
def database(shared_server):
    """The name of a new database on the shared server, with the extension in it."""
    with database_with(shared_server, "extension", "public", SUPERUSER) as name:
        yield name


@pytest.fixture
def connection(shared_server, database):
    """A superuser's connection to that database, in autocommit."""
    with shared_server.connect(database) as connection:
        yield connection


@pytest.fixture
def blank_server():
    """Makes Server objects without data, for copy_of(); they are destroyed after the test."""
    with contextlib.ExitStack() as servers:
        yield lambda **options: servers.enter_context(Server(**options))


@pytest.fixture
def new_server(blank_server):
    """Makes running servers of the test's own, with the extension in the database postgres."""
    return lambda settings=None, **options: blank_server(**options).create(settings).start().install()


def pytest_unconfigure(config):
    """Ends the output with the totals on a line of their own."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))
