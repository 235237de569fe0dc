"""Every recipe with both editions in both schemas, and the variants that docs/applications.md offers."""

import itertools

import pytest
from orms.orm_projects import Django, Drizzle, Prisma, Rails, SQLAlchemy
from orms.test_orms import CASES, case_name, live_a_day, start_project
from recipes import EDITIONS

SCHEMAS = ["idgen", "public"]
ALL_CASES = itertools.product([Django, SQLAlchemy, Rails, Drizzle, Prisma], EDITIONS, SCHEMAS)


@pytest.mark.parametrize(("tool", "edition", "schema"), [c for c in ALL_CASES if c not in CASES], ids=case_name)
def test_a_recipe(blank_server, tmp_path, tool, edition, schema):
    live_a_day(start_project(blank_server, tmp_path, tool, edition, schema))


UUID_EDITS = {
    SQLAlchemy: [
        ("models.py", "BigInteger", "Uuid"),
        ("models.py", "snowflake_nextval(monotonic=True)", "uuid_v7()"),
        ("models.py", "snowflake", "uuid_v7"),
    ],
    Rails: [
        (Rails.files[0], ":bigint", ":uuid"),
        (Rails.files[0], "snowflake_nextval", "uuid_v7"),
        (Rails.files[1], "snowflake", "uuid_v7"),
        ("db/migrate/20250102000000_create_items.rb", ":order,", ":order, type: :uuid,"),
    ],
    Drizzle: [
        *((name, 'bigint({ mode: "number" })', "uuid()") for name in ["schema.ts", "items.ts"]),
        *((name, "bigint", "uuid") for name in ["schema.ts", "items.ts"]),
        ("schema.ts", "js53_nextval", "uuid_v7"),
        ("schema.ts", "js53", "uuid_v7"),
    ],
    Prisma: [
        *((name, "BigInt", "String @db.Uuid") for name in ["prisma/order.prisma", "prisma/schema.prisma"]),
        ("prisma/order.prisma", "snowflake_nextval", "uuid_v7"),
        ("orders.mjs", "snowflake", "uuid_v7"),
    ],
}


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize("tool", UUID_EDITS, ids=case_name)
def test_a_recipe_with_a_uuid_key(blank_server, tmp_path, tool, edition):
    project = start_project(blank_server, tmp_path, tool, edition, "idgen")
    project.format = "uuid_v7"
    for edit in UUID_EDITS[tool]:
        project.edit(*edit)
    live_a_day(project, most_inserts=1000 if tool is SQLAlchemy else 2)


@pytest.mark.parametrize("schema", SCHEMAS)
def test_the_extension_with_schema_rb(blank_server, tmp_path, schema):
    project = start_project(blank_server, tmp_path, Rails, "extension", schema)
    project.schema_format, project.dump = "ruby", "db/schema.rb"
    project.write("config/initializers/idgen.rb", "# IGNORE_IDGEN")
    project.ignore_idgen("config/initializers/idgen.rb", "#", "{}")
    live_a_day(project)
