"""Adopting a whole schema, with the views and other objects that are in the way, and going back."""

import re
from collections import Counter
from pathlib import Path

import pytest
from migration_queries import notices_of, value
from psycopg import errors

ADOPT = "SELECT idgen_adopt_all('shop', allow_rewrite => true)"
VIEWS = ("customer_list", "turnover", "best", "best_names", "theirs", "names()")


@pytest.fixture
def shop(connection, database):
    roles = {role: f"{role}_{database}" for role in ("owner", "analyst", "app")}
    connection.execute("; ".join(f"CREATE ROLE {name}" for name in roles.values()))
    connection.execute(Path(__file__).with_name("shop.sql").read_text().format(**roles))
    return roles


def view_rows(connection):
    return [connection.execute(f"SELECT * FROM shop.{view} ORDER BY 1").fetchall() for view in VIEWS]


def dump(server, database):
    text = server.run_client("pg_dump", "--schema-only", database=database)
    return [line for line in text.splitlines() if line and not line.startswith(("--", "\\"))]


@pytest.mark.parametrize("by_hand", [False, True])
def test_only_types_and_defaults_change(shared_server, database, connection, shop, by_hand):
    rows, before = view_rows(connection), dump(shared_server, database)
    if by_hand:
        with connection.transaction():
            connection.execute("SET TRANSACTION READ ONLY")
            statements = connection.execute("SELECT idgen_adopt_all('shop', dry_run => true)").fetchall()
        assert dump(shared_server, database) == before
        connection.execute(";".join(statement for (statement,) in statements))
    else:
        connection.execute(ADOPT)
    assert view_rows(connection) == rows

    def without_types(lines):
        return Counter(
            re.sub(r"\b(smallint|integer|bigint)\b| DEFAULT [\w.]*nextval\(.*\)", "", line) for line in lines
        )

    old, new = without_types(before), without_types(dump(shared_server, database))
    of_a_key = r"ALTER TABLE (ONLY )?shop.\w+ ALTER COLUMN id (SET;|ADD GENERATED)|    (SEQ|START|INCR|NO M|CACHE)|\);"
    assert [line for line in (old - new) + (new - old) if not re.match(of_a_key, line)] == []

    key = value(
        connection,
        """WITH n AS (INSERT INTO shop.countries DEFAULT VALUES RETURNING id),
            c AS (INSERT INTO shop.customers (country_id) SELECT id FROM n RETURNING id),
            i AS (INSERT INTO shop."Items" DEFAULT VALUES RETURNING "ItemId"),
            s AS (INSERT INTO shop.sales (customer_id, item) SELECT * FROM c, i RETURNING *)
        INSERT INTO shop.payments (sale_id, year) SELECT id, 2024 FROM s RETURNING least(id, sale_id)""",
    )
    assert key > 2**53
    assert value(connection, "SELECT max(card_number) FROM shop.customers") == 3
    assert connection.execute(ADOPT).fetchall() == []


def test_each_table_is_rewritten_once(connection, shop):
    connection.execute("""CREATE TABLE rewrites (name text);
        CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO public.rewrites
            SELECT relname FROM pg_class WHERE oid = pg_event_trigger_table_rewrite_oid() AND relkind = 'r';
        END $$;
        CREATE EVENT TRIGGER note ON table_rewrite EXECUTE FUNCTION note()""")
    connection.execute(ADOPT)
    assert value(connection, "SELECT array_agg(name ORDER BY name) FROM rewrites") == [
        *("Items", "countries", "customers", "payments_2024", "payments_rest", "sales")
    ]


def test_the_dry_run_names_what_may_break(connection, shop):
    connection.execute("CREATE VIEW shop.greetings AS SELECT shop.greet(id) FROM shop.customers")
    said = notices_of(connection, "SELECT idgen_adopt_all('shop', dry_run => true)")
    assert re.findall(r"function (\S+) may carry", said) == ["shop.buyer(integer)", "shop.greet(integer)"]
    assert re.findall(r"column (\S+) of table shop.log looks like", said) == ["changed_by_customer_id", "country_id"]
    assert said.count("looks like") == 2
    assert "view shop.greetings calls shop.greet(integer)" in said
    assert "column card_number of table shop.customers keeps its sequence" in said
    assert said.count("2^53") == said.count("the cut-over ID is") == 1
    with pytest.raises(errors.UndefinedFunction):
        connection.execute(ADOPT)
    assert value(connection, "SELECT pg_typeof(id)::text FROM shop.turnover") == "integer"


def test_it_needs_the_owner_of_every_view(connection, shop):
    with pytest.raises(errors.InsufficientPrivilege, match="must be owner of view shop.theirs"):
        connection.execute(f"SET ROLE {shop['owner']}; {ADOPT}")
    connection.execute(
        f"GRANT {shop['analyst']} TO {shop['owner']}; SET SESSION AUTHORIZATION {shop['owner']}; {ADOPT}"
    )
    assert value(connection, "SELECT viewowner FROM pg_views WHERE viewname = 'theirs'") == shop["analyst"]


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
