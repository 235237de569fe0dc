"""idgen_stamp_time keeps an ordinary column equal to its key's time, in both editions."""

from datetime import datetime, timezone

import psycopg
import pytest
from recipes import EDITIONS, database_with
from throwaway import SUPERUSER

# Twitter's documentation gives this ID, and its time to the second.
TWEET, TWEETED = 1050118621198921728, datetime(2018, 10, 10, 20, 19, 24, 211000, timezone.utc)


@pytest.fixture(scope="module", params=EDITIONS)
def edition(request, shared_server):
    with database_with(shared_server, request.param, "public", SUPERUSER) as name:
        yield name


@pytest.fixture
def db(shared_server, edition):
    with shared_server.connect(edition, autocommit=False) as connection:
        connection.execute("SET TimeZone = 'Asia/Kathmandu'")
        yield connection
        connection.rollback()


def stamped(db, columns="id bigint PRIMARY KEY DEFAULT idgen_snowflake(), at timestamptz", arguments="'at'"):
    db.execute(f"""CREATE TABLE t ({columns}, note json); CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON t
                   FOR EACH ROW EXECUTE FUNCTION idgen_stamp_time({arguments})""")


def value(db, sql):
    return db.execute(sql).fetchone()[0]


@pytest.mark.parametrize(
    ("key", "time"),
    [
        ("bigint DEFAULT idgen_js53()", "js53_timestamp(id)"),
        ("bigint DEFAULT idgen_snowflake('sonyflake')", "snowflake_timestamp(id, 'sonyflake')"),
        ("uuid DEFAULT uuid_v7()", "uuid_v7_timestamp(id)"),
        ("ulid DEFAULT ulid()", "ulid_timestamp(id)"),
        ("uuid DEFAULT ulid_to_uuid(ulid()::text)", "ulid_timestamp(ulid_from_uuid(id))"),
        ("varchar DEFAULT typeid('user')", "typeid_timestamp(id)"),
    ],
)
def test_the_column_gets_the_keys_time(db, key, time):
    stamped(db, f'id {key} PRIMARY KEY, at timestamptz DEFAULT now(), "Utc" timestamp(6)')
    db.execute("""CREATE TRIGGER utc BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION idgen_stamp_time('Utc');
                  INSERT INTO t (note) VALUES ('{"b": 1,  "a": 2}');
                  INSERT INTO t (at, "Utc") VALUES (NULL, now() AT TIME ZONE 'UTC')""")
    assert value(db, f"""SELECT count(*) FROM t WHERE at = {time} AND "Utc" = at AT TIME ZONE 'UTC'""") == 2
    assert value(db, "SELECT max(note::text) FROM t") == '{"b": 1,  "a": 2}'


def test_a_given_time_must_be_near(db):
    stamped(db)
    db.execute("INSERT INTO t (at) VALUES (now() - interval '59 s'), (clock_timestamp() + interval '59 s')")
    assert value(db, "SELECT count(*) FROM t WHERE at = snowflake_timestamp(id)") == 2
    assert value(db, f"INSERT INTO t VALUES ({TWEET}, '2018-10-10 20:19:24+00') RETURNING at") == TWEETED
    for statement in [
        "INSERT INTO t (at) VALUES (now() - interval '61 s')",
        "INSERT INTO t (at) VALUES (now() + interval '2 min')",
        f"INSERT INTO t VALUES ({TWEET + 1}, now())",
        "INSERT INTO t VALUES (7, NULL)",
        "UPDATE t SET at = '2001-01-01'",
        f"UPDATE t SET id = idgen_snowflake() WHERE id = {TWEET}",
    ]:
        with pytest.raises(psycopg.errors.CheckViolation) as refusal, db.transaction():
            db.execute(statement)
        assert "snowflake_at" in refusal.value.diag.message_hint


def test_old_rows_keep_a_time_that_their_key_lacks(db):
    stamped(db, "id bigint DEFAULT idgen_snowflake(), at timestamptz", "'at', 'id'")
    db.execute(f"""ALTER TABLE t DISABLE TRIGGER stamp;
                   INSERT INTO t VALUES (NULL, '2018-10-10 20:19:24.2119+00'), (7, '2018-10-10 20:19:24.2119+00'),
                                        ({TWEET}, '2018-10-10 20:19:24.2119+00');
                   ALTER TABLE t ENABLE TRIGGER stamp; UPDATE t SET note = '1'""")
    assert value(db, "SELECT array_agg(to_char(at, 'US') ORDER BY id) FROM t") == ["211900", "211000", "211900"]


def test_a_new_default_is_followed(db):
    stamped(db)
    db.execute("INSERT INTO t DEFAULT VALUES; ALTER TABLE t ALTER id SET DEFAULT idgen_snowflake('discord')")
    assert value(db, "INSERT INTO t DEFAULT VALUES RETURNING at = snowflake_timestamp(id, 'discord')")


@pytest.mark.parametrize(
    ("columns", "arguments", "message"),
    [
        ("id bigint PRIMARY KEY DEFAULT idgen_snowflake(), at date", "'at'", "has type date"),
        ("id bigint PRIMARY KEY DEFAULT idgen_snowflake()", "'at'", "does not exist"),
        ("id bigint DEFAULT idgen_snowflake(), at timestamptz", "'at'", "no primary key"),
        ("id bigint DEFAULT idgen_snowflake(), at timestamptz", "'at', 'key'", "no column key"),
        ("id bigserial PRIMARY KEY, at timestamptz", "'at'", "cannot tell"),
        ("id uuid PRIMARY KEY DEFAULT gen_random_uuid(), at timestamptz", "'at'", "cannot tell"),
        ("id bigint PRIMARY KEY DEFAULT idgen_snowflake(), at timestamptz", "", "in this way"),
    ],
)
def test_a_wrong_trigger_says_why(db, columns, arguments, message):
    stamped(db, columns, arguments)
    with pytest.raises(psycopg.Error, match=message):
        db.execute("INSERT INTO t DEFAULT VALUES")
