"""Writers fill an outbox while a relay and a naive reader poll it."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psycopg
from demo import heading
from throwaway import Server
from walkthrough import on_throwaway_servers, run_file

WRITERS = 8
ORDERS = 100


def place_orders(server: Server) -> None:
    with server.connect() as connection:
        for amount in range(ORDERS):
            with connection.transaction():
                connection.execute(
                    """WITH o AS (INSERT INTO orders (amount) VALUES (%s) RETURNING id)
                       INSERT INTO outbox (message) SELECT jsonb_build_object('order', id::text) FROM o""",
                    [amount],
                )
                time.sleep(random.random() / 100)  # the rest of the transaction's work


def relay(connection: psycopg.Connection[Any], send: Callable[[object], None]) -> int:
    """Sends the next messages, and says how many. After a crash between sending and committing, it sends them again."""
    connection.execute("SELECT idgen_advance_horizon('outbox')")
    with connection.transaction():
        # The lock lets several copies of the relay take turns.
        ((last_id,),) = connection.execute("SELECT last_id FROM relays WHERE name = 'mail' FOR UPDATE")
        rows = connection.execute(
            """SELECT id, message FROM outbox WHERE id > %s AND id < idgen_horizon_bigint('outbox')
               ORDER BY id LIMIT 1000""",
            [last_id],
        ).fetchall()
        for _, message in rows:
            send(message)
        if rows:
            connection.execute("UPDATE relays SET last_id = %s WHERE name = 'mail'", [rows[-1][0]])
    return len(rows)


def run(new_server: Callable[[], Server]) -> tuple[Server, list[object]]:
    server = new_server().create().start()
    run_file(server, Path(__file__).parent / "outbox.sql")

    heading(f"{WRITERS} writers place {ORDERS} orders each, while two readers poll the outbox")
    sent: list[object] = []
    naive = [0]
    with ThreadPoolExecutor(WRITERS) as pool, server.connect() as connection:
        writers = [pool.submit(place_orders, server) for _ in range(WRITERS)]
        while True:
            finished = all(writer.done() for writer in writers)
            naive += [
                row[0] for row in connection.execute("SELECT id FROM outbox WHERE id > %s ORDER BY id", [naive[-1]])
            ]
            if relay(connection, sent.append) == 0 and finished:
                break
            time.sleep(0.01)
        for writer in writers:
            writer.result()
        connection.execute("CALL idgen_expire('outbox', keep => '7 days')")

    print(f"The outbox has {server.value('SELECT count(*) FROM outbox')} messages.")
    print(f"The relay, which stops at the horizon, sent {len(sent)}.")
    print(f"The reader that only asks for id > last saw {len(naive) - 1}.")
    return server, sent


if __name__ == "__main__":
    on_throwaway_servers(run)
