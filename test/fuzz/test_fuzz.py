"""Random binary input on a server. The run is short and seeded. For a long one with a new seed, give its seconds:

    IDGEN_FUZZ_SECONDS=600 scripts/test fuzz

IDGEN_FUZZ_SEED repeats a run. The suite slow_fuzz has the parsers of text.
"""

import itertools
import os
import random
import struct
import time

import psycopg
import pytest

SECONDS = int(os.environ.get("IDGEN_FUZZ_SECONDS", 0))
SEED = int(os.environ.get("IDGEN_FUZZ_SEED", random.randrange(1, 2**31) if SECONDS else 1))

LAYOUTS = [
    "twitter",
    "sonyflake",
    "epoch=2025-01-01 time=41 node=10 sequence=12",
    "epoch=2020-02-29T12:30:45.120Z, tick=10ms, time=39, sequence=8, datacenter=8, worker=8",
    "epoch=1288834974657 time=48 datacenter=1 worker=1 sequence=1",
]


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
