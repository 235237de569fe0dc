"""Further installations of the PostgreSQL under test, for tests that put another build of idgen into one."""

import os
import subprocess
from pathlib import Path


def shell(script, *arguments, **variables):
    """Runs bash with the functions of scripts/lib, and returns its output."""
    script = f'source "$ROOT/scripts/lib/common.sh"; source "$ROOT/scripts/lib/postgres.sh"; {script}'
    environment = {**os.environ, "IDGEN_WORK": os.environ["WORK"], **variables}
    done = subprocess.run(["bash", "-c", script, "bash", *arguments], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-20000:]
    return done.stdout


def second_postgres(prefix):
    """Makes one without idgen, and returns the directory of its programs."""
    return Path(shell('place_postgres "$PG_VERSION" "$1"; printf %s "$PG_BIN"', prefix))
