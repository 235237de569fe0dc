"""Every recipe with both editions in both schemas, and the variants that docs/applications.md offers."""

import itertools

import pytest
from orms.orm_projects import PAGE, Django, Drizzle, Prisma, Rails, SQLAlchemy, expect
from orms.test_orms import CASES, case_name, live_a_day, start_project
from recipes import EDITIONS, ROOT, code_block

SCHEMAS = ["idgen", "public"]
ALL_CASES = itertools.product([Django, SQLAlchemy, Rails, Drizzle, Prisma], EDITIONS, SCHEMAS)


@pytest.fixture
def start(blank_server, tmp_path):
    return lambda tool, edition, schema="idgen": start_project(blank_server, tmp_path, tool, edition, schema)


@pytest.mark.parametrize(("tool", "edition", "schema"), [c for c in ALL_CASES if c not in CASES], ids=case_name)
def test_a_recipe(start, tool, edition, schema):
    live_a_day(start(tool, edition, schema))


UUID_EDITS = {
    Django: [
        ("shop/models.py", "BigIntegerField", "UUIDField"),
        ("shop/models.py", "idgen_snowflake", "uuid_v7"),
        ("shop/models.py", "snowflake", "uuid_v7"),
        ("scenario.py", "overdue = (", 'overdue = "%012x70008000000000000000" % ('),
        ("scenario.py", " - 1288834974657) << 22", ")"),
    ],
    SQLAlchemy: [
        ("models.py", "BigInteger", "Uuid"),
        ("models.py", "idgen_snowflake(monotonic=True)", "uuid_v7()"),
        ("models.py", "snowflake", "uuid_v7"),
    ],
    Rails: [
        (Rails.files[0], ":bigint", ":uuid"),
        (Rails.files[0], "t.timestamps", 't.timestamps; t.check_constraint "idgen.uuid_v7_timestamp(id) IS NOT NULL"'),
        (Rails.files[0], "idgen_snowflake", "uuid_v7"),
        *((name, "idgen.snowflake", "idgen.uuid_v7") for name in [*Rails.files[:2], Rails.initializer]),
        ("db/migrate/20250102000000_create_items.rb", ":order,", ":order, type: :uuid,"),
    ],
    Drizzle: [
        *((name, "js53", "uuidV7") for name in ["schema.ts", "scenario.ts"]),
        ("scenario.ts", "Number(", "String("),
    ],
    Prisma: [
        *((name, "BigInt", "String @db.Uuid") for name in ["prisma/order.prisma", "prisma/schema.prisma"]),
        ("prisma/order.prisma", "idgen_snowflake", "uuid_v7"),
        *((name, "snowflake", "uuidV7") for name in ["orders.mjs", "scenario.mjs"]),
    ],
}


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize("tool", UUID_EDITS, ids=case_name)
def test_a_recipe_with_a_uuid_key(start, tool, edition):
    project = start(tool, edition)
    project.format = "uuid_v7"
    for edit in UUID_EDITS[tool]:
        project.edit(*edit)
    live_a_day(project, most_inserts=1001 if tool is SQLAlchemy else 3)


def test_rails_with_a_js53_key(start):
    project = start(Rails, "extension")
    project.format = "js53"
    for name in [*Rails.files[:2], Rails.initializer]:
        project.edit(name, "snowflake", "js53")
    live_a_day(project)


@pytest.mark.parametrize("edition", EDITIONS)
def test_rails_with_structure_sql(start, edition):
    project = start(Rails, edition)
    project.schema_format, project.dump = "sql", "db/structure.sql"
    live_a_day(project)


def test_django_with_its_stock_key(start):
    project = start(Django, "plain")
    statement = (ROOT / "docs" / PAGE).read_text().split("`ALTER TABLE shop_order ")[1].split("`")[0]
    project.edit("shop/models.py", "class Order(Keyed)", "class Order(models.Model)")
    project.migrate()
    project.query(f"ALTER TABLE shop_order {statement}")
    project.check_for_drift()
    keys = "min(Order.objects.create().id, Order.objects.bulk_create([Order()])[0].id) > 2**60"
    assert project.manage("shell", "-v0", "-c", f"print({keys})") == "True\n"


TYPEID_DEFAULT = code_block(PAGE, "sql", "typeid").strip()
TYPEID_FORMAT = "SELECT format, prefix, id ^@ 'team_' FROM teams, idgen_internal.default_generator('teams', 'id')"


@pytest.mark.parametrize("edition", EDITIONS)
def test_a_typeid_default_in_alembic(start, edition):
    project = start(SQLAlchemy, edition)
    key = f"mapped_column(Text(collation='C'), primary_key=True, server_default=text({TYPEID_DEFAULT!r}))"
    team = f"from sqlalchemy import Text, text\nclass Team(Base):\n  __tablename__ = 'teams'\n  id = {key}\n"
    project.write("models.py", project.read("models.py") + team)
    project.migrate()
    project.check_for_drift()
    project.query("INSERT INTO teams DEFAULT VALUES")
    assert project.query(TYPEID_FORMAT) == [("typeid", "team", True)]


@pytest.mark.parametrize("edition", EDITIONS)
def test_a_typeid_default_in_drizzle_kit(start, edition):
    project = start(Drizzle, edition)
    team = f'export const teams = pgTable("teams", {{ id: text().primaryKey().default(sql`{TYPEID_DEFAULT}`) }});'
    project.write("schema.ts", f'import {{ sql }} from "drizzle-orm";\n{project.read("schema.ts")}{team}')
    project.migrate()
    project.check_for_drift()
    project.query("INSERT INTO teams DEFAULT VALUES")
    assert project.query(TYPEID_FORMAT) == [("typeid", "team", True)]

    project.edit("drizzle.config.ts", "  dialect", '  out: "pulled",\n  dialect')
    project.kit("pull")
    project.edit("drizzle.config.ts", "./schema.ts", "./pulled/schema.ts")
    expect("No changes", project.kit("push", "--verbose"))


@pytest.mark.parametrize("edition", EDITIONS)
def test_every_drizzle_key_is_pushed_once(start, edition):
    project = start(Drizzle, edition)
    keys = ["snowflake", "instagram", "uuidV7", 'typeid, { prefix: "team" }']
    keys += ['layout("epoch=2025-01-01 node=8")'] * (edition == "plain")
    tables = [f'export const t{n} = pgTable("t{n}", {{ id: idKey({key}) }});' for n, key in enumerate(keys)]
    project.edit("schema.ts", "{ js53 }", "{ instagram, js53, layout, snowflake, typeid, uuidV7 }")
    project.write("schema.ts", project.read("schema.ts") + "\n".join(tables))
    project.migrate()
    project.check_for_drift()


@pytest.mark.parametrize("tool", [SQLAlchemy, Drizzle, Prisma], ids=case_name)
def test_a_feed_is_no_change_to_the_schema(start, tool):
    project = start(tool, "plain")
    project.migrate()
    project.query(f"SELECT idgen.idgen_create_feed('{project.orders}')")
    project.check_for_drift()
    project.query(f"SELECT idgen.idgen_advance_horizon('{project.orders}')")
