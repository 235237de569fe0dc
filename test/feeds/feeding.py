"""What the tests of feeds share."""

import pytest
from psycopg import errors
from recipes import plain_script

SNOWFLAKE = "bigint DEFAULT snowflake_nextval()"
UUID = "uuid DEFAULT uuid_v7()"
SERIAL = "bigserial"
KEYS = pytest.mark.parametrize("key", [SNOWFLAKE, UUID, SERIAL], ids=["snowflake", "uuid", "serial"])
SETTINGS = {"fsync": "off", "max_prepared_transactions": 20, "wal_level": "logical", "autovacuum": "off"}


def add_edition(server, edition, database):
    """The plain edition is installed by a role without privileges, which does not own the tables."""
    if not server.query("SELECT 1 FROM pg_roles WHERE rolname = 'installer'"):
        for role in ("installer", "owner", "writer", "reader", "stranger"):
            server.query(f"CREATE ROLE {role} LOGIN")
    server.query(f"CREATE DATABASE {database} OWNER installer")
    server.query("GRANT CREATE ON SCHEMA public TO owner", database=database)
    if edition == "plain":
        server.query(plain_script(), database=database, user="installer")
    else:
        server.install(database)


def value(connection, query, *parameters):
    return connection.execute(query, parameters or None).fetchone()[0]


def column(connection, query, *parameters):
    return [row[0] for row in connection.execute(query, parameters or None)]


def notices_of(connection):
    found = []
    connection.add_notice_handler(lambda notice: found.append(notice.message_primary))
    return found


def make_feed(owner, key=SNOWFLAKE, partitioned=False):
    """Makes the table events. If it is partitioned, kind 0 goes to events_0 and kind 1 to events_1."""
    layout = "PRIMARY KEY (id, kind)) PARTITION BY LIST (kind)" if partitioned else "PRIMARY KEY (id))"
    owner.execute(f"CREATE TABLE events (id {key}, kind integer DEFAULT 0, note text, {layout}")
    for kind in range(2 * partitioned):
        owner.execute(f"CREATE TABLE events_{kind} PARTITION OF events FOR VALUES IN ({kind})")
        owner.execute(f"GRANT INSERT ON events_{kind} TO writer")
    owner.execute("GRANT INSERT ON events TO writer; GRANT SELECT ON events TO reader")
    if key == SERIAL:
        owner.execute("GRANT USAGE ON SEQUENCE events_id_seq TO writer")
    owner.execute("SELECT idgen_create_feed('events', 'id')")


def insert(connection, *notes, table="events"):
    for note in notes:
        connection.execute(f"INSERT INTO {table} (note) VALUES (%s)", [note])


def advance(connection, table="events"):
    connection.execute("SELECT idgen_advance_horizon(%s)", [table])


def next_key(connection):
    """A key that is drawn as the column's default would draw it."""
    defaults = column(
        connection, "SELECT pg_get_expr(adbin, 0) FROM pg_attrdef WHERE (adrelid, adnum) = ('events'::regclass, 1)"
    )
    default = defaults[0] if defaults else "nextval('events_id_seq')"
    return value(connection, f"SELECT ({default})::text")


class Reader:
    """Polls as the manual says, and keeps the notes of the rows that it got."""

    def __init__(self, connection, table="events", naive=False):
        self.connection, self.table, self.naive = connection, table, naive
        self.type = value(
            connection,
            "SELECT atttypid::regtype::text FROM pg_attribute WHERE (attrelid, attname) = (%s::regclass, 'id')",
            table,
        )
        self.last, self.notes = None, []

    def poll(self):
        horizon = (
            f"idgen_horizon_{self.type}(%(table)s)"
            if self.type in ("bigint", "uuid")
            else f"idgen_horizon_text(%(table)s)::{self.type}"
        )
        conditions = [
            "true" if self.last is None else f"id > %(last)s::{self.type}",
            "true" if self.naive else f"id < {horizon}",
        ]
        query = f"SELECT e.id::text, note FROM {self.table} e WHERE {' AND '.join(conditions)} ORDER BY e.id"
        rows = self.connection.execute(query, {"table": self.table, "last": self.last}).fetchall()
        if rows:
            self.last = rows[-1][0]
        self.notes += [note for _, note in rows]
        return [note for _, note in rows]

    def read(self):
        advance(self.connection, self.table)
        return self.poll()


def assert_broken(connection, reason):
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="is broken") as raised:
        advance(connection)
    assert reason in raised.value.diag.message_detail
    assert findings(connection) == [("feed_broken", "public.events")]


def findings(connection):
    return connection.execute("SELECT code, object FROM idgen_internal.feed_findings()").fetchall()
