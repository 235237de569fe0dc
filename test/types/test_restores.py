"""Whatever uses a native type survives a dump and pg_upgrade, whose search_path is empty."""

import os

import pytest
from throwaway import DEFAULT_SETTINGS, SUPERUSER

TYPES = ["ulid", "timeid", "objectid", "snowcrystal"]
# Its functions make a restore create the table and the domain early, before the operators would come.
SCHEMA = """
    CREATE SCHEMA a_{t};
    SET search_path = a_{t}, public;
    CREATE DOMAIN key AS {t} CHECK (VALUE IS DISTINCT FROM {t}_from_timestamp('epoch'));
    CREATE TABLE tree (id {t} PRIMARY KEY DEFAULT {t}(), parent {t} CHECK (parent IS DISTINCT FROM id), other key,
                       unlike {t} GENERATED ALWAYS AS (NULLIF(parent, other)) STORED, changes int DEFAULT 0);
    CREATE FUNCTION roots() RETURNS SETOF tree
        BEGIN ATOMIC SELECT * FROM tree WHERE parent IS NOT DISTINCT FROM other; END;
    CREATE TABLE leaf (id {t} REFERENCES tree);
    CREATE INDEX ON tree (id) WHERE parent IS DISTINCT FROM other;
    CREATE FUNCTION count_change() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.changes := 1; RETURN NEW; END';
    CREATE TRIGGER moved BEFORE UPDATE ON tree FOR EACH ROW WHEN (NEW.parent IS DISTINCT FROM OLD.parent)
        EXECUTE FUNCTION count_change();
    CREATE POLICY own ON tree USING ((id, other) IS DISTINCT FROM (parent, other));
    CREATE VIEW joined AS
        SELECT id, NULLIF(parent, id) AS up, CASE parent WHEN other THEN 'same' ELSE 'other' END AS kind
        FROM tree JOIN leaf USING (id);
    CREATE VIEW both_sides AS SELECT id FROM tree NATURAL FULL JOIN leaf;
    CREATE MATERIALIZED VIEW kept AS SELECT NULLIF(id, parent) FROM tree;
    INSERT INTO tree (parent) SELECT {t}() FROM generate_series(1, 1000);
    UPDATE tree SET other = parent WHERE id = (SELECT min(id) FROM tree);
    INSERT INTO leaf SELECT id FROM tree;
    REFRESH MATERIALIZED VIEW kept;
    CREATE INDEX ON tree USING brin (other);
    CREATE TABLE layouts (a snowflake_layout, b snowflake_layout CHECK (a IS DISTINCT FROM b))
"""


def contents(server):
    relations = [f"a_{t}.{name}" for t in TYPES for name in ("tree", "roots()", "joined", "both_sides", "kept")]
    return {relation: server.query(f"SELECT r::text FROM {relation} r ORDER BY 1") for relation in relations}


def by_dump(old, new):
    new.start().run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", input=old.run_client("pg_dump"))


def by_pg_upgrade(old, new):
    old.stop()
    options = ["-d", old.data, "-D", new.data, "-U", SUPERUSER, "--socketdir", new.directory]
    quick = ["--no-sync"] if os.environ["PG_VERSION"] != "14" else []
    new.run_as_server("pg_upgrade", "-b", old.bin, "-B", new.bin, *options, *quick)
    new.take_data(DEFAULT_SETTINGS).start()


@pytest.mark.parametrize("move", [by_dump, by_pg_upgrade])
def test_everything_restores_and_restores_again(new_server, blank_server, move):
    server = new_server()
    for t in TYPES:
        server.query(SCHEMA.format(t=t))
    before = contents(server)
    # The second move carries what the first one bound to other operators, and objects made since.
    for suffix in ("", "2"):
        old, server = server, blank_server().create()
        move(old, server)
        assert contents(server) == before
        if not suffix:
            server.query(SCHEMA.replace("a_{t}", "a_{t}2").format(t="ulid"))

    for t in TYPES:
        with pytest.raises(Exception, match="tree_check"):
            server.query(f"UPDATE a_{t}.tree SET parent = id")
        assert server.query(f"UPDATE a_{t}.tree SET parent = {t}(), other = {t}() RETURNING changes") == [(1,)] * 1000
        server.query(f"ANALYZE a_{t}.tree, a_{t}.leaf")
        plan = server.query(f"EXPLAIN SELECT * FROM a_{t}.joined WHERE id = (SELECT {t}())")
        assert "tree_pkey" in str(plan)


@pytest.mark.parametrize("t", TYPES)
def test_brin_on_a_domain(connection, t):
    connection.execute(f"""
        CREATE DOMAIN key AS {t};
        CREATE TABLE log (id key, n int);
        CREATE INDEX by_id ON log USING brin (id) WITH (pages_per_range = 1);
        INSERT INTO log SELECT {t}(), n FROM generate_series(1, 2000) n;
        SELECT brin_summarize_new_values('by_id');
        SET enable_seqscan = off; SET jit = off""")
    for operator, count in {"=": 1, "<": 699, "<=": 700, ">": 1300, ">=": 1301}.items():
        (id,) = connection.execute("SELECT id::text FROM log WHERE n = 700").fetchone()
        query = f"SELECT count(*) FROM log WHERE id {operator} '{id}'"
        assert "by_id" in str(connection.execute(f"EXPLAIN {query}").fetchall())
        assert connection.execute(query).fetchone() == (count,)


def test_layouts_compare_by_their_fields(connection):
    assert connection.execute("""
        SELECT 'js53'::snowflake_layout = 'epoch=2025-01-01 node=4 sequence=8', 'js53'::snowflake_layout <> 'twitter',
               (SELECT count(*) FROM (SELECT DISTINCT unnest('{js53,discord,JS53}'::snowflake_layout[])) layouts)
    """).fetchone() == (True, True, 2)
