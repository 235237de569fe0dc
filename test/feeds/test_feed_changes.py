"""What happens to a feed when its table changes."""

import pytest
from feeding import (
    KEYS,
    SERIAL,
    Reader,
    advance,
    assert_broken,
    column,
    findings,
    insert,
    make_feed,
    next_key,
    notices_of,
    value,
)
from psycopg import errors

OBJECTS = """SELECT (SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_proc), (SELECT count(*) FROM pg_trigger),
                    (SELECT count(*) FROM idgen_internal.feed_advances)"""


@KEYS
def test_renames_and_truncation(owner, connect, connection, key):
    make_feed(owner, key)
    reader, writer = Reader(connect("reader")), connect("writer")
    stale = next_key(owner)
    insert(writer, "a")
    assert reader.read() == ["a"]
    connection.execute('CREATE SCHEMA "Odd One" AUTHORIZATION owner; GRANT USAGE ON SCHEMA "Odd One" TO reader, writer')
    reader.table = '"Odd One"."New"'
    owner.execute(f"""
        TRUNCATE events {"" if key == SERIAL else "RESTART IDENTITY"};
        ALTER TABLE events RENAME TO "New"; ALTER TABLE "New" SET SCHEMA "Odd One";
        ALTER TABLE {reader.table} RENAME id TO "I d" """)
    insert(writer, "b", table=reader.table)
    with pytest.raises(errors.CheckViolation):
        writer.execute(f"INSERT INTO {reader.table} VALUES (%s)", [stale])
    advance(owner, reader.table)
    owner.execute(f'ALTER TABLE {reader.table} RENAME "I d" TO id')
    assert reader.poll() == ["b"]


def test_creating_and_dropping_can_be_repeated_and_leave_nothing(owner, connection, edition):
    before = connection.execute(OBJECTS).fetchall()
    make_feed(owner, SERIAL, partitioned=True)
    with_feed, warnings = connection.execute(OBJECTS).fetchall(), notices_of(owner)
    owner.execute("SELECT idgen_create_feed('events', 'id'), idgen_create_feed('events')")
    assert (connection.execute(OBJECTS).fetchall(), warnings) == (with_feed, [])
    assert value(owner, "SELECT pg_get_serial_sequence('events', 'id')") == "public.events_id_seq"
    owner.execute("SELECT idgen_drop_feed('events'), idgen_drop_feed('events'); INSERT INTO events VALUES (-1)")
    assert (
        column(
            owner,
            """SELECT tgname FROM pg_trigger WHERE tgname ~ 'feed'
               UNION SELECT relname FROM pg_class WHERE relname ~ 'fence'""",
        )
        == []
    )
    owner.execute("SELECT idgen_create_feed('events', 'id'); DROP TABLE events")
    assert (findings(connection), column(connection, "SELECT id FROM idgen_internal.readable_advances")) == ([], [])
    if edition == "plain":  # It has no event trigger, so any later call cleans up.
        owner.execute("CREATE TABLE other (); SELECT idgen_drop_feed('other'); DROP TABLE other")
    assert connection.execute(OBJECTS).fetchall() == before
    if edition == "extension":
        make_feed(owner)
        connection.execute("DROP SCHEMA public CASCADE")


def test_a_broken_feed_stays_so_until_its_owner_acts(owner, connect):
    reader = connect("reader")
    for cause, cure, reason in [
        ("TRUNCATE events RESTART IDENTITY", "SELECT setval('events_id_seq', 100)", "gone back"),
        ("ALTER SEQUENCE events_id_seq CACHE 5", "ALTER SEQUENCE events_id_seq CACHE 1", "default"),
        ("ALTER TABLE events ALTER id SET DEFAULT snowflake_nextval()", "SELECT", "default"),
        ("ALTER TABLE events DISABLE TRIGGER USER; ALTER TABLE events ENABLE TRIGGER USER", "SELECT", "triggers"),
        ("CREATE TABLE child () INHERITS (events)", "DROP TABLE child", "triggers"),
        ("SELECT setval(oid, 0) FROM pg_class WHERE relname ~ '^idgen_floor'", "SELECT", "sequences"),
    ]:
        make_feed(owner, SERIAL)
        insert(owner, "a", "b")
        advance(reader)
        owner.execute(cause)
        assert_broken(reader, reason)
        insert(owner, "c")
        owner.execute(cure)
        assert_broken(reader, reason)
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="is broken"):
            Reader(reader).poll()
        warnings = notices_of(owner)
        owner.execute("SELECT idgen_create_feed('events')")
        assert (Reader(reader).read()[-1], warnings) == (
            "c",
            ["the feed of table public.events was broken, and starts anew"],
        )
        owner.execute("DROP TABLE events")


def test_a_restarted_sequence_that_passes_the_horizon_between_two_advances(owner):
    make_feed(owner, SERIAL)
    insert(owner, "a", "b")
    advance(owner)
    owner.execute("TRUNCATE events RESTART IDENTITY")
    insert(owner, "c", "d", "e")
    assert_broken(owner, "gone back")


@KEYS
def test_a_filled_table_is_attached(owner, connect, key):
    make_feed(owner, key, partitioned=True)
    reader = connect("reader")
    owner.execute(
        "CREATE TABLE filled (LIKE events INCLUDING DEFAULTS); INSERT INTO filled (kind, note) VALUES (2, 'early')"
    )
    insert(owner, "a")
    advance(reader)
    owner.execute("ALTER TABLE events ATTACH PARTITION filled FOR VALUES IN (2)")
    for _ in range(2):
        assert_broken(reader, "was attached with rows")
        insert(owner, "b")
    owner.execute("SELECT idgen_create_feed('events')")
    assert Reader(reader).read() == ["early", "a", "b", "b"]


def test_keys_in_the_future_from_the_start_get_a_warning(owner):
    owner.execute("CREATE TABLE events (id uuid PRIMARY KEY DEFAULT uuid_v7(), note text)")
    owner.execute("INSERT INTO events VALUES ('ffffffff-0000-4000-8000-000000000000', 'random')")
    warnings = notices_of(owner)
    owner.execute("SELECT idgen_create_feed('events')")
    insert(owner, "a")
    assert (Reader(owner).read(), warnings) == (
        ["a"],
        ["table public.events has keys that lie ahead of their generator"],
    )
