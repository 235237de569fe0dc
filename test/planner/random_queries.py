"""Random queries on the time in a key, and the tables that they read."""

from datetime import datetime, timedelta, timezone

# Each zone changes its offset at one of the instants. Havana repeats midnight, Santiago repeats the hour before it,
# the Azores skip it, Lord Howe moves by half an hour, and Troll by two.
ZONES = [
    *("UTC", "America/New_York", "America/Havana", "America/Santiago", "Atlantic/Azores", "Australia/Lord_Howe"),
    *("Antarctica/Troll", "Asia/Kathmandu", "Pacific/Kiritimati"),
]
INSTANTS = [
    datetime(2025, *parts, tzinfo=timezone.utc)
    for parts in [(1, 31), (2, 28), (3, 9, 7), (3, 30, 1), (4, 5, 15), (4, 6, 3), (10, 26, 1), (11, 2, 5), (12, 31, 23)]
]
EXTREMES = ["infinity", "-infinity", "4713-01-01 BC", "294276-12-29", "1969-12-31", "2300-01-01"]
UNITS = ["milliseconds", "second", "minute", "hour", "day", "day", "day", "week", "month", "quarter", "year", "century"]
INTERVALS = ["0", "1 ms", "90 min", "1 day", "-1 day", "7 days", "1 month", "-1 month", "1 mon -2 days 3:00", "1 year"]
OPERATORS = ["<", "<=", "=", ">=", ">"]
SOURCES = ["plain", "plain", "parted", "parted", "ranged", "secured", "timed", "barrier", "united", "split", "nested"]
SOURCES += ["indexed", "indexed_parts", "checked"]
SWITCHES = ["seqscan", "bitmapscan", "sort", "hashjoin", "mergejoin", "material", "incremental_sort"]


def random_instant(rng):
    step = rng.choice([timedelta(milliseconds=1), timedelta(minutes=30), timedelta(minutes=30), timedelta(hours=7)])
    return rng.choice(INSTANTS) + step * rng.randint(-6, 6) - timedelta(milliseconds=rng.choice([0, 0, 1]))


def make_tables(db, key, rng):
    """Every source has id, tenant, n, ttl, created_at and created_utc. Most rows lie close to one of the INSTANTS."""
    time = key.time.format("id")
    columns = f"""id {key.type} CHECK ({key.check}), tenant int, n int,
                  ttl interval, created_at timestamptz GENERATED ALWAYS AS ({time}) STORED,
                  created_utc timestamp GENERATED ALWAYS AS ({time} AT TIME ZONE 'UTC') STORED"""
    db.execute("CREATE TABLE times (t timestamptz, n int)")
    with db.cursor().copy("COPY times FROM STDIN") as rows:
        for n in range(500):
            rows.write_row((random_instant(rng), n))
    db.execute(f"""
        CREATE TABLE plain ({columns}); CREATE INDEX ON plain (id); CREATE INDEX ON plain (tenant, id DESC);
        INSERT INTO plain SELECT CASE WHEN n % 25 = 0 AND {"NOT NULL" not in key.check} THEN {key.stray}
                                      ELSE {key.make} END, n % 3, n, n % 2 * interval '50 days' + '10 days'
        FROM times""")
    cuts = [cut for (cut,) in db.execute("SELECT id::text FROM plain WHERE n % 70 = 1 ORDER BY plain.id")]
    db.execute(f"""
        CREATE TABLE parted ({columns}) PARTITION BY RANGE (id); CREATE INDEX ON parted (id);
        CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM ('{cuts[1]}') TO ('{cuts[3]}');
        CREATE TABLE parted_2 PARTITION OF parted FOR VALUES FROM ('{cuts[4]}') TO ('{cuts[6]}')
            PARTITION BY RANGE (id);
        CREATE TABLE parted_2a PARTITION OF parted_2 FOR VALUES FROM ('{cuts[4]}') TO ('{cuts[5]}');
        CREATE TABLE parted_2b PARTITION OF parted_2 DEFAULT;
        CREATE TABLE parted_3 PARTITION OF parted DEFAULT;
        CREATE TABLE ranged ({columns}) PARTITION BY RANGE (id); CREATE INDEX ON ranged (id);
        CREATE TABLE ranged_3 PARTITION OF ranged FOR VALUES FROM ('{cuts[5]}') TO (MAXVALUE);
        CREATE TABLE ranged_1 PARTITION OF ranged FOR VALUES FROM (MINVALUE) TO ('{cuts[2]}');
        CREATE TABLE ranged_2 PARTITION OF ranged FOR VALUES FROM ('{cuts[2]}') TO ('{cuts[5]}');
        CREATE TABLE secured (LIKE plain INCLUDING ALL); ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
        CREATE POLICY some_rows ON secured USING (n % 5 > 0 AND {time} NOT BETWEEN '2025-03-30' AND '2025-04-06');
        CREATE TABLE indexed (LIKE plain INCLUDING ALL); CREATE INDEX ON indexed (n, created_at);
        CREATE INDEX ON indexed USING hash (id);
        CREATE INDEX ON indexed (created_utc) WHERE tenant = 2; CREATE INDEX ON indexed (n) WHERE {time} > '2025-04-01';
        CREATE TABLE indexed_parts ({columns}) PARTITION BY RANGE (id); CREATE INDEX ON indexed_parts (id) INCLUDE (n);
        CREATE TABLE indexed_1 PARTITION OF indexed_parts FOR VALUES FROM ('{cuts[1]}') TO ('{cuts[4]}');
        CREATE TABLE indexed_2 PARTITION OF indexed_parts DEFAULT; CREATE INDEX ON indexed_parts (tenant, created_at);
        CREATE TABLE checked (LIKE plain INCLUDING INDEXES INCLUDING CONSTRAINTS, PRIMARY KEY (id) INCLUDE (n),
                              CHECK (created_at = {time} AND created_at IS NOT NULL AND {time} IS NOT NULL),
                              CHECK (created_utc IS NOT DISTINCT FROM {time} AT TIME ZONE 'UTC'));
        INSERT INTO checked SELECT * FROM plain WHERE created_at IS NOT NULL;
        CREATE TABLE other (LIKE plain, flake bigint PRIMARY KEY); CREATE INDEX ON other (created_at);
        INSERT INTO other SELECT *, ids.snowflake_make(created_at, 0, n) FROM plain WHERE created_at IS NOT NULL;

        CREATE VIEW timed AS SELECT id, tenant, n, ttl, {time} AS created_at, {time} AT TIME ZONE 'UTC' AS created_utc
            FROM plain;
        CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM parted WHERE n % 7 > 0 AND id IS NOT NULL;
        CREATE VIEW united AS TABLE parted UNION ALL TABLE plain UNION ALL SELECT * FROM ranged WHERE n % 2 = 0;
        CREATE VIEW split AS SELECT id, tenant, n, ttl, {time} AS created_at, created_utc FROM ranged
            UNION ALL SELECT id, tenant, n, ttl, ids.snowflake_timestamp(flake), created_utc FROM other
            UNION ALL SELECT id, tenant, n, ttl, created_at, created_at AT TIME ZONE 'UTC' FROM other;
        CREATE VIEW nested AS TABLE secured UNION ALL SELECT * FROM (TABLE split) s;

        CREATE TABLE account AS SELECT n, (date '2020-01-01' + n % 2 * 366) AS opened,
                                       timestamptz '2025-03-09 07:00+00' - n % 3 * interval '100 us' AS seen
                                FROM generate_series(1, 60) n;
        CREATE TABLE rule AS SELECT unnest('{{7 days, 30 days}}'::interval[]) AS grace""")
    for table in ("parted", "ranged", "secured", "indexed", "indexed_parts"):
        where = "WHERE id IS NOT NULL" * (table == "ranged")
        db.execute(f"INSERT INTO {table} SELECT id, tenant, n, ttl FROM plain {where}")
    db.execute("""ANALYZE plain, parted, ranged, secured, indexed, indexed_parts, checked, other, account, rule;
                  GRANT ALL ON ALL TABLES IN SCHEMA public TO planner_reader; SET ROLE planner_reader""")


class Query:
    """`sql` with its `parameters`, under `settings`. If `is_ordered`, the order of its rows is fully determined."""

    def __init__(self, rng, key):
        self.rng, self.key, self.parameters = rng, key, []
        self.settings = "; ".join(
            [
                f"SET TimeZone = '{rng.choice(ZONES)}'",
                f"SET plan_cache_mode = force_{rng.choice(['generic', 'custom'])}_plan",
                f"SET enable_partitionwise_join = {rng.random() < 0.2}",
                *(f"SET enable_{switch} = {rng.random() < 0.7}" for switch in SWITCHES),
            ]
        )
        self.is_ordered = False
        self.sql = rng.choice([self.filtered, self.filtered, self.ordered, self.ends, self.joined, self.memoized])()

    def choose(self, *choices):
        """A choice can be a function, so that only the chosen one adds parameters."""
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def time(self, table):
        return self.choose(self.key.time.format(f"{table}.id"), f"{table}.created_at")

    def utc(self, table):
        return self.choose(f"({self.time(table)} AT TIME ZONE 'UTC')", f"{table}.created_utc")

    def either_time(self, table):
        return self.choose(self.time(table), self.time(table), self.utc(table))

    def source(self):
        return self.rng.choice(SOURCES)

    def text(self, type):
        rng = self.rng
        if type == "interval":
            return f"{rng.choice(INSTANTS) - random_instant(rng)}".replace(",", "")
        if rng.random() < 0.08:
            return rng.choice(EXTREMES)
        instant = random_instant(rng) + timedelta(microseconds=rng.choice([0, 0, 0, 1, -1]))
        return self.choose(f"{instant}", f"{instant}", f"{instant:%F}", f"{instant:%F %H:00}", f"{instant:%Y-%m-01}")

    def given(self, type, text):
        """The value as a constant, a parameter, a stable expression or a subquery."""
        literal = f"'{text}'::{type}" if self.rng.random() < 0.98 else f"NULL::{type}"

        def parameter():
            self.parameters.append(literal)
            return f"${len(self.parameters)}::{type}"

        stable = f"(CASE WHEN now() IS NOT NULL THEN {literal} END)"
        return self.choose(literal, literal, literal, parameter, stable, f"(SELECT {literal})")

    def value(self, type):
        return self.given(type, self.text(type))

    def subject(self, table):
        """An expression of the time, and its type."""
        sql, type = self.choose(*[(self.time(table), "timestamptz")] * 2, (self.utc(table), "timestamp"))
        for _ in range(self.rng.choice([0, 0, 1, 1, 2, 3])):
            sql, type = self.step(sql, type)
        if type != "date" and self.rng.random() < 0.1:
            other = self.given(type, random_instant(self.rng))
            return self.choose(f"({other} - {sql})", f"({sql} - {other})"), "interval"
        return sql, type

    def step(self, sql, type):
        rng = self.rng
        unit = f"'{rng.choice(UNITS)}'"
        flipped = "timestamp" if type == "timestamptz" else "timestamptz"

        def zone():
            return self.choose(lambda: self.given("text", rng.choice([*ZONES, "MSK", "+05"])), "interval '-8:30'")

        def moved():
            return f"({sql} {rng.choice('+-')} {self.given('interval', rng.choice(INTERVALS))})"

        if type == "date":
            return self.choose(lambda: (moved(), "timestamp"), (f"date_trunc({unit}, {sql})", "timestamptz"))
        in_zone = f"date_trunc({unit}, {sql}, '{rng.choice(ZONES)}')", "timestamptz"
        return self.choose(
            (f"({sql})::date", "date"),
            (f"({sql})::{flipped}", flipped),
            (f"date_trunc({unit}, {sql})", type),
            in_zone,
            lambda: (f"({sql} AT TIME ZONE {zone()})", flipped),
            lambda: (moved(), type),
        )

    def filter(self, table):
        rng = self.rng
        subject, own = self.subject(table)
        type = own if own == "interval" or rng.random() < 0.7 else rng.choice(["timestamptz", "timestamp", "date"])
        ranges = {"timestamptz": "tstzrange", "timestamp": "tsrange", "date": "daterange"}

        def comparison():
            return f" {rng.choice(OPERATORS)} ".join(rng.sample([subject, self.value(type)], 2))

        def between():
            form = self.choose("BETWEEN", "BETWEEN SYMMETRIC", "NOT BETWEEN", "NOT BETWEEN SYMMETRIC")
            return f"{subject} {form} {self.value(type)} AND {self.value(type)}"

        def listed():
            return f"{subject} IN ({', '.join(self.value(type) for _ in range(rng.randint(2, 4)))})"

        def array():
            texts = [f'"{self.text(type)}"' for _ in range(rng.randint(0, 5))] + ["NULL"] * rng.randint(0, 1)
            return f"{subject} = ANY (({self.given(type + '[]', '{' + ','.join(texts) + '}')})::{type}[])"

        def contained():
            if own == "interval":
                return comparison()
            ends = sorted(random_instant(rng) for _ in range(2))
            low, high = (self.choose(end, end, end, "") for end in ends)
            flags = self.choose("[)", "[]", "()", "(]")
            whole = self.choose(
                lambda: self.given(ranges[own], self.choose(*[f"{flags[0]}{low},{high}{flags[1]}"] * 9, "empty")),
                lambda: f"{ranges[own]}({self.given(own, ends[0])}, {self.given(own, ends[1])}, '{flags}')",
                lambda: f"{ranges[own]}({self.given(own, ends[0])}, {self.given(own, ends[1])})",
            )
            whole = self.choose(whole, whole, f"multirange({whole})")
            return self.choose(f"{subject} <@ {whole}", f"{whole} @> {subject}")

        def year():
            if own == "interval":
                return comparison()
            number = self.choose(f"extract(year FROM {subject})", f"date_part('year', {subject})")
            years = ["2024", "2025", "2025", "2026", "2025.5", "0", "-1", "300000", "'NaN'", "'-infinity'"]
            return self.choose(
                f"{number} {rng.choice(OPERATORS)} {rng.choice(years)}",
                f"{number}::int {rng.choice(OPERATORS)} {rng.choice(years[:4])}",
                f"{number} IN ({rng.choice(years)}, {rng.choice(years)})",
            )

        def keyset():
            column = "n" if self.key.type.startswith("ids.") else "id"  # whose operators are not on the search_path
            cursor = f"(SELECT {column} FROM plain WHERE n = {rng.randrange(500)})"
            return f"({subject}, {table}.{column}) {self.choose('<', '<=', '>=', '>')} ({self.value(type)}, {cursor})"

        return self.choose(comparison, comparison, comparison, between, between, listed, array, contained, year, keyset)

    def on(self, table, depth=2):
        if depth == 0 or self.rng.random() < 0.5:
            return self.filter(table)
        first = self.on(table, depth - 1)
        other = self.choose(f"{table}.id IS NOT NULL", f"{table}.id IS NULL", f"{table}.tenant = 1")
        other = self.choose(other, other, other, f"{self.either_time(table)} IS NULL")
        return self.choose(
            lambda: f"({first} {self.choose('AND', 'OR')} {self.on(table, depth - 1)})",
            f"({first} AND {table}.id IS NOT NULL)",
            f"({first} {self.choose('AND', 'OR')} {other})",
            f"NOT ({first})",
            f"({first}) IS {self.choose('NULL', 'NOT TRUE', 'FALSE')}",
        )

    def sometimes_on(self, table):
        return self.choose("true", f"{table}.tenant = 2", f"{table}.tenant IN (0, 2)", lambda: self.on(table, 1))

    def filtered(self):
        return self.choose(
            *[lambda: f"SELECT n FROM {self.source()} a WHERE {self.on('a')}"] * 6,
            lambda: f"SELECT n FROM (SELECT * FROM {self.source()} ORDER BY n LIMIT 300) a WHERE {self.on('a')}",
            lambda: (
                f"""SELECT n FROM (SELECT * FROM {self.source()} WHERE id IS NULL OR id IS NOT NULL) a
                        WHERE {self.on("a")}"""
            ),
            lambda: f"SELECT created_at, created_utc FROM {self.source()} a WHERE {self.sometimes_on('a')}",
            lambda: f"DELETE FROM {self.choose('parted', 'secured')} a WHERE {self.on('a')} RETURNING n",
            lambda: f"UPDATE {self.choose('barrier', 'timed')} a SET n = -n WHERE {self.on('a')} RETURNING n",
        )

    def ordered(self):
        """It selects its sort keys and nothing else, so that ties cannot differ."""
        self.is_ordered = True
        time = self.either_time("a")
        keys = self.choose([time], [time], [time, "a.id"], [time, "a.n"], [time, "a.id", "a.n"], ["a.tenant", time])
        usual = self.choose("", "DESC", "DESC NULLS LAST")
        order = ", ".join(
            f"{key} {self.choose(*[usual] * 7, 'DESC', 'NULLS FIRST', 'DESC NULLS LAST')}" for key in keys
        )
        join = self.choose(*[""] * 4, "LEFT JOIN account b ON b.n = a.n", "RIGHT JOIN account b ON b.n = a.n * 2")
        limit = self.choose("LIMIT 20", "LIMIT 3 OFFSET 40", "FETCH FIRST 5 ROWS WITH TIES", "")
        return f"""SELECT {self.choose(*[""] * 5, "DISTINCT")} {", ".join(keys)} FROM {self.source()} a {join}
                   WHERE {self.sometimes_on("a")} ORDER BY {order} {limit}"""

    def ends(self):
        time = self.either_time("a")
        has_max = self.key.type != "uuid" and not self.key.type.startswith("ids.")
        ends = self.choose(f"min({time})", f"max({time})", f"min({time}), max({time})", "max(id)" if has_max else "1")
        where = self.choose(lambda: self.sometimes_on("a"), lambda: self.on("a"))
        return f"SELECT {ends} FROM {self.source()} a WHERE {where}"

    def joined(self):
        a, b, operator = self.source(), self.source(), self.rng.choice(OPERATORS)
        few = "a.n % 60 = 7"

        def across():
            subject, type = self.subject("b")
            return f"{subject} {operator} {'a.ttl' if type == 'interval' else self.time('a')}"

        def same():
            return f"{self.either_time('b')} = {self.either_time('a')}"

        return self.choose(
            lambda: f"SELECT a.n, b.n FROM {a} a {self.choose('', 'LEFT')} JOIN {b} b ON {same()} WHERE {few}",
            lambda: f"SELECT a.n, b.created_at FROM {a} a JOIN {b} b ON {same()} AND b.tenant = a.tenant WHERE {few}",
            lambda: f"SELECT n FROM {b} b WHERE {self.either_time('b')} IN (SELECT created_at FROM {a} a WHERE {few})",
            lambda: f"SELECT a.n, b.n FROM {a} a LEFT JOIN {b} b ON a.n = b.n + 1 AND {self.on('b')} WHERE {few}",
            lambda: f"SELECT a.n, b.n FROM {a} a LEFT JOIN {b} b USING (n) WHERE {few} AND {self.on('b')}",
            lambda: f"SELECT a.n, b.n FROM plain a FULL JOIN {b} b ON a.n = b.n + 9 AND {self.on('b')}",
            lambda: f"SELECT a.n, count(b.n) FROM {a} a LEFT JOIN {b} b ON {across()} WHERE {few} GROUP BY 1",
            lambda: f"SELECT n, (SELECT count(*) FROM {b} b WHERE {across()}) FROM {a} a WHERE {few}",
            lambda: f"SELECT n FROM {a} a WHERE {few} AND NOT EXISTS (SELECT FROM {b} b WHERE {across()})",
            lambda: f"SELECT n, (SELECT max({self.time('b')}) FROM {b} b WHERE {across()}) FROM {a} a WHERE {few}",
            lambda: (
                f"""SELECT a.n, s.t FROM {a} a LEFT JOIN LATERAL (SELECT {self.time("b")} AS t FROM {b} b
                        WHERE {across()} AND b.tenant = a.tenant ORDER BY 1 DESC LIMIT 2) s ON true WHERE {few}"""
            ),
            lambda: (
                f"""SELECT a.n, count(*) FROM {a} a JOIN {b} b
                        ON {self.time("b")} <@ tstzrange(a.created_at, a.created_at + a.ttl) WHERE {few} GROUP BY 1"""
            ),
        )

    def memoized(self):
        """The outer rows have few times, which differ but give the same ID bound."""
        source, time = self.source(), self.time("e")
        column = self.choose("opened", "seen")
        operator = self.choose(">=", ">=", ">", "<")
        return self.choose(
            lambda: (
                f"""SELECT a.{column}, s.echo, count(*) FROM account a LEFT JOIN LATERAL
                        (SELECT e.id, a.{column} AS echo FROM {source} e WHERE {time} {operator} a.{column}) s ON true
                        GROUP BY 1, 2"""
            ),
            lambda: (
                f"""SELECT grace, (SELECT count(e.id) FROM account a LEFT JOIN {source} e
                        ON {time} {operator} a.opened + r.grace AND e.ttl > r.grace) FROM rule r"""
            ),
        )
