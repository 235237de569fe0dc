"""The usual queries on a time, with only the key and with an index on created_at."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from functools import partial

from measure import Bench, Connection, Row, seconds

# The rows are spread evenly over 2025. {t} is the time, and {end} is stable, as now() is.
END = "(timestamptz '2025-12-31 00:00+00' + interval '1 day')"
SHAPES = {
    "the newest 20": "SELECT * FROM {table} ORDER BY {t} DESC LIMIT 20",
    "the newest 20, then by ID": "SELECT * FROM {table} ORDER BY {t} DESC, id DESC LIMIT 20",
    "the newest 20, then by amount": "SELECT * FROM {table} ORDER BY {t} DESC, amount LIMIT 20",
    "a tenant's newest 20": "SELECT * FROM {table} WHERE tenant = 7 ORDER BY {t} DESC LIMIT 20",
    "a keyset page": "SELECT * FROM {table} WHERE ({t}, id) < ('2025-06-01', 0) ORDER BY {t} DESC, id DESC LIMIT 20",
    "the first and last time": "SELECT min({t}), max({t}) FROM {table}",
    "a date": "SELECT sum(amount) FROM {table} WHERE {t}::date = '2025-06-01'",
    "a truncated hour": "SELECT sum(amount) FROM {table} WHERE date_trunc('hour', {t}) = '2025-06-01 12:00'",
    "a date in a zone": "SELECT sum(amount) FROM {table} WHERE ({t} AT TIME ZONE 'Europe/Paris')::date = '2025-10-26'",
    "a time plus an interval": "SELECT sum(amount) FROM {table} WHERE {t} + interval '1 hour' > {end}",
    "an age": "SELECT sum(amount) FROM {table} WHERE {end} - {t} < interval '1 hour'",
    "a range": "SELECT sum(amount) FROM {table} WHERE {t} <@ tstzrange('2025-06-01 12:00', '2025-06-01 13:00')",
    "a list": "SELECT * FROM {table} WHERE {t} IN ('2025-01-01', '2025-03-15', '2025-10-20')",
    "a union's last hour": "SELECT sum(amount) FROM {table}_twice WHERE created_at > {end} - interval '1 hour'",
}
TIMES = {"keyed": "snowflake_timestamp(id)", "indexed": "created_at"}


def load(connection: Connection, rows: int) -> None:
    connection.execute(f"""
        CREATE UNLOGGED TABLE indexed AS
        SELECT snowflake_make(t, 1, 0) AS id, i % 10 AS tenant, i AS amount, t AS created_at
        FROM generate_series(0, {rows - 1}) i,
             LATERAL (SELECT timestamptz '2025-01-01+00' + i * {365 * 86400 / rows} * interval '1 s') s (t);
        CREATE UNLOGGED TABLE keyed AS SELECT id, tenant, amount FROM indexed;
        ALTER TABLE keyed ADD PRIMARY KEY (id); CREATE INDEX ON keyed (tenant, id);
        CREATE INDEX ON indexed (created_at, id); CREATE INDEX ON indexed (tenant, created_at)""")
    for table, time in TIMES.items():
        branch = f"SELECT amount, {time} AS created_at FROM {table}"
        connection.execute(f"CREATE VIEW {table}_twice AS {branch} UNION ALL {branch}")
        connection.execute(f"VACUUM ANALYZE {table}")


def median_ms(connection: Connection, query: str) -> float:
    """Of as many runs as fit into a few milliseconds, and at least one."""
    runs: list[float] = []
    while sum(runs) < 0.03:
        runs.append(seconds(connection, query))
    return statistics.median(runs) * 1000


def shapes(bench: Bench, connection: Connection) -> Iterator[Row]:
    rows = bench.size(5_000_000)
    load(connection, rows)
    for shape, query in SHAPES.items():
        queries = {table: query.format(table=table, t=time, end=END) for table, time in TIMES.items()}
        times = bench.alternate({table: partial(median_ms, connection, sql) for table, sql in queries.items()}, 3)
        connection.execute("SET idgen.enable_time_pushdown = off")
        scan = [median_ms(connection, queries["keyed"])] * len(times["keyed"])
        connection.execute("RESET idgen.enable_time_pushdown")
        name = f"{shape}, of {rows:,} rows"
        yield Row(name, "ms", times["keyed"], "an index on `created_at`", times["indexed"], target=1 / 2)
        yield Row(name, "ms", times["keyed"], "the setting off", scan, target=50)


def planning(bench: Bench, connection: Connection) -> Iterator[Row]:
    def plan_ms(condition: str) -> float:
        return median_ms(connection, f"EXPLAIN SELECT * FROM keyed WHERE {condition}")

    between = f"{TIMES['keyed']} BETWEEN '2025-06-01' AND '2025-06-02'"
    alone = [plan_ms(between) for _ in range(7)]
    indexes = bench.size(1500)
    connection.execute("CREATE TABLE other (id bigint);" + f"CREATE INDEX ON other ({TIMES['keyed']});" * indexes)
    beside = [plan_ms(between) for _ in range(7)]
    yield Row(f"planning a filter beside {indexes:,} unrelated indexes", "ms", beside, "none", alone, target=1 / 1.2)

    bounds = [f"'2025-06-01 00:00:00.{number:03}+00'" for number in range(1000)]
    forms = {"ours": TIMES["keyed"] + " >= {}", "by hand": "id >= snowflake_from_timestamp({})"}
    conditions = {name: " AND ".join(map(form.format, bounds)) for name, form in forms.items()}
    times = bench.alternate({name: partial(plan_ms, condition) for name, condition in conditions.items()})
    yield Row("planning 1,000 filters", "ms", times["ours"], "boundaries by hand", times["by hand"], target=1 / 2)


def run(bench: Bench) -> Iterator[Row]:
    with bench.server() as server, server.connect() as connection:
        yield from shapes(bench, connection)
        yield from planning(bench, connection)
