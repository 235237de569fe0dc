"""examples/outbox."""

import os
import runpy
from pathlib import Path


def test_the_relay_sends_every_message_once_and_in_order(blank_server):
    server, sent = runpy.run_path(str(Path(os.environ["ROOT"], "examples/outbox/example.py")))["run"](blank_server)
    assert (len(sent), sent) == (
        800,
        [message for (message,) in server.query("SELECT message FROM outbox ORDER BY id")],
    )
