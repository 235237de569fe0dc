"""What docs/public-ids.md builds does what the page says, in both editions."""

import psycopg
import pytest
from recipes import EDITIONS, OWNER, code_blocks, database_with

NEW_KEY = "INSERT INTO private.id_keys VALUES (2);\n"


@pytest.fixture(params=EDITIONS)
def session(request, shared_server):
    """The connection of an owner who has run the page."""
    with database_with(shared_server, request.param, "public") as name:
        shared_server.query(f"ALTER ROLE {OWNER} CREATEROLE; CREATE ROLE anon LOGIN")
        with shared_server.connect(name, OWNER) as connection:
            for kind in ("SCHEMAS", "TABLES", "FUNCTIONS"):
                connection.execute(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO anon WITH GRANT OPTION")
            blocks = code_blocks("public-ids.md", "sql")
            connection.execute("".join(blocks) + "GRANT SELECT ON orders TO app")
            yield connection
    shared_server.query(f"DROP ROLE app, anon; ALTER ROLE {OWNER} NOCREATEROLE")


def rows(session, sql):
    return session.execute(sql).fetchall()


def test_the_application_uses_the_key_and_never_sees_it(shared_server, session):
    [(id,)] = rows(session, "SELECT id FROM orders")
    [(key,)] = rows(session, "SELECT key FROM private.id_keys")
    messages = []
    with shared_server.connect(session.info.dbname, "app") as app:
        app.add_notice_handler(lambda notice: messages.append(f"{notice.message_primary} {notice.message_detail}"))
        app.execute("SET client_min_messages = log; SET debug_print_parse = on; SET debug_print_plan = on")
        [(public_id,)] = rows(app, "SELECT private.conceal(id, 'ord') FROM orders")
        assert rows(app, f"SELECT id FROM orders WHERE id = private.reveal('{public_id}', 'ord')") == [(id,)]
        assert rows(app, "SELECT id FROM orders WHERE id = private.reveal('junk', 'ord')") == []
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            app.execute("SELECT * FROM private.id_keys")

    # A plan shows a constant as its bytes in decimal, signed or not as the platform's char is.
    printed = " ".join(" ".join(messages).split())
    assert "constvalue" in printed
    for as_number in (int, lambda byte: byte - 256 * (byte > 127)):
        assert " ".join(str(as_number(byte)) for byte in key) not in printed
    assert key.hex() not in printed + shared_server.log()


def test_default_privileges_open_nothing_even_if_the_schema_is_granted_later(shared_server, session):
    assert rows(session, "SELECT has_schema_privilege('anon', 'private', 'USAGE')") == [(False,)]
    session.execute("GRANT USAGE ON SCHEMA private TO anon")
    for sql in ("SELECT private.conceal(1, 'ord')", "SELECT private.reveal('', 'ord')", "TABLE private.id_keys"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            shared_server.query(sql, database=session.info.dbname, user="anon")


def test_old_links_work_until_the_old_key_is_deleted(session):
    link = "SELECT private.conceal(id, 'ord') FROM orders"
    [(old,)] = rows(session, link)
    session.execute(NEW_KEY)
    [(new,)] = rows(session, link)

    def found():
        return [len(rows(session, f"EXECUTE find_order('{public_id}')")) for public_id in (old, new)]

    assert old != new and found() == [1, 1]
    session.execute("SET enable_seqscan = off")
    assert "Index Cond" in str(rows(session, f"EXPLAIN EXECUTE find_order('{new}')"))
    session.execute("DELETE FROM private.id_keys WHERE version = 1")
    assert found() == [0, 1]


def test_a_uuid_is_found_under_either_key(session):
    session.execute(f"""{NEW_KEY}
        CREATE FUNCTION reveal_uuid(public_id text, prefix text) RETURNS uuid[] STABLE SECURITY DEFINER
        RETURN (SELECT array_agg(idgen_reveal_uuid(public_id, prefix, key)) FROM private.id_keys)""")
    links = rows(session, "SELECT idgen_conceal(id, 'user', key) FROM users, private.id_keys")
    find = "SELECT id FROM users WHERE id = ANY (reveal_uuid('{}', 'user'))"
    assert [len(rows(session, find.format(link))) for (link,) in [*links, ("junk",)]] == [1, 1, 0]


def test_a_typeid_is_found_as_a_uuid_and_checked_as_a_domain(session):
    [(user,)] = rows(session, "SELECT typeid_make('user', id) FROM users")
    [(team,)] = rows(session, "INSERT INTO teams DEFAULT VALUES RETURNING id")
    for plan in ("force_custom_plan", "force_generic_plan"):
        session.execute(f"SET plan_cache_mode = {plan}")
        assert [len(rows(session, f"EXECUTE find_user('{text}')")) for text in (user, team, "junk")] == [1, 0, 0]
    for text in (user, "junk"):
        with pytest.raises(psycopg.errors.CheckViolation):
            session.execute("INSERT INTO teams VALUES (%s)", [text])
