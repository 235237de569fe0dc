"""One role or one mistake does not hurt the rest."""

import os
import statistics
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from throwaway import wait_until


@pytest.mark.parametrize("preloaded", ["", "idgen"], ids=["on demand", "preloaded"])
@pytest.mark.parametrize("connections", [172, 390])
def test_first_use_after_the_lock_table_took_all_shared_memory(start_server, witness, preloaded, connections):
    server = start_server({"shared_preload_libraries": preloaded, "max_connections": connections})
    with pytest.raises(psycopg.errors.OutOfMemory):
        server.query("SELECT count(pg_advisory_xact_lock(i)) FROM generate_series(1, 1000000) i")
    try:
        witness.visit(server)
    except psycopg.errors.OutOfMemory as error:
        assert not preloaded and int(os.environ["PG_VERSION"]) < 17
        assert "shared_preload_libraries" in error.diag.message_hint
    else:
        witness.visit(server)
        assert server.value("SELECT ids_generated FROM idgen_stats WHERE format = 'js53'") == 20


def test_a_wide_smalltimeid_in_a_tight_loop_leaves_a_narrow_one_its_turn(start_server):
    server = start_server(fake_clock=False)
    narrow_waits = "SELECT sum(wait_ms) FROM idgen_stats"
    with server.connect() as wide, server.connect() as narrow, ThreadPoolExecutor(1) as pool:
        loop = pool.submit(wide.execute, "SELECT count(smalltimeid()) FROM (SELECT generate_series(1, 2000000000)) s")
        wait_until(lambda: server.value("SELECT sum(ids_generated) FROM idgen_stats") > 0, "the loop")
        waits = []
        for _ in range(50):
            before = narrow.execute(narrow_waits).fetchone()[0]
            narrow.execute("SELECT smalltimeid(1, 8192)")
            waits.append(narrow.execute(narrow_waits).fetchone()[0] - before)
        wide.cancel()
        assert isinstance(loop.exception(60), psycopg.errors.QueryCanceled)
    assert statistics.median(waits) < 50


def test_drop_extension_beside_a_generator_that_waits_for_it(server):
    with server.connect() as generator, server.connect() as dropper, ThreadPoolExecutor(1) as pool:
        generator.execute("SELECT snowflake_nextval()")
        server.set_clock(10)
        dropper.execute("BEGIN; DROP EXTENSION idgen")
        call = pool.submit(generator.execute, "SELECT snowflake_nextval()")
        wait_until(lambda: server.query("SELECT 1 FROM pg_locks WHERE NOT granted"), "the generator to wait")
        dropper.execute("COMMIT")
        assert isinstance(call.exception(60), psycopg.errors.UndefinedObject)


def test_a_backend_keeps_a_bounded_number_of_layouts(connection):
    def use(first, last):
        connection.execute(f"""
            SELECT count(snowflake_nextval(format('epoch=%s', i)::snowflake_layout)),
                   count(snowflake_nextval('discord'))
            FROM generate_series({first}, {last}) i""")
        return connection.execute(
            "SELECT total_bytes FROM pg_backend_memory_contexts WHERE name = 'idgen layouts'"
        ).fetchone()[0]

    epoch = 1_700_000_000_000
    assert use(epoch, epoch + 2000) == use(epoch + 2001, epoch + 6000)
    assert connection.execute("SELECT snowflake_currval('discord') > 0").fetchone()[0]


@pytest.mark.parametrize("generator", ["snowflake_nextval()", "js53_nextval()", "instagram_id(3)", "smalltimeid()"])
def test_slow_ids_reach_every_shard(connection, generator):
    counts = connection.execute(f"""
        SELECT count(*) FROM (SELECT {generator} AS id, pg_sleep(0.001) FROM generate_series(1, 200)) s
        GROUP BY id % 4""").fetchall()
    assert len(counts) == 4 and min(counts)[0] > 15
