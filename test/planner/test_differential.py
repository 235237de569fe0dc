"""Random queries give the same rows with idgen.enable_time_pushdown on and off.

IDGEN_PLANNER_QUERIES is the number of queries for each kind of key, and IDGEN_PLANNER_SEED chooses them.
"""

import os
import random

import psycopg
import pytest
from random_queries import Query, make_tables
from time_keys import TIME_KEYS

QUERIES = int(os.environ.get("IDGEN_PLANNER_QUERIES", "80"))
SEED = os.environ.get("IDGEN_PLANNER_SEED", "0")


def outcome(db, query, pushdown):
    """The plan and the rows, as text."""
    execute = f"EXECUTE q ({', '.join(query.parameters)})" if query.parameters else "EXECUTE q"
    with db.transaction(force_rollback=True):
        db.execute(f"DEALLOCATE ALL; {query.settings}; SET idgen.enable_time_pushdown = {pushdown}")
        db.execute(f"PREPARE q AS {query.sql}")
        plan = "\n".join(line for (line,) in db.execute(f"EXPLAIN (COSTS OFF) {execute}"))
        result = db.execute(execute).pgresult
        rows = [[result.get_value(row, field) for field in range(result.nfields)] for row in range(result.ntuples)]
    return plan, rows if query.is_ordered else sorted(rows, key=repr)


@pytest.mark.parametrize("key", TIME_KEYS, ids=lambda key: key.name)
def test_the_rewrite_changes_no_rows(aside, key):
    if not key.is_supported(aside):
        pytest.skip(f"needs PostgreSQL {key.since_version}")
    assert compare(aside, key) > QUERIES / 5


def test_the_library_plans_for_a_catalog_that_is_not_updated(connection, aside_database):
    connection.autocommit = False
    connection.execute("""DROP EXTENSION idgen; CREATE SCHEMA ids; GRANT USAGE ON SCHEMA ids TO PUBLIC;
                          CREATE EXTENSION idgen SCHEMA ids VERSION '1.0'; SET jit = off""")
    assert compare(connection, TIME_KEYS[0]) > QUERIES / 10
    connection.rollback()


def compare(db, key):
    """Returns how many queries had rows, and another plan with the rewrite."""
    rng = random.Random(f"{SEED} {key.name}")
    make_tables(db, key, rng)
    telling = 0
    for number in range(QUERIES):
        query = Query(rng, key)
        try:
            plain_plan, expected = outcome(db, query, "off")
        except psycopg.DataError:  # such as a range whose ends are the wrong way round
            continue
        described = f"query {number}:\n{query.settings};\n{query.sql}\nwith {query.parameters}"
        try:
            plan, rows = outcome(db, query, "on")
        except psycopg.Error as error:
            pytest.fail(f"{error} in {described}")
        # PostgreSQL can lose rows by itself: a default partition on 14, and in a merge join of timestamps with and
        # without a zone, those around a change of the clocks.
        if rows != expected:
            _, expected = outcome(db, query, "off; SET enable_partition_pruning = off; SET enable_mergejoin = off")
        if rows != expected:
            pytest.fail(f"{len(rows)} rows that differ from the {len(expected)} of {described}\n{plan}")
        telling += plan != plain_plan and bool(rows)
    return telling
