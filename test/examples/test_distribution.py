"""What docs/distribution.md says of the examples on several servers."""

import os
import re
import runpy
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from throwaway import wait_until

EXAMPLES = Path(os.environ["ROOT"], "examples")


def load(name):
    return runpy.run_path(str(EXAMPLES / name / "example.py"))


def test_three_writers_replicate_into_one_table(blank_server):
    writers, collector = load("logical-replication")["run"](blank_server)
    rows = "SELECT id, events::text FROM events"

    def everything_arrived():
        return sorted(collector.query(rows)) == sorted(row for writer in writers for row in writer.query(rows))

    assert everything_arrived()
    modes = []
    for node, writer in enumerate(writers, start=1):
        assert writer.query("SELECT id >> 12 & 1023, count(*) FROM events GROUP BY 1") == [(node, 4000)]
        (command,) = writer.query("SELECT query FROM pg_stat_activity WHERE application_name = %s", [f"writer_{node}"])
        modes.append("binary 'true'" in command[0])
    assert modes == [False, True, True]
    assert collector.value("SELECT count(DISTINCT (snowcrystal_parse(snowcrystal)).node) FROM events") == 3

    # The collector can also find the row to change by a native type.
    for server in (collector, *writers):
        server.query("ALTER TABLE events ALTER ulid SET NOT NULL, REPLICA IDENTITY USING INDEX events_ulid_key")
    for writer in writers:
        writer.query("UPDATE events SET timeid = timeid() WHERE id % 10 = 0; DELETE FROM events WHERE id % 10 = 1")
    wait_until(everything_arrived, "the updates and deletes")
    assert "duplicate key" not in collector.log()


def remote_queries(connection, sql):
    plan = "\n".join(line for (line,) in connection.execute(f"EXPLAIN (VERBOSE) {sql}"))
    assert "Filter:" not in plan, plan
    return re.findall("Remote SQL: (.*)", plan)


def check_placement(router, servers, shards_by_server):
    stored = []
    for name, shards in shards_by_server.items():
        schemas = servers[name].query("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'shard%' ORDER BY 1")
        assert schemas == [(f"shard_{shard}",) for shard in shards]
        for shard in shards:
            rows = servers[name].query(f"SELECT id, user_id FROM shard_{shard}.photos")
            assert {(id >> 10 & 8191, user % 4) for id, user in rows} == {(shard, shard)}
            stored += rows
    assert sorted(router.query("SELECT id, user_id FROM photos")) == sorted(stored)
    return sorted(id for id, _ in stored)


def check_time_filters(connection, ids):
    middle_ms = (ids[len(ids) // 2] >> 23) + 1_314_220_021_721
    time = connection.execute("SELECT (timestamptz 'epoch' + %s * interval '1 ms')::text", [middle_ms]).fetchone()[0]
    boundary = ids[len(ids) // 2] >> 23 << 23
    for operator, expected in ((">=", [id for id in ids if id >= boundary]), ("<", [id for id in ids if id < boundary])):
        query = f"SELECT id FROM photos WHERE instagram_timestamp(id) {operator}"
        connection.execute(f"DEALLOCATE ALL; PREPARE by_time (timestamptz) AS {query} $1")
        for sql in (f"{query} '{time}'", f"EXECUTE by_time ('{time}')", f"{query} (SELECT '{time}'::timestamptz)"):
            sent = remote_queries(connection, sql)
            assert len(sent) == 4 and all(f"(id {operator[0]}= " in remote for remote in sent), sent
            assert sorted(id for (id,) in connection.execute(sql)) == expected


def test_rows_reach_their_shards_and_filters_follow(blank_server):
    router, servers = load("sharding")["run"](blank_server)
    ids = check_placement(router, servers, {"east": [0], "west": [1, 2, 3]})
    assert len(set(ids)) == 200
    assert router.value("SELECT coalesce(sum(ids_generated), 0) FROM idgen_stats") == 0

    with router.connect(prepare_threshold=None) as connection:
        connection.execute("SET plan_cache_mode = force_generic_plan")
        check_time_filters(connection, ids)

    photo = router.value("SELECT min(id) FROM photos WHERE user_id = 42")
    servers["east"].stop()
    with router.connect() as connection:
        connection.execute("""PREPARE lookup (bigint) AS
                              SELECT user_id FROM photos WHERE id = $1 AND instagram_shard(id) = instagram_shard($1)""")
        for mode in ("custom", "generic"):
            connection.execute(f"SET plan_cache_mode = force_{mode}_plan")
            assert connection.execute(f"EXECUTE lookup ({photo})").fetchall() == [(42,)]
        with pytest.raises(psycopg.OperationalError, match='could not connect to server "east"'):
            connection.execute(f"SELECT user_id FROM photos WHERE id = {photo}")


def test_a_shard_moves_under_load_to_a_server_whose_clock_is_behind(blank_server):
    sharding = load("sharding")
    router, servers = sharding["start"](lambda: blank_server(fake_clock=True))
    servers["east"].set_clock(2)
    stored = {user: [] for user in range(4)}
    refused = set()
    done = threading.Event()

    def insert(user):
        with router.connect() as connection:
            while not done.wait(0.02):
                try:
                    added = connection.execute("INSERT INTO photos VALUES (next_photo_id(%s), %s) RETURNING id", [user, user])
                    stored[user].append(added.fetchone()[0])
                except (psycopg.errors.UndefinedTable, psycopg.errors.InsufficientPrivilege):
                    refused.add(user)

    with ThreadPoolExecutor(len(stored)) as pool:
        clients = pool.map(insert, stored)
        try:
            wait_until(lambda: all(stored.values()), "the first rows")
            sharding["move_shard"](router, servers, 1, "east", "west")
            so_far = len(stored[1])
            wait_until(lambda: len(stored[1]) > so_far + 3, "rows on the new server")
        finally:
            done.set()
        list(clients)

    assert refused <= {1}
    # Had the new server gone by its own clock, the IDs would have stepped back into the old server's.
    assert stored[1] == sorted(set(stored[1]))
    assert check_placement(router, servers, {"east": [0], "west": [1, 2, 3]}) == sorted(sum(stored.values(), []))

    # The mark travels too, with the IDs that no row kept.
    unused = router.value("SELECT instagram_timestamp(next_photo_id(0))")
    sharding["move_shard"](router, servers, 0, "east", "west")
    assert servers["west"].value("SELECT idgen_advance_clock('-infinity')") >= unused
