"""idgen_check() on the keys that tables hold, and idgen_catch_up(), in both editions."""

import psycopg
import pytest
from recipes import OWNER, database_with, install

KEYED = "(id bigint PRIMARY KEY DEFAULT idgen_snowflake())"
UUID_KEYED = "(id uuid UNIQUE DEFAULT uuid_v7())"
# RFC 9562, A.3, and the same with its first byte changed, so that it sorts before today's UUIDv7s.
UUID_V4, LOW_UUID_V4 = "919108f7-52d1-4320-9bac-f847db4148a8", "009108f7-52d1-4320-9bac-f847db4148a8"


def findings(connection):
    query = "SELECT object, code, severity FROM idgen_check() WHERE object LIKE 'public.%' ORDER BY 1, 2"
    return [(name.removeprefix("public."), *rest) for name, *rest in connection.execute(query)]


def value(connection, query):
    return connection.execute(query).fetchone()[0]


def key_in(interval, layout="twitter"):
    return f"snowflake_from_timestamp(clock_timestamp() + '{interval}', '{layout}') + 1"


def test_sound_tables_have_no_findings(connection, edition):
    keys = [
        "bigint DEFAULT snowflake_nextval()",
        "bigint DEFAULT js53_nextval()",
        "bigint DEFAULT instagram_id(3)",
        "bigint DEFAULT snowflake_nextval('sonyflake')",
        "uuid DEFAULT uuid_v7()",
        "ulid DEFAULT ulid()",
        """text COLLATE "C" DEFAULT typeid('team')""",
        "uuid DEFAULT gen_random_uuid()",
        "bigserial",
    ]
    if edition == "extension":
        keys += [f"{name} DEFAULT {name}()" for name in ("objectid", "snowcrystal", "timeid")]
        keys += ["bigint DEFAULT smalltimeid()", "text DEFAULT nanoid()", 'text COLLATE "C" DEFAULT ksuid()']
    for n, key in enumerate(keys):
        connection.execute(f"CREATE TABLE t{n} (id {key} PRIMARY KEY, n int); CREATE TABLE empty{n} (id {key})")
        connection.execute(f"INSERT INTO t{n} (n) SELECT generate_series(1, 3)")
    assert connection.execute("SELECT * FROM idgen_check()").fetchall() == []
    assert value(connection, "SELECT idgen_catch_up() < clock_timestamp() + '5 s'")


def test_each_kind_of_wrong_key_has_its_code(connection):
    cases = {
        "future": (KEYED, key_in("2 hours"), "key_in_future", "warning"),
        "copied": (KEYED, key_in("30 s"), "key_ahead_of_mark", "warning"),
        "restored": (KEYED, key_in("-1 hour"), "key_ahead_of_mark", "advice"),
        "serial": (KEYED, "7", "keys_without_time", "advice"),
        "negative": (KEYED, "-5000000000000000000", "keys_without_time", "advice"),
        "discord": (KEYED, key_in("-1 hour", "discord"), "key_in_other_layout", "warning"),
        "js53": ("(id bigint UNIQUE DEFAULT idgen_js53())", key_in("-20 days"), "key_in_other_layout", "warning"),
        "random": (UUID_KEYED, f"'{UUID_V4}'), (DEFAULT", "keys_without_time", "advice"),
        "low": (UUID_KEYED, f"'{LOW_UUID_V4}'), (DEFAULT), (NULL", "keys_without_time", "advice"),
        "later": (UUID_KEYED, "uuid_v7_from_timestamp(now() + '1 day')", "key_in_future", "warning"),
        "word": ("""(id text COLLATE "C" UNIQUE DEFAULT typeid('a'))""", "'zoo'", "keys_without_time", "advice"),
    }
    for name, (columns, key, *_) in cases.items():
        connection.execute(f"CREATE TABLE {name} {columns}; INSERT INTO {name} VALUES ({key})")
    assert findings(connection) == sorted((f"{name}.id", *case[2:]) for name, case in cases.items())
    assert "'discord'" in value(connection, "SELECT hint FROM idgen_check() WHERE object = 'public.discord.id'")
    assert value(connection, "SELECT bool_and((code, severity, object, problem, hint) IS NOT NULL) FROM idgen_check()")


def test_partitions_domains_and_odd_names(connection):
    connection.execute(f"""
        CREATE TABLE parent {KEYED} PARTITION BY HASH (id);
        CREATE TABLE part PARTITION OF parent FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE DOMAIN key AS bigint DEFAULT snowflake_nextval();
        CREATE TABLE "O'dd %s" ("K""ey" key PRIMARY KEY);
        INSERT INTO parent VALUES (1); INSERT INTO "O'dd %s" VALUES (1)""")
    assert sorted(name for name, *_ in findings(connection)) == ['"O\'dd %s"."K""ey"', "parent.id"]


def test_it_reads_only_through_indexes_and_only_what_the_caller_may(shared_server, database, connection):
    for name in ("open", "closed", "guarded", "one_column"):
        connection.execute(f"CREATE TABLE {name} {KEYED}; INSERT INTO {name} VALUES (1)")
    connection.execute(f"""
        CREATE TABLE unindexed AS SELECT 1::bigint AS id, 1 AS n; CREATE INDEX ON unindexed (n, id);
        CREATE INDEX ON unindexed (id) WHERE n = 2; CREATE INDEX ON unindexed USING hash (id);
        ALTER TABLE unindexed ALTER id SET DEFAULT snowflake_nextval();
        CREATE TABLE narrow (id int REFERENCES closed);
        ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; CREATE POLICY everything ON guarded USING (true);
        GRANT SELECT ON open, guarded, unindexed TO {OWNER}; GRANT SELECT (id) ON one_column TO {OWNER}; ANALYZE""")
    with shared_server.connect(database, OWNER) as reader, reader.transaction():
        assert [name for name, *_ in findings(reader)] == ["one_column.id", "open.id"]
        assert value(reader, "SELECT sum(seq_scan) FROM pg_stat_xact_user_tables WHERE schemaname = 'public'") == 0
        assert value(reader, "SELECT count(*) FROM pg_locks WHERE relation = 'open'::regclass") == 0


def test_a_locked_table_does_not_hold_up_the_others(shared_server, database, connection):
    connection.execute(f"CREATE TABLE busy {KEYED}; CREATE TABLE free {KEYED}; INSERT INTO free VALUES (1)")
    with shared_server.connect(database) as other, other.transaction():
        other.execute("LOCK busy")
        assert [row[:2] for row in findings(connection)] == [
            ("busy.id", "column_not_checked"),
            ("free.id", "keys_without_time"),
        ]


def test_references_that_are_too_narrow(connection):
    connection.execute(f"""
        CREATE TABLE users {KEYED}; CREATE TABLE categories {KEYED}; CREATE TABLE tags (id serial PRIMARY KEY);
        CREATE TABLE profiles (user_id bigint PRIMARY KEY REFERENCES users);
        CREATE DOMAIN small AS smallint;
        CREATE TABLE posts (author int REFERENCES users, profile small REFERENCES profiles, category_id int,
                            editor bigint REFERENCES users, tag_id int, user_id int REFERENCES tags, paid int)""")
    assert findings(connection) == [
        ("posts.author", "reference_too_narrow", "failure"),
        ("posts.category_id", "reference_too_narrow", "warning"),
        ("posts.profile", "reference_too_narrow", "failure"),
    ]


def test_the_check_has_the_findings_of_other_topics(connection):
    connection.execute(f"CREATE TABLE events {KEYED} PARTITION BY RANGE (id)")
    assert findings(connection) == [("events", "partition_missing", "failure")]


def test_it_works_off_the_search_path(shared_server, edition):
    with database_with(shared_server, edition, "idgen") as name, shared_server.connect(name) as connection:
        connection.execute("""
            CREATE TABLE t (id idgen.ulid PRIMARY KEY DEFAULT idgen.ulid());
            INSERT INTO t VALUES (idgen.ulid_from_timestamp(now() + '1 day'))""")
        assert connection.execute("SELECT code FROM idgen.idgen_check()").fetchall() == [("key_in_future",)]
        connection.execute("SELECT idgen.idgen_catch_up()")


def test_catching_up_with_a_source_whose_clock_was_ahead(blank_server, edition):
    source, target = (blank_server(fake_clock=True).create().start() for _ in range(2))
    source.set_clock(8)
    tables = {"orders": "snowflake_nextval()", "visits": "js53_nextval()", "notes": "snowflake_nextval('sonyflake')"}
    for server in (source, target):
        install(server, "postgres", edition, "public")
        for name, default in tables.items():
            server.query(f"CREATE TABLE {name} (id bigint {'UNIQUE' * (name != 'notes')} DEFAULT {default}, n int)")
    for name in tables:
        source.query(f"INSERT INTO {name} (n) SELECT generate_series(1, 50)")
        target.run_client("psql", "-X", input=source.run_client("pg_dump", "--data-only", "-t", name))
    assert target.query("SELECT code, object FROM idgen_check()") == [
        ("key_ahead_of_mark", "public.orders.id"),
        ("key_ahead_of_mark", "public.visits.id"),
    ]

    mark = target.value("SELECT idgen_catch_up()")
    assert mark >= source.value("SELECT snowflake_timestamp(max(id), 'sonyflake') FROM notes")
    assert target.query("SELECT FROM idgen_check() WHERE code LIKE 'key%'") == []
    for name in tables:
        newest = target.value(f"SELECT max(id) FROM {name}")
        assert target.value(f"INSERT INTO {name} DEFAULT VALUES RETURNING id") > newest


def test_catching_up_refuses_a_key_that_would_stop_the_generators(blank_server, edition):
    server = blank_server().create().start()
    install(server, "postgres", edition, "public")
    server.query(f"CREATE TABLE orders {KEYED}; INSERT INTO orders VALUES ({key_in('1 hour')})")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match=r"public\.orders\.id"):
        server.query("SELECT idgen_catch_up()")
    server.query("INSERT INTO orders DEFAULT VALUES")
    assert server.value("SELECT idgen_catch_up(force => true) >= snowflake_timestamp(max(id)) FROM orders")


def test_catching_up_skips_no_column_in_silence(connection):
    connection.execute("CREATE TABLE t (id numeric DEFAULT snowflake_nextval())")
    with pytest.raises(psycopg.errors.FeatureNotSupported, match=r"public\.t\.id"):
        connection.execute("SELECT idgen_catch_up()")
    warnings = []
    connection.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    connection.execute("SELECT idgen_catch_up(force => true)")
    assert warnings == ["the keys of public.t.id were not read"]


def test_catching_up_takes_the_right_to_move_the_mark_and_to_read_every_key(
    shared_server, database, connection, edition
):
    connection.execute(f"CREATE TABLE secret {KEYED}")
    refusal = r"must be superuser" if edition == "extension" else r"public\.secret\.id"
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match=refusal):
        shared_server.query("SELECT idgen_catch_up()", database=database, user=OWNER)
