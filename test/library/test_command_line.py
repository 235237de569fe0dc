"""The program idgen, compared with the extension."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import pytest

PROGRAM = Path(os.environ["WORK"], "build/cli/src/cli/idgen")
# From the ULID specification's own library.
ULID, ULID_MS = "01ARYZ6S41TSV4RRFFQ69G5FAV", 1469918176385


def run(*arguments, **options):
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, timeout=120, **options)


def lines(*arguments, **options):
    done = run(*arguments, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode().splitlines()


def test_the_extension_reads_what_it_generates(connection):
    for (name,) in connection.execute("SELECT name FROM idgen_formats").fetchall():
        ids = lines("generate", name, "-n", 300)
        assert len(set(ids)) == 300
        recent = "SELECT bool_and(created_at BETWEEN now() - interval '10min' AND now()) IS NOT FALSE, count(*) "
        recent += "FROM unnest(%s::text[]) id, idgen_inspect(id, %s)"
        assert connection.execute(recent, [ids, name]).fetchone() == (True, 300), name


def test_it_reads_ids_as_the_extension_does(connection):
    ids = [id for (id,) in connection.execute("SELECT idgen_generate(name, 1) FROM idgen_formats")]
    ids += ["C232AB00-9414-11EC-B3C8-9F6BDECED846", f' "{ULID}", ', "-" * 2 + "a" * 19]
    answers = [json.loads(line) for line in lines("inspect", "--json", input="\r\n\n".join(ids).encode())]
    assert answers == [json.loads(line) for line in lines("inspect", *ids, "--json")]
    assert [answer["input"] for answer in answers] == [id.strip() for id in ids]
    for id, answer in zip(ids, answers, strict=True):
        ours = [
            (one["format"], one["created_at"] and datetime.fromisoformat(one["created_at"]), one["components"])
            for one in answer["readings"]
        ]
        assert ours == connection.execute("SELECT * FROM idgen_inspect(%s::text)", [id]).fetchall()
    drawing = connection.execute("SELECT idgen_diagram(%s::text)", [ULID]).fetchone()[0]
    assert lines("inspect", ULID) == drawing.splitlines()


def test_a_bad_id_is_reported_and_the_rest_are_read():
    done = run("inspect", "--json", "--format=ulid", input=b'no"\\\xff\x00\n' + ULID.encode())
    bad, good = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, done.stderr.decode()) == (1, f"idgen: {bad['error']}\n")
    assert (bad["input"], bad["readings"]) == ('no"\\??', [])
    assert [reading["unix_ms"] for reading in good["readings"]] == [ULID_MS]


def test_options_reach_the_ids(tmp_path):
    assert len(lines("generate")) == 1
    assert lines("generate", "-n", 0) == []
    assert int(lines("generate", "--node-id", 700)[0]) >> 12 & 1023 == 700
    assert int(lines("generate", "instagram", "--node-id=1", "--shard=77")[0]) >> 10 & 8191 == 77
    assert int(lines("generate", "smalltimeid", "--shard=3", "--shard-count=4")[0]) >> 19 & 3 == 3
    assert int(lines("generate", "epoch=2025-01-01 node=8 sequence=14", "--node-id=9")[0]) >> 14 & 255 == 9
    assert lines("generate", "typeid", "--prefix", "user")[0].startswith("user_")
    [id] = lines("generate", "mastodon", "--node-id=1", "--sole-generator", "--mark-file", tmp_path / "mark")
    assert memoryview((tmp_path / "mark").read_bytes()).cast("q")[0] >= int(id) >> 16


def test_runs_at_the_same_time_do_not_repeat_each_other():
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: lines("generate", "js53", "-n", 40_000), range(4)))
    assert len(set().union(*runs)) == 160_000


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "expected a command"),
        ("make", 'unknown command "make"'),
        ("generate uuid", 'unknown format "uuid"'),
        ("generate epoch=1704067200", "Unix milliseconds"),
        ("generate ulid xid", "one format"),
        ("generate -n", "-n needs a value"),
        ("generate -n -1", "a whole number"),
        ("generate -n 1e3", "a whole number"),
        ("generate js53 --node-id 16", "outside the range 0 to 15"),
        ("generate instagram --node-id 1", "needs a shard"),
        ("generate mastodon --node-id 1", "sole generator"),
        ("inspect --jsn 1", 'unknown option "--jsn"'),
        ("inspect -f nothing 1", "invalid format"),
    ],
)
def test_mistakes_are_named(arguments, words):
    done = run(*arguments.split())
    assert (done.returncode, done.stdout) == (2, b"")
    assert words in done.stderr.decode()


def test_it_needs_no_libpq_and_its_man_page_has_every_option():
    assert b"libpq" not in run("generate", env={"LD_DEBUG": "libs"}).stderr
    manual = Path(os.environ["ROOT"], "src/cli/idgen.1").read_text().replace("\\-", "-")
    assert set(re.findall(r"--[a-z-]+", manual)) == set(re.findall(r"--[a-z-]+", "\n".join(lines("--help"))))
