"""The plain-SQL edition in PGlite, which is PostgreSQL compiled to WebAssembly."""

import json
import subprocess
from pathlib import Path

from recipes import plain_script


def test_it_installs_generates_and_updates_in_pglite():
    # Optimizing the WebAssembly would take longer than running it.
    done = subprocess.run(
        ["node", "--liftoff-only", Path(__file__).with_name("pglite.js")],
        input=plain_script(),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "orders": {"timely": 1000, "node": 3},
        "known": {"snowflake": "1705762800123", "ulid": "1469922850259"},
        "health": {"status": "healthy"},
        "badShard": "22003",
        "behind": "55000",
        "order": "0 of 180",
        "frozen": [{"ids": 2000, "timely": True, "rising": True, "follows": True, "unordered": "0 of 180"}] * 2,
    }
