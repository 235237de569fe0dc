"""What an application does with its ORM, from the first migration to the test database."""

import re

import pytest
from orms.orm_projects import Django, Drizzle, Prisma, Rails, SQLAlchemy
from recipes import OWNER, install

# Each tool once. test/slow_orms has the other combinations.
CASES = [
    (Django, "extension", "idgen"),
    (SQLAlchemy, "extension", "public"),
    (Rails, "plain", "idgen"),
    (Drizzle, "plain", "public"),
    (Prisma, "extension", "public"),
]

LOG_PLANS = {"session_preload_libraries": "auto_explain", "auto_explain.log_min_duration": 0, "enable_seqscan": "off"}

OBJECTS = """SELECT oid, relname FROM pg_class UNION ALL SELECT oid, proname FROM pg_proc
             UNION ALL SELECT oid, typname FROM pg_type"""


def case_name(value):
    return getattr(value, "__name__", value)


def start_project(blank_server, tmp_path, tool, edition, schema):
    """Installs idgen as the page says: in the application's database, and in template1."""
    server = blank_server().create({"fsync": "off", "jit": "off"}).start()
    server.query(f"CREATE ROLE {OWNER} LOGIN CREATEDB")
    server.query("CREATE DATABASE shop", user=OWNER)
    install(server, "shop", edition, schema)
    if (tool, edition) != (Rails, "plain"):
        install(server, "template1", edition, schema)
    return tool(tmp_path / "shop", server, "shop", edition, schema)


def live_a_day(project, most_inserts=2):
    server, orders, family = project.server, project.orders, f"{project.schema}.{project.format}"

    def query(sql, database=project.database):
        return server.query(sql, database=database, user=OWNER)

    installed = set(query(OBJECTS))
    project.migrate()
    project.check_for_drift()

    query(f"INSERT INTO {orders} (id, note) VALUES ({family}_from_timestamp(now() - interval '2 hours'), 'old')")
    server.configure(LOG_PLANS).reload()
    found = project.scenario()
    log = server.log()
    server.configure({"session_preload_libraries": "", "enable_seqscan": "on"}).reload()

    stored = query(f"""SELECT o.id::text, i.order_id::text FROM {orders} o JOIN {project.items} i USING (note)
                       WHERE o.id = i.order_id AND {family}_timestamp(o.id) > now() - interval '1 hour'
                       ORDER BY o.id DESC""")
    assert len(stored) == 1000 and list(map(tuple, found)) == stored
    name = orders.strip('"')
    assert 1 <= len(re.findall(rf'Insert on "?{name}\b', log)) <= most_inserts
    assert re.search(rf"{name}_pkey.*\n\s*Index Cond: \(id >=", log)

    insert = f"INSERT INTO {orders} (note) VALUES ('') RETURNING {family}_timestamp(id) > now() - interval '1 hour'"
    assert query(insert, project.make_test_database()) == [(True,)]
    assert installed <= set(query(OBJECTS))


@pytest.mark.parametrize(("tool", "edition", "schema"), CASES, ids=case_name)
def test_a_recipe(blank_server, tmp_path, tool, edition, schema):
    live_a_day(start_project(blank_server, tmp_path, tool, edition, schema))
