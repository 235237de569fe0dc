"""The extension stays out of the way of the user's objects, and works from a schema that is not on search_path."""

import itertools

import psycopg
import pytest

numbers = itertools.count()


@pytest.fixture
def empty(shared_server):
    name = f"own_schema_{next(numbers)}"
    shared_server.query(f"CREATE DATABASE {name}")
    with shared_server.connect(name) as connection:
        yield connection
    shared_server.query(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def apart(empty):
    empty.execute("CREATE SCHEMA idgen; CREATE EXTENSION idgen SCHEMA idgen; SET enable_seqscan = off")
    return empty


def value(connection, sql, *parameters):
    return connection.execute(sql, parameters or None).fetchone()[0]


def plan(connection, sql, *parameters):
    return "\n".join(line for (line,) in connection.execute(f"EXPLAIN (COSTS OFF) {sql}", parameters or None))


def test_the_users_schema_stays_empty(apart):
    assert not value(apart, "SELECT count(*) FROM pg_depend WHERE refobjid = 'public'::regnamespace")


def test_an_update_adds_no_relation_or_internal_function_to_the_users_schema(empty):
    names = """SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace UNION ALL
               SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND proname ~ 'internal'
               ORDER BY 1"""
    before = empty.execute("CREATE EXTENSION idgen VERSION '1.0'").execute(names).fetchall()
    assert empty.execute("ALTER EXTENSION idgen UPDATE").execute(names).fetchall() == before


def test_defaults_time_filters_and_partitions(apart):
    apart.execute("""
        CREATE TABLE events (id bigint PRIMARY KEY DEFAULT idgen.snowflake_nextval()) PARTITION BY RANGE (id);
        SELECT idgen.idgen_create_partitions(
            'events', 'snowflake', now() - interval '9 days', now() + interval '1 day', 'day');
        INSERT INTO events SELECT FROM generate_series(1, 10)""")
    query = "SELECT count(*) FROM events WHERE idgen.snowflake_timestamp(id) >= now() - interval '1 hour'"
    assert value(apart, query) == 10
    assert 1 <= plan(apart, query).count("Index Cond") <= 3


def test_adopt(apart):
    apart.execute("CREATE TABLE orders (id serial PRIMARY KEY); CREATE TABLE lines (id int REFERENCES orders)")
    apart.execute("SELECT idgen.idgen_adopt('orders', 'id', allow_rewrite => true)")
    assert value(apart, "INSERT INTO orders DEFAULT VALUES RETURNING id") > 2**60


@pytest.mark.parametrize("t", ["ulid", "timeid", "objectid", "snowcrystal"])
def test_lookups_by_a_native_key_use_its_index(apart, t):
    apart.execute(f"""
        CREATE TABLE things (id idgen.{t} PRIMARY KEY DEFAULT idgen.{t}(), n int);
        INSERT INTO things (n) SELECT generate_series(1, 1000);
        CREATE TABLE parts AS SELECT id FROM things;
        CREATE INDEX ON parts (id);
        ANALYZE things, parts""")
    a, b = (value(apart, "SELECT id::text FROM things WHERE n = %s", n) for n in (10, 20))
    for condition, parameters, expected in [
        (f"id = '{a}'", [], [10]),
        ("id = %s", [a], [10]),
        ("id = %s::varchar", [a], [10]),
        (f"'{a}' = id", [], [10]),
        (f"id IN ('{b}', '{a}', '{b}')", [], [10, 20]),
        ("id = ANY (%s)", [[a, b]], [10, 20]),
        (f"id IN ('{a}', '{b}') AND id > '{a}'", [], [20]),
        (f"id BETWEEN '{a}' AND '{b}' AND id <> '{a}'", [], list(range(11, 21))),
        (f"id < '{a}'", [], list(range(1, 10))),
        (f"(id, n) <= ('{a}', 9)", [], list(range(1, 10))),
        (f"id IN (SELECT id FROM things WHERE id = '{a}')", [], [10]),
    ]:
        query = f"SELECT array_agg(n ORDER BY n) FROM things WHERE {condition}"
        assert value(apart, query, *parameters) == expected, condition
        assert "Index Cond" in plan(apart, query, *parameters), condition
    apart.execute("SET enable_nestloop = off; SET enable_hashjoin = off")
    joined = plan(apart, "SELECT * FROM things JOIN parts USING (id)")
    assert "Merge Join" in joined and "Sort" not in joined


@pytest.mark.parametrize(
    ("theirs", "code"),
    [
        ("CREATE DOMAIN ulid AS text", "42710"),
        ("CREATE TABLE objectid ()", "42710"),
        ("CREATE FUNCTION ulid() RETURNS text RETURN 'theirs'", "42723"),
        ("CREATE FUNCTION ulid_to_uuid(text) RETURNS uuid RETURN NULL::uuid", "42723"),
    ],
)
def test_a_name_that_is_taken_gets_a_hint_that_works(empty, theirs, code):
    empty.execute(theirs)
    with pytest.raises(psycopg.Error) as raised:
        empty.execute("CREATE EXTENSION idgen")
    assert raised.value.sqlstate == code
    empty.execute(raised.value.diag.message_hint.partition(": ")[2].rstrip("."))
    assert len(value(empty, "SELECT idgen.ulid()::text")) == 26


def test_an_empty_internal_schema_is_replaced(empty):
    empty.execute("CREATE SCHEMA idgen_internal AUTHORIZATION pg_monitor; CREATE EXTENSION idgen")
    assert (
        value(empty, "SELECT nspowner::regrole::text FROM pg_namespace WHERE nspname = 'idgen_internal'") == "postgres"
    )


def test_an_update_does_not_replace_a_function_of_the_users(empty):
    empty.execute("CREATE EXTENSION idgen VERSION '1.0'")
    empty.execute("CREATE FUNCTION ulid_to_uuid(id text) RETURNS uuid RETURN NULL::uuid")
    with pytest.raises(psycopg.errors.DuplicateFunction, match="ulid_to_uuid"):
        empty.execute("ALTER EXTENSION idgen UPDATE")
