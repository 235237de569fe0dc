"""Real concurrent writers, and every kind of reader at once. IDGEN_FEED_SECONDS makes the run longer."""

import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from feeding import SERIAL, SNOWFLAKE, UUID, Reader, advance, column, insert, make_feed, next_key
from psycopg import errors
from throwaway import Server, wait_until

SECONDS = float(os.environ.get("IDGEN_FEED_SECONDS", "1.5"))


@pytest.fixture(scope="module")
def standby(shared_server):
    with Server() as server:
        yield server.copy_of(shared_server, standby=True, settings={"hot_standby_feedback": "on"}).start()


def write(connection, number, partitioned, done):
    chance = random.Random(number)
    turn = 0
    while not done.is_set():
        turn += 1
        note, table = f"{number}.{turn}", "events_0" if partitioned and chance.random() < 0.5 else "events"
        way = chance.choice(["single", "savepoint", "prepared", "copy", "rollback", "stale"])
        if way == "stale":
            key = next_key(connection)
            time.sleep(chance.random() * 0.005)
            try:
                connection.execute(f"INSERT INTO {table} (id, note) VALUES (%s, %s)", [key, note])
                assert table != "events"
            except errors.CheckViolation:
                pass
            continue
        connection.execute("BEGIN ISOLATION LEVEL " + chance.choice(["READ COMMITTED", "REPEATABLE READ"]))
        if way == "savepoint":
            connection.execute(f"SAVEPOINT s; INSERT INTO {table} DEFAULT VALUES; ROLLBACK TO s")
        if way == "copy":
            with connection.cursor().copy(f"COPY {table} (note) FROM STDIN") as copy:
                copy.write("".join(f"{note}.{row}\n" for row in range(5)))
        else:
            insert(connection, note, table=table)
        if way == "prepared":
            connection.execute(f"PREPARE TRANSACTION 'w{number}'")
        time.sleep(chance.random() ** 3 * 0.02)
        connection.execute({"prepared": f"COMMIT PREPARED 'w{number}'", "rollback": "ROLLBACK"}.get(way, "COMMIT"))


def read(reader, way, done):
    while not done.is_set():
        if way == "advancing":
            reader.read()
        elif way == "one transaction":
            with reader.connection.transaction():
                reader.read()
        else:
            reader.connection.execute(f"BEGIN ISOLATION LEVEL {way} READ ONLY; SELECT 1")
            time.sleep(0.01)
            reader.poll()
            reader.connection.execute("COMMIT")
        time.sleep(0.005)


@pytest.mark.parametrize(
    ("key", "partitioned"),
    [(SNOWFLAKE, False), (SNOWFLAKE, True), (UUID, True), (SERIAL, True)],
    ids=["snowflake", "snowflake-partitioned", "uuid-partitioned", "serial-partitioned"],
)
def test_no_reader_misses_a_row_but_the_naive_one(shared_server, standby, database, owner, connect, key, partitioned):
    def catch_up():
        written = shared_server.value("SELECT pg_current_wal_lsn()")
        wait_until(lambda: standby.value("SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn", [written]), "the standby")

    make_feed(owner, key, partitioned)
    catch_up()
    ways = ["advancing", "one transaction", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]
    readers = [(Reader(connect("reader")), way) for way in ways]
    naive, done = Reader(connect("reader"), naive=True), threading.Event()
    with standby.connect(database, "reader") as remote, ThreadPoolExecutor(20) as pool:
        readers.append((Reader(remote), "REPEATABLE READ"))
        tasks = [pool.submit(write, connect("writer"), number, partitioned, done) for number in range(8)]
        tasks += [pool.submit(read, reader, way, done) for reader, way in [*readers, (naive, "READ COMMITTED")]]
        try:
            time.sleep(SECONDS)
            # The horizon moves while there are writers all the time.
            wait_until(
                lambda: any(task.done() for task in tasks) or all(len(reader.notes) > 200 for reader, _ in readers),
                "rows",
            )
        finally:
            done.set()
        for task in tasks:
            task.result()

        advance(owner)
        catch_up()
        everything = column(owner, "SELECT note FROM events ORDER BY id")
        for reader, way in readers:
            reader.poll()
            assert reader.notes == everything, way
    naive.poll()
    print(f"the naive reader missed {len(everything) - len(naive.notes)} of {len(everything)} rows")
    assert len(naive.notes) < len(everything)
