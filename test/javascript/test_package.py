"""The npm package. Its own tests, in clients/js/test, run here against both editions."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from recipes import EDITIONS, OWNER, ROOT, code_block, database_with

PACKAGE = ROOT / "clients" / "js"
VECTORS = Path(os.environ.get("IDGEN_VECTORS", ROOT.parent / "shared" / "vectors"))


def run(*command, cwd=PACKAGE, environment=os.environ):
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def node_tests(name, environment=os.environ):
    assert "\n# fail 0\n" in run("node", "--test-reporter=tap", f"test/{name}.test.js", environment=environment)


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize("name", ["answers", "drizzle", "drivers"])
def test_with_a_database(shared_server, name, edition):
    with database_with(shared_server, edition, "idgen") as database:
        shared_server.query("CREATE EXTENSION pgcrypto", database=database)
        variables = {"TZ": "Asia/Kolkata", "PGOPTIONS": "-c timezone=America/New_York"}
        node_tests(name, {**shared_server.client_environment(database, OWNER), **variables})


@pytest.mark.parametrize("name", ["values", "example"])
def test_without_a_server(name):
    node_tests(name)


@pytest.mark.skipif(not (VECTORS / "check").exists(), reason="no test vectors; IDGEN_VECTORS names their directory")
def test_vectors():
    node_tests("vectors", {**os.environ, "IDGEN_VECTORS": str(VECTORS)})


def test_the_manuals_first_example():
    code = code_block("javascript.md", "js", "import")
    printed = run("node", "--input-type=module", "-e", re.sub(r"(.*); // .*", r"console.log([\1]);", code))
    assert printed.splitlines() == [f"[ {shown} ]" for shown in re.findall(r"; // (.*)", code)] != []


def test_the_package_has_the_projects_version_and_names_no_registry():
    version = json.loads((ROOT / "META.json").read_text())["version"]
    assert json.loads((PACKAGE / "package.json").read_text())["version"] == version
    assert '"resolved"' not in (PACKAGE / "package-lock.json").read_text()


def test_the_archive_installs_into_an_empty_project(shared_server, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    run("npm", "install", "--offline", "--no-audit", "--no-fund", os.environ["NPM_ARCHIVE"], cwd=tmp_path)
    assert [path.name for path in (tmp_path / "node_modules").glob("[!.]*")] == ["idgen-pg"]

    program = "console.log(idgen.snowflake.timestamp('1212092628029698048'), idgen.installSql().length > 100000)"
    for kind, start in [("module", "import * as idgen from 'idgen-pg'"), ("commonjs", "idgen = require('idgen-pg')")]:
        printed = run("node", f"--input-type={kind}", "-e", f"{start}; {program}", cwd=tmp_path)
        assert printed == "2019-12-31T19:26:16.771Z true\n"

    # The second run is an update. Both are prepared statements, as a migration tool may send them.
    script = run("npx", "--offline", "idgen-pg", "sql", "--schema", "My Keys", cwd=tmp_path)
    shared_server.query("CREATE DATABASE from_npm")
    with shared_server.connect("from_npm") as connection:
        for _ in range(2):
            connection.execute(script, prepare=True)
        assert connection.execute('SELECT "My Keys".idgen_js53() BETWEEN 2^40 AND 2^53').fetchone() == (True,)

    refusal = subprocess.run(["node_modules/.bin/idgen-pg", "sql", "--shema=a"], cwd=tmp_path, capture_output=True)
    assert (refusal.returncode, refusal.stdout) == (2, b"") and b"--shema" in refusal.stderr
