"""A filter on an ID's time gives the rows of the plain filter, from the index, with a sound estimate."""

import random
import re
import uuid
from dataclasses import dataclass

import pytest

POSTGRES_EPOCH_MS = 946_684_800_000
NOW_MS = 1_762_063_200_000  # 2025-11-02 06:00 UTC, when the clocks of New York went back
ZONES = ["UTC", "America/New_York", "Asia/Kathmandu", "Pacific/Kiritimati", "Etc/GMT+12"]
EXTREMES = {
    "timestamptz": ["4714-11-24 00:00:00+00 BC", "294276-12-31 23:59:59.999999+00"],
    "timestamp": ["4714-11-24 00:00:00 BC", "294276-12-31 23:59:59.999999", "2025-11-02 01:00", "2025-03-09 02:30"],
    "date": ["4714-11-24 BC", "294276-12-31", "294277-01-01", "5874897-12-31"],
}
OPERATORS = ["<", "<=", "=", ">=", ">"]


@dataclass(frozen=True)
class Key:
    """A column, how its time is read, and the format's bits as its specification gives them."""

    type: str
    call: str
    bits: int
    time_bits: int
    epoch_ms: int = 0
    tick_ms: int = 1

    def ticks(self):
        """The ends of the range, the present, and PostgreSQL's epoch, before which its times are negative."""
        last = min(2**self.time_bits - 1, (9_224_318_015_999_999 - self.epoch_ms) // self.tick_ms)
        middles = [(ms - self.epoch_ms) // self.tick_ms for ms in (NOW_MS, POSTGRES_EPOCH_MS)]
        return sorted({t + step for t in (0, last, *middles) for step in range(-2, 3) if 0 <= t + step <= last})

    def literal(self, number):
        if self.bits < 64:
            return str(number)
        if "uuid_v7" in self.call:
            number = number & ~(0xF << 76 | 3 << 62) | 7 << 76 | 2 << 62
        return f"{number:0{self.bits // 4}x}"

    def values(self, rng):
        rest = self.bits - self.time_bits
        values = [self.literal(t << rest | low) for t in self.ticks() for low in (0, rng.getrandbits(rest), 2**rest - 1)]
        if self.bits == 128:
            values += [uuid.UUID(int=rng.getrandbits(128), version=4).hex for _ in range(10)]
            values += [uuid.UUID(int=t << rest, version=4).hex for t in self.ticks()] + ["0" * 32, "f" * 32]
            values += [f"{t << rest | 7 << 76 | 3 << 62:032x}" for t in self.ticks()]  # another variant
        return [*values, None]


KEYS = [
    Key("bigint", "snowflake_timestamp({})", 63, 41, 1_288_834_974_657),
    Key("bigint_domain", "(snowflake_parse({}, 'discord')).created_at", 63, 41, 1_420_070_400_000),
    Key("bigint", "snowflake_timestamp({}, 'sonyflake')", 63, 39, 1_409_529_600_000, 10),
    Key("bigint", "snowflake_timestamp({}, 'mastodon')", 63, 47),
    Key("bigint", "snowflake_timestamp({}, 'epoch=1990-01-01 tick=10ms time=38 node=2 sequence=5')", 45, 38, 631_152_000_000, 10),
    Key("bigint", "snowflake_timestamp({}, 'tiktok')", 63, 31, 0, 1000),
    Key("bigint", "snowflake_timestamp({}, 'epoch=1970-01-01 time=52 node=5 sequence=6')", 63, 52),
    Key("bigint", "instagram_timestamp({})", 63, 40, 1_314_220_021_721),
    Key("bigint", "js53_timestamp({})", 53, 41, 1_735_689_600_000),
    Key("bigint", "smalltimeid_timestamp({})", 63, 42),
    Key("uuid", "uuid_v7_timestamp({})", 128, 48),
    Key("ulid", "uuid_v7_timestamp({}::uuid)", 128, 48),
    Key("ulid", "ulid_timestamp({})", 128, 48),
    Key("uuid", "ulid_timestamp({})", 128, 48),
    Key("timeid", "timeid_timestamp({})", 128, 42),
    Key("uuid_domain", "timeid_timestamp({})", 128, 42),
    Key("objectid", "objectid_timestamp({})", 96, 32, 0, 1000),
    Key("snowcrystal", "snowcrystal_timestamp({})", 120, 60),
]
every_key = pytest.mark.parametrize("key", KEYS, ids=lambda key: f"{key.type}-{key.call.format('id')}")

# {a} and {b} are conditions on those tables, and {time_a} is the time of a.id.
SHAPES = [
    "SELECT n FROM plain a WHERE {a}",
    "SELECT n FROM parted a WHERE {a}",
    "SELECT n FROM barrier a WHERE {a}",
    "SELECT n FROM united a WHERE {a}",
    "SELECT n FROM secured a WHERE {a}",
    "SELECT min(n), count(*) FROM (SELECT * FROM barrier OFFSET 0) a WHERE {a}",
    "SELECT n FROM (SELECT * FROM barrier ORDER BY n LIMIT 20) a WHERE {a}",
    "SELECT a.n, b.n FROM plain a LEFT JOIN parted b ON a.n = b.n + 1 AND {a} AND {b}",
    "SELECT a.n, b.n FROM united a LEFT JOIN barrier b ON a.n = b.n * 2 WHERE {a} OR {b}",
    "SELECT a.n, b.n FROM plain a FULL JOIN united b ON a.n = b.n + 9 AND {b} WHERE {a} OR a.n IS NULL",
    "SELECT id::text FROM plain a FULL JOIN (SELECT id, n AS m FROM barrier) b USING (id) WHERE {a}",
    "SELECT n FROM barrier a WHERE NOT EXISTS (SELECT FROM plain b WHERE a.n = b.n AND {b} AND {a})",
    "SELECT n FROM united a WHERE {a} OR EXISTS (SELECT FROM barrier b WHERE a.n = b.n AND {b})",
    "SELECT n, (SELECT count(*) FROM parted b WHERE {time_b} {operator} {time_a}) FROM plain a WHERE n % 9 = 0",
    "SELECT a.n, b.n FROM barrier a JOIN plain b ON {time_a} {operator} {time_b} WHERE b.n % 9 = 0",
    "SELECT a.n FROM barrier a, LATERAL (SELECT FROM unnest(ARRAY[{time_a}]) t) s WHERE {a}",
    """SELECT a.n, b.n FROM plain a LEFT JOIN (SELECT n, {time_b} AS t FROM parted b) b ON a.n = b.n + 5
       WHERE b.t {operator} {time_a} OR {a}""",
    """SELECT a.n, b.n FROM plain a LEFT JOIN LATERAL (SELECT n, {time_a} AS s, {time_b} AS t FROM parted b) b ON a.n = b.n + 5
       WHERE b.t {operator} now() AND (b.s {operator} now() OR {a})""",
    "WITH gone AS (DELETE FROM parted a WHERE {a} RETURNING n) TABLE gone",
    "UPDATE barrier a SET n = -n WHERE {a} RETURNING n",
]


@pytest.fixture(scope="module")
def planner_database(shared_server):
    """The extension is in a schema of its own, so that nothing can count on public."""
    shared_server.query("CREATE DATABASE time_filters")
    shared_server.query("""
        CREATE SCHEMA "Id Gen"; CREATE EXTENSION idgen SCHEMA "Id Gen"; GRANT USAGE ON SCHEMA "Id Gen" TO PUBLIC;
        ALTER DATABASE time_filters SET search_path = public, "Id Gen";
        CREATE DOMAIN bigint_domain AS bigint; CREATE DOMAIN uuid_domain AS uuid;
        CREATE ROLE time_filters_reader""", database="time_filters")
    yield "time_filters"
    shared_server.query("DROP DATABASE time_filters WITH (FORCE)")
    shared_server.query("DROP ROLE time_filters_reader")


@pytest.fixture
def db(shared_server, planner_database):
    """A transaction that is rolled back."""
    with shared_server.connect(planner_database, autocommit=False, prepare_threshold=None) as connection:
        connection.execute("SET jit = off; SET idgen.check_time_filters = off")  # The first ticks' keys look serial.
        yield connection
        connection.rollback()


def make_tables(db, key, values):
    db.execute(f"CREATE TABLE plain (id {key.type}, n int); CREATE INDEX ON plain (id)")
    db.execute(f"INSERT INTO plain SELECT id::{key.type}, n FROM unnest(%s::text[]) WITH ORDINALITY u (id, n)", [values])
    db.execute(f"""
        CREATE TABLE parted (LIKE plain) PARTITION BY RANGE (id);
        CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (MINVALUE) TO ('{values[3]}');
        CREATE TABLE parted_2 PARTITION OF parted FOR VALUES FROM ('{values[3]}') TO ('{values[15]}');
        CREATE TABLE parted_3 PARTITION OF parted DEFAULT;
        INSERT INTO parted TABLE plain;
        CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM plain WHERE n % 7 > 0;
        CREATE VIEW united AS TABLE parted UNION ALL SELECT * FROM plain WHERE n % 2 = 0;
        CREATE TABLE secured AS TABLE plain; CREATE INDEX ON secured (id);
        ALTER TABLE secured ENABLE ROW LEVEL SECURITY; CREATE POLICY some_rows ON secured USING (n % 5 > 0);
        GRANT ALL ON ALL TABLES IN SCHEMA public TO time_filters_reader;
        ANALYZE plain, parted, secured; SET ROLE time_filters_reader""")


def instants_around(db, key):
    """Each type's text for times on, just off and between the ticks that the table holds."""
    tick_us = key.tick_ms * 1000
    times = {(key.epoch_ms - POSTGRES_EPOCH_MS) * 1000 + tick * tick_us + offset
             for tick in key.ticks() for offset in (-tick_us, -1, 0, 1, 999, tick_us // 2, tick_us - 1, tick_us)}
    rows = db.execute("""
        SELECT t::timestamptz::text, t::text, t::date::text
        FROM unnest(%s::bigint[]) us,
             LATERAL (SELECT timestamp '2000-01-01' + make_interval(days => (us / 86400000000)::int)
                             + us %% 86400000000 * interval '1 microsecond') s (t)""",
                      [sorted(t for t in times if t < 9_223_371_331_200_000_000)]).fetchall()
    return dict(zip(EXTREMES, zip(*rows)))


class Conditions:
    def __init__(self, rng, key, instants):
        self.rng, self.key, self.instants = rng, key, instants
        self.parameters = []

    def bound(self):
        rng = self.rng
        type = rng.choice(["timestamptz", "timestamptz", "timestamp", "date"])
        text = rng.choice(self.instants[type] if rng.random() < 0.8 else [*EXTREMES[type], "infinity", "-infinity", None])
        literal = f"'{text}'::{type}" if text else f"NULL::{type}"
        form = rng.choice(["constant", "constant", "parameter", "stable", "subquery"])
        if form == "parameter":
            self.parameters.append(literal)
            return f"${len(self.parameters)}::{type}"
        return {"constant": literal, "stable": f"(CASE WHEN now() IS NOT NULL THEN {literal} END)", "subquery": f"(SELECT {literal})"}[form]

    def on(self, table, depth=2):
        rng, time = self.rng, self.key.call.format(f"{table}.id")
        form = rng.randrange(9 if depth else 4)
        if form < 3:
            sides = [time, self.bound()]
            rng.shuffle(sides)
            return f" {rng.choice(OPERATORS)} ".join(sides)
        if form == 3:
            return f"{time} {rng.choice(['', '', 'NOT'])} BETWEEN {rng.choice(['', 'SYMMETRIC'])} {self.bound()} AND {self.bound()}"
        first = self.on(table, depth - 1)
        if form < 7:
            return f"({first} {rng.choice(['AND', 'OR'])} {self.on(table, depth - 1)})"
        return f"NOT ({first})" if form == 7 else f"({first}) IS {rng.choice(['NULL', 'NOT TRUE', 'FALSE'])}"


def rows_of(db, pushdown, sql, parameters=()):
    arguments = f"({', '.join(parameters)})" if parameters else ""
    cursor = db.execute(f"""SAVEPOINT s; SET idgen.enable_time_pushdown = {pushdown}; PREPARE q AS {sql};
                            EXECUTE q{arguments}; DEALLOCATE q; ROLLBACK TO s; RELEASE s""")
    while cursor.description is None:
        assert cursor.nextset()
    return sorted(cursor.fetchall(), key=repr)


def plan_of(db, sql):
    return "\n".join(line for (line,) in db.execute(f"EXPLAIN {sql}"))


@every_key
def test_rows_are_those_of_the_plain_filter(db, key):
    rng = random.Random(repr(key))
    make_tables(db, key, key.values(rng))
    instants = instants_around(db, key)
    time = key.call.format("id")

    # Every comparison at every instant, with the bound as a parameter of the inner query.
    for operator in OPERATORS:
        for type, texts in instants.items():
            bounds = ",".join(f'"{text}"' for text in {*texts, *EXTREMES[type], "infinity", "-infinity"})
            sql = f"""SELECT t::text, ARRAY(SELECT n FROM plain WHERE {time} {operator} t ORDER BY n)
                      FROM unnest('{{{bounds},NULL}}'::{type}[]) t"""
            assert "idgen_internal_id_bound" in plan_of(db, sql)
            assert rows_of(db, "on", sql) == rows_of(db, "off", sql), (operator, type)

    found = 0
    for shape in SHAPES * 3:
        conditions = Conditions(rng, key, instants)
        sql = shape.format(**{table: conditions.on(table) for table in "ab" if f"{{{table}}}" in shape},
                           time_a=key.call.format("a.id"), time_b=key.call.format("b.id"), operator=rng.choice(OPERATORS))
        settings = f"""SET TimeZone = '{rng.choice(ZONES)}'; SET enable_seqscan = {rng.choice(['on', 'off'])};
                       SET plan_cache_mode = force_{rng.choice(['generic', 'custom'])}_plan"""
        db.execute(settings)
        expected = rows_of(db, "off", sql, conditions.parameters)
        assert rows_of(db, "on", sql, conditions.parameters) == expected, (settings, sql, conditions.parameters)
        found += bool(expected)
    assert found > len(SHAPES)


def test_every_family_with_a_binary_type_is_tested(db):
    families = db.execute("SELECT DISTINCT family FROM idgen_describe_format(NULL) WHERE sql_type <> 'text' AND family IS NOT NULL")
    assert {family for (family,) in families} == {re.search(r"(\w+)_(timestamp|parse)", key.call)[1] for key in KEYS}


@pytest.mark.parametrize("type, call, good, bad", [
    ("bigint", "snowflake_timestamp", ["0", str(2**63 - 1)], ["-1", str(-(2**63))]),
    ("bigint", "js53_timestamp", ["0", str(2**53 - 1)], ["-1", str(2**53), str(2**63 - 1)]),
    ("snowcrystal", "snowcrystal_timestamp", ["0" * 30], ["f" * 30]),
])
def test_a_key_that_has_no_time_never_passes(db, type, call, good, bad):
    """The plain filter fails on such a key, so above all a DELETE must not take it."""
    db.execute(f"CREATE TABLE t AS SELECT id::{type} FROM unnest(%s::text[]) id", [good + bad])
    for condition in ("< 'infinity'", "> '-infinity'", "BETWEEN '-infinity' AND 'infinity'"):
        counts = db.execute(f"SELECT count(*), count({call}(id)) FROM t WHERE {call}(id) {condition}")
        assert counts.fetchone() == (len(good), len(good))


@pytest.mark.parametrize("family, type, new_id", [
    ("snowflake", "bigint", "snowflake_make(t, 1, 1)"),
    ("js53", "bigint", "js53_from_timestamp(t) + 1"),
    ("uuid_v7", "uuid", "CASE WHEN i % 10 = 0 THEN gen_random_uuid() ELSE uuid_v7_at(t) END"),
    ("ulid", "ulid", "ulid_at(t)"),
    ("timeid", "timeid", "timeid_at(t)"),
    ("objectid", "objectid", "objectid_at(t)"),
    ("snowcrystal", "snowcrystal", "snowcrystal_make(t, 1, '02:00:00:00:00:01')"),
])
def test_estimates_and_scans_are_those_of_a_handwritten_boundary(db, family, type, new_id):
    db.execute(f"""CREATE TABLE t (id {type} PRIMARY KEY, i int);
                   INSERT INTO t SELECT {new_id}, i FROM generate_series(1, 5000) i, LATERAL (SELECT now() - i * interval '1 min') s (t);
                   ANALYZE t; SET plan_cache_mode = force_generic_plan""")
    recent, old = "now() - interval '3 hours'", "now() - interval '80 hours'"
    for bounds in ({">=": recent}, {"<": old}, {">=": old, "<": recent}, {">=": "$1"}, {"<": "$1"}, {">=": "$1", "<": "$2"}):
        plans = []
        for form in ("{0}_timestamp(id) {1} {2}", "id {1} {0}_from_timestamp({2})"):
            where = " AND ".join(form.format(family, *bound) for bound in bounds.items())
            db.execute(f"DEALLOCATE ALL; PREPARE q (timestamptz, timestamptz) AS SELECT * FROM t WHERE {where}")
            plans.append(plan_of(db, "EXECUTE q (now(), now())"))
        ours, theirs = (int(re.search(r"rows=(\d+)", plan)[1]) for plan in plans)
        assert theirs / 1.2 <= ours <= theirs * 1.2, plans
        assert "Index Cond" in plans[0] or "Index Cond" not in plans[1], plans


@pytest.fixture
def orders(connection):
    connection.execute("""
        CREATE TABLE orders (id bigint PRIMARY KEY, note text);
        INSERT INTO orders SELECT snowflake_make(now() - i * interval '1 min', 0, 0) FROM generate_series(1, 5000) i;
        ANALYZE orders;
        CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM orders WHERE note IS NULL;
        CREATE VIEW united AS TABLE orders UNION ALL TABLE orders""")
    return connection


def test_the_first_query_of_a_connection_uses_the_index(shared_server, database, orders):
    recent = "snowflake_timestamp(o.id) >= now() - interval '1 hour'"
    statements = [f"SELECT * FROM {source} o WHERE {recent}" for source in ("orders", "barrier", "united")]
    statements.append(f"SELECT max(id) FROM orders o WHERE {recent}")
    if orders.info.server_version >= 150000:
        statements.append(f"MERGE INTO orders o USING (VALUES ('a'), ('b')) v (note) ON v.note = o.note AND {recent} WHEN MATCHED THEN DELETE")
    for statement in statements:
        with shared_server.connect(database) as fresh:
            plan = plan_of(fresh, statement)
        assert re.search("Index Cond: .*idgen_internal_id_bound", plan) and "Seq Scan" not in plan, plan


def test_commands_that_borrow_the_planner_still_work(orders):
    orders.execute("SET max_parallel_maintenance_workers = 2")
    orders.execute("CREATE INDEX by_time ON orders (snowflake_timestamp(id)); CLUSTER orders USING by_time")
    assert orders.execute("SELECT count(*) FROM orders WHERE snowflake_timestamp(id) < now()").fetchone() == (5000,)
