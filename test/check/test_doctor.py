"""idgen doctor, on real servers of both editions."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest
from recipes import ROOT, install
from throwaway import clean_environment

PROGRAM = Path(os.environ["WORK"], "build/cli/src/cli/idgen")


def run(*arguments):
    command = [PROGRAM, "doctor", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env=clean_environment())


def report(*arguments):
    done = run("--json", *arguments)
    answer = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (0 if answer["ok"] else 1, "")
    return answer


def codes(part):
    return [(finding["code"], finding["severity"]) for finding in part["findings"]]


def with_plain_edition(server, database, node):
    server.query(f"CREATE DATABASE {database}")
    install(server, database, "plain", '"my ids"')
    server.query(f'SELECT "my ids".idgen_set_node({node})', database=database)
    return server.conninfo(database)


def test_nodes_are_compared_among_those_that_could_give_the_same_ids(new_server, blank_server):
    server = new_server({"idgen.node_id": 3}).install("second")
    standby = blank_server().copy_of(server, standby=True).start()
    sound = [server.conninfo(), server.conninfo("second"), standby.conninfo(), with_plain_edition(server, "four", 4)]
    answer = report(*sound)
    assert answer["ok"]
    assert codes(answer) == []
    assert [(s["edition"], s["standby"], s["nodes"][0]["node_id"]) for s in answer["servers"]] == [
        ("extension", False, 3),
        ("extension", False, 3),
        ("extension", True, 3),
        ("plain", False, 4),
    ]

    answer = report(sound[3], with_plain_edition(server, "four_again", 4), sound[0])
    assert codes(answer) == [("node_shared", "failure")]
    assert answer["findings"][0]["object"].count("dbname=four") == 2

    standby.promote()
    done = run(*sound)
    assert done.returncode == 1
    assert "failure node_shared: these databases all have node 3" in done.stdout


def test_clocks_are_compared(new_server):
    first, second = new_server({"idgen.node_id": 1}), new_server({"idgen.node_id": 2}, fake_clock=True)
    for offset, expected in [(0, []), (20, [("clocks_differ", "warning")]), (90, [("clocks_differ", "failure")])]:
        second.set_clock(offset)
        answer = report(first.conninfo(), second.conninfo())
        assert codes(answer) == expected
        assert answer["servers"][1]["clock_offset_ms"] / 1000 == pytest.approx(offset, abs=5)


def test_each_servers_check_is_shown(shared_server, database, connection):
    connection.execute("""
        CREATE TABLE users (id bigint PRIMARY KEY DEFAULT js53_nextval());
        CREATE TABLE "p\x1bö\nsts" (author int REFERENCES users)""")
    answer = report(shared_server.conninfo(database))
    assert not answer["ok"]
    cursor = connection.execute("SELECT * FROM idgen_check()")
    names = [column.name for column in cursor.description]
    assert answer["servers"][0]["findings"] == [dict(zip(names, row, strict=True)) for row in cursor]
    assert 'failure reference_too_narrow: public."p ö sts".author' in run(shared_server.conninfo(database)).stdout


def test_an_earlier_release_is_compared_too(new_server):
    server = new_server({"idgen.node_id": 37})
    server.query("CREATE DATABASE old")
    released = subprocess.check_output(["git", "-C", ROOT, "show", f"{os.environ['RELEASE_1_1']}:sql/idgen_sql.sql"])
    server.query(released, database="old")
    server.query("SELECT idgen_set_node(37)", database="old")
    answer = report(server.conninfo(), server.conninfo("old"))
    assert codes(answer) == [("node_shared", "failure"), ("releases_differ", "warning")]
    # Its health says that it ignores the server's setting.
    assert codes(answer["servers"][1]) == [("health", "warning"), ("update_pending", "warning")]


def test_a_silent_server_fails_alone(shared_server, tmp_path):
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(str(tmp_path / ".s.PGSQL.5432"))
        silent.listen()
        answer = report("--timeout", "3", f"host={tmp_path}", shared_server.conninfo("template1"))
    assert [codes(server) for server in answer["servers"]] == [
        [("unreachable", "failure")],
        [("not_installed", "failure")],
    ]


@pytest.mark.parametrize(
    "conninfo",
    [
        "host={0} password=hunter2",
        "host={0} password=my hunter2",
        "host={0} user= password=hunter2",
        "host={0} dbname='postgres://me:hunter2@db'",
        "host={0} pasword=hunter2",
        "postgres://me:hunter2@/shop?host={0}",
        "postgres://me:my@hunter2@/shop?host={0}",
        "postgres://me:hunter2/x@/shop?host={0}",
        "postgres://me:12/hunter2@/shop?host={0}",
        "postgres://me:hunter2%@/shop?host={0}",
        "postgres:///shop?host={0}&password=hunter2",
        "mysql://me:hunter2@db",
        "--password=hunter2",
    ],
)
def test_no_password_is_printed(shared_server, conninfo):
    for options in ([], ["--json"]):
        done = run(*options, conninfo.format(shared_server.directory))
        assert done.returncode in (1, 2)
        assert "hunter2" not in done.stdout + done.stderr


def test_mistakes_in_the_arguments():
    for arguments in ([], ["shop"], ["--timeout", "0", "dbname=shop"]):
        done = run(*arguments)
        assert (done.returncode, done.stdout) == (2, "")
