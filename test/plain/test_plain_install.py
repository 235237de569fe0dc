"""Installing, updating and removing the plain-SQL edition, and what other roles can do with it."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from plain_edition import OWNER, ROOT, value
from psycopg import errors
from recipes import plain_script
from throwaway import wait_until

OBJECTS = """
    SELECT nspname || '.' || name FROM pg_namespace n JOIN (
        SELECT pronamespace, proname FROM pg_proc UNION ALL SELECT typnamespace, typname FROM pg_type
        UNION ALL SELECT relnamespace, relname FROM pg_class UNION ALL SELECT oid, '' FROM pg_namespace
    ) o (namespace, name) ON namespace = n.oid WHERE nspname !~ '^(pg_|information_schema)' ORDER BY 1"""
CALLS = """
    snowflake_nextval(), snowflake_nextval('discord'), js53_nextval(), instagram_id(), instagram_id(5),
    snowflake_nextval('time=41 node=10 sequence=1'::public.snowflake_layout), snowflake_batch(3),
    idgen_snowflake(), idgen_snowflake('discord'), idgen_js53(), js53_batch(3),
    snowflake_parse(snowflake_make('2024-01-01', 1, 2)), js53_parse(js53_from_timestamp('2030-01-01')),
    instagram_parse(instagram_make('2024-01-01', 1, 2)), snowflake_timestamp(1), instagram_shard(1),
    uuid_v7_parse(uuid_v7()), uuid_v7_timestamp(uuid_v7_at('2024-01-01')), ulid_parse(ulid()),
    ulid_timestamp(ulid_at('2024-01-01')), ulid_from_uuid(ulid_to_uuid(ulid_from_timestamp('2024-01-01'))),
    typeid_parse(typeid('a')), typeid_timestamp(typeid_at('2024-01-01')), idgen_health(), idgen_version(),
    idgen_node()"""


def release(version):
    """The file as another release would have it, with one more function."""
    added = "CREATE OR REPLACE FUNCTION @schema@.added() RETURNS integer RETURN 1;\n-- sql/plain/40"
    return re.sub(r"'1\.\d+\.\d+'", f"'{version}'", plain_script()).replace("-- sql/plain/40", added)


def test_the_committed_file_is_current():
    assert (ROOT / "sql/idgen_sql.sql").read_text() == plain_script(), "run sql/plain/build"


def test_nothing_in_it_looks_like_a_parameter_to_knex_sqlalchemy_or_flyway():
    assert re.findall(r"\?|(?<![:\w]):\w+|\$\{", plain_script()) == []


def test_psql_installs_it_quietly_with_no_relation_in_the_users_schema(shared_server, blank):
    notices = []
    blank.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    shared_server.run_client(
        "psql", "-X", "-v", "ON_ERROR_STOP=1", input=plain_script(), database=blank.info.dbname, user=OWNER
    )
    blank.execute(plain_script())
    assert notices == []
    assert (
        value(blank, "SELECT count(*) FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind <> 'c'")
        == 0
    )
    assert re.fullmatch(r"1\.\d+\.\d+ sql", value(blank, "SELECT idgen_version()"))
    assert value(blank, "SELECT status FROM idgen_health()") == "healthy"


def test_in_a_transaction_it_works_at_once_and_rolls_back_whole(blank):
    before = blank.execute(OBJECTS).fetchall(), value(blank, "SHOW search_path")
    with blank.transaction(force_rollback=True):
        blank.execute(plain_script())
        assert value(blank, "SHOW search_path") == before[1]
        blank.execute(f"SELECT {CALLS}")
    assert (blank.execute(OBJECTS).fetchall(), value(blank, "SHOW search_path")) == before


def test_a_schema_of_its_own_takes_one_step_that_leaves_the_session_as_it_was(shared_server, blank):
    settings = "SELECT name, setting FROM pg_settings WHERE name !~ '^plpgsql'"
    named = plain_script().replace("pg_catalog.current_setting('idgen_sql.schema', true)", "'My IDs'")
    with blank.transaction():
        before = blank.execute(settings).fetchall()
        blank.execute(named, prepare=True)
        assert blank.execute(settings).fetchall() == before
    where = {"database": blank.info.dbname, "user": OWNER}
    shared_server.run_client(
        "psql", "-X1", "-c", "SET LOCAL idgen_sql.schema = 'My IDs'", "-f-", input=plain_script(), **where
    )
    assert shared_server.value('SELECT "My IDs".idgen_js53() > 0', database=blank.info.dbname, user="plain_visitor")
    assert value(blank, "SELECT count(*) FROM pg_proc WHERE pronamespace = 'public'::regnamespace") == 0
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match='already installed in schema "My IDs"'):
        blank.execute(named.replace("'My IDs'", "'other'"))


@pytest.mark.parametrize("name", ["a'b", "pg_x", "idgen_internal", "a" * 64])
def test_a_schema_that_it_cannot_use_is_refused(blank, name):
    blank.execute("SELECT set_config('idgen_sql.schema', %s, false)", [name])
    with pytest.raises(errors.InvalidSchemaName):
        blank.execute(plain_script())


def test_two_installers_or_two_changes_at_once_take_turns(shared_server, blank):
    where = {"database": blank.info.dbname, "user": OWNER}
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = %s AND wait_event_type = 'Lock'"
    for sql in (plain_script(), plain_script(), "SELECT idgen_set_node(3)", "SELECT idgen_set_clock_policy('error')"):
        with ThreadPoolExecutor(1) as pool, blank.transaction():
            blank.execute(sql)
            second = pool.submit(shared_server.query, sql, **where)
            wait_until(lambda: shared_server.value(waiting, [blank.info.dbname]), "the second to wait")
        second.result()


def test_the_application_can_insert_where_new_functions_are_withheld_from_public(shared_server, blank):
    blank.execute("ALTER DEFAULT PRIVILEGES REVOKE ALL ON FUNCTIONS FROM PUBLIC")
    blank.execute("ALTER DEFAULT PRIVILEGES REVOKE ALL ON TYPES FROM PUBLIC")
    blank.execute(plain_script())
    where = {"database": blank.info.dbname, "user": "plain_visitor"}
    shared_server.query(f"SELECT {CALLS}; CREATE TEMP TABLE t (id ulid)", **where)

    blank.execute("REVOKE ALL ON FUNCTION idgen_health FROM PUBLIC")
    blank.execute(plain_script())
    with pytest.raises(errors.InsufficientPrivilege):
        shared_server.query("SELECT idgen_health()", **where)


def test_a_later_release_updates_in_place_and_keeps_the_state(shared_server, plain):
    plain.execute("""
        CREATE TABLE t (id bigint DEFAULT snowflake_nextval(), u ulid DEFAULT ulid());
        CREATE INDEX ON t (snowflake_timestamp(id));
        CREATE SCHEMA other;
        SELECT idgen_set_node(7), idgen_set_clock_policy('continue'), idgen_advance_clock('2060-01-01');
        INSERT INTO t DEFAULT VALUES""")
    with shared_server.connect(plain.info.dbname, options="-c search_path=other") as superuser, superuser.transaction():
        superuser.execute(release("1.10.0"))
        assert value(superuser, "SELECT current_user") == "postgres"
    assert value(plain, "SELECT idgen_version()") == "1.10.0 sql"
    assert value(plain, "SELECT proowner::regrole::text FROM pg_proc WHERE oid = 'public.added'::regproc") == OWNER
    assert value(plain, "SELECT snowflake_nextval() > id FROM t")
    assert value(plain, "SELECT node_id FROM snowflake_parse(snowflake_nextval())") == 7
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="newer than this file"):
        plain.execute(release("1.9.0"))
    with pytest.raises(errors.InsufficientPrivilege, match="only role plain_owner"):
        shared_server.query(release("1.11.0"), database=plain.info.dbname, user="plain_visitor")


def test_it_refuses_beside_the_extension(connection):
    connection.execute("CREATE SCHEMA other; SET search_path = other")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="has the extension idgen"):
        connection.execute(plain_script())


@pytest.mark.parametrize("schema", ["public", "other"])
def test_the_extension_refuses_beside_it(shared_server, plain, schema):
    plain.execute("CREATE SCHEMA other")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="plain-SQL edition"):
        shared_server.query(f"CREATE EXTENSION idgen SCHEMA {schema}", database=plain.info.dbname)


@pytest.mark.parametrize(
    "theirs",
    [
        "CREATE FUNCTION uuid_v7() RETURNS uuid RETURN gen_random_uuid()",
        "CREATE FUNCTION ulid() RETURNS text RETURN 'mine'",
        "CREATE FUNCTION instagram_id(shard integer DEFAULT 1) RETURNS bigint RETURN 1",
        "CREATE DOMAIN ulid AS text",
        "CREATE SCHEMA idgen_internal",
    ],
)
def test_it_replaces_nothing_of_the_users(blank, theirs):
    blank.execute(theirs)
    before = blank.execute(OBJECTS).fetchall()
    with pytest.raises(errors.ProgrammingError, match="idgen's"):
        blank.execute(plain_script())
    assert blank.execute(OBJECTS).fetchall() == before


def test_an_update_replaces_nothing_of_the_users(plain):
    plain.execute("CREATE FUNCTION added() RETURNS integer RETURN 2")
    with pytest.raises(errors.DuplicateFunction):
        plain.execute(release("1.10.0"))
    assert value(plain, "SELECT added()") == 2


def test_it_works_from_a_schema_off_the_path_and_after_that_schema_is_reset(blank):
    blank.execute('CREATE SCHEMA "My IDs"; SET search_path = "My IDs"')
    blank.execute(plain_script())
    blank.execute('SELECT idgen_set_node(9); DROP SCHEMA "My IDs" CASCADE; CREATE SCHEMA "My IDs"')
    blank.execute(plain_script())
    blank.execute("RESET search_path")
    calls = re.sub(r"(\w+\()", r'"My IDs".\1', CALLS).replace("public.", '"My IDs".')
    blank.execute(f"SELECT {calls}")
    assert value(blank, 'SELECT generator_id FROM "My IDs".idgen_health()') == "dc0-worker9"


def test_a_dump_of_the_schema_alone_works_and_can_be_updated(shared_server, plain, new_database):
    plain.execute("SELECT idgen_set_node(9)")
    dump = shared_server.run_client("pg_dump", "-sxO", database=plain.info.dbname, user=OWNER)
    copy = new_database()
    shared_server.run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", input=dump, database=copy, user=OWNER)
    with shared_server.connect(copy, OWNER) as connection:
        connection.execute(f"SELECT {CALLS}")
        connection.execute(plain_script())
        assert value(connection, "SELECT node_id FROM snowflake_parse(snowflake_nextval())") == 9


@pytest.mark.parametrize("user", ["id bigint DEFAULT snowflake_nextval()", "id ulid"])
def test_uninstall_refuses_while_in_use_and_then_leaves_nothing(blank, user):
    blank.execute("CREATE FUNCTION typeid(integer) RETURNS integer RETURN 1")
    before = blank.execute(OBJECTS).fetchall()
    blank.execute(plain_script())
    blank.execute(f"CREATE TABLE t ({user})")
    with pytest.raises(errors.DependentObjectsStillExist):
        blank.execute("CALL idgen_internal.uninstall()")
    blank.execute("DROP TABLE t; CALL idgen_internal.uninstall()")
    assert blank.execute(OBJECTS).fetchall() == before


def test_other_roles_generate_but_change_nothing_whatever_the_default_privileges(shared_server, blank):
    for kind in ("TABLES", "SEQUENCES", "FUNCTIONS", "SCHEMAS"):
        blank.execute(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO plain_visitor")
    blank.execute("ALTER DEFAULT PRIVILEGES REVOKE ALL ON FUNCTIONS FROM PUBLIC")
    blank.execute(plain_script())
    with shared_server.connect(blank.info.dbname, "plain_visitor") as visitor:
        visitor.execute(f"SELECT {CALLS}")
        for statement in [
            "SELECT idgen_set_node(1)",
            "SELECT idgen_set_clock_policy('continue')",
            "SELECT idgen_advance_clock('2060-01-01')",
            "SELECT idgen_reset_clock()",
            "SELECT nextval('idgen_internal.lane_1ms_12')",
            "SELECT setval('idgen_internal.lane_1ms_12', 1)",
            "SELECT idgen_internal.lock_lanes()",
            "SELECT idgen_internal.stop_generators()",
            "SELECT setval('idgen_internal.automatic_node', 1)",
            "SELECT idgen_internal.next_slowly(0, idgen_internal.preset('twitter'), 0)",
            "BEGIN; LOCK idgen_internal.lane_1ms_12_lock",
            "CREATE TABLE idgen_internal.mine ()",
            "CALL idgen_internal.uninstall()",
        ]:
            with pytest.raises(errors.InsufficientPrivilege):
                visitor.execute(statement)
            visitor.rollback()
        with pytest.raises(errors.FeatureNotSupported):
            visitor.execute("SELECT idgen_internal.next_in('(0,1,41,10,0,20,f)')")
        with pytest.raises(errors.FeatureNotSupported):
            visitor.execute("SELECT idgen_internal.next_in('(0,-10,41,10,0,20,f)')")


def test_no_name_is_looked_up_on_the_callers_path(shared_server, plain):
    """Each built-in operator, and each function and type that the file names, is hidden by one that fails."""
    words = sorted(set(re.findall(r"\w+", plain_script())))
    with shared_server.connect(plain.info.dbname) as superuser:
        superuser.execute("CREATE SCHEMA shadow; GRANT USAGE ON SCHEMA shadow TO PUBLIC")
        statements = superuser.execute(
            """
            WITH usable AS (SELECT oid FROM pg_type WHERE typname = ANY (%(words)s)
                            AND typtype = 'b' OR typname IN ('int4', 'int8', 'bool', 'varbit')),
            f AS (SELECT oid, proname, proargtypes FROM pg_proc
                  WHERE pronamespace = 'pg_catalog'::regnamespace AND proargtypes::oid[] <@ ARRAY(TABLE usable))
            SELECT format('CREATE FUNCTION shadow.%%I(%%s) RETURNS boolean LANGUAGE plpgsql
                           AS $$ BEGIN RAISE ''shadowed''; END $$', proname, oidvectortypes(proargtypes))
            FROM f WHERE proname = ANY (%(words)s) OR oid IN (SELECT oprcode FROM pg_operator)
            UNION ALL
            SELECT format('CREATE OPERATOR shadow.%%s (%%sRIGHTARG = %%s, FUNCTION = shadow.%%I)', oprname,
                          'LEFTARG = ' || nullif(oprleft, 0)::regtype || ', ', oprright::regtype, proname)
            FROM pg_operator JOIN f ON f.oid = oprcode
            UNION ALL
            SELECT format('CREATE DOMAIN shadow.%%I AS boolean CHECK (false)', typname) FROM pg_type
            WHERE typnamespace = 'pg_catalog'::regnamespace AND typname = ANY (%(words)s) AND typtype <> 'c'""",
            {"words": words},
        ).fetchall()
        superuser.execute(";".join(statement for (statement,) in statements))
    options = "-c search_path=shadow,pg_catalog,public -c idgen.on_clock_regression=continue"
    with shared_server.connect(plain.info.dbname, "plain_visitor", options=options) as visitor:
        for probe in ("1 + 1", "clock_timestamp()"):
            with pytest.raises(errors.RaiseException, match="shadowed"):
                visitor.execute(f"SELECT {probe}")
        many = f"SELECT {CALLS} FROM pg_catalog.generate_series(1, 5)"
        visitor.execute(many)
        visitor.execute(
            "SELECT snowflake_nextval(), js53_nextval(), instagram_id(5) FROM pg_catalog.generate_series(1, 999)"
        )
        plain.execute("SELECT idgen_advance_clock(now() + interval '1 hour')")
        visitor.execute(many)


def test_the_node_reaches_open_sessions_and_must_fit(shared_server, plain):
    node = "SELECT node_id FROM snowflake_parse(snowflake_nextval())"
    with shared_server.connect(plain.info.dbname, "plain_visitor") as visitor:
        assert value(visitor, node) == value(visitor, "SELECT node_id FROM idgen_node()")
        plain.execute("SELECT idgen_set_node(35)")
        visitor.execute("SET idgen.node_id = 4")
        assert value(visitor, node) == 35
        assert visitor.execute("SELECT generator_id, problems FROM idgen_health()").fetchone() == (
            "dc1-worker3",
            ["the plain-SQL edition ignores the setting idgen.node_id; call idgen_set_node()"],
        )
        visitor.execute("SELECT snowflake_nextval('mastodon')")
        for call in ("js53_nextval()", "snowflake_nextval('js53')"):
            with pytest.raises(errors.NumericValueOutOfRange):
                visitor.execute(f"SELECT {call}")
    for call, state in [
        ("idgen_set_node(-1)", "22003"),
        ("idgen_set_node(1 << 30)", "22003"),
        ("idgen_set_clock_policy('go on')", "22023"),
        ("idgen_set_clock_policy('error', '-1 s')", "22023"),
        ("idgen_advance_clock('infinity')", "22008"),
    ]:
        with pytest.raises(errors.lookup(state)):
            plain.execute(f"SELECT {call}")


def test_health_sees_grants_and_partitions(shared_server, plain):
    plain.execute("""
        GRANT ALL ON ALL SEQUENCES IN SCHEMA idgen_internal TO plain_visitor;
        CREATE TABLE t (id bigint DEFAULT snowflake_nextval()) PARTITION BY RANGE (id);
        SELECT idgen_create_partitions('t', 'snowflake', '2024-01-01', '2024-01-02', 'day')""")
    status, problems = plain.execute("SELECT status, problems FROM idgen_health()").fetchone()
    assert status == "warning"
    for expected in ("role plain_visitor can move", "partition"):
        assert any(expected in problem for problem in problems), problems
