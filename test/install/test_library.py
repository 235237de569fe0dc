"""An outside project uses an installed copy of the C++ library, after that copy has been moved."""

import glob
import re
import shlex
import shutil
import subprocess
import sys
import time
import uuid

import pytest
from installing import FULL, JOBS, ROOT, WORK, run

FAKETIME = {"LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0], "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
TWITTER_EPOCH = 1288834974657
HOUR = 3_600_000


def manual_as_program():
    """The C++ in docs/library.md: the first block is a program, and the others are statements."""
    program, *others = re.findall(r"^```cpp\n(.*?)^```", (ROOT / "docs/library.md").read_text(), re.M | re.S)
    start, end = program.rsplit("}", 1)
    # Those that need a registry or a file of the system's are only compiled.
    blocks = [f"if ({int(not re.search('lease|/var/', block))}) {{\n{block}}}\n" for block in others]
    return start + "".join(blocks) + "}" + end


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    top = tmp_path_factory.mktemp("library")
    build = top / "build" if FULL else WORK / "build/cli"
    if FULL:
        run("cmake", "-S", ROOT, "-B", build, "-G", "Ninja")
        run("cmake", "--build", build, "-j", JOBS)
    for component in ("library", "cli"):
        run("cmake", "--install", build, "--component", component, "--prefix", top / "prefix")
    moved = (top / "prefix").rename(top / "moved prefix")
    for file in [*moved.rglob("*.cmake"), *moved.rglob("*.pc")]:
        assert str(ROOT) not in file.read_text() and str(build) not in file.read_text()
    assert run(moved / "bin/idgen", "--version").startswith("idgen 1.") and (moved / "share/man/man1/idgen.1").exists()

    project = shutil.copytree(ROOT / "examples/library", top / "project")
    shutil.copy(ROOT / "test/install/clock_steps.cpp", project)
    shutil.copytree(ROOT / "test/library/released_example", project / "released")
    (project / "manual.cpp").write_text(manual_as_program())
    with (project / "CMakeLists.txt").open("a") as file:
        file.write("add_executable(clock_steps clock_steps.cpp)\ntarget_link_libraries(clock_steps idgen::core)\n")
    flags = run("pkg-config", "--cflags", "--libs", "idgen", PKG_CONFIG_PATH=next(moved.rglob("pkgconfig")))
    run("g++", "-std=c++20", project / "manual.cpp", "-o", project / "manual", *shlex.split(flags))
    for source in (project, project / "released"):
        run("cmake", "-S", source, "-B", source / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={moved}")
        run("cmake", "--build", source / "build", "-j", JOBS)
    return project / "build"


def order(programs, mark_file, **variables):
    return [tuple(line.split(": ")) for line in run(programs / "order_ids", mark_file, **variables).splitlines()]


def check_the_example(programs, mark_file, nodes):
    start = int(time.time() * 1000)
    lines = order(programs, mark_file)
    end = time.time() * 1000
    keys = [int(value) for label, value in lines if label in ("order", "line")]
    assert len(keys) == 4 and keys == sorted(set(keys))
    assert all(start <= (key >> 22) + TWITTER_EPOCH <= end and key >> 12 & 1023 in nodes for key in keys)
    request = uuid.UUID(dict(lines)["request"])
    assert request.version == 7 and start <= request.int >> 80 <= end
    assert re.fullmatch("[0-7][0-9A-HJKMNP-TV-Z]{25}", dict(lines)["receipt"])

    mark = int.from_bytes(mark_file.read_bytes(), sys.byteorder)
    assert mark >= (keys[-1] >> 22) + TWITTER_EPOCH
    assert (int(dict(order(programs, mark_file))["order"]) >> 22) + TWITTER_EPOCH > mark

    # A restart with the clock an hour back.
    done = subprocess.run([programs / "order_ids", mark_file], env={**FAKETIME, "FAKETIME": "-3600"}, capture_output=True,
                          text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert int(re.fullmatch(r"try again in (\d+) ms\n", done.stderr)[1]) == pytest.approx(HOUR, rel=0.1)


def check_clock_steps(programs):
    output = run(programs / "clock_steps", FAKETIME="+0", **FAKETIME)
    assert {name: int(value) for name, value in map(str.split, output.splitlines())} == {
        "waited_out": 1, "continued": 1,
        "uuid_kept_order": 1, "behind_ms": pytest.approx(HOUR, rel=0.1), "drift_events": 1, "counted_on": 1,
        "uuid_followed_clock": 1, "resumed": 1, "hash": 0x9AE16A3B2F90404F % 2**21}


# One test, because each worker that ran a part of it would build everything again.
def test_an_outside_project(programs, tmp_path):
    # The example of release 1.0 builds unchanged, and the library goes on from the mark file that it wrote.
    check_the_example(programs.parent / "released/build", tmp_path / "mark", [35])
    check_the_example(programs, tmp_path / "mark", range(512, 1023))
    check_clock_steps(programs)
    run(programs.parent / "manual")
