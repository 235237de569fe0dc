"""Throwaway PostgreSQL servers for the tests, benchmarks, examples and the demo.

A server lives in a temporary directory and listens on a socket inside it, so it meets no other cluster.
Its programs come from $PG_BIN, which scripts/lib/postgres.sh exports.
"""

from __future__ import annotations

import contextlib
import glob
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import psycopg

T = TypeVar("T")
Settings = Mapping[str, object]

SUPERUSER = "postgres"
DEFAULT_SETTINGS: Settings = {
    "listen_addresses": "",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "shared_buffers": "32MB",
}


def server_account() -> dict[str, Any]:
    """Arguments for subprocess that run a program as the owner of the servers. PostgreSQL refuses root."""
    if os.geteuid() != 0:
        return {}
    account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def as_server() -> list[str]:
    """The same as words before a command. To change the user, subprocess calls fork(), where gRPC's client can hang."""
    account = server_account()
    return ["setpriv", f"--reuid={account['user']}", f"--regid={account['group']}", "--clear-groups"] if account else []


def give_to_server(path: Path) -> None:
    if account := server_account():
        os.chown(path, account["user"], account["group"])


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition: Callable[[], T], what: str, timeout: float = 60) -> T:
    """Polls until the condition gives a true value, and returns it."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.02)
    return result


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("PG")}


class Server:
    """One server. The constructor only makes its directory; `with Server().create().start()` is the rest."""

    def __init__(self, *, fake_clock: bool = False, tcp: bool = False, bin_dir: str | Path | None = None) -> None:
        self.bin = Path(bin_dir or os.environ["PG_BIN"])
        self.directory = Path(tempfile.mkdtemp(prefix="idgen-", dir=os.environ.get("IDGEN_SERVERS", "/tmp")))
        self.data = self.directory / "data"
        self.log_file = self.directory / "log"
        self.clock_file = self.directory / "clock"
        self.fake_clock = fake_clock
        self.tcp = tcp
        self.port = free_port() if tcp else 5432
        give_to_server(self.directory)
        self.set_clock(0)

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def create(self, settings: Settings | None = None, *, own_identifier: bool = False) -> Server:
        """Makes an empty cluster. It is a copy of the first one, unless it must have a system identifier of its own."""
        checksum = zlib.crc32((self.bin / "postgres").read_bytes())
        template = Path(os.environ["WORK"], f"empty-cluster-{checksum}")
        if template.exists() and not own_identifier:
            subprocess.run(["cp", "-a", "--sparse=always", template, self.data], check=True)
        else:
            options = ["-U", SUPERUSER, "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
            self.run_as_server("initdb", "-D", self.data, *options)
        if not template.exists() and not own_identifier:
            with tempfile.TemporaryDirectory(dir=template.parent) as staging:
                subprocess.run(["cp", "-a", "--sparse=always", self.data, staging], check=True)
                with contextlib.suppress(OSError):  # Another test was first.
                    Path(staging, "data").rename(template)
        return self.take_data(DEFAULT_SETTINGS).configure(settings or {})

    def copy_of(self, original: Server, *, standby: bool = False, settings: Settings | None = None) -> Server:
        """Fills the data directory with a base backup of a running server."""
        options = ["-d", original.conninfo(), "-c", "fast", "--no-sync", *(["-R"] if standby else [])]
        self.run_as_server("pg_basebackup", "-D", self.data, *options)
        return self.take_data(settings or {})

    def take_data(self, settings: Settings) -> Server:
        """Points whatever is in the data directory at this server's socket and port."""
        address = {"unix_socket_directories": self.directory, "port": self.port}
        return self.configure({**settings, **address, "listen_addresses": "127.0.0.1" if self.tcp else ""})

    def configure(self, settings: Settings) -> Server:
        """Appends to postgresql.conf; the next start or reload applies it."""
        with (self.data / "postgresql.conf").open("a") as file:
            for name, value in settings.items():
                quoted = str(value).replace("'", "''")
                file.write(f"{name} = '{quoted}'\n")
        return self

    def start(self) -> Server:
        program = ["-p", os.environ["IDGEN_SERVER_PROGRAM"]] if "IDGEN_SERVER_PROGRAM" in os.environ else []
        try:
            self.run_as_server("pg_ctl", "start", "-D", self.data, "-l", self.log_file, *program, env=self.clock_environment())
        except RuntimeError as error:
            raise RuntimeError(f"{error}\n{self.log()}") from None
        return self

    def stop(self, mode: str = "fast") -> Server:
        self.run_as_server("pg_ctl", "stop", "-D", self.data, "-m", mode)
        return self

    def restart(self, mode: str = "fast") -> Server:
        return self.stop(mode).start()

    def reload(self) -> None:
        """Returns once new connections see the configuration files as they are now."""
        before = self.value("SELECT pg_conf_load_time()")
        self.run_as_server("pg_ctl", "reload", "-D", self.data)
        wait_until(lambda: self.value("SELECT pg_conf_load_time()") != before, "the reload")

    def promote(self) -> None:
        self.run_as_server("pg_ctl", "promote", "-D", self.data)

    def destroy(self) -> None:
        if (self.data / "postmaster.pid").exists():
            self.run_as_server("pg_ctl", "stop", "-D", self.data, "-m", "immediate", check=False)
        shutil.rmtree(self.directory, ignore_errors=True)

    def set_clock(self, offset_seconds: float) -> None:
        """Moves a `fake_clock` server's wall clock, at once, to this far from the machine's."""
        staged = self.clock_file.with_suffix(".new")
        staged.write_text(f"{offset_seconds:+.6f}\n")
        staged.replace(self.clock_file)

    def clock_environment(self) -> dict[str, str]:
        if not self.fake_clock:
            return {}
        return {
            "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketime.so.1")[0],
            "FAKETIME_TIMESTAMP_FILE": str(self.clock_file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }

    def log(self) -> str:
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def conninfo(self, database: str = "postgres", user: str = SUPERUSER) -> str:
        return f"host={self.directory} port={self.port} dbname={database} user={user}"

    def client_environment(self, database: str = "postgres", user: str = SUPERUSER) -> dict[str, str]:
        """An environment in which psql and its relatives are this server's, and connect to it."""
        return {
            **clean_environment(),
            "PATH": f"{self.bin}:{os.environ['PATH']}",
            "PGHOST": str(self.directory),
            "PGPORT": str(self.port),
            "PGDATABASE": database,
            "PGUSER": user,
        }

    def connect(self, database: str = "postgres", user: str = SUPERUSER, **options: Any) -> psycopg.Connection[Any]:
        return psycopg.connect(self.conninfo(database, user), **{"autocommit": True, **options})

    def query(self, sql: str, parameters: Sequence[object] | None = None, **where: Any) -> list[tuple[Any, ...]]:
        """Runs a statement on a new connection. `where` is passed to connect()."""
        with self.connect(**where) as connection:
            cursor = connection.execute(sql, parameters)
            return cursor.fetchall() if cursor.description else []

    def value(self, sql: str, parameters: Sequence[object] | None = None, **where: Any) -> Any:
        return self.query(sql, parameters, **where)[0][0]

    def install(self, database: str = "postgres") -> Server:
        """Creates the extension, and first the database if it is a new one."""
        if not self.query("SELECT 1 FROM pg_database WHERE datname = %s", [database]):
            self.query(f'CREATE DATABASE "{database}"')
        self.query("CREATE EXTENSION idgen", database=database)
        return self

    def run_client(self, program: str, *arguments: object, database: str = "postgres", user: str = SUPERUSER,
                   **options: Any) -> str:
        """Runs psql, pg_dump, pgbench or another client against this server, and returns its output."""
        return self._run(program, arguments, env=self.client_environment(database, user), **options)

    def run_as_server(self, program: str, *arguments: object, env: Mapping[str, str] | None = None,
                      check: bool = True) -> str:
        prefix = [*as_server(), "env", *(f"{name}={value}" for name, value in (env or {}).items())]
        return self._run(program, arguments, check, prefix, env=clean_environment(), cwd=self.directory)

    def _run(self, program: str, arguments: Sequence[object], check: bool = True, prefix: Sequence[str] = (),
             **options: Any) -> str:
        command = [*prefix, str(self.bin / program), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        if check and done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout
