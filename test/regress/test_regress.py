"""The pg_regress tests in sql/ and expected/, and the IDs that other implementations made."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(os.environ["ROOT"])
VECTORS = Path(os.environ.get("IDGEN_VECTORS", ROOT.parent / "shared" / "vectors"))


def test_make_installcheck(shared_server, tmp_path):
    command = ["make", "-s", "-C", tmp_path, "-f", ROOT / "Makefile", f"PG_CONFIG={shared_server.bin}/pg_config"]
    done = subprocess.run([*command, "installcheck"], env=shared_server.client_environment(), capture_output=True, text=True)
    differences = tmp_path / "regression.diffs"
    assert done.returncode == 0, done.stdout + done.stderr + (differences.read_text() if differences.exists() else "")


@pytest.mark.skipif(not (VECTORS / "check").exists(), reason="no test vectors; IDGEN_VECTORS names their directory")
@pytest.mark.parametrize("family", sorted(str(path.relative_to(VECTORS).with_suffix("")) for path in VECTORS.rglob("*.tsv")) or ["none"])
def test_vectors_of_other_implementations(shared_server, database, family):
    if family.endswith("conceal"):
        shared_server.query("CREATE EXTENSION pgcrypto", database=database)
    done = subprocess.run([os.environ["PYTHON"], VECTORS / "check", family],
                          env=shared_server.client_environment(database), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
