"""What the tests of installation share.

By default they compile without optimisation, and leave out the gateway's package and the tests that the Debian build
runs. With IDGEN_TEST_FULL=1 they build just what a user would.
"""

import os
import subprocess
from pathlib import Path

from throwaway import clean_environment

ROOT = Path(os.environ["ROOT"])
WORK = Path(os.environ["WORK"])
JOBS = os.environ["JOBS"]
FULL = os.environ.get("IDGEN_TEST_FULL") == "1"
QUICK = {} if FULL else {"PATH": f"{Path(__file__).parent / 'quick'}:{os.environ['PATH']}", "CXX": "g++",
                         "CMAKE_TOOLCHAIN_FILE": Path(__file__).parent / "quick/unity.cmake"}


def run(*command, cwd=None, env=None, **variables):
    environment = {**(env or clean_environment()), **QUICK, "IDGEN_WORK": WORK, **variables}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env={name: str(value) for name, value in environment.items()},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout
