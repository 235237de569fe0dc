"""ALTER EXTENSION idgen UPDATE gives the catalog of a fresh installation."""

import difflib
import hashlib
import os
import re
from pathlib import Path

import pytest

ROOT = Path(os.environ["ROOT"])
RELEASED = {
    "1.0": "89c2e4fd9ad3339d8e8d6310604219268f91fff50c85fa2d4f9f20e346d9c6a4",
    "1.1": "abe0a57ea223a6bfe4f9b89a0a71e5354bc7e21fad6c31b52a5742efdaa7549e",
}


def test_released_scripts_are_unchanged():
    scripts = (ROOT / "sql/updates").glob("idgen--*.sql")
    assert {path.stem.split("--")[1]: hashlib.sha256(path.read_bytes()).hexdigest() for path in scripts} == RELEASED


def catalog(server, database):
    """Every object of the extension with its privileges, as pg_upgrade would carry it over, without OIDs."""
    dump = server.run_client("pg_dump", "--binary-upgrade", "--schema-only", database=database)
    noise = r"^(--|\\|SELECT pg_catalog.binary_upgrade_set_next|SET relfrozenxid|$"
    noise += r"|SELECT pg_catalog.setval\('idgen_internal.node')"
    lines = [line for line in dump.splitlines() if not re.match(noise, line)]
    return [re.sub(r"'\{?[\d,]{5,}\}?'", "OIDS", line) for line in lines]


@pytest.mark.parametrize("version", RELEASED)
@pytest.mark.parametrize("schema", ["public", "idgen"])
def test_an_updated_catalog_equals_a_fresh_one(blank_server, version, schema):
    server = blank_server().create().start()
    server.query("CREATE ROLE app")
    for database, steps in {"fresh": "", "updated": f"VERSION '{version}'; ALTER EXTENSION idgen UPDATE"}.items():
        server.query(f"CREATE DATABASE {database}")
        for kind in ("TABLES", "SEQUENCES", "FUNCTIONS", "SCHEMAS"):
            server.query(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO app", database=database)
        server.query(f"CREATE SCHEMA IF NOT EXISTS {schema}", database=database)
        server.query(f"CREATE EXTENSION idgen SCHEMA {schema} {steps}", database=database)
    fresh = catalog(server, "fresh")
    assert f"CREATE FUNCTION {schema}.idgen_version() RETURNS text" in [line.replace('"', "") for line in fresh]
    differences = "\n".join(difflib.unified_diff(fresh, catalog(server, "updated"), lineterm=""))
    assert not differences, differences


@pytest.mark.parametrize("version", RELEASED)
def test_every_released_object_keeps_its_name_and_arguments(blank_server, version):
    server = blank_server().create().start()
    members = """SELECT pg_describe_object(classid, objid, 0) FROM pg_depend, pg_identify_object(classid, objid, 0) o
                 WHERE deptype = 'e' AND (classid <> 'pg_proc'::regclass OR o.schema <> 'idgen_internal')"""
    server.query(f"CREATE EXTENSION idgen VERSION '{version}'")
    released = set(server.query(members))
    server.query("DROP EXTENSION idgen; CREATE EXTENSION idgen")
    assert released - set(server.query(members)) == set()


@pytest.mark.parametrize("version", RELEASED)
def test_the_library_keeps_every_released_entry_point(blank_server, version):
    server = blank_server().create().start()
    server.query(f"CREATE EXTENSION idgen VERSION '{version}'")
    assert len(server.query("SELECT fmgr_c_validator(oid) FROM pg_proc WHERE probin = '$libdir/idgen'")) > 150
