"""Generation through PgBouncer in transaction mode, where a client's statements meet different backends."""

import shutil
import subprocess

import pytest
from throwaway import as_server, wait_until
from witness import HOUR, Crowd

PORT = 6432


@pytest.fixture
def pooled(server):
    """Makes connections to a pool of three backends."""
    (server.directory / "users").write_text('"postgres" ""\n')
    configuration = server.directory / "pgbouncer.ini"
    configuration.write_text(f"""
[databases]
postgres = host={server.directory} port={server.port}
[pgbouncer]
unix_socket_dir = {server.directory}
listen_port = {PORT}
auth_type = trust
auth_file = {server.directory}/users
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_login_retry = 0.1
""")
    program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
    with subprocess.Popen([*as_server(), program, "-q", configuration]) as bouncer:
        try:
            wait_until((server.directory / f".s.PGSQL.{PORT}").exists, "PgBouncer's socket")
            yield lambda: server.connect(port=PORT, prepare_threshold=None)
        finally:
            bouncer.kill()


def test_eight_clients_through_clock_steps_and_a_crash(server, pooled, witness):
    with Crowd(witness, pooled) as crowd:
        crowd.wait_until_each_is("served", 10)
        server.set_clock(-HOUR)
        crowd.wait_until_each_is("refused")
        server.configure({"idgen.on_clock_regression": "continue"}).restart("immediate")
        crowd.wait_until_each_is("served", 10)


def test_currval_belongs_to_the_backend_so_it_needs_a_transaction(pooled):
    with pooled() as first, pooled() as second:
        with first.transaction():
            own = first.execute("SELECT snowflake_nextval()").fetchone()
            others = second.execute("SELECT snowflake_nextval()").fetchone()
            assert first.execute("SELECT snowflake_currval()").fetchone() == own
        wait_until(lambda: first.execute("SELECT snowflake_currval()").fetchone() == others, "another's ID")
