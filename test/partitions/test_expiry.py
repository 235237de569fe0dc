"""idgen_expire, and the guards of both ways to expire rows. Today is 2026-06-10, and the time is shortly after noon."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors
from throwaway import wait_until

SNOWFLAKE = "bigint DEFAULT snowflake_nextval()"


def value(connection, query):
    return connection.execute(query).fetchone()[0]


def notices_of(connection):
    found = []
    connection.add_notice_handler(
        lambda notice: found.append(f"{notice.message_primary} {notice.message_hint or ''}".strip())
    )
    return found


def fill(connection, days, key="snowflake_make(t, 1, 1)"):
    """Adds a row for 06:00 of each of these days before today."""
    connection.execute(
        f"""INSERT INTO t (id, age) SELECT {key}, age
            FROM unnest(%s::integer[]) age,
                LATERAL (SELECT timestamptz '2026-06-10 06:00Z' - age * interval '1 day') s (t)""",
        [list(days)],
    )


def ages(connection):
    return value(connection, "SELECT ARRAY(SELECT age FROM t WHERE age IS NOT NULL ORDER BY age)")


def table(connection, key=SNOWFLAKE, days=None):
    """With days, it has a partition for each of that many up to today."""
    connection.execute(
        f"CREATE TABLE t (id {key} PRIMARY KEY, age integer) {'PARTITION BY RANGE (id)' if days else ''}"
    )
    if days:
        connection.execute(
            f"SELECT idgen_create_partitions('t', NULL, now() - interval '{days - 1} days', now() + '1 hour', 'day')"
        )


@contextlib.contextmanager
def clock_of(server):
    """Gives a function that sets the server's clock to a number of days from now."""
    offset = float(server.clock_file.read_text())
    try:
        yield lambda days: server.set_clock(offset + days * 86400)
    finally:
        server.set_clock(offset)


def test_every_kind_of_key_expires_by_its_own_format(connection, edition):
    kinds = [
        (SNOWFLAKE, "snowflake_make(t, 1, 1)", ["-1", "0", "7", "1099511627775"]),
        ("bigint DEFAULT js53_nextval()", "js53_make(t, 1, 1)", ["7"]),
        ("bigint DEFAULT snowflake_nextval('discord')", "snowflake_make(t, 1, 1, 'discord')", []),
        (
            "uuid DEFAULT uuid_v7()",
            "uuid_v7_at(t)",
            ["00000000-0000-4000-8000-000000000000", "01900000-0000-7000-0000-000000000000"],
        ),
        ("varchar(36) DEFAULT uuid_v7()", "uuid_v7_at(t)", ["01", "01900000-0000-4000-8000-000000000000"]),
        ("ulid DEFAULT ulid()", "ulid_at(t)", []),
        ("text DEFAULT ulid()", "ulid_at(t)", ["0001", "01234567-89ab-4def-8123-456789abcdef", "legacy"]),
        ("text DEFAULT typeid('a_b')", "typeid_at(t, 'a_b')", ["a_b_01", "a_b_01000000000000000000000000"]),
    ]
    if edition == "extension":
        kinds += [
            ("objectid DEFAULT objectid()", "objectid_at(t)", []),
            ("text DEFAULT ksuid()", "ksuid_at(t)", ["1"]),
            ("text DEFAULT xid_id()", "xid_at(t)", ["a"]),
            ("bytea DEFAULT ulid()::bytea", "ulid_at(t)::bytea", ["\\x0101"]),
        ]
    notices = notices_of(connection)
    for key, make, undated in kinds:
        table(connection, key)
        fill(connection, range(10), make)
        for old in undated:
            connection.execute("INSERT INTO t VALUES (%s)", [old], prepare=False)
        notices.clear()
        connection.execute("CALL idgen_expire('t', '5 days', 2)")
        assert (ages(connection), value(connection, "SELECT count(*) - count(age) FROM t")) == (
            [0, 1, 2, 3, 4],
            len(undated),
        ), key
        assert notices[-1].startswith("deleted 5 rows of table t from before 2026-06-05 12:"), key
        assert notices[0].startswith(
            f"{len(undated)} rows of table public.t stay" if undated else "deleted 2 rows so far"
        ), key
        connection.execute("DROP TABLE t")


def test_the_hint_for_serial_keys_deletes_them_and_no_others(connection):
    table(connection)
    fill(connection, [0])
    connection.execute("INSERT INTO t SELECT generate_series(1, 1000)")
    notices = notices_of(connection)
    connection.execute("CALL idgen_expire('t', '90 days')")
    assert value(connection, "SELECT count(*) FROM t") == 1001
    assert connection.execute(notices[0].split("by number: ")[1].rstrip(".")).rowcount == 1000


def test_a_dry_run_and_bad_arguments_delete_nothing(connection):
    table(connection, days=10)
    fill(connection, range(10))
    notices = notices_of(connection)
    connection.execute("CALL idgen_expire('t', '7 days', dry_run => true)")
    connection.execute("CALL idgen_maintain_partitions('t', 'day', '0', '7 days', 'report')")
    assert [notice.split(";")[0].split(" from ")[0] for notice in notices] == [
        "would delete 3 rows of table public.t",
        "partition public.t_p2026_06_01 would expire",
        "partition public.t_p2026_06_02 would expire",
    ]
    connection.execute("CREATE TABLE serials (id bigserial PRIMARY KEY, random uuid DEFAULT gen_random_uuid())")
    for arguments, message in [
        ("'t', '90'", "less than an hour"),
        ("'t', '3 m'", "less than an hour"),
        ("'t', '-1 day', force => true", "negative"),
        ("'t', NULL", "is NULL"),
        ("'t', '1 day', 0", "not positive"),
        ("'t', '1 day', id_column => 'age'", "cannot tell the time"),
        ("'serials', '1 day'", "cannot tell the time"),
        ("'serials', '1 day', id_column => 'random'", "cannot tell the time"),
    ]:
        with pytest.raises(errors.InvalidParameterValue, match=message):
            connection.execute(f"CALL idgen_expire({arguments})")
    assert ages(connection) == list(range(10))
    connection.execute("CALL idgen_expire('t', '7 days')")
    assert ages(connection) == list(range(7))
    connection.execute("CALL idgen_expire('t', '90', force => true)")
    assert ages(connection) == []


def test_an_interrupted_call_keeps_its_batches_and_the_next_goes_on(shared_server, database, connection):
    table(connection)
    fill(connection, range(20))
    with ThreadPoolExecutor(1) as pool, shared_server.connect(database) as job, connection.transaction():
        connection.execute("SELECT FROM t WHERE age = 12 FOR UPDATE")
        call = pool.submit(job.execute, "CALL idgen_expire('t', '10 days', 3)")
        wait_until(lambda: value(connection, "SELECT count(*) FROM pg_locks WHERE NOT granted"), "the call to wait")
        job.cancel()
        assert isinstance(call.exception(), errors.QueryCanceled)
    assert ages(connection) == list(range(14))
    with connection.transaction(force_rollback=True):
        connection.execute("CALL idgen_expire('t', '10 days', 3)")
        assert ages(connection) == list(range(10))
    assert ages(connection) == list(range(14))


@pytest.mark.parametrize("index", ["CREATE INDEX ON t (id)", "SELECT"], ids=["indexed", "unindexed"])
def test_a_column_that_repeats_its_keys(connection, index):
    connection.execute(f"""
        CREATE TABLE t (id {SNOWFLAKE}, age integer); {index}; CREATE TABLE log (age integer);
        CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN INSERT INTO log VALUES (OLD.age); RETURN OLD; END';
        CREATE TRIGGER log AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION log()""")
    fill(connection, [0, 1, 2, 3] * 5)
    connection.execute("CALL idgen_expire('t', '2 days', 2, 'id')")
    assert (ages(connection), value(connection, "SELECT count(*) FROM log")) == ([0] * 5 + [1] * 5, 10)


@pytest.mark.parametrize("keep", ["90", "3 m", "23 hours"])
def test_a_typo_in_keep_makes_the_new_partitions_and_expires_none(connection, keep):
    table(connection, days=3)
    with pytest.raises(errors.InvalidParameterValue, match="less than both one step and one day"):
        connection.execute(f"CALL idgen_maintain_partitions('t', 'day', '1 day', '{keep}', 'drop')")
    assert value(connection, "SELECT count(*) FROM idgen_partitions('t')") == 4


CALLS = pytest.mark.parametrize(
    "call",
    ["CALL idgen_expire('t', '5 days')", "CALL idgen_maintain_partitions('t', 'day', '0', '5 days', 'drop')"],
    ids=["rows", "partitions"],
)


@CALLS
@pytest.mark.parametrize("days", [1, 5])
def test_a_clock_that_jumped_expires_nothing(shared_server, connection, call, days):
    table(connection, "uuid DEFAULT uuid_v7()", days=days)
    fill(connection, range(days), "uuid_v7_at(t)")
    with clock_of(shared_server) as set_clock:
        for jump in (8, 365):
            set_clock(jump)
            for _ in range(2):
                with pytest.raises(errors.ObjectNotInPrerequisiteState, match="clock may have jumped"):
                    connection.execute(call)
                connection.execute("SELECT idgen_create_partitions('t', NULL, now(), now() + '1 hour', 'day')")
                connection.execute("INSERT INTO t SELECT uuid_v7_at(now()) FROM generate_series(1, 3)")
            connection.execute("DELETE FROM t WHERE age IS NULL")
    assert ages(connection) == list(range(days))


@CALLS
def test_a_table_that_has_gone_quiet_expires_step_by_step(shared_server, connection, call):
    table(connection, days=4)
    fill(connection, range(4))
    left = []
    with clock_of(shared_server) as set_clock:
        for day in range(1, 7):
            set_clock(day)
            connection.execute(call)
            left.append(len(ages(connection)))
    assert left == ([4, 3, 2, 1, 0, 0] if "expire" in call else [4, 4, 3, 2, 1, 0])


@pytest.mark.parametrize(
    "layout",
    [
        "tiktok",
        "frostflake",
        "yitter",
        "epoch=2020-01-01 time=52 node=1 sequence=10",
        "epoch=2026-01-01 tick=1s time=42 node=1 sequence=10",
    ],
)
def test_partitions_follow_layouts_of_seconds_and_of_52_bits(connection, layout):
    connection.execute("CREATE TABLE t (id bigint PRIMARY KEY, age integer) PARTITION BY RANGE (id)")
    connection.execute(
        "CREATE TABLE serials PARTITION OF t FOR VALUES FROM (1024000) TO (2048000); INSERT INTO t VALUES (1024001)"
    )
    connection.execute("SELECT idgen_create_partitions('t', %s, '2026-06-07', '2026-06-11', 'day')", [layout])
    fill(connection, range(4), f"snowflake_make(t, 1, 1, '{layout}')")
    connection.execute(f"CALL idgen_maintain_partitions('t', 'day', '1 day', '2 days', 'drop', '{layout}')")
    starts = f"SELECT array_agg(from_time::date::text) FROM idgen_partitions('t', '{layout}')"
    assert (ages(connection), value(connection, starts)) == (
        [0, 1, 2],
        [None, "2026-06-08", "2026-06-09", "2026-06-10", "2026-06-11"],
    )
