"""The deterministic simulation in simulation/, and proof that it finds bugs.

A failure prints its seed. To run that schedule alone, or a million (without sanitizers, which would take hours):

    IDGEN_SEED=1234 IDGEN_SCHEDULES=1 scripts/test core -- -k test_promises_hold
    IDGEN_SCHEDULES=1000000 scripts/test core -- -k test_promises_hold
"""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(os.environ["ROOT"])
CI_SCHEDULES = 2000
SCHEDULES = int(os.environ.get("IDGEN_SCHEDULES", CI_SCHEDULES))
SANITIZED = ["-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

# Each is a header of the core, code in it, what replaces that, and the promises of which one must then break. All are
# planted in one copy of the source, and BUG is true for the one that the program is told to have.
REPEATS = "no ID is given twice|later IDs are larger"
SAME_NODE = "a start, a restore and a reset change the node"
BUGS = {
    "sequence reset before the clock check": (
        "sequencer.hpp",
        "if (tick > clock_tick) {",
        """if (BUG && clock_tick < lane_tick) {
               terms.lane->compare_exchange_strong(last, shape.word(lane_tick, 0), std::memory_order_acq_rel);
           }
           if (tick > clock_tick) {""",
        REPEATS,
    ),
    "stale time after a wait": (
        "sequencer.hpp",
        "pause_until(tick + 1);",
        """pause_until(tick + 1);
           if (BUG && terms.lane->compare_exchange_strong(last, shape.word(tick, terms.sequences.first),
                                                          std::memory_order_acq_rel)) {
               return {.status = Drawn::Status::ok, .slot = {tick, terms.sequences.first}};
           }""",
        REPEATS,
    ),
    # Each write then covers the IDs that were returned since the one before.
    "mark written after the ID is returned": (
        "mark.hpp",
        "store(time + reservation_ms);",
        "store(BUG ? window.ceiling : time + reservation_ms);",
        REPEATS + "|every call ends",
    ),
    "renewal used before it is flushed": (
        "logged_mark.hpp",
        "return std::max(mark.window.ceiling, covered_by(flushed));",
        "return BUG ? written() : std::max(mark.window.ceiling, covered_by(flushed));",
        REPEATS + "|every call ends",  # No standby gets what nobody flushes.
    ),
    "mark used before it is replicated": (
        "logged_mark.hpp",
        "UnixMs covered = 0;",
        "UnixMs covered = BUG ? mark.window.ceiling : 0;",
        REPEATS + "|a node is stored before it is used",
    ),
    "lane loaded after the clock": (
        "sequencer.hpp",
        "const UnixMs now = floor_div(now_us, 1000);",
        "const UnixMs now = floor_div(now_us, 1000); if (BUG) last = terms.lane->load(std::memory_order_acquire);",
        "a sound clock is never called behind",
    ),
    "fast path ignores the generation": (
        "session_sequencer.hpp",
        "generation_ != Host::generation()",
        "!BUG && generation_ != Host::generation()",
        f"{REPEATS}|{SAME_NODE}|IDs lie beyond an advanced mark",
    ),
    "restored mark ignored": (
        "logged_mark.hpp",
        "if (stored.dumped != stored.kept) {",
        "if (!BUG && stored.dumped != stored.kept) {",
        "IDs lie beyond an advanced mark",
    ),
    "new node in the same tick": (
        "mark_keeper.hpp",
        "return mark.advance(mark.window.ceiling,",
        "return mark.advance(BUG ? 0 : mark.window.ceiling,",
        "later IDs are larger|a node is stored before it is used",
    ),
    "node of the last start not avoided": (
        "mark_keeper.hpp",
        "AutomaticNode::draw(start, *stored,",
        "AutomaticNode::draw(start, BUG ? AutomaticNode{} : *stored,",
        SAME_NODE,
    ),
    "reset keeps the node": ("mark_keeper.hpp", "draw_node(logged);", "if (!BUG) draw_node(logged);", SAME_NODE),
}


@pytest.fixture(scope="session")
def program():
    """It is built once, by whichever test process comes first."""
    sources = ROOT / "test/core/simulation"
    flags = SANITIZED if SCHEDULES <= 10 * CI_SCHEDULES else ["-O2"]
    inputs = [Path(__file__), *sorted(sources.iterdir()), *sorted((ROOT / "src/core").rglob("*.hpp"))]
    directory = Path(os.environ["WORK"], "build", "simulation")
    directory.mkdir(parents=True, exist_ok=True)
    program = directory / hashlib.sha256(repr([flags, *map(Path.read_bytes, inputs)]).encode()).hexdigest()
    with (directory / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            headers = shutil.copytree(ROOT / "src/core", directory / "core", dirs_exist_ok=True) / "sequencing"
            for number, (name, right, wrong, _) in enumerate(BUGS.values(), 1):
                text = (headers / name).read_text()
                assert text.count(right) == 1, f"{name} has changed; plant the bug anew: {right}"
                chosen = f"(!std::is_constant_evaluated() && planted_bug == {number})"
                (headers / name).write_text(text.replace(right, wrong.replace("BUG", chosen)))
            choice = directory / "choice.hpp"
            choice.write_text('#include <cstdlib>\ninline const int planted_bug = std::atoi(std::getenv("BUG"));\n')
            command = ["g++", "-std=c++20", *flags, "-include", choice, "-I", directory, sources / "simulation.cpp"]
            subprocess.run([*command, "-o", program], check=True)
    return program


def simulate(program, seed, schedules, bug=0):
    environment = {**os.environ, "ASAN_OPTIONS": "detect_stack_use_after_return=0", "BUG": str(bug)}
    return subprocess.run([program, str(seed), str(schedules)], env=environment, capture_output=True, text=True)


def test_promises_hold(program):
    done = simulate(program, os.environ.get("IDGEN_SEED", 0), SCHEDULES)
    assert done.returncode == 0, done.stdout + done.stderr
    totals = {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", done.stdout)}
    assert totals["schedules"] == SCHEDULES
    if SCHEDULES >= CI_SCHEDULES:
        assert min(totals.values()) >= SCHEDULES / 2, f"some kind of event has become rare: {totals}"


@pytest.mark.parametrize("bug", BUGS)
def test_planted_bug_is_caught(program, bug):
    number = list(BUGS).index(bug) + 1
    done = simulate(program, 0, CI_SCHEDULES, number)
    failure = re.fullmatch(rf"seed (\d+) breaks the promise: ({BUGS[bug][3]})\n", done.stdout)
    assert failure and done.returncode == 1, done.stdout + done.stderr
    assert simulate(program, failure[1], 1, number).stdout == done.stdout, "the seed alone must repeat the failure"
