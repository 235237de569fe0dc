"""The tests pass on Debian 13, and on PostgreSQL 19 from Debian's experimental suite. Needs root."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(os.environ["ROOT"])
WORK = Path(os.environ["WORK"])
SUITES = os.environ.get("IDGEN_SUITES", "regress types planner server").split()
EXPERIMENTAL = """
    sed -n '1s/ sid / experimental /p' /etc/apt/sources.list >/etc/apt/sources.list.d/experimental.list
    printf 'Package: src:postgresql-19\\nPin: release a=experimental\\nPin-Priority: 990\\n' >/etc/apt/preferences.d/19
"""


def debian(release):
    root = WORK / f"debian-{release}"
    if not (root / "usr/sbin/policy-rc.d").exists():
        subprocess.run(["debootstrap", "--variant=minbase", "--include=git", release, root], check=True)
        (root / "etc/apt/apt.conf.d/host").write_bytes(subprocess.check_output(["apt-config", "dump", "Acquire"]))
        (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
        (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")  # No package starts its service.
        (root / "usr/sbin/policy-rc.d").chmod(0o755)
    return root


@pytest.mark.parametrize(
    ("release", "setup", "arguments"),
    [("trixie", "", [*SUITES, "gateway", "partitions"]), ("sid", EXPERIMENTAL, ["--pg", "19", *SUITES])],
    ids=["debian_13", "postgresql_19"],
)
def test_the_last_commit_passes(release, setup, arguments):
    root = debian(release)
    subprocess.run(["git", "init", "-q", root / "idgen"], check=True)
    subprocess.run(["git", "-C", root / "idgen", "pull", "-q", "--rebase", ROOT, "HEAD"], check=True)
    # The mounts end with the namespace.
    enter = 'for d in dev proc sys; do mount --rbind /$d "$0/$d"; done && exec chroot "$0" sh -ec "$1"'
    script = f"{setup}\napt-get update -qq; /idgen/scripts/test {' '.join(arguments)}"
    environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}
    subprocess.run(["unshare", "--mount", "sh", "-c", enter, root, script], env=environment, check=True)
