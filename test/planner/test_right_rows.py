"""Queries whose rows, or whose errors, a rewrite could easily change."""

import psycopg
import pytest


def column(db, sql):
    return [row[0] for row in db.execute(sql)]


def plan_of(db, sql):
    return "\n".join(column(db, f"EXPLAIN (COSTS OFF) {sql}"))


@pytest.fixture
def events(connection):
    connection.execute("""
        CREATE TABLE event (id bigint PRIMARY KEY, ttl interval);
        INSERT INTO event SELECT js53_from_timestamp('2025-06-01+00') + i, (i / 4 * 50 + 10) * interval '1 day'
        FROM generate_series(1, 10) i;
        CREATE TABLE account AS SELECT date '2020-01-01' + i % 2 * 366 AS opened FROM generate_series(1, 1000) i;
        CREATE TABLE rule AS SELECT unnest('{7 days, 30 days}'::interval[]) AS grace;
        ANALYZE""")
    return connection


def test_two_times_with_one_bound_do_not_share_memoized_rows(events):
    sql = """SELECT count(*) FILTER (WHERE a.opened <> s.echo) FROM account a LEFT JOIN LATERAL
             (SELECT e.id, a.opened AS echo FROM event e WHERE js53_timestamp(e.id) >= a.opened) s ON true"""
    assert column(events, sql) == [0]


def test_memoized_rows_do_not_outlive_an_outer_value(events):
    events.execute("UPDATE account SET opened = '2020-01-01'; ANALYZE account")
    sql = """SELECT (SELECT count(e.id) FROM account a
                     LEFT JOIN event e ON js53_timestamp(e.id) >= a.opened + r.grace AND e.ttl > r.grace) FROM rule r"""
    assert column(events, sql) == [10000, 7000]


@pytest.fixture(params=["PRIMARY KEY", "UNIQUE"])
def three_months(connection, request):
    """A row for May, June and July, and a partition for June alone."""
    connection.execute(f"""
        CREATE TABLE t (id bigint {request.param}) PARTITION BY RANGE (id);
        CREATE TABLE t_june PARTITION OF t
            FOR VALUES FROM (js53_from_timestamp('2025-06-01')) TO (js53_from_timestamp('2025-07-01'));
        CREATE TABLE t_rest PARTITION OF t DEFAULT;
        INSERT INTO t SELECT js53_from_timestamp(make_date(2025, month, 15)) FROM generate_series(5, 7) month;
        CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM t WHERE id IS NOT NULL;
        CREATE VIEW united AS TABLE t UNION ALL SELECT 1 WHERE false;
        SET enable_seqscan = off""")


@pytest.mark.parametrize("source", ["t", "barrier", "united"])
def test_alternatives_read_the_default_partition(connection, three_months, source):
    for condition in ("NOT BETWEEN '2025-06-10' AND '2025-06-20'", "IN ('2025-05-15', '2025-07-15')"):
        rest = f"FROM {source} WHERE js53_timestamp(id) {condition}"
        assert column(connection, f"SELECT js53_timestamp(max(id))::date::text {rest}") == ["2025-07-15"]
        assert column(connection, f"SELECT count(*) {rest} AND id IS NOT NULL") == [2]
    for condition, count in [
        ("js53_timestamp(id)::date = '2025-06-15' OR id IS NOT NULL", 3),
        ("js53_timestamp(id) NOT BETWEEN '2025-06-10' AND '2025-06-20' OR id IS NOT NULL", 3),
        ("js53_timestamp(id) > '2025-07-01' AND (id = 1 OR id IS NOT NULL)", 1),
    ]:
        assert column(connection, f"SELECT count(*) FROM {source} WHERE {condition}") == [count], condition


@pytest.mark.parametrize("other", ["id IS NULL OR id IS NOT NULL", "id = 1 OR id IS NOT NULL"])
def test_a_null_test_in_another_clause_reads_the_default_partition(connection, three_months, other):
    connection.execute(f"""
        CREATE TABLE one AS SELECT 1::bigint AS x, timestamptz '2025-07-01' AS since;
        CREATE TABLE empty (id bigint PRIMARY KEY);
        CREATE VIEW plain AS SELECT * FROM t WHERE {other};
        CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM t WHERE {other};
        CREATE VIEW both_tables AS TABLE t UNION ALL TABLE empty;
        CREATE VIEW timed AS SELECT id, js53_timestamp(id) AS at FROM t
            UNION ALL SELECT id, js53_timestamp(id) FROM empty;
        ANALYZE one""")
    for condition, count in [
        ("> '2025-06-10'", 2),
        ("< '2025-06-01'", 1),
        ("> '2025-07-01'::text::timestamptz", 1),
        ("IN ('2025-05-15', '2025-07-15')", 2),
    ]:
        when = f"js53_timestamp(id) {condition}"
        for rest in [
            f"plain WHERE {when}",
            f"guarded WHERE {when}",
            f"t JOIN one ON {other} WHERE {when}",
            f"t JOIN one ON {when} WHERE {other}",
            f"both_tables JOIN one ON {other} WHERE {when}",
            f"timed WHERE at {condition} AND ({other})",
        ]:
            assert column(connection, f"SELECT count(*) FROM {rest}") == [count], rest
    for source in ("t", "both_tables"):
        rest = f"one LEFT JOIN {source} ON js53_timestamp(id) > since WHERE id = x OR id IS NOT NULL"
        assert column(connection, f"SELECT count(id) FROM {rest}") == [1], rest
    assert "t_rest" not in plan_of(connection, "SELECT * FROM plain WHERE js53_timestamp(id) = '2025-06-15'")


def test_null_tests_on_other_columns_keep_their_indexes(connection):
    connection.execute("""
        CREATE TABLE t (id bigint, a int, b int) PARTITION BY RANGE (id);
        CREATE TABLE t_rest PARTITION OF t DEFAULT;
        CREATE INDEX ON t (a) WHERE a IS NOT NULL;
        CREATE INDEX ON t (b) WHERE b IS NOT NULL;
        SET enable_seqscan = off""")
    sql = "SELECT * FROM t WHERE js53_timestamp(id) > '2025-01-01' AND (a IS NOT NULL OR b IS NOT NULL)"
    assert "BitmapOr" in plan_of(connection, sql)


@pytest.mark.parametrize("condition", ["> '2025-01-01'", "IN ('2025-06-01', '2025-06-02')"])
def test_a_filter_needs_the_right_to_call_its_function(aside, condition):
    aside.execute(f"""
        CREATE TABLE t AS SELECT ids.js53_from_timestamp('2025-06-01') AS id; GRANT SELECT ON t TO planner_reader;
        DEALLOCATE ALL; PREPARE q AS SELECT count(*) FROM t WHERE ids.js53_timestamp(id) {condition};
        SET ROLE planner_reader""")
    assert column(aside, "EXECUTE q") == [1]
    aside.execute("RESET ROLE; REVOKE EXECUTE ON FUNCTION ids.js53_timestamp FROM PUBLIC; SET ROLE planner_reader")
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="js53_timestamp"):
        aside.execute("EXECUTE q")


# The second key is the later one, but sorts first.
ULIDS = ["01JX0000000000000000000000", " 01JY0000000000000000000000"]
CANONICAL = "id ~ '^[0-7][0-9A-HJKMNP-TV-Z]{25}$'"


@pytest.mark.parametrize(
    ("function", "keys", "constraint"),
    [
        ("ulid_timestamp", ULIDS, "CHECK (true)"),
        ("ulid_timestamp", ULIDS, f"CHECK ({CANONICAL}) NOT VALID"),
        ("ulid_timestamp", ULIDS, f"CHECK ({CANONICAL} OR id LIKE ' %')"),
        ("ulid_timestamp", ULIDS, f"CHECK ({CANONICAL.replace('^', '')})"),
        ("ulid_timestamp", ["01Ja" + "0" * 22, "01JB" + "0" * 22], "CHECK (id ~ '^[0-9A-Za-z]{26}$')"),
        ("ulid_timestamp", ["01JO" + "0" * 22, "01JB" + "0" * 22], "CHECK (id ~ '^[0-9A-Z]{26}$')"),
        ("xid_timestamp", ["a" + "0" * 19, "B" + "0" * 19], "CHECK (length(id) = 20)"),
        (
            "typeid_timestamp",
            ["b_01h455vb4pex5vsknk084sn02q", "a_01j455vb4pex5vsknk084sn02q"],
            "CHECK (typeid_is_valid(id))",
        ),
    ],
)
def test_text_that_may_not_sort_by_time_is_scanned(connection, function, keys, constraint):
    connection.execute(
        'CREATE TABLE t (id text COLLATE "C" PRIMARY KEY); SET enable_seqscan = off; SET enable_sort = off'
    )
    connection.execute("INSERT INTO t SELECT unnest(%s::text[])", [keys])
    connection.execute(f"ALTER TABLE t ADD {constraint}")
    assert column(connection, f"SELECT id FROM t ORDER BY {function}(id)") == keys
    assert column(connection, f"SELECT id FROM t WHERE {function}(id) > {function}('{keys[0]}'::text)") == keys[1:]


@pytest.mark.parametrize(
    ("setup", "drop"),
    [
        (f'CREATE TABLE t (id text COLLATE "C" PRIMARY KEY CONSTRAINT c CHECK ({CANONICAL}))', "TABLE t"),
        (
            f"""CREATE DOMAIN base AS text COLLATE "C" CONSTRAINT c CHECK ({CANONICAL.replace("id", "VALUE")});
                CREATE DOMAIN key AS base; CREATE TABLE t (id key PRIMARY KEY)""",
            "DOMAIN base",
        ),
    ],
)
def test_a_cached_plan_ends_with_the_constraint_that_it_rests_on(connection, setup, drop):
    connection.execute(f"{setup}; PREPARE q AS SELECT id FROM t WHERE ulid_timestamp(id::text) > '2025-01-01'")
    assert " >= " in plan_of(connection, "EXECUTE q")
    connection.execute(f"ALTER {drop} DROP CONSTRAINT c")
    connection.execute("INSERT INTO t VALUES (%s)", ULIDS[1:])
    assert column(connection, "EXECUTE q") == ULIDS[1:]


def test_text_that_is_no_id_is_not_deleted(connection):
    connection.execute("""CREATE TABLE t (id text COLLATE "C" CHECK (length(id) = 27));
                          INSERT INTO t VALUES (rpad('1', 27, '!'))""")
    with pytest.raises(psycopg.errors.InvalidTextRepresentation):
        connection.execute("DELETE FROM t WHERE ksuid_timestamp(id) < '2030-01-01'")


def test_a_constraint_that_children_do_not_inherit_proves_nothing(connection):
    connection.execute(f"""
        CREATE TABLE t (id text COLLATE "C" CHECK ({CANONICAL}) NO INHERIT);
        CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES ('{ULIDS[1]}')""")
    assert column(connection, "SELECT id FROM t WHERE ulid_timestamp(id) > '2025-01-01'") == ULIDS[1:]


def test_postgresqls_own_function_also_finds_version_1(connection):
    if connection.info.server_version < 180000:
        pytest.skip("needs PostgreSQL 18")
    # The examples of RFC 9562, appendix A, which are of the same instant.
    connection.execute("""LOAD 'idgen'; CREATE TABLE t (id uuid PRIMARY KEY);
        INSERT INTO t VALUES ('C232AB00-9414-11EC-B3C8-9F6BDECED846'), ('017F22E2-79B0-7CC3-98C4-DC0C0C07398F')""")
    assert column(connection, "SELECT count(*) FROM t WHERE uuid_extract_timestamp(id) = '2022-02-22 19:22:22+00'") == [
        2
    ]


def test_a_partition_can_generate_its_time_in_another_way(connection):
    if connection.info.server_version < 170000:
        pytest.skip("needs PostgreSQL 17")
    connection.execute("""
        CREATE TABLE t (id bigint, created_at timestamptz GENERATED ALWAYS AS (js53_timestamp(id)) STORED)
        PARTITION BY RANGE (id);
        CREATE TABLE t_old PARTITION OF t FOR VALUES FROM (0) TO (1000); CREATE TABLE t_new PARTITION OF t DEFAULT;
        INSERT INTO t VALUES (1);
        PREPARE q AS SELECT id FROM t WHERE created_at BETWEEN '2030-01-01' AND '2031-01-01'""")
    assert "t_old" not in plan_of(connection, "EXECUTE q")
    connection.execute("ALTER TABLE t_old ALTER created_at SET EXPRESSION AS ('2030-06-01+00')")
    assert column(connection, "EXECUTE q") == [1]


def test_a_day_that_a_zone_repeats_or_skips(connection):
    """Samoa had no 30 December 2011. St. John's went back from 00:01 to 23:01, so its 6 November 2010 came twice."""
    connection.execute("""
        CREATE TABLE t AS SELECT ulid_from_timestamp(t + n * interval '30 s') AS id
        FROM unnest('{2010-11-05+00, 2011-12-28+00}'::timestamptz[]) t, generate_series(0, 12000) n""")
    for zone, day, hours in [
        ("Pacific/Apia", "2011-12-29", 24),
        ("Pacific/Apia", "2011-12-30", 0),
        ("Pacific/Apia", "2011-12-31", 24),
        ("America/St_Johns", "2010-11-06", 24 + 59 / 60),
        ("America/St_Johns", "2010-11-07", 24 + 1 / 60),
    ]:
        sql = f"SELECT count(*) FROM t WHERE (ulid_timestamp(id) AT TIME ZONE '{zone}')::date = '{day}'"
        assert "time_bound" in plan_of(connection, sql)
        assert column(connection, sql) == [round(hours * 120)], (zone, day)


def test_an_index_on_the_time_is_used_from_its_creation_on(connection):
    connection.execute("""
        CREATE TABLE t (id bigint, created_at timestamptz GENERATED ALWAYS AS (js53_timestamp(id)) STORED)
        PARTITION BY RANGE (id); CREATE TABLE t_all PARTITION OF t DEFAULT; SET enable_seqscan = off""")
    for key in ("created_at", "js53_timestamp(id)", "((created_at AT TIME ZONE 'UTC')::date)"):
        sql = f"SELECT * FROM t WHERE {key} = '2025-06-01'"
        assert "id >=" in plan_of(connection, sql)
        connection.execute(f"CREATE INDEX by_time ON t_all ({key})")
        assert "by_time" in plan_of(connection, sql)
        connection.execute("DROP INDEX by_time")


def test_planning_reads_nothing_about_other_tables_and_locks_no_pruned_partition(connection):
    connection.execute("""
        CREATE TABLE t (id bigint) PARTITION BY RANGE (id);
        CREATE TABLE t_old PARTITION OF t FOR VALUES FROM (0) TO (1000); CREATE TABLE t_new PARTITION OF t DEFAULT;
        CREATE TABLE other (id bigint)""")
    connection.execute("CREATE INDEX ON other (js53_timestamp(id));" * 200)
    reads = """SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_sys_tables
               WHERE relname IN ('pg_depend', 'pg_index')"""
    with connection.transaction():
        (before,) = column(connection, reads)
        plan_of(connection, "SELECT * FROM t WHERE js53_timestamp(id) BETWEEN '2025-06-01' AND '2025-07-01'")
        assert column(connection, reads)[0] - before < 50
        assert column(connection, "SELECT 1 FROM pg_locks WHERE relation = 't_old'::regclass") == []


@pytest.mark.parametrize(
    "arguments",
    [
        "'=', now()",
        "'>', 1",
        "'>', 'text'",
        "'>', now(), 'sideways'::text",
        "'>', now(), '+'::text",
        "'>', now(), '+'::text, 1",
        "'>', now(), 'truncate'::text, 1",
        "'>', now(), 'local in'::text, 1",
        "'>', VARIADIC ARRAY['a']",
    ],
)
def test_the_planners_function_checks_its_arguments(aside, arguments):
    with pytest.raises(psycopg.errors.InvalidParameterValue):
        aside.execute(f"SELECT idgen_internal.time_bound({arguments})")


V4 = "ffffffff-0000-4000-8000-000000000000"


def test_a_child_can_lack_its_parents_not_null(connection):
    if connection.info.server_version >= 180000:
        pytest.skip("PostgreSQL 18 has every child inherit NOT NULL")
    connection.execute(f"""
        CREATE TABLE parent (id uuid PRIMARY KEY, at timestamptz GENERATED ALWAYS AS (uuid_v7_timestamp(id)) STORED);
        CREATE TABLE legacy () INHERITS (parent); ALTER TABLE parent ALTER at SET NOT NULL;
        PREPARE q AS SELECT count(*) FROM parent WHERE at > now(); EXECUTE q;
        ALTER TABLE legacy ALTER at DROP NOT NULL; INSERT INTO legacy VALUES ('{V4}')""")
    assert column(connection, "EXECUTE q") == [0]
    assert connection.execute("DELETE FROM parent WHERE at > now()").rowcount == 0


def test_a_foreign_partition_can_break_its_parents_constraints(connection):
    connection.execute(f"""
        CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
        CREATE TABLE t (id uuid CHECK (uuid_v7_timestamp(id) IS NOT NULL)) PARTITION BY RANGE (id);
        CREATE FOREIGN TABLE t_far PARTITION OF t DEFAULT SERVER files OPTIONS (program 'echo {V4}')""")
    assert column(connection, "SELECT count(*) FROM t WHERE uuid_v7_timestamp(id) > now()") == [0]


EQUAL = "CHECK (at = uuid_v7_timestamp(id))"


@pytest.mark.parametrize(
    ("columns", "row", "constraint"),
    [
        ("id uuid NOT NULL, at timestamptz NOT NULL", f"'{V4}', '2025-06-01'", EQUAL),
        (
            "id uuid CHECK (id IS NULL OR uuid_v7_timestamp(id) IS NOT NULL), at timestamptz NOT NULL",
            "NULL, '2025-06-01'",
            EQUAL,
        ),
        ("id bigint, at timestamptz NOT NULL", "NULL, '2025-06-01'", "CHECK (at = js53_timestamp(id))"),
        (
            "id bigint NOT NULL, at timestamptz",
            "js53_from_timestamp('2025-06-02'), NULL",
            "CHECK (at = js53_timestamp(id))",
        ),
        ("id bigint NOT NULL, at timestamptz NOT NULL", "1, '2025-06-01'", "CHECK (at = js53_timestamp(id)) NOT VALID"),
        ("id bigint NOT NULL, at timestamptz NOT NULL", "1, '2025-06-01'", "CHECK (at >= js53_timestamp(id))"),
        (
            "id bigint NOT NULL, at timestamp NOT NULL",
            "js53_from_timestamp('2025-05-31 15:00+00'), '2025-06-01'",
            "CHECK (at = js53_timestamp(id) AT TIME ZONE 'Asia/Tokyo')",
        ),
    ],
)
def test_a_check_that_leaves_a_gap_proves_nothing(connection, columns, row, constraint):
    connection.execute(f"""CREATE TABLE t ({columns}); CREATE INDEX ON t (id); INSERT INTO t VALUES ({row});
                           ALTER TABLE t ADD {constraint}; SET enable_seqscan = off""")
    expected = [] if row.endswith("NULL") else ["2025-06-01"]
    assert column(connection, "SELECT at::date::text FROM t WHERE at BETWEEN '2025-06-01' AND '2025-06-03'") == expected


def test_a_bad_zone_in_a_row_that_joins_nothing_raises_no_error(events):
    events.execute("""CREATE TABLE viewer (zone, ttl) AS VALUES ('UTC', interval '10 days'), ('Mars', '1 day');
                      SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_seqscan = off""")
    sql = """SELECT count(e.id) FROM viewer v LEFT JOIN event e
             ON e.ttl = v.ttl AND (js53_timestamp(e.id) AT TIME ZONE v.zone)::date = '2025-06-01'"""
    assert column(events, sql) == [3]
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="Mars"):
        events.execute("SELECT * FROM event WHERE (js53_timestamp(id) AT TIME ZONE 'Mars')::date = '2025-06-01'")
