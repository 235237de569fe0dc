"""Programs that lease their node through the library, beside servers that do."""

import contextlib
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from fleet import Registry, next_id, node_of, paused, time_of
from throwaway import clean_environment, wait_until

BUILD = Path(os.environ["WORK"], "build")
CLI = BUILD / "cli/src/cli/idgen"


class Program:
    def __init__(self, conninfo, term=600_000, wait=60_000, node=None, env=None):
        arguments = [conninfo, term, wait, *([] if node is None else [node])]
        self.process = subprocess.Popen(
            [BUILD / "lessee", *map(str, arguments)],
            env={**clean_environment(), **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, command):
        print(command, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def batch(self):
        answer = self.ask("batch")
        assert answer.startswith("ids "), answer
        return sorted(map(int, answer.split()[1:]))

    def await_answer(self, command, start):
        return wait_until(lambda: (answer := self.ask(command)).startswith(start) and answer, start)

    def end(self):
        return self.process.communicate(timeout=60)[0]


@pytest.fixture
def program():
    started = []
    yield lambda *arguments, **options: started.append(Program(*arguments, **options)) or started[-1]
    for one in started:
        one.process.kill()
        one.process.wait()


@pytest.fixture
def clock(blank_server):
    """A Server that never starts, for its clock file and the environment that reads it."""
    return blank_server(fake_clock=True)


def span_end(registry, node):
    return registry.query("SELECT span_ceiling FROM idgen_lease_records WHERE node_id = %s", [node])[0][0]


def test_programs_and_a_server_share_a_registry(fleet, registry, program):
    assert node_of(next_id(fleet.holder(registry))) == 1
    first = program(registry.conninfo)
    ids = first.batch()
    assert {node_of(id) for id in ids} == {2}
    assert len(set(ids)) == 50
    killed = program(registry.conninfo)
    assert node_of(killed.batch()[0]) == 3
    killed.process.kill()

    assert first.ask("fork") == "refused"
    assert registry.states() == {1: "held", 2: "held", 3: "held"}
    ids += first.batch()
    first.end()
    assert registry.states() == {1: "held", 2: "returned", 3: "held"}
    assert time_of(ids[-1]) <= (end := span_end(registry, 2)) <= time_of(ids[-1]) + 1000

    restarted = program(registry.conninfo)
    id = restarted.batch()[0]
    assert (node_of(id), time_of(id) > end) == (2, True)
    assert restarted.ask("release") == ""
    assert registry.states()[2] == "returned"
    assert restarted.ask("batch") == "temporary the node lease was released"


def test_a_leased_and_a_fixed_generator_on_one_node_take_turns(registry, program):
    ids = list(map(int, program(registry.conninfo, node=7).ask("mixed").split()))
    assert {node_of(id) for id in ids} == {7} and len(ids) == 4000 and ids == sorted(set(ids))


def test_a_program_outlasts_the_registry_until_its_lease_ends(registry, program, clock):
    environment = clock.clock_environment()
    # The usual libfaketime now and then gives the real time to one of two threads.
    environment["LD_PRELOAD"] = environment["LD_PRELOAD"].replace("libfaketime.", "libfaketimeMT.")
    holder = program(registry.conninfo, env=environment)
    assert holder.ask("status") == "healthy"
    end = span_end(registry, 1)
    registry.server.stop("immediate")
    clock.set_clock(400)
    holder.await_answer("status", "warning the lease of node ID 1 is not being renewed")
    assert time_of(holder.batch()[-1]) <= end

    clock.set_clock(700)
    assert holder.ask("batch").startswith("temporary the lease of node ID 1 ended at")
    assert holder.ask("status").startswith("failing")
    assert len(holder.ask("ulid")) == 26
    registry.server.start()
    holder.await_answer("status", "healthy")
    assert node_of(holder.batch()[0]) == 1

    clock.set_clock(0)
    assert holder.ask("batch").startswith("temporary the clock is")
    assert holder.ask("status").startswith("failing the clock is")


def test_a_program_that_is_paused_past_its_lease_moves_to_another_node(registry, program):
    sleeper = program(registry.conninfo, term=2000)
    before = sleeper.await_answer("snowflake", tuple("123456789"))
    with paused(sleeper.process.pid):
        heir = program(registry.conninfo, node=1)
        assert time_of(heir.batch()[0]) > time_of(int(before))
    after = sleeper.await_answer("snowflake", tuple("123456789"))
    assert (node_of(int(before)), node_of(int(after))) == (1, 2)


def test_a_program_says_why_it_has_no_lease(registry, program):
    holder = program(registry.conninfo, node=15)
    assert holder.ask("js53").startswith("permanent the leased node ID 15 is too wide")
    assert holder.ask("mastodon").startswith("permanent format mastodon has no node field")
    rival = program(registry.conninfo, node=15, wait=0)
    assert 'node ID 15 is held by "lessee (' in rival.await_answer("batch", "temporary no node lease is held: the reg")
    assert program(registry.conninfo, node=15, wait=100).end().startswith("no node lease is held")
    holder.end()
    rival.await_answer("batch", "ids")

    for conninfo in ("password hunter2", "", "postgres://me:a@hunter2@localhost", "postgres://me:hunter2/a@localhost"):
        assert program(conninfo).end() == "the registry's address is not a valid connection string\n"
    assert "outside the range 1000 to" in program(registry.conninfo, term=999).end()


def test_a_warning_from_the_registry_does_not_spoil_a_renewal(registry, program):
    registry.query("""
        CREATE FUNCTION complain() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE WARNING ''busy''; RETURN NULL; END';
        CREATE TRIGGER complain AFTER INSERT OR UPDATE ON idgen_lease_records EXECUTE FUNCTION complain()""")
    assert program(registry.conninfo).ask("status") == "healthy"
    assert "WARNING:  busy" in registry.server.log()


@contextlib.contextmanager
def silent_listener(address, port):
    with socket.socket() as listener:
        listener.bind((address, port))
        listener.listen()
        yield listener.getsockname()[1]


def test_silent_hosts_from_a_service_file_or_a_name_are_passed_over(fleet, program, tmp_path):
    registry = Registry(fleet.server(tcp=True).start())
    port = registry.server.port
    with silent_listener("127.0.0.1", 0) as silent_port, silent_listener("127.0.0.2", port):
        (tmp_path / "services").write_text(f"[ids]\nhost=127.0.0.1,127.0.0.1\nport={silent_port},{port}\n")
        (tmp_path / "hosts").write_text("127.0.0.2 registry.test\n127.0.0.1 registry.test\n")
        resolver = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTS": str(tmp_path / "hosts")}
        holders = [
            program("service=ids dbname=postgres user=lessee", wait=0, env={"PGSERVICEFILE": tmp_path / "services"}),
            program(f"host=registry.test port={port} dbname=postgres user=lessee", wait=0, env=resolver),
        ]
        for holder in holders:
            holder.await_answer("status", "healthy")
    assert registry.states() == {1: "held", 2: "held"}


def test_the_command_line_leases_a_node_that_fits_and_returns_it(registry):
    command = [CLI, "generate", "js53", "--registry", registry.conninfo, "-n"]
    [id] = subprocess.check_output([*command, "1"]).split()
    assert int(id) >> 8 & 15 == 1
    with subprocess.Popen([*command, str(10**12)], stdout=subprocess.PIPE) as endless:
        assert int(endless.stdout.readline()) > int(id)
        endless.stdout.close()
    assert (endless.returncode, registry.states()) == (0, {1: "returned"})


def test_the_command_line_returns_its_lease_at_a_signal_even_while_it_waits(registry):
    def start(conninfo):
        # The tests may have been started with signals ignored.
        command = ["env", "--default-signal", CLI, "generate", "--registry", conninfo, "--node-id=7", "-n", "9" * 12]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def interrupt(run, number):
        run.send_signal(number)
        assert (run.wait(60), run.stderr.read()) == (-number, b"")

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        with start(registry.conninfo) as unread:
            assert node_of(int(unread.stdout.readline())) == 7
            interrupt(unread, number)
        assert registry.states() == {7: "returned"}

    silent = socket.create_server(("127.0.0.1", 0))
    with silent, start(f"host=127.0.0.1 port={silent.getsockname()[1]}") as waiting, silent.accept()[0]:
        interrupt(waiting, signal.SIGINT)
