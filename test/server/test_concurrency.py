"""No duplicates and no disorder among many connections and databases. IDs are checked outside the server."""

import contextlib
import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

CONNECTIONS = 16
MANY = int(os.environ.get("IDGEN_TEST_IDS", 10_000_000))
FEWER = MANY // 20

# For each generator: SQL for an ID's bytes, their number, and how many IDs to draw.
GENERATORS = {
    "snowflake": ("int8send(snowflake_nextval())", 8, MANY),
    "instagram": ("int8send(instagram_id(7))", 8, MANY),
    "js53": ("int8send(js53_nextval())", 8, MANY // 8),
    "uuid_v7": ("uuid_send(uuid_v7())", 16, MANY),
    "ulid": ("ulid()::bytea", 16, MANY),
    "sonyflake": ("int8send(snowflake_nextval('sonyflake'))", 8, FEWER // 10),
    "mastodon": ("int8send(snowflake_nextval('mastodon'))", 8, FEWER),
    "smalltimeid": ("int8send(smalltimeid(3, 1000))", 8, FEWER),
    "snowcrystal": ("snowcrystal()::bytea", 15, FEWER),
    "objectid": ("objectid()::bytea", 12, FEWER),
    "timeid": ("timeid()::bytea", 16, FEWER),
    "typeid": ("textsend(typeid('a'))", 28, FEWER),
    "ksuid": ("textsend(ksuid())", 27, FEWER),
    "xid": ("textsend(xid_id())", 20, FEWER),
}


@pytest.fixture(scope="module")
def connections(shared_server):
    """Connections that alternate between two databases. On one node, only the shared lanes keep them apart."""
    databases = ["concurrent_a", "concurrent_b"]
    with contextlib.ExitStack() as stack:
        for name in databases:
            shared_server.install(name)
            stack.callback(shared_server.query, f"DROP DATABASE {name} WITH (FORCE)")
        yield [stack.enter_context(shared_server.connect(databases[n % 2], options="-c idgen.node_id=0")) for n in range(CONNECTIONS)]


def draw(connection, expression, width, count):
    """IDs in the order in which they were made, as byte strings."""
    query = f"SELECT string_agg({expression}, '') FROM (SELECT generate_series(1, {count})) s"
    return numpy.frombuffer(connection.execute(query, binary=True).fetchone()[0], dtype=f"S{width}")


def increasing(ids):
    return bool((ids[1:] > ids[:-1]).all())


def draw_together(connections, expressions, width, total):
    """On a busy machine the connections can run one after another, which proves nothing, so it draws again."""
    for _ in range(20):
        with ThreadPoolExecutor(len(connections)) as pool:
            runs = list(pool.map(lambda c, e: draw(c, e, width, total // len(connections)), connections, expressions))
        assert all(increasing(run) for run in runs), "a connection's own IDs are out of order"
        merged = numpy.sort(numpy.concatenate(runs), kind="stable")
        assert len(merged) == total // len(connections) * len(connections)
        assert increasing(merged), "an ID was given twice"
        if any(a[0] < b[0] < a[-1] for a, b in itertools.permutations(runs, 2)):
            return
    pytest.fail("the connections did not overlap")


@pytest.mark.parametrize("name", GENERATORS)
def test_no_duplicates_among_16_connections(connections, name):
    expression, width, total = GENERATORS[name]
    draw_together(connections, itertools.repeat(expression), width, total)


def test_an_id_made_after_another_was_returned_is_larger(connections):
    for expression, width, _ in GENERATORS.values():
        ids = numpy.concatenate([draw(connection, expression, width, 1) for connection in connections * 10])
        assert increasing(ids), expression


@pytest.mark.parametrize("spellings", [
    ("instagram_id(0)", "instagram_id()", "snowflake_nextval('instagram')",
     "snowflake_nextval('epoch=1314220021721 time=40 node=13 sequence=10')"),
    ("snowflake_nextval()", "snowflake_nextval('node=10')", "snowflake_nextval('time=40')"),
    ("smalltimeid()", "smalltimeid(0, 2)", "smalltimeid(0, 1024)"),
], ids=lambda spellings: spellings[0])
def test_calls_that_can_give_the_same_bits_share_a_sequencer(connections, spellings):
    draw_together(connections, (f"int8send({call})" for call in itertools.cycle(spellings)), 8, FEWER)


def test_a_used_up_sequence_waits_for_the_next_tick(connection):
    connection.execute("SET idgen.node_id = 0")
    ticks, fullest, early = connection.execute("""
        SELECT count(*), max(ids), count(*) FILTER (WHERE created_at > made)
        FROM (SELECT snowflake_timestamp(id, 'sequence=2') AS created_at, count(*) AS ids, min(made) AS made
              FROM (SELECT snowflake_nextval('sequence=2') AS id, clock_timestamp() AS made FROM generate_series(1, 300)) s
              GROUP BY 1) s""").fetchone()
    # Two bits are four sequence numbers, of which node 0 skips the first.
    assert (fullest, early) == (3, 0) and ticks >= 100


@pytest.mark.parametrize("generator", ["uuid_v7()", "ulid()::uuid"])
def test_parallel_workers_share_the_sequencer(connection, generator):
    rows = FEWER
    connection.execute(f"""
        CREATE UNLOGGED TABLE source WITH (parallel_workers = 4) AS SELECT generate_series(1, {rows}) AS n;
        CREATE FUNCTION process() RETURNS int PARALLEL SAFE LANGUAGE internal AS 'pg_backend_pid';
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET max_parallel_workers_per_gather = 4;
        SET parallel_leader_participation = off""")
    query = f"""SELECT process, string_agg(uuid_send(id), '')
                FROM (SELECT process(), {generator} AS id FROM source OFFSET 0) s GROUP BY process"""
    runs = {process: numpy.frombuffer(ids, dtype="S16") for process, ids in connection.execute(query, binary=True)}
    assert len(runs) > 1 and connection.info.backend_pid not in runs
    merged = numpy.sort(numpy.concatenate(list(runs.values())))
    assert len(merged) == rows
    # The time and the counter end within the first nine bytes. They are unique by themselves only if the lane is shared.
    halves = merged.view(">u8").reshape(-1, 2)
    counter_bits = halves[:, 1] >> numpy.uint64(58) if "v7" in generator else numpy.zeros(rows)
    assert ((halves[1:, 0] != halves[:-1, 0]) | (counter_bits[1:] != counter_bits[:-1])).all()


def test_a_busy_machine_causes_no_clock_error(new_server):
    # With no tolerance at all, one stale reading of the clock would be an error.
    server = new_server({"idgen.clock_tolerance": 0})
    server.query("CREATE UNLOGGED TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n int)")
    spin = "import time\nend = time.monotonic() + 120\nwhile time.monotonic() < end: pass"
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        for _ in range(os.cpu_count()):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", spin])).kill)
        list(pool.map(server.query, ["INSERT INTO t (n) SELECT generate_series(1, 125000)"] * 8))
    assert server.value("SELECT count(*) FROM t") == 1_000_000
    assert server.value("SELECT clock_drift_events FROM idgen_stats WHERE format = 'snowflake'") == 0
