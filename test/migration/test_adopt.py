"""idgen_adopt with roles, concurrent writers, and keys that other generators made."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors, sql
from migration_queries import notices_of, set_node, value
from recipes import plain_script
from throwaway import wait_until

INSTAGRAM = """
CREATE SEQUENCE IF NOT EXISTS counter;
CREATE FUNCTION {name}({parameters}OUT result bigint) LANGUAGE plpgsql AS $$
DECLARE
    -- our_epoch bigint := 1;
    our_epoch bigint := {epoch};
    seq_id bigint;
    now_millis bigint;
    {shard}
BEGIN
    SELECT nextval('counter') % 1024 INTO seq_id;
    SELECT FLOOR(EXTRACT(EPOCH FROM clock_timestamp()) * 1000) INTO now_millis;
    {extra}
    result := (now_millis - our_epoch) << 23;
    result := result | (shard_id <<10);
    result := result | (seq_id);
END $$
"""


def instagram(name="next_id", epoch=1314220021721, shard="shard_id int := 5;", parameters="", extra=""):
    return INSTAGRAM.format(name=name, epoch=epoch, shard=shard, parameters=parameters, extra=extra)


def adopt(connection, arguments):
    """Returns all that the call says."""
    return notices_of(connection, f"SELECT idgen_adopt({arguments})")


@pytest.fixture
def roles(admin, database):
    """The names of an ordinary role that can create tables, and of one for an application."""
    names = f"owner_{database}", f"app_{database}"
    admin.execute("CREATE ROLE {0}; CREATE ROLE {1}; GRANT CREATE ON SCHEMA public TO {0}".format(*names))
    return names


def test_it_warns_and_gives_a_cut_over_between_old_and_new_keys(connection):
    connection.execute("CREATE TABLE t (id bigserial); INSERT INTO t VALUES (1), (9000000000);"
                       "CREATE TABLE other (n bigint DEFAULT nextval('t_id_seq'))")
    said = adopt(connection, "'t', 'id'")
    assert "2^53" in said and "js53" in said
    assert "public.t_id_seq is kept, and is still used by default value for column n of table public.other" in said
    cut_over = int(said.split("the cut-over ID is ")[1].split()[0])
    assert 9000000000 < cut_over <= value(connection, "INSERT INTO t DEFAULT VALUES RETURNING id")
    assert value(connection, "INSERT INTO other DEFAULT VALUES RETURNING n") == 1


def test_the_statements_of_a_dry_run_do_the_same(connection):
    connection.execute("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY); CREATE TABLE u (t int REFERENCES t)")
    with connection.transaction():
        connection.execute("SET TRANSACTION READ ONLY")
        statements = connection.execute("SELECT idgen_adopt('t', 'id', 'js53', dry_run => true)").fetchall()
    with connection.transaction(force_rollback=True):
        said = adopt(connection, "'t', 'id', 'js53', allow_rewrite => true")
        assert "t_id_seq is dropped" in said and "GENERATED ALWAYS" in said and "2^53" not in said
    for (statement,) in statements:
        connection.execute(statement)
    connection.execute("WITH n AS (INSERT INTO t DEFAULT VALUES RETURNING id) INSERT INTO u SELECT id FROM n")
    assert 2**32 < value(connection, "SELECT t FROM u") < 2**53


def test_every_64_bit_format(connection):
    for name, layout in connection.execute(
            "SELECT name, layout::text FROM idgen_describe_format(NULL) WHERE sql_type = 'bigint' AND ids_per_ms > 0").fetchall():
        connection.execute(f"CREATE TABLE t_{name} (id bigserial); SELECT idgen_adopt('t_{name}', 'id', '{name}')")
        assert value(connection, f"INSERT INTO t_{name} DEFAULT VALUES RETURNING snowflake_timestamp(id, '{layout}') "
                                 "BETWEEN now() - interval '10 ms' AND clock_timestamp()"), name


@pytest.mark.parametrize("column, spelling, default", [
    ("uuid DEFAULT gen_random_uuid()", "UUID_V7", "uuid_v7()"),
    ("uuid DEFAULT gen_random_uuid()", " Snowflake ", "uuid_v7()"),
    ("bigserial", "Snowflake", "idgen_snowflake()"),
    ("bigserial", "TWITTER", "idgen_snowflake()"),
    ("bigserial", "JS53", "idgen_js53()"),
    ("bigserial", "Discord", "idgen_snowflake('discord'::"),
    ("bigint DEFAULT snowflake_nextval()", "snowflake", "snowflake_nextval()"),
])
def test_any_spelling_of_a_format_gives_a_default_that_is_known_again(connection, column, spelling, default):
    connection.execute(f"CREATE TABLE t (id {column})")
    adopt(connection, f"'t', 'id', '{spelling}'")
    assert value(connection, "SELECT column_default FROM information_schema.columns WHERE table_name = 't'").startswith(default)
    assert "Nothing is left to do" in adopt(connection, f"'t', 'id', '{spelling}'")


def test_a_layout_that_can_only_be_read_is_refused(connection):
    connection.execute("CREATE TABLE t (id bigserial, at date, new bigint)")
    for call in "SELECT idgen_adopt('t', 'id', 'tiktok')", "CALL idgen_backfill('t', 'new', 'at', 'tiktok')":
        with pytest.raises(errors.FeatureNotSupported, match="can be read, but not generated"):
            connection.execute(call)


def test_a_key_that_commits_during_the_call_is_seen(shared_server, database, connection):
    connection.execute("CREATE TABLE t (id bigserial)")
    with ThreadPoolExecutor() as pool, shared_server.connect(database, autocommit=False) as writer:
        writer.execute("INSERT INTO t VALUES (9000000000000000000)")
        call = pool.submit(connection.execute, "SELECT idgen_adopt('t', 'id')")
        wait_until(lambda: shared_server.value("SELECT pg_blocking_pids(%s)", [connection.info.backend_pid]), "the lock")
        writer.commit()
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="9000000000000000000, which lies beyond"):
            call.result()
    with pytest.raises(errors.InvalidTransactionState):
        connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT idgen_adopt('t', 'id')")


def test_forced_row_level_security_hides_no_key_and_stays(admin, roles):
    admin.execute(f"""SET ROLE {roles[0]}; CREATE TABLE t (id bigserial); INSERT INTO t VALUES (1), (9e18);
        CREATE POLICY small ON t FOR SELECT USING (id < 10); ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY""")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="lies beyond"):
        adopt(admin, "'t', 'id'")
    admin.execute("TRUNCATE t")
    adopt(admin, "'t', 'id'")
    assert value(admin, "SELECT row_security_active('t')")


def test_it_needs_the_owner_and_keeps_the_application_inserting(admin, roles):
    owner, app = roles
    admin.execute(f"""SET ROLE {owner}; CREATE TABLE t (id serial PRIMARY KEY); GRANT INSERT, UPDATE ON t TO {app};
        RESET ROLE; CREATE TABLE theirs (t int REFERENCES t); REVOKE ALL ON FUNCTION idgen_snowflake() FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION idgen_snowflake() TO {owner}""")
    call = "SET LOCAL ROLE {}; SELECT idgen_adopt('t', 'id', allow_rewrite => true)"
    with pytest.raises(errors.InsufficientPrivilege, match="must be owner of table public.t, "):
        admin.execute(call.format(app))
    with pytest.raises(errors.InsufficientPrivilege, match="must be owner of table public.theirs"):
        admin.execute(call.format(owner))
    admin.execute("DROP TABLE theirs")
    with pytest.raises(errors.FeatureNotSupported, match=f"role {app} may insert but may not execute"):
        admin.execute(call.format(owner))
    admin.execute(f"GRANT EXECUTE ON FUNCTION idgen_snowflake() TO {app}; {call.format(owner)}")
    admin.execute(f"SET LOCAL ROLE {app}; INSERT INTO t DEFAULT VALUES")
    assert value(admin, "SELECT id FROM t") > 2**53


def test_it_refuses_where_the_next_insert_would_fail(connection):
    connection.execute("""CREATE DOMAIN small AS bigint CHECK (VALUE < 1e9);
        CREATE TABLE t (id bigserial PRIMARY KEY CHECK (id > 0) CONSTRAINT low CHECK (id::int > 0)) PARTITION BY RANGE (id);
        CREATE TABLE old PARTITION OF t FOR VALUES FROM (MINVALUE) TO (1000000); CREATE TABLE u (t small REFERENCES t);
        CREATE TABLE v (t bigint REFERENCES t, n int, bad int GENERATED ALWAYS AS (t) STORED,
            fine int GENERATED ALWAYS AS (t % 10) STORED, mixed int GENERATED ALWAYS AS (n + t % 10) STORED);
        CREATE INDEX narrow ON v ((t::int)); CREATE INDEX partial ON v ((t::int)) WHERE t < 1000""")
    with pytest.raises(errors.FeatureNotSupported) as error:
        adopt(connection, "'t', 'id'")
    assert [part.split(" the next ID")[0] for part in error.value.diag.message_primary.split(": ")[1].split("; ")] == [
        "constraint low on table public.t rejects", "domain public.small rejects",
        "generated column bad of table public.v rejects", "index public.narrow rejects", "table public.t has no partition for"]
    connection.execute("""DROP TABLE u, v; ALTER TABLE t DROP CONSTRAINT low;
        CREATE TABLE new PARTITION OF t FOR VALUES FROM (1000000) TO (MAXVALUE)""")
    adopt(connection, "'t', 'id'")
    assert value(connection, "INSERT INTO t DEFAULT VALUES RETURNING tableoid::regclass::text") == "new"


@pytest.mark.parametrize("epoch, options, arguments", [
    (1314220021721, {}, ""),
    (1600000000000, {}, ""),
    (1293840000000, {"shard": "", "parameters": "unused text, shard_id int, "}, "'x', 5"),
])
def test_instagram_keeps_its_epoch_and_each_shard(connection, epoch, options, arguments):
    connection.execute(f"""{instagram(epoch=epoch, **options)}; {instagram("other_id", epoch, "shard_id int = 9;")};
        CREATE TABLE t (id bigint DEFAULT next_id({arguments}), k int) PARTITION BY LIST (k);
        CREATE TABLE t2 PARTITION OF t (id DEFAULT other_id()) FOR VALUES IN (2); CREATE TABLE t1 PARTITION OF t DEFAULT""")
    inserts = "INSERT INTO t (k) VALUES (1); INSERT INTO t2 (k) VALUES (2)"
    connection.execute(inserts)
    with pytest.raises(errors.InvalidParameterValue, match="holds IDs in layout"):
        adopt(connection, "'t', 'id', 'js53'")
    assert "keep their layout" in adopt(connection, "'t', 'id'")
    connection.execute(f"DROP FUNCTION next_id, other_id; {inserts}")
    ids = [row[0] for row in connection.execute("SELECT id FROM t ORDER BY k, id")]
    assert [key >> 10 & 8191 for key in ids] == [5, 5, 9, 9]
    now = value(connection, "SELECT extract(epoch FROM clock_timestamp()) * 1000")
    assert ids[0] >> 23 < ids[1] >> 23 <= ids[3] >> 23 <= now - epoch


@pytest.mark.parametrize("extra", ["shard_id := seq_id % 4;", "SELECT 7 INTO shard_id;"])
def test_an_instagram_function_with_a_varying_shard_is_refused(connection, extra):
    connection.execute(f"{instagram(extra=extra)}; CREATE TABLE t (id bigint DEFAULT next_id())")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="cannot take over"):
        adopt(connection, "'t', 'id'")


def test_pgedge_keeps_its_layout_and_node(admin):
    admin.execute("""CREATE SCHEMA snowflake; CREATE SEQUENCE s;
        CREATE FUNCTION snowflake.nextval(regclass) RETURNS bigint
            RETURN floor(extract(epoch FROM clock_timestamp()) * 1000 - 1672531200000)::bigint << 22 | 7 << 12;
        CREATE TABLE t (id bigint DEFAULT snowflake.nextval('s')); SET snowflake.node = 7""")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="node 7 for pgEdge but has an automatic node"):
        adopt(admin, "'t', 'id'")
    set_node(admin, 6)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="node 7 for pgEdge but node 6 for idgen"):
        adopt(admin, "'t', 'id'")
    set_node(admin, 7)
    adopt(admin, "'t', 'id'")
    key = value(admin, "INSERT INTO t DEFAULT VALUES RETURNING id")
    assert key >> 12 & 1023 == 7
    assert 0 <= value(admin, f"SELECT extract(epoch FROM clock_timestamp()) * 1000 - 1672531200000 - {key >> 22}") < 600000


def test_both_work_off_the_search_path_and_under_odd_settings(admin, edition):
    if edition == "plain":
        home = '"Id Gen"'
        admin.execute(f"CALL idgen_internal.uninstall(); SET idgen_sql.schema = {home}; {plain_script()}")
    else:
        home = '"Id %s Gen"'
        admin.execute(f"DROP EXTENSION idgen; CREATE SCHEMA {home}; CREATE EXTENSION idgen SCHEMA {home}")
    admin.execute("""CREATE SCHEMA odd; SET search_path = odd, pg_catalog;
        CREATE TABLE seen (n int);
        CREATE FUNCTION positive(n bigint) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT n >= 1 FROM (SELECT NULL::seen) s';
        CREATE TABLE "T 'x'" ("Key" serial CHECK (positive("Key")), "At %I" timestamp, "New ""id\\" bigint, t uuid, at text);
        INSERT INTO "T 'x'" ("At %I") VALUES ('2020-03-04 05:06');
        CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO seen VALUES (1); RETURN NEW; END';
        CREATE TRIGGER see BEFORE UPDATE OF "New ""id\\" ON "T 'x'" FOR EACH ROW EXECUTE FUNCTION see();
        CREATE FUNCTION wrong(tid, tid) RETURNS boolean RETURN false;
        CREATE FUNCTION wrong(bigint, int) RETURNS boolean RETURN false;
        CREATE OPERATOR = (LEFTARG = tid, RIGHTARG = tid, FUNCTION = wrong);
        CREATE OPERATOR > (LEFTARG = bigint, RIGHTARG = int, FUNCTION = wrong);
        CREATE DOMAIN text AS int; CREATE DOMAIN timestamptz AS int;
        SET timezone = 'Asia/Kolkata'; SET datestyle = 'SQL, DMY'; SET standard_conforming_strings = off;
        SET default_transaction_isolation = serializable""")
    table = sql.Literal("\"T 'x'\"").as_string(admin)
    admin.execute(f"""BEGIN ISOLATION LEVEL READ COMMITTED;
        SELECT {home}.idgen_adopt({table}, 'Key', 'discord', allow_rewrite => true); COMMIT""")
    for column, name in (r"E'New \"id\\'", "snowflake"), ("'t'", "uuid_v7"), ("'at'", "typeid"):
        admin.execute(f"""CALL {home}.idgen_backfill({table}, {column}, 'At %I', '{name}')""")
    assert value(admin, """SELECT "New ""id\\" >> 22 FROM "T 'x'" """) == 1583298360000 - 1288834974657
    assert value(admin, "SELECT count(*) FROM seen") == 1
    assert value(admin, "SHOW search_path") == "odd, pg_catalog"
    assert value(admin, """INSERT INTO "T 'x'" DEFAULT VALUES RETURNING "Key" """) > 2**53
