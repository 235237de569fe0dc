"""Each usual query on a time reads few rows besides those that it returns, and only the partitions that have them."""

from datetime import datetime, timedelta, timezone
from itertools import pairwise

import pytest
from time_keys import TIME_KEYS

ROWS = 8760  # one for each hour of 2025
START = datetime(2025, 1, 1, tzinfo=timezone.utc)
STABLE = "(now() - (now() - timestamptz '{}'))".format

# {t} is the time, and `o` the table. New York's 2 November has 25 hours, and its 9 March 23.
FILTERS = {
    f"{{t}} >= {STABLE('2025-12-31 00:00+00')}": 24,
    "{t}::date = '2025-11-02'": 25,
    "{t}::date > '2025-12-30'": 19,
    "{t}::date BETWEEN '2025-03-09' AND '2025-03-10'": 47,
    "{t}::date IN ('2025-03-09', '2025-03-20')": 47,
    "date_trunc('day', {t}) = '2025-03-09'": 23,
    "date_trunc('week', {t}) = '2025-06-09'": 168,
    "date_trunc('hour', {t}, 'Asia/Kathmandu') = '2025-06-09 12:15+00'": 1,
    "{t} AT TIME ZONE 'Asia/Tokyo' < '2025-01-02'": 15,
    "({t} AT TIME ZONE 'Europe/London')::date = '2025-10-26'": 25,
    "({t} AT TIME ZONE 'UTC' AT TIME ZONE 'UTC')::date = '2025-06-09'": 24,
    "{t} + interval '1 day' > '2026-01-01 00:00+00'": 23,
    "{t} - interval '1 month' <= '2024-12-02 00:00+00'": 25,
    f"{STABLE('2026-01-01 00:00+00')} - {{t}} < interval '1 day'": 23,
    "{t} <@ tstzrange('2025-06-09', '2025-06-10')": 24,
    f"{{t}} <@ tstzrange({STABLE('2025-12-31 00:00+00')}, NULL)": 24,
    "{t} IN ('2025-06-02', '2025-06-28')": 2,
    "{t} = ANY ('{{2025-06-02,2025-06-28,NULL}}')": 2,
    "{t} = ANY (ARRAY(SELECT timestamptz '2025-06-09' + i * interval '2 hours' FROM generate_series(1, 5) i))": 5,
}
ORDERS = [
    "SELECT * FROM o ORDER BY {t} DESC LIMIT 20",
    "SELECT * FROM o ORDER BY {t} LIMIT 20",
    "SELECT * FROM o ORDER BY {t} DESC, id DESC LIMIT 20",
    "SELECT * FROM o ORDER BY {t} DESC, n LIMIT 20",
    "SELECT * FROM o WHERE tenant = 7 ORDER BY {t} DESC LIMIT 20",
    "SELECT * FROM o WHERE ({t}, n) < ('2025-06-09', 5) ORDER BY {t} DESC, n DESC LIMIT 20",
]
ENDS = "SELECT min({t}), max({t}) FROM o"


def nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes(child)


def run(db, sql):
    """The number of rows returned, the number read, and the tables that were read."""
    ((result,),) = db.execute(f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) {sql}")
    plan = result[0]["Plan"]
    scans = [node for node in nodes(plan) if "Relation Name" in node and node["Actual Loops"]]
    read = sum((scan["Actual Rows"] + scan.get("Rows Removed by Filter", 0)) * scan["Actual Loops"] for scan in scans)
    return plan["Actual Rows"], read, {scan["Relation Name"] for scan in scans}


def make_table(db, key, name, partitioned=False):
    db.execute(f"""
        CREATE TABLE {name} (id {key.type} PRIMARY KEY CHECK ({key.check}), tenant int, n int,
                             created_at timestamptz GENERATED ALWAYS AS ({key.time.format("id")}) STORED)
        {"PARTITION BY RANGE (id)" * partitioned}; CREATE INDEX ON {name} (tenant, id)""")
    times = f"generate_series(0, {ROWS - 1}) n, LATERAL (SELECT timestamptz '{START}' + n * interval '1 hour') s (t)"
    if partitioned:
        starts = db.execute(f"SELECT quote_literal({key.make}) FROM {times} WHERE n % 730 = 0 AND n > 0 ORDER BY n")
        cuts = ["MINVALUE", *(start for (start,) in starts), "MAXVALUE"]
        for number, (low, high) in enumerate(pairwise(cuts)):
            db.execute(f"CREATE TABLE {name}_{number} PARTITION OF {name} FOR VALUES FROM ({low}) TO ({high})")
    db.execute(f"INSERT INTO {name} SELECT {key.make}, n % 20, n FROM {times}; ANALYZE {name}")


@pytest.mark.parametrize("key", TIME_KEYS, ids=lambda key: key.name)
def test_every_shape_uses_the_key(aside, key):
    if not key.is_supported(aside):
        pytest.skip(f"needs PostgreSQL {key.since_version}")
    make_table(aside, key, "plain")
    make_table(aside, key, "parted", partitioned=True)
    aside.execute("SET TimeZone = 'America/New_York'; SET random_page_cost = 1.1")
    call = key.time.format("id")
    view = f"SELECT id, tenant, n, {call} AS created_at FROM"
    sources = {
        "TABLE plain": [call, "created_at"],
        "TABLE parted": [call, "created_at"],
        f"{view} plain": ["created_at"],
        f"{view} plain UNION ALL {view} parted": ["created_at"],
        "TABLE plain UNION ALL TABLE parted": [call, "created_at"],
    }
    for source, times in sources.items():
        aside.execute(f"DROP VIEW IF EXISTS o; CREATE VIEW o AS {source}")
        copies = source.count("UNION") + 1
        for time in times:
            for condition, count in FILTERS.items():
                sql = f"SELECT * FROM o WHERE {condition.format(t=time)}"
                returned, read, tables = run(aside, sql)
                assert returned == count * copies, (source, sql)
                assert read <= returned + 6 * copies and len(tables - {"plain"}) <= 1, (source, sql, read, tables)
            assert run(aside, ENDS.format(t=time))[1] <= 30, (source, time)
            for query in ORDERS:
                # A key that can lack a time needs a condition that keeps such keys out.
                query = query.replace(
                    "FROM o", "FROM (SELECT * FROM o WHERE {t} IS NOT NULL) o" if key.stray != "NULL" else "FROM o"
                )
                returned, read, tables = run(aside, query.format(t=time))
                assert returned == 20 and read <= (700 if "tenant" in query else 70), (source, time, query, read)
                if source == "TABLE parted":
                    assert len(tables) <= 2, (time, query, tables)


@pytest.fixture
def orders(aside):
    make_table(aside, TIME_KEYS[0], "orders")
    aside.execute("SET random_page_cost = 1.1")
    return aside


def test_pages_follow_one_another_in_a_generic_plan(orders):
    orders.execute("""
        SET plan_cache_mode = force_generic_plan;
        PREPARE page (int, timestamptz, bigint) AS SELECT created_at, id FROM orders
        WHERE tenant = $1 AND (created_at, id) < ($2, $3) ORDER BY created_at DESC, id DESC LIMIT 100""")
    seen = [("infinity", 0)]
    while page := orders.execute(statement := "EXECUTE page (3, '{}', {})".format(*seen[-1])).fetchall():
        assert run(orders, statement)[1] <= 101
        seen += page
    assert [time for time, _ in seen[1:]] == [START + timedelta(hours=n) for n in range(3, ROWS, 20)][::-1]


@pytest.mark.parametrize("condition", FILTERS)
def test_the_estimate_is_that_of_the_range(orders, condition):
    orders.execute("SET TimeZone = 'America/New_York'")
    ((plan,),) = orders.execute(f"EXPLAIN (FORMAT JSON) SELECT * FROM orders WHERE {condition.format(t='created_at')}")
    assert FILTERS[condition] / 2 <= plan[0]["Plan"]["Plan Rows"] <= FILTERS[condition] * 2 + 45


def test_a_cached_plan_follows_the_time_zone(orders):
    orders.execute("PREPARE day AS SELECT min(n), count(*) FROM orders WHERE created_at::date = '2025-01-02'")
    for zone, first in [("UTC", 24), ("Asia/Tokyo", 15), ("Pacific/Honolulu", 34)]:
        orders.execute(f"SET TimeZone = '{zone}'")
        assert orders.execute("EXECUTE day").fetchone() == (first, 24)


def test_statistics_load_the_library_for_a_generated_column(shared_server, database, connection):
    connection.execute("""
        CREATE TABLE orders (id bigint PRIMARY KEY,
                             created_at timestamptz(3) GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
        INSERT INTO orders SELECT snowflake_make(timestamptz '2025-01-01+00' + n * interval '1 hour', 0, 0)
        FROM generate_series(0, 4999) n;
        CREATE STATISTICS orders_time ON (snowflake_timestamp(id)) FROM orders; ANALYZE orders""")
    for clause in ("ORDER BY created_at DESC LIMIT 20", "WHERE created_at < '2025-01-01 20:00+00'"):
        with shared_server.connect(database) as fresh:
            assert run(fresh, f"SELECT * FROM orders {clause}")[:2] == (20, 20)
