"""idgen_internal.default_generator: which generator a column's default calls."""

import psycopg
import pytest

NOTHING_KNOWN = ("other", None, None, None, None, ["format", "shard", "shard_count", "prefix"])

SCHEMA = """
    CREATE DOMAIN user_id AS text COLLATE "C" DEFAULT typeid('user');
    CREATE DOMAIN admin_id AS user_id;
    CREATE FUNCTION post_id() RETURNS bigint RETURN instagram_id(7);
    CREATE FUNCTION reply_id() RETURNS bigint RETURN post_id();
    CREATE FUNCTION snowflake_id() RETURNS bigint LANGUAGE sql AS 'SELECT snowflake_nextval()';
    CREATE FUNCTION typeid(integer) RETURNS text RETURN typeid('hidden');
    CREATE FUNCTION loop_id() RETURNS bigint RETURN 1;
    CREATE OR REPLACE FUNCTION loop_id() RETURNS bigint RETURN loop_id();
    CREATE FUNCTION trap() RETURNS integer IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RAISE ''was run''; END';
    CREATE FUNCTION next_id(OUT id bigint, shard integer, "The Name" text DEFAULT '') LANGUAGE sql AS 'SELECT 1';
"""

DEFAULTS = {
    "bigint": ("none", None, None, None, None, []),
    "serial": ("sequence", None, None, None, None, []),
    "bigint GENERATED ALWAYS AS IDENTITY": ("identity", None, None, None, None, []),
    "bigint DEFAULT snowflake_nextval()": ("idgen", "snowflake", None, None, None, []),
    "bigint DEFAULT snowflake_nextval('twitter')": ("idgen", "snowflake", None, None, None, []),
    "bigint DEFAULT snowflake_nextval(layout => 'PGEDGE'::text)": ("idgen", "pgedge", None, None, None, []),
    "bigint DEFAULT snowflake_nextval(current_setting('app.layout'))": ("idgen", None, None, None, None, ["format"]),
    "bigint DEFAULT instagram_id()": ("idgen", "instagram", None, None, None, []),
    "bigint DEFAULT instagram_id(3077)": ("idgen", "instagram", 3077, None, None, []),
    "bigint DEFAULT instagram_id(3 + 4)": ("idgen", "instagram", None, None, None, ["shard"]),
    "bigint DEFAULT instagram_id(trap())": ("idgen", "instagram", None, None, None, ["shard"]),
    "bigint DEFAULT instagram_id(NULL)": ("idgen", "instagram", None, None, None, ["shard"]),
    "bigint DEFAULT smalltimeid(shard_count => 8, shard => 3)": ("idgen", "smalltimeid", 3, 8, None, []),
    "bigint DEFAULT post_id()": ("idgen", "instagram", 7, None, None, []),
    "bigint DEFAULT reply_id()": ("idgen", "instagram", 7, None, None, []),
    "varchar(40) DEFAULT typeid('api_key')::varchar(40)": ("idgen", "typeid", None, None, "api_key", []),
    "text DEFAULT typeid()": ("idgen", "typeid", None, None, "", []),
    "text DEFAULT typeid('users'::varchar(4))": ("idgen", "typeid", None, None, None, ["prefix"]),
    "user_id": ("idgen", "typeid", None, None, "user", []),
    "admin_id": ("idgen", "typeid", None, None, "user", []),
    "user_id DEFAULT typeid('guest')": ("idgen", "typeid", None, None, "guest", []),
    "uuid DEFAULT ulid()": ("idgen", "ulid", None, None, None, []),
    "uuid DEFAULT ulid_to_uuid(ulid()::text)": ("idgen", "ulid", None, None, None, []),
    "uuid DEFAULT gen_random_uuid()": ("builtin", "uuid_v4", None, None, None, []),
    "bigint DEFAULT 5": NOTHING_KNOWN,
    "bigint DEFAULT snowflake_nextval() / 2": NOTHING_KNOWN,
    "bigint DEFAULT abs(snowflake_nextval())": NOTHING_KNOWN,
    "bigint DEFAULT snowflake_id()": NOTHING_KNOWN,
    "bigint DEFAULT loop_id()": NOTHING_KNOWN,
    "bigint GENERATED ALWAYS AS (other + 1) STORED": NOTHING_KNOWN,
    "text DEFAULT typeid(1)": NOTHING_KNOWN,
    "text DEFAULT 'x' || ulid()::text": NOTHING_KNOWN,
    "text DEFAULT 'ulid()'": NOTHING_KNOWN,
}


def read(connection, column, fields="kind, format, shard, shard_count, prefix, unknown"):
    with connection.transaction(force_rollback=True):
        connection.execute(f"CREATE TABLE t (other bigint, id {column})")
        return connection.execute(f"SELECT {fields} FROM idgen_internal.default_generator('t', 'id')").fetchone()


@pytest.mark.parametrize("edition", ["extension"])
@pytest.mark.parametrize("schema", ["public", '"Id 1"'])
def test_a_default_is_read_or_called_unknown(connection, schema):
    connection.execute(f"""DROP EXTENSION idgen; CREATE SCHEMA "Id 1"; CREATE EXTENSION idgen SCHEMA {schema};
                           SET search_path = {schema}; {SCHEMA}""")
    assert {column: read(connection, column) for column in DEFAULTS} == DEFAULTS


@pytest.mark.parametrize("edition", ["plain"])
def test_the_plain_edition_reads_the_defaults_that_it_has_alike(connection):
    connection.execute(SCHEMA)
    shared = {column: facts for column, facts in DEFAULTS.items() if "smalltimeid" not in column}
    del shared["uuid DEFAULT ulid()"]
    assert {column: read(connection, column) for column in shared} == shared


def test_the_arguments_of_other_functions_come_in_declared_order(connection):
    connection.execute(SCHEMA)
    for call, arguments in [
        ("next_id(5)", ["5", None]),
        ("""next_id("The Name" => 'it''s (1', shard => -2)""", ["-2", "it's (1"]),
        ("next_id(trap())", None),
    ]:
        found = read(connection, f"bigint DEFAULT {call}", "function_id::text, arguments")
        assert found == ("next_id(integer,text)", arguments)


def test_an_adopted_epoch_is_part_of_the_format(connection):
    # 1314220021721 is Instagram's epoch, and 1293840000000 is 2011-01-01.
    column = f"bigint DEFAULT (instagram_id((5)::bigint) + '{1314220021721 - 1293840000000}'::bigint * 8388608)"
    fields = "format = 'epoch=2011-01-01 time=40 node=13 sequence=10'::snowflake_layout::text, shard"
    assert read(connection, column, fields) == (True, 5)


def test_every_format_has_a_generator_that_is_known(connection):
    unrecognised = connection.execute("""
        SELECT name FROM idgen_describe_format(NULL) WHERE family IS DISTINCT FROM 'snowflake'
        EXCEPT SELECT idgen_internal.generator_format(oid) FROM pg_proc WHERE provolatile = 'v'""")
    assert unrecognised.fetchall() == []


def test_a_format_is_checked_against_the_default(connection):
    connection.execute("CREATE TABLE t (id bigint DEFAULT snowflake_nextval('pgedge'), bare bigint)")
    check = "SELECT idgen_internal.check_format('t', %s, %s)"
    for column, given in [("id", None), ("id", "epoch=2023-01-01 time=41 node=10 sequence=12"), ("bare", "pgedge")]:
        assert connection.execute(check, [column, given]).fetchone() == ("pgedge",)
    for column, given, message in [("id", "snowflake", 'not "snowflake"'), ("bare", None, "cannot tell the format")]:
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
            connection.execute(check, [column, given])
