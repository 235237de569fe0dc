"""The deterministic simulation in simulation/, and proof that it finds bugs.

A failure prints its seed. To run that schedule alone, or a million (without sanitizers, which would take hours):

    IDGEN_SEED=1234 IDGEN_SCHEDULES=1 scripts/test core -- -k test_promises_hold
    IDGEN_SCHEDULES=1000000 scripts/test core -- -k test_promises_hold
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(os.environ["ROOT"])
CI_SCHEDULES = 2000
SANITIZED = ["-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

# Each is a header of the core, code in it, what replaces that, and the promises of which one must then break.
REPEATS = "no ID is given twice|later IDs are larger"
BUGS = {
    "sequence reset before the clock check": (
        "sequencer.hpp",
        "if (tick > clock_tick) {",
        """if (clock_tick < lane_tick) {
               terms.lane->compare_exchange_strong(last, shape.word(lane_tick, 0), std::memory_order_acq_rel);
           }
           if (tick > clock_tick) {""",
        REPEATS,
    ),
    "stale time after a wait": (
        "sequencer.hpp",
        "pause_until(tick + 1);",
        """pause_until(tick + 1);
           if (terms.lane->compare_exchange_strong(last, shape.word(tick, terms.sequences.first),
                                                   std::memory_order_acq_rel)) {
               return {.status = Drawn::Status::ok, .slot = {tick, terms.sequences.first}};
           }""",
        REPEATS,
    ),
    # Each write then covers the IDs that were returned since the one before.
    "mark written after the ID is returned": ("mark.hpp", "store(time + reservation_ms);", "store(window.ceiling);", REPEATS + "|only the policy refuses"),
    "renewal used before it is flushed": (
        "logged_mark.hpp", "return std::max(mark.window.ceiling, covered_by(flushed));", "return written();",
        REPEATS + "|every call ends",  # No standby gets what nobody flushes.
    ),
    "mark used before it is replicated": (
        "logged_mark.hpp",
        "UnixMs covered = 0;",
        "UnixMs covered = mark.window.ceiling;",
        REPEATS,
    ),
    "lane loaded after the clock": (
        "sequencer.hpp",
        "const UnixMs now = floor_div(now_us, 1000);",
        "const UnixMs now = floor_div(now_us, 1000); last = terms.lane->load(std::memory_order_acquire);",
        "a sound clock is never called behind",
    ),
}


def build(sources, directory, flags):
    program = directory / "simulation"
    main = ROOT / "test/core/simulation/simulation.cpp"
    subprocess.run(["g++", "-std=c++20", *flags, "-I", sources, main, "-o", program], check=True)
    return program


def simulate(program, seed, schedules):
    environment = {**os.environ, "ASAN_OPTIONS": "detect_stack_use_after_return=0"}
    return subprocess.run([program, str(seed), str(schedules)], env=environment, capture_output=True, text=True)


def test_promises_hold(tmp_path):
    schedules = int(os.environ.get("IDGEN_SCHEDULES", CI_SCHEDULES))
    program = build(ROOT / "src", tmp_path, SANITIZED if schedules <= 10 * CI_SCHEDULES else ["-O2"])
    done = simulate(program, os.environ.get("IDGEN_SEED", 0), schedules)
    assert done.returncode == 0, done.stdout + done.stderr
    totals = {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", done.stdout)}
    assert totals["schedules"] == schedules
    if schedules >= CI_SCHEDULES:
        assert min(totals.values()) >= schedules / 2, f"some kind of event has become rare: {totals}"


@pytest.mark.parametrize("bug", BUGS)
def test_planted_bug_is_caught(tmp_path, bug):
    name, right, wrong, promises = BUGS[bug]
    header = shutil.copytree(ROOT / "src/core", tmp_path / "core") / "sequencing" / name
    assert header.read_text().count(right) == 1, f"{name} has changed; plant the bug anew"
    header.write_text(header.read_text().replace(right, wrong))
    program = build(tmp_path, tmp_path, ["-O0"])

    done = simulate(program, 0, CI_SCHEDULES)
    failure = re.fullmatch(rf"seed (\d+) breaks the promise: ({promises})\n", done.stdout)
    assert failure and done.returncode == 1, done.stdout + done.stderr
    assert simulate(program, failure[1], 1).stdout == done.stdout, "the seed alone must repeat the failure"
