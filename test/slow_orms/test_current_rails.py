"""The Rails recipe on Debian 13's Rails 7.2, and on the checkouts that IDGEN_RAILS_SOURCES lists. Needs root."""

import fcntl
import os
import subprocess
from pathlib import Path

import pytest
from orms.orm_projects import Rails, expect
from orms.test_orms import live_a_day, start_project
from slow_debian.test_other_debians import WORK, debian

SOURCES = [Path(source) for source in os.environ.get("IDGEN_RAILS_SOURCES", "").split()]
PACKAGES = "ruby-activerecord ruby-railties ruby-pg libreadline8t64 tzdata"
# The mounts end with the namespace.
ENTER = """for d in /dev /proc "$PGHOST" "$PWD" "$PG_HOME" $RAILS_SOURCE; do
               mkdir -p "$0$d"; mount --rbind "$d" "$0$d"
           done
           exec chroot "$0" env -C "$PWD" "$@" """


@pytest.fixture(scope="module")
def debian_13():
    with (WORK / "debian-trixie.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        root = debian("trixie")
        install = f"dpkg -s {PACKAGES} || {{ apt-get update; apt-get install -y --no-install-recommends {PACKAGES}; }}"
        subprocess.run(["chroot", root, "sh", "-c", install], check=True, stdout=subprocess.DEVNULL)
    return root


@pytest.mark.parametrize(("edition", "schema_format"), [("extension", "ruby"), ("plain", "ruby"), ("plain", "sql")])
@pytest.mark.parametrize("source", [None, *SOURCES], ids=lambda source: source.name if source else "debian_13")
def test_the_recipe(blank_server, tmp_path, debian_13, source, edition, schema_format):
    project = start_project(blank_server, tmp_path, Rails, edition, "idgen")
    project.launcher = ["unshare", "--mount", "sh", "-ec", ENTER, debian_13]
    project.environment.update(PG_HOME=str(project.server.bin.parent), LANG="C.UTF-8", PARALLEL_WORKERS="2")
    if source:
        project.environment.update(RAILS_SOURCE=str(source), RUBYLIB=":".join(map(str, source.glob("*/lib"))))
    version = (source / "RAILS_VERSION").read_text().strip() if source else "7.2."
    expect(version, project.run("ruby", "-ractive_record/version", "-e", "puts ActiveRecord::VERSION::STRING"))

    project.edit(Rails.files[0], "[6.1]", f"[{version[:3]}]")
    if schema_format == "sql":
        project.schema_format, project.dump = "sql", "db/structure.sql"
    live_a_day(project)
