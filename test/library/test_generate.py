"""Runs of idgen generate that have no node, other users, a wrong clock or no output."""

import glob
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

PROGRAM = Path(os.environ["WORK"], "build/cli/src/cli/idgen")
NOBODY = 65534


def generate(*arguments, **options):
    done = subprocess.run([PROGRAM, "generate", *map(str, arguments)], capture_output=True, timeout=120, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return list(map(int, done.stdout.split()))


def clock(faketime):
    library = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0]
    return {"LD_PRELOAD": library, "FAKETIME": faketime, "FAKETIME_DONT_FAKE_MONOTONIC": "1", "TZ": "UTC"}


def test_each_run_draws_a_node_from_the_upper_half():
    nodes = [generate()[0] >> 12 & 1023 for _ in range(8)]
    assert all(512 <= node <= 1022 for node in nodes) and len(set(nodes)) > 4
    assert 8 <= generate("js53")[0] >> 8 & 15 <= 14
    assert generate("instagram")[0] >> 10 & 8191 == 0
    assert generate("--node-id", 0)[0] >> 12 & 1023 == 0


@pytest.mark.skipif(os.getuid() != 0, reason="only root can run a program as another user")
def test_two_users_at_once_share_no_id_even_without_a_node():
    # Each run fills its ticks, so two that overlapped would collide.
    layout = "epoch=2025-01-01 node=0 sequence=4"
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda user: generate(layout, "-n", 8000, user=user, umask=0o077), [0, NOBODY]))
    assert len(set().union(*runs)) == 16_000


@pytest.fixture
def private_tmp():
    """The start of a command that gets a /tmp of its own, so that no other run moves the newest ID."""
    command = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if str(PROGRAM).startswith("/tmp/") or subprocess.run([*command, "mount -t tmpfs none /tmp"]).returncode:
        pytest.skip("cannot make a private /tmp")
    return command


def test_a_rerun_with_the_clock_back_goes_on_from_the_newest_id(private_tmp):
    same_start = " ".join(f"{name}='{value}'" for name, value in clock("@2026-01-01 00:00:00").items())
    run = f"{same_start} {PROGRAM} generate instagram -n 3000;"
    ids = list(map(int, subprocess.check_output([*private_tmp, f"mount -t tmpfs none /tmp; {run * 3}"]).split()))
    assert len(ids) == 9000 and ids == sorted(set(ids))


def test_a_mark_file_allows_a_minute(tmp_path):
    mark = ["--mark-file", tmp_path / "mark"]
    start = time.time()
    [first] = generate(*mark)
    [second] = generate(*mark, env=clock("-30"))
    assert second >> 22 > first >> 22
    late = subprocess.run(
        [PROGRAM, "generate", *mark], env=clock(f"{start - time.time() - 90:+.0f}"), capture_output=True
    )
    assert (late.returncode, late.stdout) == (1, b"") and b"the clock is" in late.stderr


@pytest.mark.parametrize("closed", [">&-", "<&- >&-", "<&- >&- 2>&-"])
def test_a_closed_output_is_an_error_and_spoils_no_file(tmp_path, closed):
    mark = tmp_path / "mark"
    for arguments in (["--node-id", "1", "--mark-file", mark], []):
        done = subprocess.run(
            ["sh", "-c", f'"$@" {closed}', "sh", PROGRAM, "generate", *arguments], capture_output=True
        )
        assert done.returncode == 1 and ("2>" in closed or b"could not write the IDs" in done.stderr)
    assert memoryview(mark.read_bytes()).cast("q").tolist() == [pytest.approx(time.time() * 1000, abs=600_000)]
