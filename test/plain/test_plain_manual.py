"""The examples of docs/plain-sql.md, above all its recipe for moving between editions."""

import re
import subprocess

from plain_edition import OWNER, ROOT, create_database, install, witnessing

PAGE = (ROOT / "docs/plain-sql.md").read_text()
SCHEMA = """
    CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), note text) PARTITION BY RANGE (id);
    SELECT idgen_create_partitions('orders', 'snowflake', now() - interval '2 days', now() + interval '2 days', 'day');
    CREATE TABLE items (
        id uuid PRIMARY KEY DEFAULT uuid_v7(), order_id bigint REFERENCES orders,
        legacy bigint DEFAULT snowflake_nextval('epoch=2020-02-02 time=41 node=10 sequence=12'),
        made timestamptz GENERATED ALWAYS AS (snowflake_timestamp(order_id)) STORED);
    CREATE INDEX ON items (uuid_v7_timestamp(id));
    CREATE TABLE events (id ulid PRIMARY KEY DEFAULT ulid(), public_id text DEFAULT typeid('event'));
    CREATE VIEW recent AS
        SELECT id, snowflake_timestamp(id), snowflake_timestamp(id, 'twitter') AS other FROM orders
        WHERE id >= snowflake_from_timestamp(now() - interval '1 day');
    CREATE FUNCTION typeid(integer) RETURNS integer RETURN 7;
    CREATE TABLE idgen_notes (note text);
    GRANT SELECT ON orders TO plain_visitor"""
FILL = """
    INSERT INTO orders (note) SELECT generate_series(1, 50);
    INSERT INTO items (order_id) SELECT id FROM orders;
    INSERT INTO events SELECT FROM generate_series(1, 50);
    INSERT INTO idgen_notes VALUES ('kept'), (snowflake_at('2020-01-01'))"""


def contents(server, database):
    tables = ["orders", "items", "events", "recent", "idgen_notes", "typeid(1)"]
    return [server.query(f"SELECT t::text FROM {table} t ORDER BY 1", database=database) for table in tables]


def test_the_examples_run(shared_server, plain):
    examples = "".join(re.findall(r"^```sql(?: no-run)?\n(.*?)^```", PAGE, re.M | re.S))
    where = {"database": plain.info.dbname, "user": OWNER}
    assert "coffee" in shared_server.run_client("psql", "-X", "-v", "ON_ERROR_STOP=1", input=examples, **where)


def test_a_database_moves_to_this_edition_and_back_while_the_clock_falls_behind(server, witness, tmp_path):
    recipe = re.search(r"## Moving between editions.*?```sh\n(.*?)```", PAGE, re.S)[1]
    server.install(create_database(server, "first")).install(create_database(server, "last"))
    install(server, "middle")
    server.query(SCHEMA, database="first", user=OWNER)

    for number, (old, new) in enumerate([("first", "middle"), ("middle", "last")], 1):
        where = {"database": old, "options": witnessing.CONTINUE}
        server.query(FILL, **where)
        witness.visit(server, **where)
        server.set_clock(-number * witnessing.HOUR)
        addresses = {name: server.conninfo(name, OWNER if name == "middle" else "postgres") for name in (old, new)}
        variables = {"OLD": addresses[old], "NEW": addresses[new], "PLAIN": addresses["middle"]}
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", recipe],
            env={**server.client_environment(), **variables},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
        assert contents(server, new) == contents(server, old)
        witness.check_with_clock_behind(server, database=new)

    server.query(FILL, database="last", options=witnessing.CONTINUE)
    assert server.value("SELECT count(*) FROM orders", database="last", user="plain_visitor") == 150
    assert server.value("SELECT count(DISTINCT note) FROM idgen_notes", database="last") == 4
    assert server.value("SELECT count(from_time) FROM idgen_partitions('orders')", database="last") == 5
