"""Cost per call."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from measure import Bench, Row, calls_query, seconds

# The Instagram scheme as it is usually written: a sequence and clock_timestamp() in PL/pgSQL.
SETUP = """
CREATE SEQUENCE plain;
CREATE SEQUENCE cached CACHE 1000;
CREATE FUNCTION clock_only() RETURNS bigint AS '{work}/clock_only.so', 'idgen_clock_only' LANGUAGE c;
CREATE FUNCTION clock_only_uuid() RETURNS uuid AS '{work}/clock_only.so', 'idgen_clock_only_uuid' LANGUAGE c;
CREATE FUNCTION clock_and_counter() RETURNS bigint AS '{work}/clock_only.so', 'idgen_clock_and_counter' LANGUAGE c;
CREATE FUNCTION clock_and_counter_uuid() RETURNS uuid AS '{work}/clock_only.so', 'idgen_clock_and_counter_uuid' LANGUAGE c;
CREATE FUNCTION plpgsql_id(shard int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    counter bigint;
    ms bigint;
BEGIN
    SELECT nextval('plain') % 1024 INTO counter;
    SELECT floor(extract(epoch FROM clock_timestamp()) * 1000) INTO ms;
    RETURN ((ms - 1314220021721) << 23) | (shard << 10) | counter;
END $$;
"""

CLOCK = "a C function that reads the clock"
CLOCK_UUID = "a C function that reads the clock and returns a uuid"
COUNTER = "a C function that also adds to an atomic counter"
COUNTER_UUID = "the same, with an atomic counter"
PEERS = {
    "`gen_random_uuid()`": ("gen_random_uuid()", 400_000),
    "`uuidv7()`": ("uuidv7()", 400_000),
    "`nextval`": ("nextval('plain')", 1_500_000),
    "`nextval` with `CACHE 1000`": ("nextval('cached')", 3_000_000),
    "PL/pgSQL": ("plpgsql_id(i % 2000)", 80_000),
    CLOCK: ("clock_only()", 3_000_000),
    CLOCK_UUID: ("clock_only_uuid()", 3_000_000),
    COUNTER: ("clock_and_counter()", 3_000_000),
    COUNTER_UUID: ("clock_and_counter_uuid()", 3_000_000),
}
MASTODON = "snowflake_nextval('mastodon')"


def comparisons(version: int) -> Iterator[tuple[str, str, float | None]]:
    for generator in ("uuid_v7()", "ulid()"):
        yield generator, "`gen_random_uuid()`", 8
        if version >= 18:
            yield generator, "`uuidv7()`", 8
        yield generator, CLOCK_UUID, 1 / 1.05
        yield generator, COUNTER_UUID, None
    yield "snowflake_nextval()", "`nextval`", None
    yield MASTODON, CLOCK, 1 / 1.05
    yield MASTODON, COUNTER, None
    yield MASTODON, "`nextval`", 4 if version >= 18 else 3
    yield MASTODON, "`nextval` with `CACHE 1000`", 1
    yield "instagram_id(i % 2000)", "PL/pgSQL", 30 if version >= 18 else 20
    yield "smalltimeid()", "`nextval`", None
    yield "snowcrystal()", "`nextval`", None
    for generator in ("objectid()", "timeid()", "typeid('user')", "xid_id()", "nanoid()"):
        yield generator, "`gen_random_uuid()`", 4
    yield "ksuid()", "`gen_random_uuid()`", None


def run(bench: Bench) -> Iterator[Row]:
    with bench.server() as server, server.connect() as connection:
        connection.execute(SETUP.format(work=os.environ["WORK"]))

        def nanoseconds(expression: str, calls: int) -> float:
            return seconds(connection, calls_query(expression, bench.size(calls))) * 1e9 / bench.size(calls)

        # Many short rounds of each pair, so that both meet the machine at the same speed.
        for ours, peer, target in comparisons(int(os.environ["PG_VERSION"])):
            expression, calls = PEERS[peer]
            samples = bench.alternate({ours: partial(nanoseconds, ours, 150_000),
                                       peer: partial(nanoseconds, expression, calls // 20)}, rounds=41)
            yield Row(f"`{ours}`", "ns", samples[ours], peer, samples[peer], target=target)
        yield Row("the query's own loop, which every figure includes", "ns", [nanoseconds("i", 3_000_000)])

        def streamed(expression: str, ids: int) -> float:
            return seconds(connection, f"SELECT count(*) FROM (SELECT {expression}) s") * 1e9 / ids

        ids = bench.size(400_000)
        samples = bench.alternate({
            "ours": partial(streamed, f"idgen_generate('uuid_v4', {ids})", ids),
            "peer": partial(nanoseconds, *PEERS["`gen_random_uuid()`"]),
        })
        yield Row("`idgen_generate('uuid_v4', n)`", "ns", samples["ours"], "`gen_random_uuid()`", samples["peer"], target=4)
