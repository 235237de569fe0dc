"""A time filter on a key that holds another time, or none, is an error that changes nothing."""

import pytest
from psycopg.errors import InvalidParameterValue, ObjectNotInPrerequisiteState

OLD = "now() - interval '90 days'"
SERIALS, AGED, FRESH = 50, 20, 30

# {f} is the family, and the key is t.id.
BOUNDARY_FORMS = [
    f"t.id < {{f}}_from_timestamp({OLD})",
    "t.id < {f}_from_timestamp('2025-06-01')",
    "{f}_from_timestamp('2025-06-01'::date) > t.id",
    "NOT t.id >= {f}_from_timestamp('2025-06-01')",
    "t.id < (SELECT {f}_from_timestamp('2025-06-01'))",
    f"t.id < (SELECT b FROM (SELECT {{f}}_from_timestamp({OLD}) OFFSET 0) s (b))",
    "(t.id, t.n) < ({f}_from_timestamp('2025-06-01'), 0)",
    "(t.n < 0 OR t.id < {f}_from_timestamp('2025-06-01'))",
    "t.id < {f}_from_timestamp(clock_timestamp() - interval '90 days')",
]
TIME_FORMS = [
    f"{{f}}_timestamp(t.id) < {OLD}",
    "{f}_timestamp(t.id) < '2025-06-01'",
    "{f}_timestamp(t.id)::date <= '2025-06-01'",
    "age({f}_timestamp(t.id)) > '90 days'",
    "({f}_parse(t.id)).created_at < '2025-06-01'",
    "t.id <= {f}_from_timestamp('2025-06-01') - 1",
    "t.id <@ int8range(NULL, {f}_from_timestamp(now() - interval '90 days'))",
    f"t.created_at < {OLD}",
    "t.created_at < (SELECT timestamptz '2025-06-01' + t.n * interval '1 s')",
    "(t.created_at < '2025-06-01' OR t.n IN (SELECT n FROM other))",
    "t.created_utc < '2025-06-01'",
    "coalesce(NULL::timestamptz + t.n * interval '1 s', t.created_at) < '2025-06-01'",
]
CHANGES = [
    "DELETE FROM t WHERE {}",
    "UPDATE t SET n = 0 WHERE {}",
    "DELETE FROM t WHERE id IN (SELECT id FROM t WHERE {} LIMIT 1000)",
    "DELETE FROM t WHERE ctid = ANY (ARRAY(SELECT ctid FROM t WHERE {}))",
    "DELETE FROM t o WHERE EXISTS (SELECT FROM t WHERE t.id = o.id AND {})",
    "DELETE FROM t o USING (SELECT * FROM t LIMIT 1000) t WHERE t.id = o.id AND {}",
    "DELETE FROM t WHERE id IN (SELECT id FROM (SELECT * FROM t LIMIT 1000) t WHERE {} LIMIT 1000)",
    "WITH b AS MATERIALIZED (TABLE t) DELETE FROM t o USING b t WHERE t.id = o.id AND {}",
    """WITH b AS MATERIALIZED (SELECT id FROM t WHERE {}), d AS (DELETE FROM t USING b WHERE t.id = b.id RETURNING 1)
       TABLE d""",
    "DELETE FROM barrier t WHERE {}",
    "DELETE FROM t WHERE id IN (SELECT id FROM barrier t WHERE {})",
    "DELETE FROM t WHERE id IN (SELECT id FROM united t WHERE {})",
    "MERGE INTO t USING (VALUES (1)) v ON {} WHEN MATCHED THEN DELETE",
    "MERGE INTO t USING (VALUES (1)) v ON true WHEN MATCHED AND {} THEN DELETE",
]


@pytest.fixture(scope="module")
def checked_database(shared_server):
    shared_server.install("time_checks")
    shared_server.query("ALTER DATABASE time_checks SET jit = off")
    yield "time_checks"
    shared_server.query("DROP DATABASE time_checks WITH (FORCE)")


@pytest.fixture
def db(shared_server, checked_database):
    with shared_server.connect(checked_database, prepare_threshold=None) as connection:
        yield connection
        connection.execute("RESET ROLE; DROP TABLE IF EXISTS t, other CASCADE")


def make_table(db, key, time, *rows, partitioned=False):
    """Each of `rows` is a count and the SQL for a key."""
    db.execute(f"""
        CREATE TABLE t (id {key} PRIMARY KEY, n int,
                        created_at timestamptz GENERATED ALWAYS AS ({time}(id)) STORED,
                        created_utc timestamp GENERATED ALWAYS AS ({time}(id) AT TIME ZONE 'UTC') STORED)
        {"PARTITION BY RANGE (id); CREATE TABLE t_all PARTITION OF t DEFAULT" * partitioned};
        CREATE STATISTICS t_time ON ({time}(id)) FROM t;
        CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM t WHERE n >= 0;
        CREATE TABLE other (LIKE t); CREATE VIEW united AS TABLE t UNION ALL TABLE other""")
    for count, value in rows:
        db.execute(f"INSERT INTO t SELECT {value}, n FROM generate_series(1, {count}) n")


def adopted(db, **options):
    aged = (AGED, "snowflake_make('2020-01-01', 1, n)")
    rows = (SERIALS, "n"), aged, (FRESH, "idgen_snowflake()")
    make_table(db, "bigint DEFAULT idgen_snowflake()", "snowflake_timestamp", *rows, **options)


def changes(db):
    return [change for change in CHANGES if db.info.server_version >= 150000 or "MERGE" not in change]


def changed(db, sql):
    with db.transaction(force_rollback=True):
        return db.execute(sql).rowcount


def refusal(db, sql, error):
    with pytest.raises(error) as caught:
        changed(db, sql)
        pytest.fail(f"not refused: {sql}")
    return caught.value.diag


@pytest.mark.parametrize("setup", ["", "partitioned", "SET idgen.enable_time_pushdown = off"])
def test_serial_keys_stay(db, setup):
    adopted(db, partitioned=setup == "partitioned")
    db.execute(setup if setup.startswith("SET") else "ANALYZE t")
    for number, change in enumerate(changes(db)):
        for form in (BOUNDARY_FORMS + TIME_FORMS)[slice(number % 3, None, 3) if setup and number else slice(None)]:
            condition = form.format(f="snowflake")
            said = refusal(db, change.format(condition), ObjectNotInPrerequisiteState)
            assert "AND id >= 1099511627776" in said.message_hint
            advised = change.format(f"{condition} AND t.id >= 1099511627776")
            assert changed(db, advised) == AGED, advised


@pytest.mark.parametrize(
    "bound",
    [
        f"<= (SELECT max(id) FROM t WHERE created_at < {OLD})",
        f"< (SELECT id FROM t WHERE snowflake_timestamp(id) >= {OLD} ORDER BY id LIMIT 1)",
    ],
)
def test_a_key_that_was_found_by_its_time_is_a_boundary(db, bound):
    adopted(db)
    refusal(db, f"DELETE FROM t WHERE id {bound}", ObjectNotInPrerequisiteState)
    assert changed(db, f"DELETE FROM t WHERE id {bound.replace('WHERE', 'WHERE id > 1000 AND')} AND id > 1000") == AGED


def test_the_checks_limit_is_that_of_expiry(db):
    assert db.execute("SELECT idgen_internal.serial_limit()").fetchone() == (1099511627776,)


def test_random_uuids_stay(db):
    rows = (SERIALS, "overlay(md5(n::text) PLACING '0100000000004' FROM 1)::uuid"), (AGED, "uuid_v7_at('2020-01-01')")
    make_table(db, "uuid DEFAULT uuid_v7()", "uuid_v7_timestamp", *rows, (FRESH, "uuid_v7()"))
    for change in changes(db):
        for form in BOUNDARY_FORMS:
            condition = form.format(f="uuid_v7")
            said = refusal(db, change.format(condition), ObjectNotInPrerequisiteState)
            assert "AND uuid_v7_timestamp(id) IS NOT NULL" in said.message_hint
            if "FROM barrier t WHERE {})" not in change:  # The view is passed the boundary, but not the call.
                assert changed(db, change.format(f"{condition} AND uuid_v7_timestamp(t.id) IS NOT NULL")) == AGED
        for condition in (f"uuid_v7_timestamp(t.id) < {OLD}", f"t.created_at < {OLD}"):
            assert changed(db, change.format(condition)) == AGED
    assert changed(db, "DELETE FROM t WHERE uuid_v7_timestamp(id) IS NULL") == SERIALS
    refusal(db, f"DELETE FROM t WHERE ulid_timestamp(id) < {OLD}", ObjectNotInPrerequisiteState)


def test_a_format_that_contradicts_the_default_is_refused_in_any_query(db):
    make_table(db, "bigint DEFAULT idgen_js53()", "snowflake_timestamp", (FRESH, "idgen_js53()"))
    for query in [*changes(db), "SELECT * FROM t WHERE {}", "SELECT * FROM united t WHERE {}"]:
        for form in BOUNDARY_FORMS + TIME_FORMS:
            said = refusal(db, query.format(form.format(f="snowflake")), InvalidParameterValue)
            assert said.message_primary == 'column "id" of table "t" holds format "js53", not "snowflake"'
            assert "Write js53_" in said.message_hint
    for query in [
        "SELECT snowflake_timestamp(id) FROM t",
        "SELECT (snowflake_parse(id)).* FROM barrier",
        "SELECT id FROM t ORDER BY snowflake_timestamp(id)",
        "SELECT count(*) FILTER (WHERE id > snowflake_from_timestamp('2025-06-01')) FROM t",
        "SELECT p.* FROM t, snowflake_parse(id) p",
        "CREATE MATERIALIZED VIEW m AS SELECT snowflake_timestamp(id) FROM t",
    ]:
        refusal(db, query, InvalidParameterValue)
    assert changed(db, "SELECT *, js53_timestamp(id), snowflake_timestamp(id, 'js53') FROM t") == FRESH


@pytest.mark.parametrize(
    ("key", "wrong", "right"),
    [
        (
            "bigint DEFAULT snowflake_nextval('discord')",
            "snowflake_from_timestamp({})",
            "snowflake_from_timestamp({}, 'discord')",
        ),
        ("bigint DEFAULT snowflake_nextval()", "js53_from_timestamp({})", "snowflake_from_timestamp({})"),
        ("bigint DEFAULT instagram_id(5)", "snowflake_from_timestamp({})", "instagram_from_timestamp({})"),
        (
            "bigint DEFAULT instagram_id(5) + '86400000'::bigint * 8388608",
            "instagram_from_timestamp({})",
            "snowflake_from_timestamp({}, 'epoch=1314133621721 time=40 node=13 sequence=10')",
        ),
        ("narrow", "snowflake_from_timestamp({})", "js53_from_timestamp({})"),
        ("bigint DEFAULT wrapped()", "snowflake_from_timestamp({})", "js53_from_timestamp({})"),
        ("uuid DEFAULT timeid()", "uuid_v7_from_timestamp({})", "timeid_from_timestamp({})::uuid"),
        ("text DEFAULT ulid()", "ksuid_from_timestamp({})", "ulid_from_timestamp({})::text"),
        ("text DEFAULT xid_id()", "ulid_from_timestamp({})::text", "xid_from_timestamp({})"),
        ("varchar DEFAULT typeid('order')", "typeid_from_timestamp({}, 'user')", "typeid_from_timestamp({}, 'order')"),
        ("uuid DEFAULT gen_random_uuid()", "uuid_v7_from_timestamp({})", None),
    ],
)
def test_each_kind_of_default_is_known(db, key, wrong, right):
    with db.transaction(force_rollback=True):
        db.execute(f"""CREATE DOMAIN narrow AS bigint DEFAULT js53_nextval();
                       CREATE FUNCTION wrapped() RETURNS bigint RETURN js53_nextval();
                       CREATE TABLE t (id {key}); INSERT INTO t DEFAULT VALUES""")
        for time in ("'2025-06-01'", OLD):
            refusal(db, f"SELECT * FROM t WHERE id < {wrong.format(time)}", InvalidParameterValue)
            if right:
                assert changed(db, f"DELETE FROM t WHERE id > {right.format(time)}") == 1


@pytest.mark.parametrize("key", ["serial", "bigint GENERATED ALWAYS AS IDENTITY"])
def test_a_key_that_was_never_adopted_stays(db, key):
    db.execute(f"CREATE TABLE t (id {key}); INSERT INTO t DEFAULT VALUES")
    for condition in (f"snowflake_timestamp(id) < {OLD}", "id < snowflake_from_timestamp('2025-06-01')"):
        refusal(db, f"DELETE FROM t WHERE {condition}", ObjectNotInPrerequisiteState)


def test_a_new_connection_checks_its_first_statement(shared_server, checked_database, db):
    adopted(db)
    for condition, parameters in [
        *((form.format(f="snowflake"), None) for form in BOUNDARY_FORMS[:2] + TIME_FORMS[:2] + TIME_FORMS[-3:]),
        ("id < snowflake_from_timestamp(%s)", ["2025-06-01"]),
        ("created_at < %s", ["2025-06-01"]),
    ]:
        with pytest.raises(ObjectNotInPrerequisiteState):
            shared_server.query(f"DELETE FROM t WHERE {condition}", parameters, database=checked_database)
    with pytest.raises(InvalidParameterValue):
        shared_server.query("SELECT * FROM t WHERE id > js53_from_timestamp('2025-06-01')", database=checked_database)


@pytest.mark.parametrize("plans", ["generic", "custom"])
def test_a_prepared_statement_follows_the_setting_and_the_default(db, plans):
    adopted(db)
    db.execute(f"""SET plan_cache_mode = force_{plans}_plan;
                   PREPARE purge (timestamptz) AS DELETE FROM t WHERE id < snowflake_from_timestamp($1)""")
    purge = "EXECUTE purge ('2025-06-01')"
    refusal(db, purge, ObjectNotInPrerequisiteState)
    with db.transaction(force_rollback=True):
        db.execute("SET LOCAL idgen.check_time_filters = off")
        assert changed(db, purge) == SERIALS + AGED
    refusal(db, purge, ObjectNotInPrerequisiteState)
    db.execute("ALTER TABLE t ALTER id SET DEFAULT js53_nextval()")
    refusal(db, purge, InvalidParameterValue)
    db.execute("SET idgen.check_time_filters = off")
    assert changed(db, purge) == SERIALS + AGED


def test_right_statements_pass(db):
    adopted(db)
    (boundary,) = db.execute("SELECT snowflake_from_timestamp('2025-06-01')").fetchone()
    for sql, count in [
        (f"SELECT * FROM t WHERE created_at < {OLD}", SERIALS + AGED),
        (f"DELETE FROM t WHERE id < {boundary}", SERIALS + AGED),
        (f"DELETE FROM t WHERE created_at > {OLD}", FRESH),
        (f"DELETE FROM t WHERE created_at BETWEEN '2019-01-01' AND {OLD}", AGED),
        (f"DELETE FROM t WHERE created_at > {OLD} OR id = 7", FRESH + 1),
        (f"DELETE FROM t WHERE created_at < {OLD} OR id < 1000", SERIALS + AGED),
        (f"DELETE FROM t WHERE created_at < {OLD} AND n < 0", 0),
        (
            "DELETE FROM t USING (SELECT max(id) FROM t) s WHERE id = max AND created_at < 'infinity'",
            1,
        ),
        (f"DELETE FROM t WHERE CASE WHEN id < 1000 THEN now() ELSE created_at END < {OLD}", AGED),
        ("DELETE FROM t WHERE created_at IS NOT NULL AND (snowflake_parse(id)).sequence = 7 AND id < 1000", 1),
        ("DELETE FROM t WHERE id > snowflake_from_timestamp('2025-06-01') AND n > 0::bigint", FRESH),
        ("UPDATE t SET n = extract(year FROM snowflake_timestamp(id)) WHERE id = 7 RETURNING created_at", 1),
    ]:
        assert changed(db, sql) == count, sql


def test_a_right_delete_has_the_plan_that_it_has_unchecked(db):
    adopted(db)
    plans = []
    for setting in ("on", "off"):
        db.execute(f"SET idgen.check_time_filters = {setting}")
        plans.append(db.execute(f"EXPLAIN (COSTS OFF) DELETE FROM t WHERE created_at < {OLD}").fetchall())
    assert plans[0] == plans[1]


def test_the_check_needs_no_grant(shared_server):
    shared_server.query("CREATE DATABASE withheld")
    with shared_server.connect("withheld") as db:
        db.execute("""ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC; CREATE EXTENSION idgen;
                      GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO pg_monitor""")
        adopted(db)
        db.execute("GRANT ALL ON t TO pg_monitor; SET ROLE pg_monitor")
        assert changed(db, f"DELETE FROM t WHERE created_at > {OLD}") == FRESH
        refusal(db, f"DELETE FROM t WHERE created_at < {OLD}", ObjectNotInPrerequisiteState)
    shared_server.query("DROP DATABASE withheld")


def test_a_dump_restores_after_the_default_has_changed(shared_server, database, connection):
    adopted(connection)
    connection.execute(f"""
        CREATE INDEX ON t (snowflake_timestamp(id)) WHERE id > snowflake_from_timestamp('2020-01-01');
        CREATE MATERIALIZED VIEW m AS SELECT snowflake_timestamp(id) FROM t WHERE created_at < {OLD};
        ALTER TABLE t ALTER id SET DEFAULT js53_nextval(); ANALYZE t""")
    dump = shared_server.run_client("pg_dump", "--inserts", database=database)
    shared_server.query("CREATE DATABASE restored_checks")
    shared_server.run_client("psql", "-v", "ON_ERROR_STOP=1", database="restored_checks", input=dump)
    assert shared_server.value("SELECT count(*) FROM m", database="restored_checks") == SERIALS + AGED
    shared_server.query("DROP DATABASE restored_checks")
