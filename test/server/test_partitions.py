"""idgen_create_partitions and idgen_partitions."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import psycopg
import pytest


def utc(*fields):
    return datetime(*fields, tzinfo=timezone.utc)


def create(connection, arguments, table="t"):
    query = f"SELECT partition::text, from_time, to_time FROM idgen_create_partitions(%s, {arguments})"
    return connection.execute(query, [table]).fetchall()


def listing(connection, format="snowflake"):
    return connection.execute("SELECT partition::text, from_time, to_time FROM idgen_partitions('t', %s)", [format]).fetchall()


def table(connection, key="bigint"):
    connection.execute(f"CREATE TABLE t (id {key} PRIMARY KEY) PARTITION BY RANGE (id)")


KEYS = [
    ("snowflake", "bigint", "snowflake_make(x, 1023, 4095)"),
    ("sonyflake", "bigint", "snowflake_make(x, 9, 9, 'sonyflake')"),
    ("epoch=2020-01-01 node=4", "bigint", "snowflake_make(x, 9, 9, 'epoch=2020-01-01 node=4')"),
    ("js53", "bigint", "snowflake_make(x, 9, 9, 'js53')"),
    ("instagram", "bigint", "instagram_make(x, 8191, 1023)"),
    ("smalltimeid", "bigint", "smalltimeid_random(x)"),
    ("uuid_v7", "uuid", "uuid_v7_at(x)"),
    ("uuid_v7", 'text COLLATE "C"', "uuid_v7_at(x)"),
    ("ulid", "ulid", "ulid_at(x)"),
    ("ulid", "uuid", "ulid_at(x)"),
    ("ulid", "bytea", "ulid_at(x)"),
    ("ulid", 'char(26) COLLATE "C"', "ulid_at(x)"),
    ("objectid", "objectid", "objectid_at(x)"),
    ("timeid", "timeid", "timeid_at(x)"),
    ("snowcrystal", "snowcrystal", "snowcrystal_make(x, 4095, 'ff:ff:ff:ff:ff:ff')"),
    ("tsid", "bigint", "snowflake_make(x, 9, 9, 'tsid')"),
    ("ksuid", 'text COLLATE "C"', "ksuid_at(x)"),
    ("xid", 'varchar(20) COLLATE "C"', "xid_at(x)"),
    ("typeid", 'text COLLATE "C"', "typeid_make('api_key', uuid_v7_at(x))"),
]


def test_rows_land_in_the_partition_of_their_time(connection):
    for format, key, make in KEYS:
        table(connection, key)
        prefix = ", prefix => 'api_key'" if format == "typeid" else ""
        made = create(connection, f"'{format}', '2026-01-15', '2026-02-02', 'month'{prefix}")
        assert made == [("t_p2026_01", utc(2026, 1, 1), utc(2026, 2, 1)), ("t_p2026_02", utc(2026, 2, 1), utc(2026, 3, 1))]
        assert listing(connection, format) == made
        assert create(connection, f"'{format}', '2026-01-15', '2026-02-02', 'month'{prefix}") == made
        landed = connection.execute(
            f"INSERT INTO t SELECT {make} FROM unnest(%s::timestamptz[]) x RETURNING tableoid::regclass::text",
            [["2026-01-01", "2026-01-31 23:59:59.999999", "2026-02-01", "2026-02-28 23:59:59.999999"]],
        ).fetchall()
        assert landed == [("t_p2026_01",)] * 2 + [("t_p2026_02",)] * 2, (format, key)
        connection.execute("DROP TABLE t")


@pytest.mark.parametrize("step", ["'day'", "' Day '", "'1 day'", "interval '1 day'", "interval '24 hours'"])
def test_days_follow_the_local_calendar(connection, step):
    table(connection)
    connection.execute("SET IntervalStyle = iso_8601; SET timezone = 'Asia/Tokyo'")
    # Berlin moves from +01 to +02 on 29 March 2026.
    assert create(connection, f"'snowflake', '2026-03-28 12:00Z', '2026-03-29 22:00Z', {step}, 'Europe/Berlin'") == [
        ("t_p2026_03_28", utc(2026, 3, 27, 23), utc(2026, 3, 28, 23)),
        ("t_p2026_03_29", utc(2026, 3, 28, 23), utc(2026, 3, 29, 22)),
    ]


def test_a_repeated_hour_gets_two_partitions(connection):
    table(connection)
    made = create(connection, "'snowflake', '2026-10-24 23:10Z', '2026-10-25 02:10Z', 'hour', 'Europe/Berlin'")
    assert [name[-5:] for name, _, _ in made] == ["25_01", "25_02", "_02_2", "25_03"]
    assert [start for _, start, _ in made] == [utc(2026, 10, 24, 23) + timedelta(hours=n) for n in range(4)]


def test_only_the_gaps_are_filled_when_the_step_changes(connection):
    table(connection)
    create(connection, "'snowflake', '2026-01-10', '2026-01-11', 'day'")
    create(connection, "'snowflake', '2026-06-01', '2026-06-02', 'day'")
    assert create(connection, "'snowflake', '2026-01-01', '2026-02-01', 'month'") == [
        ("t_p2026_01", utc(2026, 1, 1), utc(2026, 1, 10)),
        ("t_p2026_01_10", utc(2026, 1, 10), utc(2026, 1, 11)),
        ("t_p2026_01_2", utc(2026, 1, 11), utc(2026, 2, 1)),
    ]
    assert len(listing(connection)) == 4


def test_open_ends_defaults_and_serial_keys_have_no_time(connection):
    table(connection)
    connection.execute("""
        CREATE TABLE other PARTITION OF t DEFAULT;
        CREATE TABLE serials PARTITION OF t FOR VALUES FROM (1000) TO (2000);
        CREATE TABLE future PARTITION OF t FOR VALUES FROM (snowflake_from_timestamp('2027-01-01')) TO (MAXVALUE)""")
    assert listing(connection) == [("serials", None, None), ("future", utc(2027, 1, 1), None), ("other", None, None)]
    connection.execute("""
        DROP TABLE other, serials;
        CREATE TABLE old PARTITION OF t FOR VALUES FROM (MINVALUE) TO (snowflake_make('2026-12-10', 1, 1))""")
    cut_over = utc(2026, 12, 10, 0, 0, 0, 1000)
    assert listing(connection)[0] == ("old", None, cut_over)
    connection.execute("INSERT INTO t VALUES (42)")
    assert create(connection, "'snowflake', '2026-11-01', '2027-02-01', 'month'") == [
        ("old", None, None),
        ("t_p2026_12", utc(2026, 12, 10), utc(2027, 1, 1)),
        ("future", utc(2027, 1, 1), None),
    ]


def test_the_first_partitions_after_an_epoch_are_not_taken_for_serial_keys(connection):
    table(connection)
    made = create(connection, "'js53', '2025-01-01', '2025-01-01 02:00', 'hour'")
    assert [start for _, start, _ in made] == [utc(2025, 1, 1), utc(2025, 1, 1, 1)]


def test_odd_names_in_any_schema_with_the_callers_rights(shared_server, connection, database):
    name = '"My Schema"."Order ""Lines"" %s ' + "é" * 22 + '"'
    connection.execute(f"""
        DROP EXTENSION idgen; CREATE SCHEMA "Id %s"; CREATE EXTENSION idgen SCHEMA "Id %s";
        CREATE ROLE {database}_owner LOGIN; CREATE ROLE {database}_other LOGIN;
        CREATE SCHEMA "My Schema" AUTHORIZATION {database}_owner;
        GRANT USAGE ON SCHEMA "Id %s", "My Schema" TO PUBLIC;
        CREATE DOMAIN key AS "Id %s".ulid;
        CREATE TABLE {name} ("The Id" key) PARTITION BY RANGE ("The Id");
        ALTER TABLE {name} OWNER TO {database}_owner""")
    call = f"""SELECT partition::text FROM "Id %s".idgen_create_partitions('{name}', 'ulid', '2026-01-01', '2026-01-02', 'day')"""
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        shared_server.query(call, database=database, user=f"{database}_other")
    made = shared_server.query(call, database=database, user=f"{database}_owner")
    assert made == [('"My Schema"."Order ""Lines"" %s ' + "é" * 17 + '_p2026_01_01"',)]


def test_concurrent_calls_make_each_partition_once(shared_server, connection, database):
    table(connection)
    call = "SELECT partition::text FROM idgen_create_partitions('t', 'snowflake', '2026-01-01', '2026-01-11', 'day')"
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: shared_server.query(call, database=database), range(4)))
    assert results == [[(f"t_p2026_01_{day:02}",) for day in range(1, 11)]] * 4


def test_what_cannot_work_is_refused(connection):
    span = "'2026-01-01', '2026-02-01'"
    for key, arguments, code, message in [
        ('text COLLATE "C"', f"'timeid', {span}, 'day'", "22023", "does not sort by time"),
        ('text COLLATE "C"', f"'snowcrystal', {span}, 'day'", "22023", "does not sort by time"),
        ('text COLLATE "C"', f"'snowflake', {span}, 'day'", "22023", "does not sort by time"),
        ('text COLLATE "und-x-icu"', f"'ulid', {span}, 'day'", "22023", "under its collation"),
        ('text COLLATE "C"', f"'typeid', {span}, 'day'", "22023", "needs a prefix"),
        ("uuid", f"'uuid_v4', {span}, 'day'", "22023", "no time boundaries"),
        ("integer", f"'snowflake', {span}, 'day'", "22023", "cannot hold"),
        ("bigint", f"'ulid', {span}, 'day'", "22023", "cannot hold"),
        ("bigint", f"'snowflak', {span}, 'day'", "22023", "unknown ID format"),
        ("bigint", f"'snowflake', {span}, interval '30 days'", "22023", "invalid partition step"),
        ("bigint", f"'snowflake', {span}, 'fortnight'", "22023", "invalid partition step"),
        ("bigint", f"'snowflake', {span}, 'day', 'Nowhere'", "22023", "time zone"),
        ("bigint", f"'snowflake', {span}, NULL", "22023", "is NULL"),
        ("bigint", "'snowflake', '2026-02-01', '2026-01-01', 'day'", "22023", "must lie before"),
        ("bigint", "'snowflake', '2026-01-01', '2036-01-01', 'hour'", "22023", "more than 10000"),
        ("bigint", "'snowflake', '2026-01-01', 'infinity', 'day'", "22008", "does not lie within"),
        ("bigint", "'js53', '2024-01-01', '2026-01-01', 'month'", "22008", "does not lie within"),
    ]:
        if "icu" in key and not connection.execute("SELECT to_regcollation('\"und-x-icu\"')").fetchone()[0]:
            continue
        table(connection, key)
        with pytest.raises(psycopg.Error, match=message) as error:
            create(connection, arguments)
        assert error.value.sqlstate == code, arguments
        connection.execute("DROP TABLE t")
    connection.execute("CREATE TABLE t (id bigint) PARTITION BY HASH (id)")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="not partitioned by the range"):
        listing(connection)
