"""The node within one database: how it is drawn, how it changes, and what guards the sequences."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from plain_edition import OWNER, findings, value, witnessing
from psycopg import errors
from throwaway import wait_until

NODE = "SELECT node_id FROM snowflake_parse(snowflake_nextval())"
TOLD = "SELECT node_id FROM idgen_node()"
BEHIND = "SELECT idgen_advance_clock(clock_timestamp() + interval '30 s')"
CHANGES = ["SELECT idgen_set_node(4)", f"{BEHIND}; SELECT idgen_reset_clock()"]


class Few(witnessing.Crowd):
    SIZE = 3


@pytest.fixture
def visitor(shared_server, plain):
    with shared_server.connect(plain.info.dbname, "plain_visitor") as connection:
        yield connection


def test_a_draw_avoids_the_last_one_in_every_width_and_is_even(plain):
    rows = plain.execute("""
        WITH RECURSIVE draw (n, number) AS (
            SELECT 1, 0::bigint UNION ALL SELECT n + 1, idgen_internal.draw_node(number) FROM draw WHERE n <= 700)
        SELECT number, idgen_internal.nodes_of(number) FROM draw OFFSET 1""").fetchall()
    for (_, previous), (_, nodes) in zip(rows, rows[1:], strict=False):
        assert nodes[:3] == [0, 0, 2]
        for bits in range(3, 31):
            assert 2 ** (bits - 1) <= nodes[bits] < 2**bits - 1 and nodes[bits] != previous[bits]
    assert all(55 < sum(nodes[4] == node for _, nodes in rows) < 145 for node in range(8, 15))


@pytest.mark.parametrize("layout", ["sonyflake", "js53", "instagram", "mastodon", "time=41 node=1 sequence=9"])
def test_ids_have_the_node_that_is_told(visitor, layout):
    told, source = visitor.execute(f"SELECT * FROM idgen_node('{layout}')").fetchone()
    query = f"SELECT DISTINCT (snowflake_parse(id, '{layout}')).node_id FROM snowflake_batch(50, '{layout}') id"
    assert (visitor.execute(query).fetchall(), source) == ([(told,)], "automatic")
    assert (told == 0) == (layout not in ("sonyflake", "js53"))


def test_planning_and_asking_draw_nothing(plain):
    state = "SELECT array_agg(last_value) FROM pg_sequences"
    before = value(plain, state)
    plain.execute(
        "EXPLAIN SELECT snowflake_nextval(); SELECT idgen_health(), idgen_node(), idgen_internal.clock_state()"
    )
    assert value(plain, state) == before


def test_the_first_session_of_a_start_gets_onto_the_fast_path(shared_server, plain):
    with shared_server.connect(plain.info.dbname) as first, first.transaction():
        first.execute("SET track_functions = pl; SELECT count(snowflake_nextval()) FROM generate_series(1, 3000)")
        calls = dict(first.execute("SELECT funcname, calls FROM pg_stat_xact_user_functions"))
    assert calls["replan_with_node"] == 1 and calls["next_slowly"] < 1500


def test_the_first_id_of_a_start_can_come_from_a_materialized_view(plain):
    plain.execute("CREATE MATERIALIZED VIEW v AS SELECT snowflake_nextval() FROM generate_series(1, 3) WITH NO DATA")
    plain.execute("REFRESH MATERIALIZED VIEW v")
    assert value(plain, "SELECT count(DISTINCT v) FROM v") == 3


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_waits_for_open_transactions_and_then_reaches_their_prepared_statements(
    shared_server, plain, visitor, change
):
    waiting = "SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pid = %s)"
    with ThreadPoolExecutor(1) as pool:
        with visitor.transaction():
            old = visitor.execute(NODE, prepare=True).fetchone()
            changing = pool.submit(plain.execute, change)
            wait_until(lambda: shared_server.value(waiting, [plain.info.backend_pid]), "the change to wait")
            # Others are not held up for long, and this transaction can take further lanes without a deadlock.
            assert shared_server.query(NODE, database=plain.info.dbname) == [old]
            visitor.execute("SELECT js53_nextval(), snowflake_nextval('time=41 node=10 sequence=1')")
            assert not changing.done()
        changing.result()
    assert visitor.execute(NODE, prepare=True).fetchone() == plain.execute(TOLD).fetchone() != old


def test_a_transaction_that_began_before_a_change_has_the_new_node_in_its_first_id(plain, visitor):
    many = "SELECT DISTINCT snowflake_nextval() >> 12 & 1023 FROM generate_series(1, 200)"
    visitor.execute(many, prepare=True)
    with visitor.transaction():
        visitor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        plain.execute("SELECT idgen_set_node(4)")
        assert visitor.execute(many, prepare=True).fetchall() == [(4,)]


def test_a_change_gives_up_after_lock_timeout_and_names_who_is_in_the_way(plain, visitor):
    with visitor.transaction(), pytest.raises(errors.LockNotAvailable) as raised:
        visitor.execute(NODE)
        plain.execute("SET lock_timeout = '200ms'; SELECT idgen_set_node(4)")
    assert str(visitor.info.backend_pid) in raised.value.diag.message_detail
    assert value(plain, "SELECT source FROM idgen_node()") == "automatic"
    node = value(plain, "SELECT node_id FROM idgen_node()")
    assert value(plain, "SELECT generator_id FROM idgen_health()") == f"dc{node // 32}-worker{node % 32} (automatic)"


@pytest.mark.parametrize("change", ["SELECT idgen_set_node(15)", "SELECT idgen_reset_clock()"])
def test_a_change_that_is_rolled_back_leaves_every_session_with_the_old_node(plain, visitor, witness, change):
    plain.execute(BEHIND)
    old = value(visitor, NODE)
    with plain.transaction(force_rollback=True):
        plain.execute(change)
        (witness if "set_node" in change else witnessing.Witness()).take(plain)
        assert value(plain, NODE) != old
    for connection in (visitor, plain):
        witness.take(connection)
        assert value(connection, NODE) == value(connection, TOLD) == old


@pytest.mark.parametrize("start", ["SELECT", BEHIND], ids=["on time", "with the clock behind"])
def test_ids_rise_across_changes_of_node_under_load(shared_server, plain, witness, start):
    plain.execute(start)
    with Few(witness, lambda: shared_server.connect(plain.info.dbname, "plain_visitor")) as crowd:
        for node in (14, 3, None, 0):
            plain.execute("SELECT idgen_set_node(%s)", [node])
            crowd.wait_until_each_is("served", 2)
    assert plain.execute("SELECT * FROM idgen_node()").fetchone() == (0, "set")
    assert len({id >> 12 & 1023 for id in witness.seen[0]}) >= 4


@pytest.mark.parametrize("change", ["set", "copy"])
def test_a_call_that_is_overtaken_by_the_first_id_of_a_new_node_leaves_the_old_tick(
    shared_server, new_database, plain, change
):
    tick = "SELECT snowflake_nextval() >> 22"
    plain.execute(BEHIND)
    old_tick, database = value(plain, tick), plain.info.dbname
    if change == "copy":
        plain.close()
        database = new_database(database)

    def wait_for_lock(relation):
        query = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation::regclass::text LIKE %s"
        wait_until(lambda: shared_server.query(query, [relation], database=database), "the call to wait")

    with (
        shared_server.connect(database, OWNER) as overtaken,
        shared_server.connect(database, OWNER, autocommit=False) as first,
        ThreadPoolExecutor() as pool,
    ):
        if change == "set":
            overtaken.execute(f"{tick}; {tick}")
            with plain.transaction():
                plain.execute("SELECT idgen_set_node(3)")
                call = pool.submit(value, overtaken, tick)
                wait_for_lock("%lane%")
                first.execute("ALTER SEQUENCE idgen_internal.last_node OWNED BY NONE")
        else:
            first.execute("ALTER SEQUENCE idgen_internal.last_node OWNED BY NONE")
            call = pool.submit(value, overtaken, tick)
        wait_for_lock("%last_node")
        assert value(first, tick) > old_tick
        first.commit()
        assert call.result() > old_tick


def test_resets_of_the_clock_repeat_no_id(plain):
    ticks, ids = [], []
    for _ in range(3):
        plain.execute("SELECT idgen_advance_clock('2040-01-01'), idgen_set_clock_policy('continue')")
        batch = value(plain, "SELECT array_agg(id) FROM js53_batch(1000) id")
        plain.execute("SELECT idgen_reset_clock()")
        ticks.append(batch[0] >> 12)
        ids += batch
    assert len(set(ticks)) == 1 and len(set(ids)) == 3000


def test_a_restore_of_the_sequences_into_a_database_in_use_brings_a_new_node(
    shared_server, plain, visitor, plain_template, new_database
):
    """REFRESH SEQUENCES does the same to a subscriber."""
    source = new_database(plain_template)
    theirs = shared_server.value("SELECT js53_nextval() >> 8 & 15", database=source)
    dump = shared_server.run_client("pg_dump", "-a", "-n", "idgen_internal", database=source)
    batch = "SELECT DISTINCT js53_nextval() >> 8 & 15 FROM generate_series(1, 500)"
    ours = value(visitor, batch)
    plain.execute(batch)
    shared_server.run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", input=dump, database=plain.info.dbname)
    [(new,)] = visitor.execute(batch).fetchall()
    assert new not in (ours, theirs)
    plain.execute("SELECT pg_sleep(0.002)")
    assert plain.execute(batch).fetchall() == [(new,)]


def test_health_fails_a_subscriber_that_writes_and_takes_sequences(shared_server, plain):
    """Only PostgreSQL 19 subscribes to sequences, so this writes the row that it would."""
    with shared_server.connect(plain.info.dbname) as superuser, superuser.transaction(force_rollback=True):
        superuser.execute("""
            CREATE SUBSCRIPTION s CONNECTION '' PUBLICATION p WITH (connect = false, slot_name = NONE);
            INSERT INTO pg_subscription_rel
            SELECT oid, 'idgen_internal.lane_1ms_12'::regclass, 'r' FROM pg_subscription;
            SET ROLE plain_visitor""")
        assert findings(superuser) == {}
        superuser.execute(NODE)
        assert findings(superuser) == {"sequence_subscribed": "failure"}


@pytest.mark.parametrize("option", ["CACHE 100", "INCREMENT -1", "CYCLE"])
def test_an_altered_lane_is_refused_until_it_is_repaired(plain, visitor, witness, option):
    witness.take(visitor)
    plain.execute(f"ALTER SEQUENCE idgen_internal.lane_1ms_12 {option}; SELECT pg_sleep(0.002)")
    for call in ("snowflake_nextval()", "snowflake_nextval('discord')"):
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="was altered") as raised:
            visitor.execute(f"SELECT {call}")
    assert findings(visitor) == {"sequence_altered": "failure"}
    plain.execute(raised.value.diag.message_hint.removeprefix("Run ").removesuffix("."))
    witness.take(visitor)


def test_health_knows_where_a_node_is_too_wide(plain):
    plain.execute("SELECT idgen_set_node(20)")
    assert findings(plain) == {}
    with pytest.raises(errors.NumericValueOutOfRange):
        plain.execute("SELECT js53_nextval()")
    assert findings(plain) == {"node_too_wide": "warning"}
    for default in ("js53_nextval()", "idgen_js53()", "snowflake_nextval('time=41 node=3 sequence=9')"):
        with plain.transaction(force_rollback=True):
            plain.execute(f"CREATE TABLE t (id bigint DEFAULT {default})")
            status, problems = plain.execute("SELECT status, problems FROM idgen_health()").fetchone()
            assert status == "failing" and "public.t.id" in problems[0]
    plain.execute("SELECT idgen_set_node(15)")
    assert findings(plain) == {"node_reserved": "warning"}


def test_an_application_that_was_granted_everything_and_resets_everything_repeats_no_id(plain, visitor, witness):
    plain.execute("""
        GRANT ALL ON ALL TABLES IN SCHEMA public, idgen_internal TO plain_visitor;
        GRANT ALL ON ALL SEQUENCES IN SCHEMA public, idgen_internal TO plain_visitor""")
    assert findings(plain) == {"mark_writable": "warning"}
    plain.execute("""
        CREATE FUNCTION churn() RETURNS SETOF bigint LANGUAGE plpgsql AS $$ BEGIN
            FOR i IN 1..30 LOOP
                RETURN QUERY SELECT snowflake_batch(100, 'sonyflake');
                PERFORM setval(seqrelid, 1) FROM pg_sequence
                WHERE i % 10 = 0 OR seqrelid = 'idgen_internal.lane_10ms_8'::regclass;
            END LOOP;
        END $$;
        SELECT idgen_set_node(3)""")
    ids = [id for (id,) in visitor.execute("SELECT churn()")]
    assert ids == sorted(set(ids))


def test_a_number_gives_the_same_nodes_as_in_the_extension(plain, connection):
    connection.execute("SELECT snowflake_nextval()")
    number = value(connection, "SELECT last_value FROM idgen_internal.node")
    widths = """
        SELECT node_id FROM generate_series(0, 30) bits,
            idgen_node(format('time=30 node=%s sequence=2', bits)::snowflake_layout)"""
    assert [node for (node,) in connection.execute(widths)] == value(plain, f"SELECT idgen_internal.nodes_of({number})")
