"""docs/hosted.md, under roles and default privileges like Supabase's."""

import re
import subprocess

import pytest
from plain_edition import OWNER, ROOT, value
from psycopg import errors
from recipes import plain_script

ANON = "plain_visitor"
WRITABLE = f"""
    SELECT array_agg(oid::regclass::text ORDER BY relname) FROM pg_class c
    WHERE relowner = %s::regrole AND relkind IN ('r', 'p', 'S', 'v')
      AND EXISTS (SELECT FROM aclexplode(relacl) WHERE grantee IN (0, '{ANON}'::regrole)
                  AND privilege_type <> 'SELECT')"""


@pytest.fixture
def hosted(blank):
    for kind in ("TABLES", "SEQUENCES", "FUNCTIONS"):
        blank.execute(f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON {kind} TO {ANON}")
    return blank


def test_the_pages_install_serves_inserts_under_a_policy_and_exposes_nothing(shared_server, hosted, tmp_path):
    (tmp_path / "sql").mkdir()
    (tmp_path / "sql/idgen_sql.sql").write_text(plain_script())
    command = re.search(r"```sh\n(.*?)```", (ROOT / "docs/hosted.md").read_text(), re.S)[1]
    assert command in (ROOT / "docs/plain-sql.md").read_text()
    environment = {
        **shared_server.client_environment(),
        "DATABASE_URL": shared_server.conninfo(hosted.info.dbname, OWNER),
    }
    subprocess.run(["sh", "-ec", command], cwd=tmp_path, env=environment, check=True)
    assert value(hosted, "SELECT count(*) FROM pg_proc WHERE pronamespace = 'public'::regnamespace") == 0

    hosted.execute("""
        CREATE TABLE notes (id bigint PRIMARY KEY DEFAULT idgen.idgen_js53(), author name DEFAULT current_user)
            PARTITION BY RANGE (id);
        ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON notes USING (author = current_user);
        SELECT idgen.idgen_create_partitions('notes', 'js53', now() - interval '1 h', now() + interval '1 h', 'day');
        SELECT idgen.idgen_create_feed('notes');
        INSERT INTO notes DEFAULT VALUES""")
    partition = value(hosted, "SELECT tableoid::regclass::text FROM notes")
    with shared_server.connect(hosted.info.dbname, ANON) as anon:
        anon.execute("INSERT INTO notes DEFAULT VALUES")
        assert anon.execute("SELECT author FROM notes").fetchall() == [(ANON,)]
        with pytest.raises(errors.InsufficientPrivilege):
            anon.execute(f"TABLE {partition}")
    assert value(hosted, WRITABLE, [OWNER]) == ["notes"]


def test_generating_runs_no_ddl_even_when_it_draws_a_node(shared_server, plain):
    with shared_server.connect(plain.info.dbname) as superuser:
        superuser.execute("""
            CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'DDL'; END $$;
            CREATE EVENT TRIGGER refuse ON ddl_command_start EXECUTE FUNCTION refuse()""")
    stored = "SELECT last_value FROM idgen_internal.automatic_node"
    before = value(plain, stored)
    plain.execute("SELECT idgen_snowflake(), idgen_js53(), idgen_advance_clock(now()), idgen_health()")
    assert value(plain, stored) != before
    with pytest.raises(errors.RaiseException):
        plain.execute("SELECT idgen_set_node(1)")
