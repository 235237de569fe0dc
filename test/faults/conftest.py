"""Servers whose clocks can be moved. They start as copies of one data directory, which is cheaper than initdb."""

import subprocess

import pytest
from throwaway import Server

pytest.register_assert_rewrite("witness")


@pytest.fixture(scope="session")
def pristine_data():
    # With the WAL writer asleep, only an explicit flush gets a record to disk before a crash.
    settings = {"wal_writer_delay": "10s", "autovacuum": "off", "shared_buffers": "8MB"}
    with Server() as server:
        yield server.create(settings).start().install().stop().data


@pytest.fixture
def start_server(blank_server, pristine_data):
    def start(settings=None, fake_clock=True):
        server = blank_server(fake_clock=fake_clock)
        subprocess.run(["cp", "-a", pristine_data, server.data], check=True)
        return server.take_data(settings or {}).start()

    return start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def witness():
    from witness import Witness

    return Witness()
