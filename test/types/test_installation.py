"""The extension works in any schema, for any role and in any encoding."""

import psycopg
import pytest

SCHEMA = '"Odd ID.s"'
NATIVE_TYPES = ["ulid", "timeid", "objectid", "snowcrystal"]
GENERATORS = ["snowflake_nextval()", "snowflake_nextval('discord')", "js53_nextval()", "instagram_id(1)",
              "smalltimeid()", "snowcrystal()", "uuid_v7()", "ulid()", "timeid()", "objectid()", "typeid('user')",
              "ksuid()", "xid_id()", "nanoid()", "snowflake_batch(1)", "idgen_generate('sonyflake')"]


def value(connection, sql, *parameters):
    return connection.execute(sql, parameters or None).fetchone()[0]


@pytest.fixture(scope="module")
def elsewhere(shared_server):
    """An ordinary role's connection to a database that has the extension off the search_path."""
    shared_server.query("CREATE DATABASE elsewhere")
    shared_server.query(f"""
        CREATE SCHEMA {SCHEMA};
        CREATE EXTENSION idgen SCHEMA {SCHEMA};
        CREATE ROLE visitor LOGIN;
        GRANT USAGE ON SCHEMA {SCHEMA} TO visitor""", database="elsewhere")
    with shared_server.connect("elsewhere", "visitor", options="-c search_path=") as connection:
        yield connection
    shared_server.query("DROP DATABASE elsewhere WITH (FORCE)")
    shared_server.query("DROP ROLE visitor")


@pytest.mark.parametrize("generator", GENERATORS)
def test_an_ordinary_role_generates_off_the_search_path(elsewhere, generator):
    assert value(elsewhere, f"SELECT count(DISTINCT id) FROM (SELECT {SCHEMA}.{generator} FROM generate_series(1, 50)) s (id)") == 50


@pytest.mark.parametrize("name", NATIVE_TYPES)
def test_a_native_type_works_off_the_search_path(elsewhere, name):
    with elsewhere.transaction(force_rollback=True):
        elsewhere.execute(f"""
            CREATE TEMP TABLE parents (n serial, id {SCHEMA}.{name} PRIMARY KEY DEFAULT {SCHEMA}.{name}());
            CREATE TEMP TABLE children (id {SCHEMA}.{name} REFERENCES parents);
            INSERT INTO parents SELECT FROM generate_series(1, 3);
            INSERT INTO children SELECT id::text FROM parents""")
        assert value(elsewhere, "SELECT array_agg(n ORDER BY id) FROM parents") == [1, 2, 3]
        assert value(elsewhere, f"SELECT n FROM parents WHERE id OPERATOR({SCHEMA}.=) (SELECT {SCHEMA}.max(id) FROM children)") == 3
        # Without its schema, an operator must not fall back on text's, which orders differently.
        assert value(elsewhere, "SELECT array_agg(a.n ORDER BY a.n) FROM parents a JOIN parents b ON a.id < b.id") == [1, 1, 2]


@pytest.mark.parametrize("setting", ["datacenter_id = 1", "worker_id = 1", "node_id = 1", "snowcrystal_node = '08002b010203'"])
def test_an_ordinary_role_cannot_change_the_node(elsewhere, setting):
    elsewhere.execute(f"SELECT {SCHEMA}.ulid()")
    for statement in ["SET", "ALTER ROLE visitor SET"]:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            elsewhere.execute(f"{statement} idgen.{setting}")


def test_an_ordinary_role_chooses_its_shard(elsewhere):
    with elsewhere.transaction():
        elsewhere.execute("SET LOCAL idgen.shard_id = 12")
        assert value(elsewhere, f"SELECT {SCHEMA}.instagram_shard({SCHEMA}.instagram_id())") == 12


@pytest.mark.parametrize(("encoding", "letters"), [("LATIN1", "éßñ"), ("EUC_JP", "日本語")])
def test_text_is_read_in_the_encoding_of_the_database(shared_server, elsewhere, encoding, letters):
    name = f"in_{encoding.lower()}"
    shared_server.query(f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    with shared_server.install(name).connect(name, client_encoding="UTF8") as connection:
        hashed = "smalltimeid_hashed('2024-01-20 00:00Z', %s)"
        assert value(connection, f"SELECT {hashed}", letters) == value(elsewhere, f"SELECT {SCHEMA}.{hashed}", letters)

        nanoid = value(connection, "SELECT nanoid(500, %s)", letters + "a")
        assert (len(nanoid), set(nanoid)) == (500, set(letters + "a"))

        with pytest.raises(psycopg.errors.InvalidTextRepresentation) as raised:
            connection.execute("SELECT %s::ulid", ["01A" + letters * 100])
        assert raised.value.diag.message_detail.startswith(f'Character "{letters[0]}" at position 4 ')
        assert raised.value.diag.message_primary.removesuffix('..."')[-1] in letters
    shared_server.query(f"DROP DATABASE {name} WITH (FORCE)")
