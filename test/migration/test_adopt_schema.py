"""Adopting a whole schema, with the views and other objects that are in the way, and going back."""

import re
from collections import Counter
from pathlib import Path

import pytest
from migration_queries import extension_only, notices_of, value
from psycopg import errors

ADOPT = "SELECT idgen_adopt_all('shop', allow_rewrite => true)"
VIEWS = ("customer_list", "turnover", "best", "best_names", "theirs", "names()")


@pytest.fixture
def shop(admin, database):
    roles = {role: f"{role}_{database}" for role in ("owner", "analyst", "app")}
    admin.execute("; ".join(f"CREATE ROLE {name}" for name in roles.values()))
    admin.execute(Path(__file__).with_name("shop.sql").read_text().format(**roles))
    return roles


def view_rows(connection):
    return [connection.execute(f"SELECT * FROM shop.{view} ORDER BY 1").fetchall() for view in VIEWS]


def dump(server, database):
    text = server.run_client("pg_dump", "--schema-only", database=database)
    return [line for line in text.splitlines() if line and not line.startswith(("--", "\\"))]


@pytest.mark.parametrize("by_hand", [False, True])
def test_only_types_and_defaults_change(shared_server, database, admin, shop, by_hand):
    rows, before = view_rows(admin), dump(shared_server, database)
    if by_hand:
        with admin.transaction():
            admin.execute("SET TRANSACTION READ ONLY")
            statements = admin.execute("SELECT idgen_adopt_all('shop', dry_run => true)").fetchall()
        assert dump(shared_server, database) == before
        admin.execute(";".join(statement for (statement,) in statements))
    else:
        admin.execute(ADOPT)
    assert view_rows(admin) == rows

    def without_types(lines):
        return Counter(
            re.sub(r"\b(smallint|integer|bigint)\b| DEFAULT [\w.]*(nextval|idgen_snowflake)\(.*\)", "", line)
            for line in lines
        )

    old, new = without_types(before), without_types(dump(shared_server, database))
    of_a_key = r"ALTER TABLE (ONLY )?shop.\w+ ALTER COLUMN id (SET;|ADD GENERATED)|    (SEQ|START|INCR|NO M|CACHE)|\);"
    assert [line for line in (old - new) + (new - old) if not re.match(of_a_key, line)] == []

    key = value(
        admin,
        """WITH n AS (INSERT INTO shop.countries DEFAULT VALUES RETURNING id),
            c AS (INSERT INTO shop.customers (country_id) SELECT id FROM n RETURNING id),
            i AS (INSERT INTO shop."Items" DEFAULT VALUES RETURNING "ItemId"),
            s AS (INSERT INTO shop.sales (customer_id, item) SELECT * FROM c, i RETURNING *)
        INSERT INTO shop.payments (sale_id, year) SELECT id, 2024 FROM s RETURNING least(id, sale_id)""",
    )
    assert key > 2**53
    assert value(admin, "SELECT max(card_number) FROM shop.customers") == 3
    assert admin.execute(ADOPT).fetchall() == []


def test_each_table_is_rewritten_once(admin, shop):
    admin.execute("""CREATE TABLE rewrites (name text);
        CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO public.rewrites
            SELECT relname FROM pg_class WHERE oid = pg_event_trigger_table_rewrite_oid() AND relkind = 'r';
        END $$;
        CREATE EVENT TRIGGER note ON table_rewrite EXECUTE FUNCTION note()""")
    admin.execute(ADOPT)
    assert value(admin, "SELECT array_agg(name ORDER BY name) FROM rewrites") == [
        *("Items", "countries", "customers", "payments_2024", "payments_rest", "sales")
    ]


def test_the_dry_run_names_what_may_break(admin, shop):
    admin.execute("CREATE VIEW shop.greetings AS SELECT shop.greet(id) FROM shop.customers")
    said = notices_of(admin, "SELECT idgen_adopt_all('shop', dry_run => true)")
    assert re.findall(r"function (\S+) may carry", said) == ["shop.buyer(integer)", "shop.greet(integer)"]
    assert re.findall(r"column (\S+) of table shop.log looks like", said) == ["changed_by_customer_id", "country_id"]
    assert said.count("looks like") == 2
    assert "view shop.greetings calls shop.greet(integer)" in said
    assert "column card_number of table shop.customers keeps its sequence" in said
    assert said.count("2^53") == said.count("the cut-over ID is") == 1
    with pytest.raises(errors.UndefinedFunction):
        admin.execute(ADOPT)
    assert value(admin, "SELECT pg_typeof(id)::text FROM shop.turnover") == "integer"


def test_it_needs_the_owner_of_every_view(admin, shop):
    with pytest.raises(errors.InsufficientPrivilege, match="must be owner of view shop.theirs"):
        admin.execute(f"SET ROLE {shop['owner']}; {ADOPT}")
    admin.execute(f"GRANT {shop['analyst']} TO {shop['owner']}; SET SESSION AUTHORIZATION {shop['owner']}; {ADOPT}")
    assert value(admin, "SELECT viewowner FROM pg_views WHERE viewname = 'theirs'") == shop["analyst"]


def test_a_generated_column_is_refused_with_statements_that_work(connection):
    connection.execute("""CREATE TABLE t (id serial, bucket int NOT NULL GENERATED ALWAYS AS (id % 7) STORED);
        INSERT INTO t DEFAULT VALUES""")
    call = "SELECT idgen_adopt_all('public', allow_rewrite => true)"
    with pytest.raises(errors.FeatureNotSupported) as error:
        connection.execute(call)
    before, after = re.findall(r"ALTER TABLE [^;]+", error.value.diag.message_hint)
    connection.execute(f"{before}; {call}; {after}; INSERT INTO t DEFAULT VALUES")
    assert value(connection, "SELECT count(*) FROM t WHERE bucket = id % 7") == 2


def test_a_publication_keeps_its_columns_and_filter(connection):
    if connection.info.server_version < 150000:
        pytest.skip("version 14 has no column lists")
    connection.execute("""CREATE TABLE t (id serial PRIMARY KEY, a int, secret int);
        CREATE PUBLICATION p FOR TABLE t (id, a) WHERE (id > 5)""")
    connection.execute("SELECT idgen_adopt('t', 'id', allow_rewrite => true)")
    assert connection.execute("SELECT attnames, rowfilter FROM pg_publication_tables").fetchall() == [
        (["id", "a"], "(id > 5)")
    ]


def test_uuid_v7_replaces_the_random_keys_and_nothing_else(connection):
    connection.execute("""CREATE EXTENSION "uuid-ossp"; CREATE DOMAIN key AS uuid DEFAULT gen_random_uuid();
        CREATE TABLE a (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), token uuid UNIQUE DEFAULT gen_random_uuid(),
            code uuid UNIQUE DEFAULT uuid_generate_v4());
        CREATE TABLE b (id key, secret key, code uuid REFERENCES a (code));
        CREATE TABLE c (id serial PRIMARY KEY); CREATE TABLE d (id text PRIMARY KEY DEFAULT gen_random_uuid())""")
    assert "with the format uuid_v7" in notices_of(connection, "SELECT idgen_adopt_all('public', dry_run => true)")
    said = notices_of(connection, "SELECT idgen_adopt_all('public', 'UUID_V7')")
    assert re.findall(r"column (\w+) of table public.(.) keeps its random", said) == [
        *[("token", "a"), ("secret", "b"), ("id", "d")]
    ]
    assert "1 keys of schema public keep their sequences" in said
    assert [key.version for key in connection.execute("INSERT INTO a DEFAULT VALUES RETURNING *").fetchone()] == [
        7,
        4,
        7,
    ]
    assert [
        key.version for key in connection.execute("INSERT INTO b DEFAULT VALUES RETURNING id, secret").fetchone()
    ] == [7, 4]
    assert value(connection, "INSERT INTO c DEFAULT VALUES RETURNING id") == 1
    assert connection.execute("SELECT idgen_adopt_all('public', 'uuid_v7')").fetchall() == []


def test_functions_that_never_name_the_table_are_suspects_too(connection):
    connection.execute("""CREATE TABLE comment (id serial PRIMARY KEY, path text);
        CREATE TYPE thread AS (comment_id int);
        CREATE FUNCTION parent_comment_ids(path text) RETURNS SETOF int LANGUAGE sql
            AS 'SELECT string_to_table($1, ''.'')::int';
        CREATE FUNCTION root(path text) RETURNS text LANGUAGE sql AS 'SELECT max(comment_id::int)::text
            FROM string_to_table($1, ''.'') comment_id';
        CREATE FUNCTION remember() RETURNS trigger LANGUAGE plpgsql AS 'DECLARE n int := NEW.id; BEGIN RETURN NEW; END';
        CREATE TRIGGER remember BEFORE INSERT ON comment FOR EACH ROW EXECUTE FUNCTION remember();
        CREATE FUNCTION wide_comment_ids(path text) RETURNS SETOF bigint LANGUAGE sql AS 'SELECT 1';
        CREATE FUNCTION depth(path text) RETURNS int LANGUAGE sql AS 'SELECT length($1)'""")
    said = notices_of(connection, "SELECT idgen_adopt_all('public', dry_run => true)")
    assert re.findall(r"function public.(\w+)\S+ may carry", said) == ["parent_comment_ids", "remember", "root"]
    assert "column comment_id of type public.thread looks like a reference" in said


@extension_only
def test_later_tables_read_no_more_of_the_catalog_than_the_first(connection):
    def rows_read(tables):
        counter = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_xact_sys_tables"
        with connection.transaction(force_rollback=True):
            for n in range(tables):
                connection.execute(f"""CREATE TABLE t{n} (id serial PRIMARY KEY, up int REFERENCES t{n // 2});
                    CREATE VIEW v{n} AS TABLE t{n}""")
            before = value(connection, counter)
            connection.execute("SELECT idgen_adopt_all('public', dry_run => true)")
            return value(connection, counter) - before

    rows_read(1)
    few, more, many = rows_read(1), rows_read(51), rows_read(101)
    assert 0 < (many - more) / (more - few) < 1.5  # Growth with the square would give 3.


@pytest.mark.parametrize(
    "arguments, error",
    [
        ("'Public'", errors.InvalidSchemaName),
        ("NULL", errors.InvalidParameterValue),
        ("'public', 'nothing'", errors.InvalidParameterValue),
        ("'public', dry_run => NULL", errors.InvalidParameterValue),
    ],
)
def test_bad_arguments(connection, arguments, error):
    with pytest.raises(error):
        connection.execute(f"SELECT idgen_adopt_all({arguments})")
