import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from throwaway import Server

WORK = Path(os.environ["WORK"])
PREFIX = WORK / f"pg{os.environ['PG_VERSION']}"


class Installation:
    """A PostgreSQL installation of the test's own, which starts with release 1.0."""

    def __init__(self, directory):
        os.chmod(directory, 0o755)
        prefix = Path(directory, "pg")
        shutil.copytree(PREFIX, prefix, symlinks=True, copy_function=os.link, ignore=shutil.ignore_patterns("idgen*"))
        self.bin = prefix / Path(os.environ["PG_BIN"]).relative_to(PREFIX)
        make = ["make", "-s", "-C", os.environ["IDGEN_RELEASE_1_0"], "install", f"PG_CONFIG={self.bin}/pg_config"]
        subprocess.run(make, check=True)

    def make_install(self):
        script = 'source "$ROOT/scripts/lib/common.sh"; source "$ROOT/scripts/lib/postgres.sh"; make_extension install'
        environment = {**os.environ, "PG_BIN": str(self.bin), "IDGEN_WORK": str(WORK)}
        subprocess.run(["bash", "-c", script], env=environment, check=True)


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
