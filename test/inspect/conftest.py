import time

import pytest
from pasting import NOW
from throwaway import Server


@pytest.fixture(scope="session")
def sql():
    """Runs a query. These tests change nothing, so they share a database. Its clock starts at NOW."""
    with Server(fake_clock=True) as server:
        server.set_clock(NOW.timestamp() - time.time())
        with server.create().start().install().connect() as connection:
            yield lambda query, *parameters: connection.execute(query, parameters or None).fetchall()
