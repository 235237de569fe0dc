"""PostgreSQL 19 can copy a publisher's sequences, and so idgen's, over a subscriber's."""

import os

import pytest
from recipes import EDITIONS, install
from throwaway import wait_until

pytestmark = pytest.mark.skipif(int(os.environ["PG_VERSION"]) < 19, reason="sequences are published from 19 on")

NODE = "SELECT node_id FROM snowflake_parse(idgen_snowflake())"


@pytest.mark.parametrize("edition", EDITIONS)
def test_a_subscriber_that_generates_keeps_its_order_and_fails_its_health(blank_server, edition):
    publisher, subscriber = (blank_server().create({"wal_level": "logical"}).start() for _ in range(2))
    for server in (publisher, subscriber):
        install(server, "postgres", edition, "public")
    publishers_node = publisher.value(NODE)
    publisher.query("CREATE PUBLICATION everything FOR ALL SEQUENCES")
    subscriber.query(f"CREATE SUBSCRIPTION s CONNECTION '{publisher.conninfo()}' PUBLICATION everything")

    def await_sequences():
        copied = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
        wait_until(lambda: subscriber.value(copied), "the sequences")

    await_sequences()
    with subscriber.connect() as connection:
        ids = [id for (id,) in connection.execute("SELECT snowflake_batch(100)")]
        subscriber.query("ALTER SUBSCRIPTION s REFRESH SEQUENCES")
        await_sequences()
        ids += [id for (id,) in connection.execute("SELECT snowflake_batch(100)")]
    assert ids == sorted(set(ids))
    assert subscriber.value(NODE) != publishers_node
    assert subscriber.value("SELECT status FROM idgen_health()") == "failing"
    assert ("sequence_subscribed",) in subscriber.query("SELECT code FROM idgen_check()")
