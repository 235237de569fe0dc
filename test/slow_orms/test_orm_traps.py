"""The warnings in docs/applications.md are still needed. When a tool mends its ways, take the warning out."""

import pytest
from orms.orm_projects import Django, Drizzle, Prisma, SQLAlchemy
from orms.test_orms import live_a_day, start_project


@pytest.fixture
def start(blank_server, tmp_path):
    return lambda tool, schema="idgen": start_project(blank_server, tmp_path, tool, "extension", schema)


def test_djangos_db_default_sets_the_key_in_create_and_not_in_bulk_create(start):
    project = start(Django)
    project.edit("shop/models.py", "import BigAutoField,", "import UUIDField,")
    project.edit(
        "shop/models.py",
        "BigAutoField(primary_key=True)",
        'UUIDField(primary_key=True, db_default=Func(function="idgen.uuid_v7"))',
    )
    project.write(project.files[1], project.read(project.files[1]).partition("    operations")[0])
    project.migrate()
    project.check_for_drift()
    keys = "Order.objects.create().id.version, type(Order.objects.bulk_create([Order()])[0].id).__name__"
    assert project.manage("shell", "-v0", "-c", f"print({keys})") == "7 DatabaseDefault\n"


def test_sqlalchemy_inserts_row_by_row_without_monotonic(start):
    project = start(SQLAlchemy)
    project.edit("models.py", "monotonic=True", "")
    project.migrate()
    project.server.configure({"log_statement": "mod"}).reload()
    project.scenario()
    assert project.server.log().count("INSERT INTO orders") == 1000


def test_drizzle_rounds_nested_snowflake_ids_in_bigint_mode(start):
    project = start(Drizzle)
    project.edit("schema.ts", "js53", "snowflake")
    for name in ("schema.ts", "items.ts"):
        project.edit(name, '"number"', '"bigint"')
    project.migrate()
    found = project.scenario()
    assert len({own for own, _ in found}) == 1000 > len({nested for _, nested in found})


@pytest.mark.parametrize(("tool", "complaint"), [(SQLAlchemy, "idgen_segments"), (Prisma, "schema is not empty")])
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
