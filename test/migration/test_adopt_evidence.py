"""idgen_adopt and idgen_backfill check what they infer, and take arguments for what they cannot."""

import pytest
from migration_queries import notices_of, value
from psycopg import errors

REGIONAL = """
CREATE SEQUENCE counter;
CREATE FUNCTION next_id(OUT result bigint) LANGUAGE plpgsql AS $$
DECLARE our_epoch bigint := 1314220021721; now_ms bigint; shard_id int := 5; region int := 3;
BEGIN
    now_ms := floor(extract(epoch FROM clock_timestamp()) * 1000) {skew};
    result := (now_ms - our_epoch) << 23;
    result := result | (region << 20) | (shard_id << 10) | (nextval('counter') % 1024);
END $$;
CREATE TABLE t (id bigint PRIMARY KEY DEFAULT next_id());
INSERT INTO t DEFAULT VALUES
"""

MASTODON = """
CREATE SEQUENCE t_id_seq;
CREATE FUNCTION timestamp_id(name text) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN
    RETURN ((date_part('epoch', now()) * 1000)::bigint << 16) | ((hashtext(name) + nextval(name || '_id_seq')) & 65535);
END $$;
CREATE TABLE t (id bigint PRIMARY KEY DEFAULT timestamp_id('t'));
INSERT INTO t DEFAULT VALUES
"""


def new_key(connection):
    return value(connection, "INSERT INTO t DEFAULT VALUES RETURNING id")


def test_a_shard_that_the_source_misstates_is_refused(connection):
    connection.execute(REGIONAL.format(skew=""))
    for start in "BEGIN", "BEGIN READ ONLY":
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="shard => 3077"):
            connection.execute(f"{start}; SELECT idgen_adopt('t', 'id', dry_run => true)")
        connection.execute("ROLLBACK")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="You passed shard 5"):
        connection.execute("SELECT idgen_adopt('t', 'id', shard => 5)")
    connection.execute("SELECT idgen_adopt('t', 'id', shard => 3077); DROP FUNCTION next_id")
    assert new_key(connection) >> 10 & 8191 == 3 << 10 | 5


def test_an_epoch_that_the_source_misstates_is_refused(connection):
    connection.execute(REGIONAL.format(skew="- 86400000"))
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="do not hold the present time"):
        connection.execute("SELECT idgen_adopt('t', 'id', shard => 3077)")


def test_a_serial_takes_a_shard_only_in_a_format_that_has_one(connection):
    connection.execute("CREATE TABLE t (id bigserial)")
    with pytest.raises(errors.InvalidParameterValue, match="takes no shard"):
        connection.execute("SELECT idgen_adopt('t', 'id', shard => 7)")
    connection.execute("SELECT idgen_adopt('t', 'id', 'instagram', shard => 7)")
    assert new_key(connection) >> 10 & 8191 == 7
    assert "Nothing is left to do" in notices_of(connection, "SELECT idgen_adopt('t', 'id')")


def test_a_mastodon_default_needs_its_format(connection):
    connection.execute(MASTODON)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="pass their format"):
        connection.execute("SELECT idgen_adopt('t', 'id')")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="do not hold the present time"):
        connection.execute("SELECT idgen_adopt('t', 'id', 'discord')")
    connection.execute("SELECT idgen_adopt('t', 'id', 'mastodon'); DROP FUNCTION timestamp_id")
    old = value(connection, "SELECT id FROM t")
    key = new_key(connection)
    assert old >> 16 < key >> 16 <= value(connection, "SELECT extract(epoch FROM clock_timestamp()) * 1000")


@pytest.mark.parametrize("default", ["gen_random_uuid()", "uuid_generate_v4()"])
@pytest.mark.parametrize("arguments", ["", ", 'uuid_v7'"])
def test_a_random_uuid_becomes_version_7_without_a_rewrite(connection, default, arguments):
    connection.execute(f"""CREATE EXTENSION "uuid-ossp"; CREATE TABLE t (id uuid PRIMARY KEY DEFAULT {default});
        CREATE TABLE u (t uuid REFERENCES t); CREATE VIEW v AS TABLE t""")
    old, file = new_key(connection), value(connection, "SELECT pg_relation_filenode('t')")
    assert "stay random" in notices_of(connection, f"SELECT idgen_adopt('t', 'id'{arguments})")
    assert (old.version, new_key(connection).version) == (4, 7)
    assert value(connection, "SELECT pg_relation_filenode('t')") == file
    assert connection.execute(f"SELECT idgen_adopt('t', 'id'{arguments})").fetchall() == []


def test_other_uuid_defaults_and_formats_are_refused(connection):
    connection.execute("CREATE TABLE t (id uuid DEFAULT md5(current_user)::uuid)")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="cannot take over"):
        connection.execute("SELECT idgen_adopt('t', 'id', 'uuid_v7')")
    with pytest.raises(errors.InvalidParameterValue, match="adopted to uuid_v7"):
        connection.execute("SELECT idgen_adopt('t', 'id', 'js53')")


def old_row(connection, column, stored="NULL"):
    connection.execute(f"""
        CREATE DOMAIN user_id AS text COLLATE "C" DEFAULT typeid('user');
        CREATE FUNCTION wrapped() RETURNS bigint RETURN instagram_id(7);
        CREATE FUNCTION opaque() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN instagram_id(9); END';
        CREATE FUNCTION small() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN smalltimeid(3, 8); END';
        CREATE TABLE t (at timestamptz, id {column});
        INSERT INTO t VALUES ('2020-01-01', NULL);
        INSERT INTO t SELECT now(), {stored} WHERE {stored} IS NOT NULL""")


def filled(connection, name, arguments=""):
    """The shard or the prefix that the old row gets."""
    connection.execute(f"CALL idgen_backfill('t', 'id', 'at', '{name}'{arguments})")
    key = value(connection, "SELECT id FROM t ORDER BY at")
    return key[:-27] if name == "typeid" else key >> 10 & 8191


@pytest.mark.parametrize(
    "column, name, expected",
    [
        ("user_id", "typeid", "user"),
        ("text DEFAULT typeid(lower('ORG'))", "typeid", "org"),
        ("text DEFAULT 'pre_' || typeid()", "typeid", "pre"),
        ("text", "typeid", ""),
        ("bigint DEFAULT wrapped()", "instagram", 7),
        ("bigint DEFAULT opaque()", "instagram", 9),
        (
            "bigint DEFAULT instagram_id(4) + '-1'::bigint * 8388608",
            "epoch=1314220021722 time=40 node=13 sequence=10",
            4,
        ),
    ],
)
def test_a_backfill_gives_what_the_default_really_gives(connection, column, name, expected):
    old_row(connection, column)
    assert filled(connection, name) == expected


@pytest.mark.parametrize(
    "column, stored, name, argument, given",
    [
        ("bigint DEFAULT instagram_id((random() * 8000)::int)", "NULL::bigint", "instagram", "shard", 12),
        ("bigint", "instagram_id(12)", "instagram", "shard", 12),
        ("bigint DEFAULT opaque()", "instagram_id(12)", "instagram", "shard", 12),
        ("text", "typeid('org')", "typeid", "prefix", "org"),
        ("text DEFAULT 'none'", "NULL", "typeid", "prefix", "org"),
    ],
)
def test_a_backfill_in_doubt_names_the_argument(connection, column, stored, name, argument, given):
    old_row(connection, column, stored)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match=f"Pass the argument {argument}"):
        filled(connection, name)
    assert filled(connection, name, f", {argument} => {given!r}") == given


@pytest.mark.parametrize(
    "column, name, arguments, message",
    [
        ("bigint DEFAULT js53_nextval()", "snowflake", "", 'holds format "js53"'),
        ("bigint DEFAULT small()", "smalltimeid", "", "shows no shard count"),
        ("text DEFAULT 'usr_' || ulid()", "ulid", "", "no plain IDs of format ulid"),
        ("bigint", "snowflake", ", shard => 1", "has no shard"),
        ("bigint", "instagram", ", shard => 8192", "8192"),
        ("text", "ulid", ", prefix => 'a'", "has no prefix"),
        ("text", "typeid", ", prefix => 'A'", "prefix"),
    ],
)
def test_a_backfill_refuses_ids_that_do_not_match(connection, column, name, arguments, message, edition):
    if edition == "plain" and name == "smalltimeid":
        message = "unknown ID format"
    old_row(connection, column)
    with pytest.raises((errors.DataError, errors.ObjectNotInPrerequisiteState), match=message):
        filled(connection, name, arguments)
    assert value(connection, "SELECT count(id) FROM t") == 0


def test_partitions_with_shards_of_their_own_are_backfilled_one_by_one(connection):
    connection.execute("""CREATE TABLE t (at date, id bigint DEFAULT instagram_id(1)) PARTITION BY RANGE (at);
        CREATE TABLE rest PARTITION OF t (id DEFAULT instagram_id(2)) DEFAULT;
        INSERT INTO t VALUES ('2020-01-01', NULL)""")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="one by one"):
        filled(connection, "instagram")
    connection.execute("CALL idgen_backfill('rest', 'id', 'at', 'instagram')")
    assert filled(connection, "instagram", ", shard => 1") == 2


@pytest.mark.parametrize(
    "edition, cast",
    [
        ("plain", ""),
        *(("extension", cast) for cast in ("", "::name", "::text", "::varchar", "::information_schema.sql_identifier")),
    ],
)
def test_every_way_of_calling_finds_one_overload(connection, cast):
    connection.execute("CREATE TABLE t (id bigserial, at date, new bigint)")
    for call in (
        f"'t', 'id'{cast}, 'js53', true",
        f"'t', 'id'{cast}, 'js53'::text, true, false",
        f"'t', 'id'{cast}, dry_run => true",
        f"dry_run => true, id_column => 'id'{cast}, relation => 't'::regclass::oid",
        f"'t', 'id'{cast}, 'instagram', dry_run => true, shard => 1",
    ):
        assert "SET DEFAULT" in value(connection, f"SELECT idgen_adopt({call})")
    for call in "'js53', true", "dry_run => true, allow_rewrite => true", "dry_run => true, online => true":
        assert "SET DEFAULT" in str(connection.execute(f"SELECT idgen_adopt_all('public'{cast}, {call})").fetchall())
    for other in "", "::name", "::varchar":
        for call in (
            f"'t', 'new'{cast}, 'at'{other}, 'instagram'",
            f"'t', 'new'{cast}, 'at'{other}, 'instagram', 10, 'UTC'",
            f"'t', format => 'instagram', time_column => 'at'{other}, id_column => 'new'{cast}",
            f"'t', 'new'{cast}, 'at'{other}, 'instagram', shard => 0",
        ):
            connection.execute("INSERT INTO t (at) VALUES ('2020-01-01')")
            connection.execute(f"CALL idgen_backfill({call})")
    assert value(connection, "SELECT count(DISTINCT new) FROM t") == 12


def test_a_revoke_on_the_first_overloads_holds_for_all(admin, database):
    admin.execute(f"""CREATE ROLE r_{database}; CREATE TABLE t (id bigserial, at date, new uuid);
        ALTER TABLE t OWNER TO r_{database};
        REVOKE ALL ON ROUTINE idgen_adopt(regclass, name, text, boolean, boolean),
            idgen_backfill(regclass, name, name, text, bigint, text) FROM PUBLIC; SET ROLE r_{database}""")
    for call in (
        "SELECT idgen_adopt('t', 'id')",
        "SELECT idgen_adopt_all('public')",
        "CALL idgen_backfill('t', 'new', 'at', 'uuid_v7')",
    ):
        with pytest.raises(errors.InsufficientPrivilege, match="permission denied for function"):
            admin.execute(call)
