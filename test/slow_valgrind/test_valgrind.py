"""The regress and planner suites, on servers that run under valgrind."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(os.environ["ROOT"])


def test_no_report_names_the_extension():
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        os.chmod(directory, 0o777)
        wrapper = Path(directory, "postgres")
        options = f"--quiet --log-file={directory}/%p.log --fullpath-after= --error-limit=no"
        wrapper.write_text(f'#!/bin/sh\nexec valgrind {options} {os.environ["PG_BIN"]}/postgres "$@"\n')
        wrapper.chmod(0o755)
        environment = {**os.environ, "IDGEN_SERVER_PROGRAM": str(wrapper)}
        done = subprocess.run([os.environ["PYTHON"], "-m", "pytest", "-q", "regress", "planner"], env=environment)
        logs = [log.read_text() for log in Path(directory).glob("*.log")]
    reports = [report for log in logs for report in re.split(r"==\d+== \n", log)]
    # A server that was not built for valgrind writes padding bytes, which is harmless.
    ours = [report for report in reports if re.search(r"idgen(::|_)", report) and "Syscall param" not in report]
    assert logs and not ours, "\n".join(ours[:10])
    assert done.returncode == 0
