"""What an application does with its ORM, from the first migration to resetting the database."""

import json
import re

import pytest
from orms.orm_projects import SESSION_ZONE, Django, Drizzle, Prisma, Rails, SQLAlchemy
from recipes import OWNER, install

# Each tool once. test/slow_orms has the other combinations.
CASES = [
    (Django, "extension", "idgen"),
    (SQLAlchemy, "extension", "public"),
    (Rails, "extension", "idgen"),
    (Drizzle, "plain", "idgen"),
    (Prisma, "plain", "idgen"),
]

LOG_PLANS = {"session_preload_libraries": "auto_explain", "auto_explain.log_min_duration": 0, "enable_seqscan": "off"}

OBJECTS = """SELECT oid, relname FROM pg_class UNION ALL SELECT oid, proname FROM pg_proc
             UNION ALL SELECT oid, typname FROM pg_type"""


def case_name(value):
    return getattr(value, "__name__", value)


def start_project(blank_server, tmp_path, tool, edition, schema):
    """Installs idgen as the page says: in template1, and so in the application's database."""
    server = blank_server().create({"fsync": "off", "jit": "off", "timezone": SESSION_ZONE}).start()
    server.query(f"CREATE ROLE {OWNER} LOGIN CREATEDB")
    project = tool(tmp_path / "shop", server, "shop", edition, schema)
    if not project.installs_idgen:
        install(server, "template1", edition, schema)
    server.query("CREATE DATABASE shop", user=OWNER)
    return project


def as_javascript_reads(text):
    return json.loads(text, parse_int=lambda digits: str(int(float(digits))))


def check_time_column(project):
    """A new row's created_at is its key's time. With the extension, a new connection finds it through the key."""
    in_utc = "extract(epoch FROM created_at)"
    key_time = f"extract(epoch FROM {project.schema}.{project.format}_timestamp(id))"
    assert project.query(f"SELECT DISTINCT {in_utc} = {key_time} FROM {project.orders}") == [(True,)]
    if project.edition == "extension":
        query = f"EXPLAIN SELECT * FROM {project.orders} WHERE created_at >= '2060-01-01'"
        plan = project.server.query(query, database=project.database, options="-c enable_seqscan=off")
        assert re.search(r"Index Cond: \(+id >=", str(plan)), plan


def live_a_day(project, most_inserts=3):
    server, orders, family, query = project.server, project.orders, f"{project.schema}.{project.format}", project.query
    installed = set(query(OBJECTS))
    project.migrate()
    project.check_for_drift()

    server.configure(LOG_PLANS).reload()
    found = as_javascript_reads(project.scenario())
    log = server.log()
    server.configure({"session_preload_libraries": "", "enable_seqscan": "on"}).reload()

    stored = query(f"""SELECT o.id::text, i.order_id::text FROM {orders} o JOIN {project.items} i USING (note)
                       WHERE o.id = i.order_id AND note <> 'overdue' ORDER BY o.id DESC""")
    assert len(stored) == 1000 and [(order["id"], order["items"][0]["order_id"]) for order in found] == stored
    hours = f"round(extract(epoch FROM now() - {family}_timestamp(id)) / 3600)"
    assert query(f"SELECT {hours}, count(*) FROM {orders} GROUP BY 1 ORDER BY 1") == [(0, 1000), (2, 1)]
    name = orders.strip('"')
    assert 1 <= len(re.findall(rf'Insert on "?{name}\b', log)) <= most_inserts
    assert re.search(rf"{name}_pkey.*\n\s*Index Cond: \(+id >=", log)
    assert installed <= set(query(OBJECTS))

    project.run_tests()
    project.reset()
    query(f"INSERT INTO {orders} {project.new_order}")
    assert query(f"SELECT {hours} FROM {orders}") == [(0,)]
    if project.has_time_column:
        check_time_column(project)


@pytest.mark.parametrize(("tool", "edition", "schema"), CASES, ids=case_name)
def test_a_recipe(blank_server, tmp_path, tool, edition, schema):
    live_a_day(start_project(blank_server, tmp_path, tool, edition, schema))
