"""The server of these tests starts at noon UTC on Wednesday 10 June 2026, whatever today's date is."""

import time
from datetime import datetime, timezone

import pytest
from throwaway import Server


@pytest.fixture(scope="session")
def shared_server():
    with Server(fake_clock=True) as server:
        server.set_clock(datetime(2026, 6, 10, 12, tzinfo=timezone.utc).timestamp() - time.time())
        yield server.create({"fsync": "off", "wal_level": "logical"}).start()
