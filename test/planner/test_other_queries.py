"""A query that uses nothing of idgen's has the very same plan with and without the library."""

import pytest

SCHEMA = """
    CREATE TABLE jobs (owner int, worker int, done_at timestamptz CHECK (done_at > '2000-01-01'))
        PARTITION BY RANGE (done_at);
    CREATE TABLE jobs_2025 PARTITION OF jobs FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
    CREATE TABLE jobs_rest PARTITION OF jobs DEFAULT;
    INSERT INTO jobs SELECT n % 5000, n % 4000,
        CASE WHEN n % 10 > 0 THEN timestamptz '2025-01-01' + n * interval '1 min' END
    FROM generate_series(1, 20000) n;
    CREATE INDEX ON jobs (owner) WHERE done_at IS NOT NULL; CREATE INDEX ON jobs (worker);
    CREATE TABLE runs (id bigint, owner int, at timestamptz,
                       due timestamp GENERATED ALWAYS AS (at AT TIME ZONE 'UTC') STORED) PARTITION BY RANGE (id);
    CREATE TABLE runs_rest PARTITION OF runs DEFAULT; CREATE INDEX ON runs (owner) WHERE id IS NOT NULL;
    CREATE VIEW barrier WITH (security_barrier) AS TABLE jobs;
    ANALYZE jobs"""
EITHER = "(owner = 7 AND done_at IS NOT NULL) OR worker = 7"
QUERIES = [
    f"SELECT * FROM jobs WHERE {EITHER}",
    f"SELECT * FROM barrier WHERE {EITHER}",
    f"SELECT * FROM (TABLE jobs UNION ALL TABLE jobs) u WHERE {EITHER}",
    f"DELETE FROM jobs WHERE {EITHER}",
    "SELECT * FROM runs WHERE owner = 7 AND id IS NOT NULL OR id = 1 ORDER BY due DESC NULLS LAST",
    "SELECT max(due) FROM runs JOIN jobs ON at = done_at WHERE extract(year FROM at) = 2025",
]
# PostgreSQL's own views are the queries of a real schema that every server has.
VIEWS = """SELECT format('SELECT * FROM %s', oid::regclass) FROM pg_class
           WHERE relkind = 'v' AND relnamespace IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)"""


def plans(db, queries):
    return {query: db.execute(f"EXPLAIN (VERBOSE) {query}").fetchall() for query in queries}


@pytest.mark.parametrize("has_extension", [False, True])
def test_loading_the_library_changes_no_plan(shared_server, database, has_extension):
    shared_server.query(SCHEMA + "; DROP EXTENSION idgen" * (not has_extension), database=database)
    with shared_server.connect(database) as db, db.transaction():
        db.execute("SET jit = off")
        queries = QUERIES + [query for (query,) in db.execute(VIEWS) if has_extension]
        before = plans(db, queries)
        assert "BitmapOr" in str(before[QUERIES[0]])
        assert db.execute("SELECT current_setting('idgen.check_time_filters', true)").fetchone() == (None,)
        db.execute("LOAD 'idgen'")
        assert plans(db, queries) == before


def test_a_time_filter_leaves_the_rest_of_its_query_alone(connection):
    connection.execute(f"{SCHEMA}; CREATE TABLE orders (id bigint PRIMARY KEY)")
    query = f"SELECT * FROM orders, jobs WHERE snowflake_timestamp(id) > now() AND ({EITHER})"
    assert "BitmapOr" in str(plans(connection, [query]))
