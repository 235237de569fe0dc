"""What the plain-SQL edition's generators give, and what they refuse."""

import collections
import uuid

import pytest
from plain_edition import OWNER, value
from psycopg import errors


def test_limits_of_this_edition_are_errors(plain):
    with pytest.raises(errors.FeatureNotSupported):
        plain.execute("SELECT snowflake_nextval('time=41 node=0 sequence=17')")
    with pytest.raises(errors.InvalidTextRepresentation):
        plain.execute("SELECT '01arz3ndektsv4rrffq69g5fav'::ulid")
    plain.execute("SET idgen.shard_id = 9000")
    with pytest.raises(errors.InvalidParameterValue):
        plain.execute("SELECT instagram_id()")
    plain.execute("SET idgen.shard_id = 8191")
    assert plain.execute("SELECT instagram_shard(instagram_id())").fetchone() == (8191,)


@pytest.mark.parametrize("bytes_of", ["uuid_v7()", "ulid_to_uuid(ulid())", "(typeid_parse(typeid('a'))).uuid"])
def test_wide_ids_follow_the_clock_and_every_random_bit_is_fair(plain, bytes_of):
    rows = plain.execute(f"""
        SELECT extract(epoch FROM clock_timestamp()) * 1000, {bytes_of}, extract(epoch FROM clock_timestamp()) * 1000
        FROM generate_series(1, 2000)""").fetchall()
    is_ulid = "ulid" in bytes_of
    for before, id, after in rows:
        fraction, steps = (id.int >> 70 & 1023, 1024) if is_ulid else (id.int >> 64 & 4095, 4096)
        assert int(before * steps) <= (id.int >> 80) * steps + fraction <= int(after * steps)
        assert is_ulid or (id.version, id.variant) == (7, uuid.RFC_4122)
    for bit in range(70 if is_ulid else 62):
        assert 850 < sum(id.int >> bit & 1 for _, id, _ in rows) < 1150, bit


def test_wide_ids_and_decoders_run_in_parallel_workers(plain):
    plain.execute("""
        CREATE TABLE t WITH (parallel_workers = 2) AS SELECT generate_series(1, 2000) AS n;
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET parallel_leader_participation = off""")
    query = "SELECT count(uuid_v7()), count(ulid()), count(typeid('a')), count(snowflake_parse(n)) FROM t"
    gather = plain.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}").fetchone()[0][0]["Plan"]["Plans"][0]
    assert gather["Workers Launched"] > 0 and gather["Plans"][0]["Partial Mode"] == "Partial"
    assert plain.execute(query).fetchone() == (2000,) * 4


def test_low_bits_are_even_at_a_low_rate_and_no_id_is_a_boundary(plain):
    plain.execute("SELECT idgen_set_node(0)")
    rows = plain.execute("""
        SELECT snowflake_nextval(), snowflake_nextval(), js53_nextval(), instagram_id(0), pg_sleep(0.001)
        FROM generate_series(1, 1280)""").fetchall()
    for ids, size in zip(zip(*rows, strict=True), (4096, 4096, 256, 1024), strict=False):
        assert all(id % size != 0 for id in ids)
        assert size / 5 < max(id % size for id in ids) < size / 4 + 8
        counts = collections.Counter(id % 64 for id in ids)
        assert len(counts) == 64 and max(counts.values()) < 55


def test_a_tick_after_a_busy_one_has_the_whole_sequence(plain):
    plain.execute("""
        SELECT idgen_set_node(1), idgen_set_clock_policy('continue'), idgen_advance_clock(now() + interval '1 hour')""")
    sequences = plain.execute("SELECT array_agg(id % 4096) FROM snowflake_batch(3 * 4096) id").fetchone()[0]
    second_tick = sequences.index(4095) + 1
    assert sequences[second_tick : second_tick + 4097] == [*range(4096), 0]


@pytest.mark.parametrize("generator", ["uuid_v7()", "ulid()", "typeid('a')"])
def test_later_wide_ids_of_a_connection_are_larger(plain, generator):
    ids = [id for (id,) in plain.execute(f"SELECT {generator} FROM generate_series(1, 20000)")]
    assert ids == sorted(ids)


def test_two_databases_without_a_node_rarely_meet_in_the_same_ticks(shared_server, plain, plain_template, new_database):
    """Both count on from one mark, so they open exactly the same ticks."""
    mark = value(plain, "SELECT now() + interval '20 s'")
    query = """
        SELECT array_agg(instagram_id(5) + 0 * extract(year FROM idgen_advance_clock(%s + n * interval '10 ms'))::int)
        FROM generate_series(1, 150) n"""
    ours = value(plain, query, [mark])
    theirs = shared_server.value(query, [mark], database=new_database(plain_template), user=OWNER)
    assert [id >> 23 for id in ours[1:]] == [id >> 23 for id in theirs[1:]]
    assert len(set(ours) & set(theirs)) < 7
