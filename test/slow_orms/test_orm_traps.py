"""The warnings in docs/applications.md are still needed. When a tool mends its ways, take the warning out."""

import json

import pytest
from orms.orm_projects import Drizzle, Prisma, Rails, SQLAlchemy
from orms.test_orms import live_a_day, start_project


@pytest.fixture
def start(blank_server, tmp_path):
    return lambda tool, schema="idgen": start_project(blank_server, tmp_path, tool, "extension", schema)


def test_sqlalchemy_inserts_row_by_row_without_monotonic(start):
    project = start(SQLAlchemy)
    project.edit("models.py", "monotonic=True", "")
    project.migrate()
    project.server.configure({"log_statement": "mod"}).reload()
    project.scenario()
    assert project.server.log().count("INSERT INTO orders") == 1001


def test_rails_takes_nextval_for_a_sequence(start):
    project = start(Rails)
    project.edit(Rails.files[0], "idgen_snowflake", "snowflake_nextval")
    project.migrate()
    with pytest.raises(AssertionError, match='relation "public" does not exist'):
        project.scenario()


def test_drizzles_own_column_rounds_nested_snowflake_ids(start):
    project = start(Drizzle)
    project.edit("schema.ts", "js53", "snowflake")
    project.edit("schema.ts", "idReference(orders.id)", 'bigint({ mode: "bigint" })')
    project.edit("schema.ts", "pgTable, text", "bigint, pgTable, text")
    project.edit("scenario.ts", "(recent)", '(recent, (_, v) => (typeof v === "bigint" ? String(v) : v))')
    project.migrate()
    found = json.loads(project.scenario())
    assert len({order["id"] for order in found}) == 1000 > len({order["items"][0]["order_id"] for order in found})


def test_prisma_reads_a_date_in_the_sessions_time_zone(start):
    project = start(Prisma)
    project.edit("scenario.mjs", "hourAgo.toISOString()", "hourAgo")
    project.migrate()
    with pytest.raises(AssertionError, match="ERR_ASSERTION"):
        project.scenario()


@pytest.mark.parametrize(("tool", "complaint"), [(SQLAlchemy, "drop table idgen_"), (Prisma, "schema is not empty")])
def test_the_line_for_public_is_needed(start, tool, complaint):
    project = start(tool, "public")
    project.ignore_idgen = lambda *_: None
    with pytest.raises(AssertionError, match=complaint):
        live_a_day(project)


@pytest.mark.parametrize("schema", ["idgen", "public"])
def test_prismas_reset_spares_idgen_only_in_its_own_schema(start, schema):
    project = start(Prisma, schema)
    project.prisma("migrate", "reset", "--force", "--skip-generate")
    left = project.server.query("SELECT 1 FROM pg_extension WHERE extname = 'idgen'", database=project.database)
    assert bool(left) == (schema == "idgen")
