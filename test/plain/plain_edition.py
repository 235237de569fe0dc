"""Installs the plain-SQL edition, and borrows the extension's fault tests' tools."""

import importlib.util
import os
import sys
from pathlib import Path

from recipes import plain_script

ROOT = Path(os.environ["ROOT"])
FAULTS = ROOT / "test" / "faults"
OWNER = "plain_owner"


def create_database(server, name, template="template1"):
    """A database of an ordinary role."""
    for role in (OWNER, "plain_visitor"):
        if not server.query("SELECT 1 FROM pg_roles WHERE rolname = %s", [role]):
            server.query(f"CREATE ROLE {role} LOGIN")
    if name != "postgres":
        server.query(f"CREATE DATABASE {name} TEMPLATE {template}")
    server.query(f"ALTER DATABASE {name} OWNER TO {OWNER}")
    return name


def install(server, name="postgres"):
    server.query(plain_script(), database=create_database(server, name), user=OWNER)
    return server


def value(connection, sql, parameters=None):
    return connection.execute(sql, parameters).fetchone()[0]


def findings(connection):
    return dict(connection.execute("SELECT code, severity FROM idgen_internal.server_findings()"))


def from_faults(name):
    """A private copy of a module of test/faults, which can be changed without touching that suite."""
    if str(FAULTS) not in sys.path:
        sys.path.append(str(FAULTS))
    spec = importlib.util.spec_from_file_location(f"plain_{name}", FAULTS / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


# The same witness, for the generators of this edition. The last gives four IDs a tick.
witnessing = from_faults("witness")
witnessing.GENERATORS = [
    "snowflake_nextval()",
    "snowflake_nextval('sonyflake')",
    "js53_nextval()",
    "instagram_id(5)",
    "snowflake_nextval('time=41 node=10 sequence=2')",
]
witnessing.COLUMNS = ", ".join(f"{generator} AS id{n}" for n, generator in enumerate(witnessing.GENERATORS))
witnessing.Witness.take.__defaults__ = (witnessing.select_ids(10),)
