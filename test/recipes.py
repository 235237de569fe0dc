"""For tests that follow the manual's recipes: its code, and a database with either edition in it."""

import contextlib
import functools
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


@functools.cache
def plain_script():
    return subprocess.check_output([ROOT / "sql/plain/build", "-"], text=True)


def install(server, database, edition, schema, role=SUPERUSER):
    """The role makes the schema, and installs the plain-SQL edition. The extension takes a superuser."""
    if schema != "public":
        server.query(f"CREATE SCHEMA {schema} AUTHORIZATION {role}", database=database)
        server.query(f"GRANT USAGE ON SCHEMA {schema} TO PUBLIC", database=database)
    if edition == "extension":
        server.query(f"CREATE EXTENSION idgen SCHEMA {schema}", database=database)
    else:
        server.query(f"SET search_path = {schema}; {plain_script()}", database=database, user=role)


@contextlib.contextmanager
def database_from(server, template, owner=SUPERUSER):
    """The name of a new copy of a database, which is much cheaper than installing."""
    name = f"test_{next(numbers)}"
    quicker = "" if os.environ["PG_VERSION"] == "14" else "STRATEGY FILE_COPY"
    server.query(f"CREATE DATABASE {name} TEMPLATE {template} OWNER {owner} {quicker}")
    yield name
    server.query(f"DROP DATABASE {name} WITH (FORCE)")


def database_with(server, edition, schema, owner=OWNER):
    """The same, for a database of the owner's with that edition in that schema."""
    template = f"{edition}_in_{schema}_of_{owner}"
    if not server.query("SELECT 1 FROM pg_database WHERE datname = %s", [template]):
        if not server.query("SELECT 1 FROM pg_roles WHERE rolname = %s", [owner]):
            server.query(f"CREATE ROLE {owner} LOGIN CREATEDB")
        server.query(f"CREATE DATABASE {template} OWNER {owner}")
        install(server, template, edition, schema, owner)
    return database_from(server, template, owner)
