"""Fuzzing: libFuzzer over the core's parsers, and random binary input on a server.

Both are short and seeded. For a long run with a new seed, give the seconds for each of its three parts:

    IDGEN_FUZZ_SECONDS=600 scripts/test fuzz

IDGEN_FUZZ_SEED repeats a run. A long run keeps its corpus in $WORK/build/fuzz, beside any input that failed.
"""

import itertools
import os
import random
import struct
import subprocess
import time
from pathlib import Path

import psycopg
import pytest

BUILD = Path(os.environ["WORK"], "build", "fuzz")
SECONDS = int(os.environ.get("IDGEN_FUZZ_SECONDS", 0))
SEED = int(os.environ.get("IDGEN_FUZZ_SEED", random.randrange(1, 2**31) if SECONDS else 1))

LAYOUTS = [
    "twitter",
    "sonyflake",
    "epoch=2025-01-01 time=41 node=10 sequence=12",
    "epoch=2020-02-29T12:30:45.120Z, tick=10ms, time=39, sequence=8, datacenter=8, worker=8",
    "epoch=1288834974657 time=48 datacenter=1 worker=1 sequence=1",
]
SAMPLES = [
    *LAYOUTS,
    *(f"4503599627370\n{layout}" for layout in LAYOUTS),
    "1748722046063489066",
    "9223372036854775807\ninstagram",
    "1,748,722,046,063,489,066",
    "1.74872E+18",
    "0x609c2cf98dc9fa21",
    "1234567890123456\nsmalltimeid",
    "urn:uuid:017f22e2-79b0-7cc3-98c4-dc0c0c07398f",
    "{C232AB00-9414-11EC-B3C8-9F6BDECED846}\nuuid_v1",
    "1ec9414c232a6b00b3c89f6bdeced846",
    "919108f7-52d1-4320-9bac-f847db4148a8\nuuid",
    "01ARZ3NDEKTSV4RRFFQ69G5FAV",
    "7ZZZZZZZZZZZZZZZZZZZZZZZZZ\ntypeid",
    'ObjectId("507f1f77bcf86cd799439011")',
    "507f1f77bcf86cd799439011",
    "000PwXk3Qa00Gc5tR2mZ",
    "ffffffffffffffffffffffffffffff\nsnowcrystal",
    "YJws-Y3J-iEAAAAAAAAAAA",
    "api_key_01h455vb4pex5vsknk084sn02q",
    "0ujtsYcgvSTl8PAuAdqWYSMnLOv",
    "aWgEPTl1tmebfsQzFP4bxwgy80V",
    "9m4e2mr0ui3e8a215n4g",
    "V1StGXR8_Z5jdHi6B-myT",
    "V1StGXR8\nnanoid",
    "“1748722046063489066”\u00a0",
    "https://x.com/a/status/1748722046063489066/photo/1?s=20",
    "discord.com/channels/@me/1/175928847299117063",
    "<@!175928847299117063>",
    '{"_id": {"$oid": "507f1f77bcf86cd799439011"}, "user_id": 1,234}',
    "usr_01ARZ3NDEKTSV4RRFFQ69G5FAV",
    "AX8i4nmwfMOYxNwMDAc5jw==",
    "0AWE5HZP3SKTK\ntsid",
    "08:00:2b:01:02:03",
    "0800.2b01.0203",
    "2024-02-29T23:59:59.999Z",
    "2024-01-20 15:00+00:00",
]


@pytest.mark.parametrize("target, runs", [("codecs", 40_000), ("inspect", 2000)])
def test_parsers_under_libfuzzer(tmp_path, target, runs):
    corpus = BUILD / f"corpus-{target}" if SECONDS else tmp_path
    corpus.mkdir(exist_ok=True)
    for number, sample in enumerate(SAMPLES):
        (corpus / f"sample-{number}").write_text(sample, encoding="utf-8")
    length = f"-max_total_time={SECONDS}" if SECONDS else f"-runs={runs}"
    command = [BUILD / "parsers", f"-seed={SEED}", length, "-max_len=160", "-reload=0", "-print_funcs=0",
               f"-artifact_prefix={BUILD}/"]
    done = subprocess.run([*command, f"--{target}", corpus], capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Done" in done.stderr, f"seed {SEED}\n{done.stderr[-6000:]}"


def rounds():
    deadline = time.monotonic() + SECONDS / 5
    return itertools.takewhile(lambda n: n < 300 or time.monotonic() < deadline, itertools.count())


def copy_in(connection, value):
    """Passes bytes to the binary input of the table's one column, and returns them as its binary output."""
    with connection.transaction(force_rollback=True), connection.cursor() as cursor:
        with cursor.copy("COPY target FROM STDIN (FORMAT binary)") as copy:
            copy.write(b"PGCOPY\n\xff\r\n\0" + struct.pack("!iihi", 0, 0, 1, len(value)) + value + b"\xff\xff")
        cursor.execute("SELECT value, value::text FROM target", binary=True)
        return bytes(cursor.pgresult.get_value(0, 0)), cursor.pgresult.get_value(0, 1).decode()


def read_text(connection, type_name, text):
    return connection.execute(f"SELECT {type_name}_send(%s::text::{type_name})", [text]).fetchone()[0]


@pytest.mark.parametrize("type_name, size", [("ulid", 16), ("objectid", 12), ("snowcrystal", 15), ("timeid", 16)])
def test_binary_input_takes_exactly_the_raw_bytes(connection, type_name, size):
    connection.execute(f"CREATE TEMP TABLE target (value {type_name})")
    chance = random.Random(SEED)
    for _ in rounds():
        length = chance.choice([size, size, size - 1, size + 1, 0, chance.randrange(64), chance.randrange(20_000)])
        value = chance.choice([chance.randbytes(length), chance.randbytes(length), b"\0" * length, b"\xff" * length])
        if length == size:
            sent, text = copy_in(connection, value)
            assert sent == value == read_text(connection, type_name, text), f"seed {SEED}"
        else:
            with pytest.raises(psycopg.errors.InvalidBinaryRepresentation):
                copy_in(connection, value)


def mutated(chance, text):
    value = bytearray(text.encode())
    for _ in range(chance.randrange(4)):
        start = chance.randrange(len(value) + 1)
        piece = chance.choice([b"", chance.randbytes(1), b"%d" % chance.randrange(70), b" ", b"=", b"\0", "é".encode()])
        value[start:start + chance.randrange(3)] = piece
    return bytes(value)


def test_binary_input_of_a_layout_is_its_text_input(connection):
    connection.execute("CREATE TEMP TABLE target (value snowflake_layout)")
    chance = random.Random(SEED)
    outcomes = set()
    for _ in rounds():
        value = mutated(chance, chance.choice(LAYOUTS)) if chance.random() < 0.9 else chance.randbytes(16)
        try:
            sent, text = copy_in(connection, value)
        except psycopg.DataError as error:
            outcomes.add(error.sqlstate)
        else:
            outcomes.add("read")
            assert sent == text.encode() == read_text(connection, "snowflake_layout", value.decode()), f"seed {SEED}"
            assert copy_in(connection, sent) == (sent, text)
    assert outcomes == {"read", "22P02", "22021"}, f"seed {SEED}"
