"""Feeds through crashes, failovers, steps of the clock, restores and replication."""

import time

import pytest
from feeding import (
    SERIAL,
    SETTINGS,
    SNOWFLAKE,
    UUID,
    Reader,
    add_edition,
    advance,
    assert_broken,
    column,
    findings,
    insert,
    make_feed,
    value,
)
from psycopg import errors
from throwaway import wait_until

TABLES = {"snowflakes": SNOWFLAKE, "uuids": UUID, "serials": SERIAL}


@pytest.fixture
def server(blank_server, edition):
    server = blank_server(fake_clock=True).create(SETTINGS).start()
    add_edition(server, edition, "db")
    return server


class Feeds:
    """A feed for each kind of key, with a reader that can move to another server."""

    def __init__(self, owner):
        self.readers = {}
        for table, key in TABLES.items():
            make_feed(owner, key)
            owner.execute(f"ALTER TABLE events RENAME TO {table}")
            self.readers[table] = Reader(owner, table)

    def insert(self, connection, note):
        for table in self.readers:
            insert(connection, note, table=table)

    def read(self, server, database="db"):
        with server.connect(database, "reader") as connection:
            for reader in self.readers.values():
                reader.connection = connection
            first, *others = [reader.read() for reader in self.readers.values()]
        assert all(other == first for other in others), (first, others)
        return first


def test_a_prepared_writer_outlives_a_crash_and_a_failover(server, blank_server):
    standby = blank_server().copy_of(server, standby=True).start()
    server.configure({"synchronous_standby_names": "*"}).reload()
    with server.connect("db", "owner") as owner:
        feeds = Feeds(owner)
        feeds.insert(owner, "a")
        assert feeds.read(server) == ["a"]
        owner.execute("BEGIN")
        feeds.insert(owner, "prepared")
        owner.execute("PREPARE TRANSACTION 'p'")
        feeds.insert(owner, "b")
        assert feeds.read(server) == feeds.read(server) == []
    server.restart("immediate")
    with server.connect("db", "writer") as writer:
        feeds.insert(writer, "c")
    assert feeds.read(server) == feeds.read(server) == []
    server.stop("immediate")
    standby.promote()
    with standby.connect("db", "owner") as owner:
        feeds.insert(owner, "d")
        assert feeds.read(standby) == feeds.read(standby) == []
        owner.execute("COMMIT PREPARED 'p'")
    assert feeds.read(standby) == ["prepared", "b", "c", "d"]


def test_steps_of_the_clock_and_changes_of_node(server, edition):
    with server.connect("db", "owner") as owner, server.connect("db") as admin:
        feeds = Feeds(owner)
        for node in (9, 2, 5):
            admin.execute(f"SELECT idgen_set_node({node})" if edition == "plain" else f"SET idgen.node_id = {node}")
            feeds.insert(admin, str(node))
            assert feeds.read(server) == [str(node)]

        server.set_clock(30)
        feeds.insert(owner, "ahead")
        assert feeds.read(server) == ["ahead"]
        server.set_clock(0)
        uuids = feeds.readers.pop("uuids")
        with server.connect("db", "writer") as writer, pytest.raises(errors.CheckViolation, match="clock is behind"):
            insert(writer, "refused", table="uuids")
        for note in ("behind", "still behind"):
            feeds.insert(owner, note)
            assert feeds.read(server) == [note]
        feeds.readers["uuids"] = uuids
        assert feeds.read(server) == []
        server.set_clock(31)
        feeds.insert(owner, "again")
        assert feeds.read(server) == ["again"]

        if edition == "extension":  # Its UUIDs go on rising through a small step.
            server.set_clock(25)
            feeds.insert(owner, "small step")
            assert feeds.read(server) == ["small step"]

        # Nothing shows a reset but the horizon, or a key, that lies in the future.
        server.set_clock(40)
        for advances in (True, False):
            make_feed(owner)
            server.set_clock(3600)
            insert(owner, "future")
            if advances:
                advance(owner)
            server.set_clock(50)
            admin.execute("SELECT idgen_reset_clock()")
            for _ in range(2):
                with pytest.raises(errors.ObjectNotInPrerequisiteState, match="is broken"):
                    advance(owner)
                insert(owner, "after")
            owner.execute("SELECT idgen_create_feed('events')")
            assert Reader(owner).read() == ["after", "after"]
            owner.execute("DROP TABLE events")

        make_feed(owner)
        with (
            server.connect("db", "writer") as writer,
            server.connect("db", "stranger") as stranger,
            server.connect("db", "reader") as reader,
        ):
            writer.execute("BEGIN")
            insert(writer, "slow")
            advance(reader)
            assert findings(admin) == []
            server.set_clock(200)
            for asker in (admin, reader):
                assert findings(asker) == [("feed_stalled", "public.events")]
                assert any(
                    f"process {writer.info.backend_pid}," in problem
                    for problem in value(asker, "SELECT problems FROM idgen_health()")
                )
            assert findings(stranger) == []
            writer.execute("PREPARE TRANSACTION 'forgotten'")
            server.set_clock(400)
            assert "prepared transaction 'forgotten'" in value(
                reader, "SELECT problem FROM idgen_internal.feed_findings()"
            )


def test_a_dump_is_restored_on_a_server_whose_clock_is_behind(server, edition):
    with server.connect("db", "owner") as owner:
        feeds = Feeds(owner)
        began = time.time()
        feeds.insert(owner, "a")
        assert feeds.read(server) == ["a"]
        feeds.insert(owner, "b")
        make_feed(owner, partitioned=True)
        insert(owner, "partitioned")
        make_broken = """CREATE TABLE broken (id bigserial PRIMARY KEY); SELECT idgen_create_feed('broken');
                         INSERT INTO broken VALUES (DEFAULT)"""
        owner.execute(make_broken)
        advance(owner, "broken")
        owner.execute("TRUNCATE broken RESTART IDENTITY; INSERT INTO broken VALUES (DEFAULT), (DEFAULT)")
    for database, options in {"whole": [], "empty": ["--schema-only"]}.items():
        server.query(f"CREATE DATABASE {database} OWNER installer")
        server.run_client(
            "psql",
            "-1",
            "-v",
            "ON_ERROR_STOP=1",
            input=server.run_client("pg_dump", *options, database="db"),
            database=database,
        )
    server.set_clock(began - 20 - time.time())
    server.restart()

    with server.connect("whole", "owner") as owner:
        with pytest.raises(errors.CheckViolation, match="clock is behind"):
            insert(owner, "refused", table="uuids")
        insert(owner, "behind", table="events_0")
        assert Reader(owner).read() == ["partitioned", "behind"]
        server.set_clock(2)
        feeds.insert(owner, "c")
        assert feeds.read(server, "whole") == ["b", "c"]
        assert findings(owner) == [("feed_broken", "public.broken")]
    with server.connect("empty", "owner") as owner:
        insert(owner, "a")
        assert Reader(owner).read() == ["a"]


def test_rows_that_arrive_by_logical_replication_break_the_feed(shared_server, database, owner, connection):
    make_feed(owner, SERIAL)
    source = f"{database}_source"
    shared_server.query(f"CREATE DATABASE {source}")
    with shared_server.connect(source) as publisher:
        publisher.execute(
            "CREATE TABLE events (id bigint PRIMARY KEY, note text); CREATE PUBLICATION p FOR TABLE events"
        )
        publisher.execute(f"SELECT pg_create_logical_replication_slot('{source}', 'pgoutput')")
        connection.execute(f"""CREATE SUBSCRIPTION s CONNECTION '{shared_server.conninfo(source)}' PUBLICATION p
                               WITH (create_slot = false, slot_name = {source}, copy_data = false)""")
        try:
            publisher.execute("INSERT INTO events VALUES (-1, 'replicated')")
            wait_until(lambda: column(owner, "SELECT note FROM events"), "the row")
        finally:
            connection.execute("DROP SUBSCRIPTION s")
    assert_broken(owner, "logical replication")
