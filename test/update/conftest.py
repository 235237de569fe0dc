import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from installations import second_postgres, shell
from throwaway import Server

WORK = Path(os.environ["WORK"])


class Installation:
    """A PostgreSQL installation of the test's own, which starts with release 1.0."""

    def __init__(self, directory):
        os.chmod(directory, 0o755)
        self.bin = second_postgres(Path(directory, "pg"))
        make = ["make", "-s", "-C", os.environ["IDGEN_RELEASE_1_0"], "install", f"PG_CONFIG={self.bin}/pg_config"]
        subprocess.run(make, check=True)

    def make_install(self):
        shell("PG_BIN=$1; make_extension install", self.bin)


@pytest.fixture
def installation():
    with tempfile.TemporaryDirectory(dir=WORK) as directory:
        yield Installation(directory)


@pytest.fixture
def old_server(installation):
    """A running server with the library and the catalog of 1.0."""
    with Server(bin_dir=installation.bin) as server:
        server.create().start().install()
        assert server.value("SELECT extversion FROM pg_extension WHERE extname = 'idgen'") == "1.0"
        yield server
