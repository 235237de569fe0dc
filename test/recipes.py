"""For tests that follow the manual's recipes: its code, and a database with either edition in it."""

import contextlib
import itertools
import os
import re
import subprocess
from pathlib import Path

from throwaway import SUPERUSER

ROOT = Path(os.environ["ROOT"])
EDITIONS = ["extension", "plain"]

# The role that owns the application's database. It is no superuser.
OWNER = "developer"

numbers = itertools.count()


def code_blocks(page, language):
    return re.findall(rf"^```{language}(?: no-run)?\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


def code_block(page, language, containing):
    (code,) = [code for code in code_blocks(page, language) if containing in code]
    return code


def install(server, database, edition, schema, role=SUPERUSER):
    """The role makes the schema, and installs the plain-SQL edition. The extension takes a superuser."""
    if schema != "public":
        server.query(f"CREATE SCHEMA {schema} AUTHORIZATION {role}", database=database)
        server.query(f"GRANT USAGE ON SCHEMA {schema} TO PUBLIC", database=database)
    if edition == "extension":
        server.query(f"CREATE EXTENSION idgen SCHEMA {schema}", database=database)
    else:
        script = subprocess.check_output([ROOT / "sql/plain/build", "-"], text=True)
        server.query(f"SET search_path = {schema}; {script}", database=database, user=role)


@contextlib.contextmanager
def database_with(server, edition, schema):
    """The name of a new database of OWNER's, with that edition in that schema."""
    if not server.query("SELECT 1 FROM pg_roles WHERE rolname = %s", [OWNER]):
        server.query(f"CREATE ROLE {OWNER} LOGIN CREATEDB")
    name = f"recipe_{next(numbers)}"
    server.query(f"CREATE DATABASE {name} OWNER {OWNER}")
    install(server, name, edition, schema, OWNER)
    yield name
    server.query(f"DROP DATABASE {name} WITH (FORCE)")
