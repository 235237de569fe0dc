"""A database whose extension is in a schema that is not on the search_path."""

import pytest


@pytest.fixture(scope="session")
def aside_database(shared_server):
    shared_server.query("CREATE DATABASE planner_aside")
    shared_server.query(
        """CREATE SCHEMA ids; CREATE EXTENSION idgen SCHEMA ids; GRANT USAGE ON SCHEMA ids TO PUBLIC;
           CREATE ROLE planner_reader; ALTER DATABASE planner_aside SET jit = off""",
        database="planner_aside",
    )
    yield "planner_aside"
    shared_server.query("DROP DATABASE planner_aside WITH (FORCE)")
    shared_server.query("DROP ROLE planner_reader")


@pytest.fixture
def aside(shared_server, aside_database):
    """A transaction in that database, which is rolled back."""
    with shared_server.connect(aside_database, autocommit=False, prepare_threshold=None) as connection:
        connection.execute("LOAD 'idgen'")
        yield connection
        connection.rollback()
