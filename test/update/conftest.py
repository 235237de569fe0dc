import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from installations import second_postgres, shell
from throwaway import Server

WORK = Path(os.environ["WORK"])


class Installation:
    """A PostgreSQL installation of the test's own, which starts with an earlier release."""

    def __init__(self, directory, release):
        self.release = release
        os.chmod(directory, 0o755)
        self.bin = second_postgres(Path(directory, "pg"))
        build = WORK / "build" / f"release-{release}-pg{os.environ['PG_VERSION']}"
        subprocess.run(["make", "-s", "-C", build, "install", f"PG_CONFIG={self.bin}/pg_config"], check=True)

    def make_install(self):
        shell("PG_BIN=$1; make_extension install", self.bin)


@pytest.fixture(params=["1.0", "1.1"])
def release(request):
    return request.param


@pytest.fixture
def installation(release):
    with tempfile.TemporaryDirectory(dir=WORK) as directory:
        yield Installation(directory, release)


@pytest.fixture
def old_server(installation):
    """A running server with the library and the catalog of that release."""
    with Server(bin_dir=installation.bin) as server:
        server.create().start().install()
        assert server.value("SELECT extversion FROM pg_extension WHERE extname = 'idgen'") == installation.release
        yield server
