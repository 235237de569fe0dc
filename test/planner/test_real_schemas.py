"""With the key alone, a query reads at most twice the pages that it does with indexes on the time.

The table is shaped like a chat application's messages, and `indexed` is its twin without idgen.
"""

import functools

import pytest

ROWS = 40_000
TIME = "snowflake_timestamp(id)"
COLUMNS = {
    "generated": f"timestamptz NOT NULL GENERATED ALWAYS AS ({TIME}) STORED",
    "generated in UTC": f"timestamp(6) GENERATED ALWAYS AS ({TIME} AT TIME ZONE 'UTC') STORED",
    "checked": f"timestamptz NOT NULL CHECK (created_at = {TIME})",
    "checked in UTC": f"timestamp(6) NOT NULL CHECK ({TIME} AT TIME ZONE 'UTC' = created_at)",
}
OTHER_INDEXES = [
    "(conversation, created_at)",
    "(created_at) WHERE account = 3",
    "USING hash (created_at)",
    "USING brin (created_at)",
    "(body) WHERE created_at > '2026-01-20'",
]
QUERIES = [
    "SELECT * FROM {} ORDER BY created_at DESC LIMIT 20",
    "SELECT * FROM {} ORDER BY created_at DESC NULLS LAST LIMIT 20",
    "SELECT * FROM {} ORDER BY created_at NULLS FIRST, id NULLS FIRST LIMIT 20",
    "SELECT * FROM {} WHERE account = 7 ORDER BY created_at DESC NULLS LAST, id DESC LIMIT 20",
    "SELECT * FROM {} WHERE (created_at, id) < ('2025-06-01', 0) ORDER BY created_at DESC, id DESC LIMIT 20",
    "SELECT * FROM {} WHERE account = 7 AND created_at < '2025-06-01' ORDER BY created_at DESC LIMIT 20",
    "SELECT * FROM {} WHERE created_at >= '2025-06-01' AND created_at < '2025-06-02'",
    "SELECT * FROM {} WHERE created_at > timestamptz '2026-02-21' - interval '1 day'",
    "SELECT * FROM {} WHERE created_at BETWEEN date '2025-06-01' AND date '2025-06-02'",
    "SELECT * FROM {} WHERE created_at IN ('2025-02-01', '2025-11-01') OR id = 5",
    "SELECT count(*) FROM {} WHERE created_at IS NULL",
    "SELECT min(created_at), max(created_at) FROM {}",
    "SELECT max(created_at) FROM {} WHERE account = 7",
    "SELECT created_at::date, count(*) FROM {} WHERE account = 7 AND created_at >= '2025-01-01' GROUP BY 1",
    "SELECT created_at FROM {} WHERE account = 7 ORDER BY created_at DESC LIMIT 500",
    "SELECT count(*) FROM {} WHERE account = 7 AND created_at::date > '2025-03-01'",
    "SELECT * FROM {0} WHERE created_at IN (SELECT max(created_at) FROM {0})",
    "SELECT * FROM {} WHERE created_at IN (SELECT at FROM moments)",
    "SELECT * FROM moments JOIN {} ON created_at = at",
    "SELECT * FROM first_moments JOIN {} ON created_at = at",
    "SELECT * FROM moments LEFT JOIN {} ON created_at = at",
    "SELECT * FROM moments WHERE EXISTS (SELECT FROM {} WHERE created_at = at)",
]
# An index on the time does not serve these, so they are held against the range that it does serve.
YEARS = {
    "extract(year FROM created_at) = 2026": "created_at >= '2026-01-01'",
    "date_part('YEAR', created_at)::int IN (2024, 2026)": "created_at >= '2026-01-01'",
    "extract(year FROM created_at::date) > 2025.5": "created_at >= '2026-01-01'",
}


@pytest.fixture(scope="module")
def db(shared_server):
    shared_server.install("real_schemas")
    with shared_server.connect("real_schemas", prepare_threshold=None) as connection:
        connection.execute(
            "LOAD 'idgen'; SET jit = off; SET max_parallel_workers_per_gather = 0; SET random_page_cost = 1.1"
        )
        yield connection
    shared_server.query("DROP DATABASE real_schemas WITH (FORCE)")


def load(db, column, partitioned):
    run_once.cache_clear()
    type = column.split()[0]
    db.execute(f"""
        DROP TABLE IF EXISTS messages, indexed, moments, first_moments;
        CREATE UNLOGGED TABLE indexed (id bigint PRIMARY KEY, account int, conversation int, body text,
                                       created_at {type} {"NOT NULL" * ("NOT NULL" in column)});
        INSERT INTO indexed SELECT snowflake_make(t, 1, 0), n % 50, n / 10, repeat('x', 60), t
        FROM generate_series(1, {ROWS}) n, LATERAL (SELECT timestamptz '2025-01-01' + n * interval '15 min') s (t);
        CREATE INDEX ON indexed (created_at, id); CREATE INDEX ON indexed (account, created_at, id);
        CREATE INDEX ON indexed (created_at DESC NULLS LAST, id DESC);
        CREATE INDEX ON indexed (conversation, created_at);
        CREATE INDEX ON indexed (created_at NULLS FIRST, id NULLS FIRST);
        CREATE INDEX ON indexed (account, created_at DESC NULLS LAST, id DESC);
        CREATE TABLE moments AS SELECT created_at AS at FROM indexed WHERE conversation % 400 = 1 AND account % 2 = 0;
        CREATE TABLE first_moments AS SELECT created_at AS at FROM indexed WHERE conversation < 30;
        CREATE TABLE messages (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), account int, conversation int,
                               body text, created_at {column}) {"PARTITION BY RANGE (id)" * partitioned}""")
    if partitioned:
        db.execute("CREATE TABLE messages_all PARTITION OF messages FOR VALUES FROM (MINVALUE) TO (MAXVALUE)")
    given = ", created_at" * ("CHECK" in column)
    db.execute(f"""INSERT INTO messages SELECT id, account, conversation, body{given} FROM indexed;
                   CREATE INDEX ON messages (account, id)""")
    db.execute("VACUUM ANALYZE")


def run(db, sql):
    """The rows, the pages that were read, and the plan."""
    rows = sorted(db.execute(sql).fetchall(), key=repr)
    ((result,),) = db.execute(f"EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) {sql}")
    plan = result[0]["Plan"]
    return rows, plan["Shared Hit Blocks"] + plan["Shared Read Blocks"], plan


run_once = functools.cache(run)


def compare(db, ours, theirs):
    (rows, pages, plan), (expected, limit, _) = run(db, ours), run_once(db, theirs)
    assert rows == expected and rows, ours
    assert pages <= 2 * limit, (ours, pages, limit, plan)


@pytest.mark.parametrize(
    ("column", "partitioned"), [*((name, False) for name in COLUMNS), ("generated", True)], ids=str
)
def test_the_key_reads_at_most_twice_the_pages(db, column, partitioned):
    load(db, COLUMNS[column], partitioned)
    for index in [None, *OTHER_INDEXES[: None if column == "generated" and not partitioned else 1]]:
        with db.transaction(force_rollback=True):
            if index:
                db.execute(f"CREATE INDEX ON messages {index}")
            for query in QUERIES:
                compare(db, query.format("messages"), query.format("indexed"))
            for condition, range in YEARS.items():
                total = "SELECT sum(conversation) FROM {} WHERE {}".format
                compare(db, total("messages", condition), total("indexed", range))
            if index == OTHER_INDEXES[0]:
                query = """SELECT * FROM {} WHERE conversation BETWEEN 1400 AND 1402 AND created_at > '2025-02-01'
                           UNION ALL SELECT * FROM {} WHERE conversation = 1400 AND created_at >= '2025-05-26 22:00'"""
                compare(db, query.format("messages", "messages"), query.format("indexed", "indexed"))


def test_an_index_that_is_being_dropped_does_no_harm(db):
    load(db, COLUMNS["generated"], False)
    db.execute("""CREATE INDEX leaving ON messages (created_at);
                  UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'leaving'::regclass""")
    for query in QUERIES:
        compare(db, query.format("messages"), query.format("indexed"))
    ((plan,),) = db.execute(f"EXPLAIN (FORMAT JSON) {QUERIES[6].format('messages')}")
    assert 96 / 2 <= plan[0]["Plan"]["Plan Rows"] <= 96 * 2


def test_joins_use_the_key_under_row_level_security_and_beside_a_hash_index(db):
    load(db, COLUMNS["generated"], False)
    with db.transaction(force_rollback=True):
        db.execute(
            "CREATE INDEX ON messages USING hash (id); GRANT SELECT ON ALL TABLES IN SCHEMA public TO pg_monitor"
        )
        for table in ("messages", "indexed"):
            db.execute(
                f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON {table} USING (account < 40)"
            )
        db.execute("SET ROLE pg_monitor")
        for query in [
            *QUERIES,
            "SELECT * FROM (TABLE moments LIMIT 1) m JOIN {} ON created_at BETWEEN at AND '2025-01-02'",
        ]:
            compare(db, query.format("messages"), query.format("indexed"))


def test_parallel_workers_and_cursors_compute_the_time(db):
    load(db, COLUMNS["checked in UTC"], False)
    with db.transaction(force_rollback=True):
        db.execute("""SET max_parallel_workers_per_gather = 1; SET parallel_setup_cost = 0; SET enable_seqscan = off;
                      SET parallel_tuple_cost = 0; SET min_parallel_index_scan_size = 0;
                      SET min_parallel_table_scan_size = 0""")
        query = "SELECT created_at::date, count(*) FROM {} WHERE now() IS NOT NULL GROUP BY 1"
        rows, _, plan = run(db, query.format("messages"))
        assert "Time From Key" in str(plan) and "Gather" in str(plan)
        assert rows == run(db, query.format("indexed"))[0]
        db.execute("DECLARE c SCROLL CURSOR FOR SELECT created_at::text FROM messages ORDER BY id; MOVE 3 IN c")
        assert db.execute("FETCH PRIOR FROM c").fetchone() == ("2025-01-01 00:30:00",)
