"""idgen_maintain_partitions, the warning of idgen_health(), and what a new partition is like. Today is 2026-06-10."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest
from psycopg import errors
from throwaway import wait_until


def utc(*fields):
    return datetime(*fields, tzinfo=timezone.utc)


def column(connection, query):
    return [row[0] for row in connection.execute(query)]


def table(connection, key="bigint DEFAULT snowflake_nextval()", more="", default=False):
    connection.execute(f"CREATE TABLE t (id {key} PRIMARY KEY{more}) PARTITION BY RANGE (id)")
    if default:
        connection.execute("CREATE TABLE rest PARTITION OF t DEFAULT")


def create(connection, start, end, step="day", parent="t"):
    query = "SELECT partition::text, from_time FROM idgen_create_partitions(%s, NULL, %s, %s, %s::text)"
    return connection.execute(query, [parent, start, end, step]).fetchall()


def maintain(connection, arguments="'day', '1 day'"):
    connection.execute(f"CALL idgen_maintain_partitions('t', {arguments})")


def partitions(connection):
    names = column(connection, "SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = 't'::regclass")
    return sorted(name.removeprefix("t_p2026_") for name in names)


def homes(connection):
    names = column(connection, "SELECT tableoid::regclass::text FROM t ORDER BY id")
    return [name.removeprefix("t_p2026_") for name in names]


def insert_at(connection, *times):
    connection.execute(
        "INSERT INTO t (id) SELECT snowflake_make(x, 1, 1) FROM unnest(%s::timestamptz[]) x", [list(times)]
    )


def warnings_of(connection):
    found = []
    connection.add_notice_handler(lambda notice: found.append(notice.message_primary))
    return found


def problems(connection):
    return [text for text in column(connection, "SELECT unnest(problems) FROM idgen_health()") if "partition" in text]


def wait_for_a_blocked_query(connection):
    wait_until(lambda: column(connection, "SELECT 1 FROM pg_locks WHERE NOT granted"), "a query to wait")


def test_every_format_is_maintained_from_its_default(connection):
    formats = connection.execute(
        "SELECT name, family, sql_type, layout::text FROM idgen_describe_format(NULL) WHERE family IS NOT NULL"
    )
    calls = {"js53": "js53_nextval()", "instagram": "instagram_id(7)", "xid": "xid_id()", "typeid": "typeid('api_key')"}
    keys = ["uuid DEFAULT ulid_to_uuid(ulid()::text)"]
    for name, family, sql_type, layout in formats.fetchall():
        call = f"snowflake_nextval('{layout}')" if family == "snowflake" else calls.get(name, f"{name}()")
        keys.append(f"""{sql_type} {'COLLATE "C"' if sql_type == "text" else ""} DEFAULT {call}""")
    assert len(keys) > 10
    for key in keys:
        table(connection, key)
        create(connection, "2026-06-01", "2026-06-02")
        assert "inserts fail" in problems(connection)[0], key
        connection.execute("CREATE TABLE rest PARTITION OF t DEFAULT; INSERT INTO t DEFAULT VALUES")
        maintain(connection, "'day', '1 day', '7 days', 'drop'")
        assert (partitions(connection), homes(connection)) == (["06_10", "06_11", "rest"], ["06_10"]), key
        assert column(connection, "SELECT to_time FROM idgen_partitions('t')") == [
            utc(2026, 6, 11),
            utc(2026, 6, 12),
            None,
        ]
        assert problems(connection) == [], key
        connection.execute("DROP TABLE t")


def test_a_format_that_contradicts_the_default_is_refused(connection):
    table(connection, "bigint DEFAULT snowflake_nextval('pgedge')")
    for statement in [
        "SELECT idgen_partitions('t', 'snowflake')",
        "SELECT idgen_create_partitions('t', 'snowflake', '2026-01-01', '2026-01-02', 'day')",
        "CALL idgen_maintain_partitions('t', 'day', '1 day', format => 'snowflake')",
    ]:
        with pytest.raises(errors.InvalidParameterValue, match='holds format "pgedge", not "snowflake"'):
            connection.execute(statement)


@pytest.mark.parametrize("layout", ["pgedge", "yitter"])
def test_partitions_made_for_another_layout_have_no_age(connection, layout):
    table(connection, "bigint")
    maintain(connection, f"'day', '1 day', format => '{layout}'")
    assert column(connection, "SELECT to_time FROM idgen_partitions('t', 'snowflake')") == [None, None]
    with pytest.raises(errors.InvalidParameterValue, match="cannot tell the format"):
        maintain(connection)


@pytest.mark.parametrize(
    ("step", "ahead", "expected"),
    [
        ("'6 hours'", "12 hours", ["06_10_12", "06_10_18", "06_11_00"]),
        ("interval '12 hours'", "0", ["06_10_12"]),
        ("'720 minutes'", "0", ["06_10_12"]),
        ("'week'", "7 days", ["w24", "w25"]),
        ("'6 months'", "1 month", ["01", "07"]),
    ],
)
def test_steps(connection, step, ahead, expected):
    table(connection)
    for _ in range(2):
        maintain(connection, f"{step}, '{ahead}'")
        assert partitions(connection) == expected


def test_steps_start_in_the_same_places_whatever_the_range(connection):
    table(connection)
    assert create(connection, "2026-01-01 00:20Z", "2026-01-01 00:31Z", "15 minutes") == [
        ("t_p2026_01_01_0015", utc(2026, 1, 1, 0, 15)),
        ("t_p2026_01_01_0030", utc(2026, 1, 1, 0, 30)),
    ]
    for day in (20, 3, 9):
        create(connection, utc(2026, 3, day), utc(2026, 3, day, 1), "2 weeks")
    spans = connection.execute("SELECT from_time, to_time FROM idgen_partitions('t') OFFSET 2").fetchall()
    assert {(start.weekday(), end - start) for start, end in spans} == {(0, timedelta(days=14))}


def test_six_hours_follow_the_local_clock(connection):
    table(connection)
    # Berlin moves from +01 to +02 at 01:00 UTC on 29 March 2026.
    query = """SELECT to_time FROM idgen_create_partitions('t', NULL, '2026-03-29 00:00Z', '2026-03-29 05:00Z',
                                                           '6 hours', 'Europe/Berlin')"""
    assert column(connection, query) == [utc(2026, 3, 29, 4), utc(2026, 3, 29, 10)]


def test_bad_arguments_change_nothing(connection):
    table(connection)
    for arguments, message in [
        *(
            (f"'{step}', '1 day'", "invalid partition step")
            for step in ["7 hours", "0 days", "-1 day", "6", "", "90 s"]
        ),
        ("'1 month 1 day', '1 day'", "invalid partition step"),
        ("'day', '-1 day'", "negative"),
        ("'day', '1 day', '-1 day'", "negative"),
        ("'day', NULL", "is NULL"),
        ("'day', '1 day', '1 day', 'delete'", "invalid on_expiry"),
        ("'day', '1 day', time_zone => 'Nowhere'", "time zone"),
        ("'hour', '10 years'", "more than 10000"),
    ]:
        with pytest.raises(errors.InvalidParameterValue, match=message):
            maintain(connection, arguments)
    assert partitions(connection) == []


@pytest.mark.parametrize(("on_expiry", "remains"), [("detach", True), ("drop", False)])
def test_only_wholly_old_partitions_expire(connection, on_expiry, remains):
    table(connection)
    create(connection, "2026-06-06", "2026-06-09")
    maintain(connection, f"'day', '0', '3 days', '{on_expiry}'")
    assert partitions(connection) == ["06_07", "06_08", "06_10"]
    assert column(connection, "SELECT to_regclass('t_p2026_06_06') IS NOT NULL") == [remains]


def test_serial_keys_and_open_ends_never_expire(connection):
    table(connection, default=True)
    connection.execute("""
        CREATE TABLE negative PARTITION OF t FOR VALUES FROM (MINVALUE) TO (0);
        CREATE TABLE serials PARTITION OF t FOR VALUES FROM (1000) TO (snowflake_from_timestamp('2020-01-01'));
        INSERT INTO t VALUES (7), (2000)""")
    maintain(connection, "'day', '0', '1 day', 'drop'")
    assert (partitions(connection), homes(connection)) == (
        ["06_10", "negative", "rest", "serials"],
        ["rest", "serials"],
    )


@pytest.mark.parametrize(
    ("key", "alien"),
    [
        ("uuid DEFAULT uuid_v7()", "overlay(uuid_v7_at('2026-06-01 12:00')::text PLACING '4' FROM 15)::uuid"),
        ('text COLLATE "C" DEFAULT ulid()', "left(ulid_at('2026-06-01 12:00')::text, 12)"),
    ],
)
def test_a_partition_with_keys_of_unknown_age_is_kept(connection, key, alien):
    table(connection, key)
    create(connection, "2026-06-01", "2026-06-03")
    connection.execute(f"INSERT INTO t VALUES ({alien})")
    warnings = warnings_of(connection)
    maintain(connection, "'day', '0', '1 day', 'drop'")
    assert partitions(connection) == ["06_01", "06_10"]
    assert warnings == ["partition public.t_p2026_06_01 is kept, since the age of some rows is unknown"]


def test_a_foreign_key_holds_back_only_the_partition_that_it_uses(connection):
    table(connection)
    create(connection, "2026-06-07", "2026-06-09")
    insert_at(connection, "2026-06-07 18:00", "2026-06-08")
    connection.execute(
        "CREATE TABLE child (t bigint REFERENCES t ON DELETE CASCADE); INSERT INTO child SELECT min(id) FROM t"
    )
    with pytest.raises(errors.ForeignKeyViolation, match=r"(?s)t_p2026_06_07.*\"child\".*Delete or expire those rows"):
        maintain(connection, "'day', '0', '1 day', 'drop'")
    assert partitions(connection) == ["06_07", "06_10"]
    assert connection.execute("DELETE FROM child").rowcount == 1
    maintain(connection, "'day', '0', '1 day', 'drop'")
    assert partitions(connection) == ["06_10"]
    with pytest.raises(errors.ForeignKeyViolation):
        connection.execute("INSERT INTO child VALUES (1)")


def test_a_view_keeps_its_partition_attached(connection):
    table(connection)
    create(connection, "2026-06-01", "2026-06-02")
    connection.execute("CREATE VIEW v AS TABLE t_p2026_06_01")
    with pytest.raises(errors.DependentObjectsStillExist, match="view public.v"):
        maintain(connection, "'day', '0', '1 day', 'drop'")
    assert partitions(connection) == ["06_01", "06_10"]


def test_stray_rows_move_whole(connection):
    table(connection, more=", gone int, note text DEFAULT 'kept', twice numeric GENERATED ALWAYS AS (id * 2.0) STORED")
    connection.execute("""
        ALTER TABLE t DROP gone;
        CREATE TABLE rest (note text, twice numeric GENERATED ALWAYS AS (id * 2.0) STORED, id bigint NOT NULL);
        ALTER TABLE t ATTACH PARTITION rest DEFAULT;
        CREATE TABLE unused (t bigint REFERENCES t ON DELETE CASCADE)""")
    insert_at(
        connection, "2026-01-01", "2026-06-02", "2026-06-05 23:59:59.999", "2026-06-10", "2026-06-11", "2027-01-01"
    )
    connection.execute("""CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
                          CREATE TRIGGER inserted BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION refuse()""")
    before = connection.execute("TABLE t ORDER BY id").fetchall()
    maintain(connection, "'day', '1 day', '30 days', 'drop'")
    assert homes(connection) == ["rest", "06_02", "06_05", "06_10", "06_11", "rest"]
    assert connection.execute("TABLE t ORDER BY id").fetchall() == before


TRIGGER = """CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN old; END';
             CREATE TRIGGER audit AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION audit()"""


@pytest.mark.parametrize(
    ("obstacle", "message"),
    [
        (
            "CREATE TABLE child (t bigint REFERENCES t ON DELETE CASCADE); INSERT INTO child SELECT id FROM t",
            "child refer",
        ),
        (
            "CREATE TABLE child (t bigint REFERENCES rest ON DELETE SET NULL); INSERT INTO child SELECT id FROM t",
            "child refer",
        ),
        (TRIGGER, "Trigger audit"),
        ("CREATE RULE keep AS ON DELETE TO rest DO INSTEAD NOTHING", "Rule keep"),
        ("CREATE PUBLICATION p FOR TABLE t", "Publication p"),
        ("CREATE PUBLICATION p FOR TABLE t WITH (publish_via_partition_root)", "Publication p"),
    ],
)
def test_stray_rows_stay_where_a_move_would_do_harm(connection, obstacle, message):
    table(connection, default=True)
    insert_at(connection, "2026-06-10")
    connection.execute(obstacle)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match=message):
        maintain(connection)
    assert (partitions(connection), homes(connection)) == (["06_11", "rest"], ["rest"])


def test_in_a_transaction_a_refusal_is_a_warning(connection):
    table(connection, default=True)
    insert_at(connection, "2026-06-10")
    connection.execute(TRIGGER)
    warnings = warnings_of(connection)
    with connection.transaction(force_rollback=True):
        maintain(connection)
        assert partitions(connection) == ["06_11", "rest"]
        assert column(connection, "SHOW lock_timeout") == ["0"]
    assert partitions(connection) == ["rest"]
    assert ["cannot move rows" in warning for warning in warnings] == [True]


def test_a_report_holds_up_no_new_partition(shared_server, connection, database):
    table(connection)
    maintain(connection)
    with shared_server.connect(database, autocommit=False) as report:
        report.execute("SELECT count(*) FROM t")
        report.execute("INSERT INTO t DEFAULT VALUES")
        connection.execute("SET lock_timeout = '10s'")
        create(connection, "2026-06-12", "2026-06-13")
        maintain(connection, "'day', '3 days'")
    assert partitions(connection) == ["06_10", "06_11", "06_12", "06_13"]


def test_expiry_gives_way_to_inserts_and_survives_a_cancel(shared_server, connection, database):
    table(connection)
    create(connection, "2026-06-01", "2026-06-02")
    with (
        ThreadPoolExecutor(1) as pool,
        shared_server.connect(database) as job,
        shared_server.connect(database, autocommit=False) as report,
    ):
        report.execute("SELECT count(*) FROM t")
        call = pool.submit(maintain, job, "'day', '0', '1 day'")
        wait_for_a_blocked_query(connection)
        connection.execute("SET lock_timeout = '30s'; INSERT INTO t DEFAULT VALUES")
        job.cancel()
        assert isinstance(call.exception(), (errors.QueryCanceled, errors.LockNotAvailable))
    assert partitions(connection) == ["06_01", "06_10"]
    maintain(connection, "'day', '0', '1 day'")
    assert partitions(connection) == ["06_10"]


def test_calls_side_by_side_lose_no_insert(shared_server, connection, database):
    table(connection, default=True)
    create(connection, "2026-06-01", "2026-06-04")
    insert_at(connection, "2026-06-08", "2026-06-09")
    call = "CALL idgen_maintain_partitions('t', 'day', '3 days', '5 days', 'drop')"
    options = "-c default_transaction_isolation=serializable"
    rows = 2
    with ThreadPoolExecutor(3) as pool:
        calls = [pool.submit(shared_server.query, call, database=database, options=options) for _ in range(3)]
        while not all(call.done() for call in calls):
            rows += connection.execute("INSERT INTO t DEFAULT VALUES").rowcount
            assert column(connection, "SELECT count(*) FROM t") == [rows]
    assert [call.result() for call in calls] == [[]] * 3
    assert partitions(connection) == ["06_08", "06_09", "06_10", "06_11", "06_12", "06_13", "rest"]
    assert homes(connection) == ["06_08", "06_09"] + ["06_10"] * (rows - 2)


def test_a_new_partition_is_like_one_that_postgresql_makes(shared_server, connection, database):
    connection.execute("CREATE TABLE owner (id int PRIMARY KEY)")
    table(
        connection,
        more=", n serial CHECK (n > 0), o int REFERENCES owner, g int GENERATED ALWAYS AS (n + 1) STORED, b text",
    )
    connection.execute(f"CREATE INDEX ON t (b) WHERE n > 1; ALTER TABLE t ALTER b SET STORAGE EXTERNAL; {TRIGGER}")
    bounds = "FROM (snowflake_from_timestamp('2026-06-10')) TO (snowflake_from_timestamp('2026-06-11'))"
    connection.execute(f"CREATE TABLE t_p2026_06_10 PARTITION OF t FOR VALUES {bounds}")

    def definition():
        dump = shared_server.run_client("pg_dump", "-s", "-t", "t*", database=database)
        return [line for line in dump.splitlines() if not line.startswith("\\")]

    expected = definition()
    connection.execute("DROP TABLE t_p2026_06_10")
    maintain(connection, "'day', '0'")
    assert definition() == expected


@pytest.mark.parametrize(("identity", "code"), [("FULL", "f"), ("NOTHING", "n"), ("USING INDEX by_n", "i")])
def test_replica_identity_and_storage_options_carry_over(connection, identity, code):
    table(connection, more=", n int NOT NULL, body text")
    create(connection, "2026-06-09", "2026-06-10")
    create(connection, "2026-06-08", "2026-06-09")
    connection.execute(f"""
        CREATE UNIQUE INDEX by_n ON t (n, id); ALTER TABLE t REPLICA IDENTITY {identity};
        ALTER TABLE t_p2026_06_08 SET (fillfactor = 50);
        ALTER TABLE t_p2026_06_09 SET (fillfactor = 70, toast.autovacuum_enabled = off)""")
    maintain(connection)
    assert connection.execute("""
        SELECT c.relreplident, c.reloptions, toast.reloptions
        FROM pg_class c JOIN pg_class toast ON toast.oid = c.reltoastrelid
        WHERE c.relname = 't_p2026_06_11'""").fetchone() == (code, ["fillfactor=70"], ["autovacuum_enabled=off"])


def test_health_warns_one_step_before_the_first_gap(connection):
    table(connection)
    create(connection, "2026-06-10", "2026-06-11")
    create(connection, "2026-06-20", "2026-06-30")
    assert problems(connection)[0].startswith("table public.t runs out of partitions at 2026-06-11 00:00:00 UTC")
    assert column(connection, "SELECT code FROM idgen_internal.partition_findings()") == ["partitions_running_out"]
    create(connection, "2026-06-11", "2026-06-12")
    assert problems(connection) == []


def test_health_knows_months_open_ends_and_default_partitions(connection):
    table(connection)
    create(connection, "2026-06-01", "2026-07-01", "month")
    assert problems(connection) == []
    connection.execute(
        "DROP TABLE t_p2026_06; CREATE TABLE everything PARTITION OF t FOR VALUES FROM (0) TO (MAXVALUE)"
    )
    assert problems(connection) == []
    connection.execute("DROP TABLE everything; CREATE TABLE rest PARTITION OF t DEFAULT")
    assert problems(connection) == []
    create(connection, "2026-06-01", "2026-06-02")
    assert "go to its default partition" in problems(connection)[0]


def test_health_needs_no_rights_and_waits_for_no_lock(shared_server, connection, database):
    connection.execute(f"""
        CREATE ROLE {database}_stranger LOGIN; CREATE SCHEMA private;
        CREATE TABLE private.t (id uuid DEFAULT uuid_v7()) PARTITION BY RANGE (id);
        CREATE TABLE random (id uuid DEFAULT gen_random_uuid()) PARTITION BY RANGE (id);
        CREATE TABLE misfit (id text DEFAULT snowflake_nextval()) PARTITION BY RANGE (id);
        CREATE TABLE serials (id serial) PARTITION BY RANGE (id)""")
    create(connection, "2026-06-10", "2026-06-11", parent="private.t")
    with connection.transaction(), shared_server.connect(database, user=f"{database}_stranger") as stranger:
        connection.execute("LOCK private.t")
        stranger.execute("SET lock_timeout = '10s'")
        assert [problem.split(" at ")[0] for problem in problems(stranger)] == [
            "table private.t runs out of partitions"
        ]
        [parent] = column(connection, "SELECT 'private.t'::regclass::oid")
        with pytest.raises(errors.InsufficientPrivilege, match="must be owner"):
            stranger.execute(f"CALL idgen_maintain_partitions({parent}, 'day', '0')")


@pytest.mark.parametrize("edition", ["extension"])
def test_odd_names_off_the_search_path(connection):
    connection.execute("""
        DROP EXTENSION idgen; CREATE SCHEMA "Id %s"; CREATE EXTENSION idgen SCHEMA "Id %s";
        CREATE TABLE "T %s" ("r" "Id %s".ulid DEFAULT "Id %s".ulid_at('2026-06-08') PRIMARY KEY) PARTITION BY RANGE (r);
        CREATE TABLE "Rest's" PARTITION OF "T %s" DEFAULT; CREATE TABLE "C %s" ("K" "Id %s".ulid REFERENCES "T %s");
        INSERT INTO "T %s" DEFAULT VALUES; ALTER TABLE "T %s" ALTER r SET DEFAULT "Id %s".ulid()""")
    connection.execute("""CALL "Id %s".idgen_maintain_partitions('"T %s"', interval '1 day', '1 day', '5 days')""")
    assert column(connection, 'SELECT tableoid::regclass::text FROM "T %s"') == ['"T %s_p2026_06_08"']


def test_default_privileges_open_no_more_of_a_partition_than_of_its_table(connection, database):
    connection.execute(f"CREATE ROLE {database}_api; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {database}_api")
    table(connection)
    connection.execute(f"REVOKE DELETE ON t FROM {database}_api")
    create(connection, "2026-06-01", "2026-06-02")
    connection.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
    create(connection, "2026-06-02", "2026-06-03")
    rights = f"""SELECT has_table_privilege('{database}_api', partition, 'SELECT'),
                        has_table_privilege('{database}_api', partition, 'DELETE')
                 FROM idgen_partitions('t')"""
    assert connection.execute(rights).fetchall() == [(True, False), (False, False)]
