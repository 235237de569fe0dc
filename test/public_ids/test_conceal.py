"""idgen_conceal and the two idgen_reveal functions, in both editions, with idgen and pgcrypto off the search_path."""

import hmac
import random
import subprocess
import uuid

import psycopg
import pytest
from recipes import EDITIONS, OWNER, database_with

KEY = b"a key that no message may show"
REVEALS = ["idgen.idgen_reveal_bigint", "idgen.idgen_reveal_uuid"]
PUBLIC_ID = "ord_38nczc3kdfq5dzd4xbdnh7q53f"


@pytest.fixture(scope="module", params=EDITIONS)
def installed(request, shared_server):
    with database_with(shared_server, request.param, "idgen") as name:
        with shared_server.connect(name, OWNER) as connection:
            connection.execute('CREATE SCHEMA "Odd ""%s"" name"; CREATE EXTENSION pgcrypto SCHEMA "Odd ""%s"" name"')
        yield name


@pytest.fixture
def session(shared_server, installed):
    """A transaction that is rolled back."""
    with shared_server.connect(installed, OWNER) as connection, connection.transaction(force_rollback=True):
        yield connection


def value(session, sql, *parameters):
    return session.execute(sql, parameters or None).fetchone()[0]


def refusal(session, sql, *parameters):
    with pytest.raises(psycopg.Error) as caught, session.transaction():
        session.execute(sql, parameters)
    diagnostics = caught.value.diag
    everything = f"{caught.value} {diagnostics.context} {diagnostics.internal_query}"
    assert KEY.decode()[:12] not in everything and KEY.hex()[:24] not in everything
    return diagnostics


def by_the_manual(id, prefix, key):
    """The page's definition of a public ID, with OpenSSL's AES."""
    cipher = ["openssl", "enc", "-aes-256-ecb", "-nopad", "-K", hmac.new(key, prefix.encode(), "sha256").hexdigest()]
    number = int.from_bytes(subprocess.check_output(cipher, input=id.to_bytes(8, signed=True) + bytes(8)))
    suffix = "".join("0123456789abcdefghjkmnpqrstvwxyz"[number >> shift & 31] for shift in range(125, -1, -5))
    return f"{prefix}_{suffix}" if prefix else suffix


def test_the_database_follows_the_manuals_definition(session):
    choose = random.Random(15)
    for id in [0, 1, -1, 2**63 - 1, -(2**63), *(choose.getrandbits(63) for _ in range(20))]:
        prefix = choose.choice(["ord", "", "api_key", "a__b", "z" * 63])
        key = choose.randbytes(choose.choice([16, 32, 64, 65, 200]))
        public_id = by_the_manual(id, prefix, key)
        assert value(session, "SELECT idgen.idgen_conceal(%s::bigint, %s, %s)", id, prefix, key) == public_id
        assert value(session, "SELECT idgen.idgen_reveal_bigint(%s, %s, %s)", public_id, prefix, key) == id


@pytest.mark.parametrize("id", [uuid.UUID(int=0), uuid.UUID(int=2**128 - 1), uuid.UUID(int=0x017F22E279B07CC3 << 64)])
def test_any_uuid_comes_back_only_with_its_key_and_prefix(session, id):
    public_id = value(session, "SELECT idgen.idgen_conceal(%s, 'ord', %s)", id, KEY)
    reveal = "SELECT idgen.idgen_reveal_uuid(%s, %s, %s)"
    assert value(session, reveal, public_id, "ord", KEY) == id
    assert value(session, reveal, public_id, "ord", KEY + b"!") not in (id, None)
    assert value(session, reveal, public_id.replace("ord", "user", 1), "user", KEY) not in (id, None)


def test_junk_gives_null(session):
    good = value(session, "SELECT idgen.idgen_conceal(42, 'ord', %s)", KEY)
    suffix = good.removeprefix("ord_")
    malformed = ["", "ord", "ord_", "_", "42", suffix, f"_{suffix}", f"user_{suffix}", f"x_{good}", f"ord__{suffix}"]
    malformed += [good.upper(), f" {good}", f"{good} ", f"{good}\n", f"\ufeff{good}", good[:-1], f"{good}0"]
    malformed += [f"ord_8{suffix[1:]}", *(good[:-1] + last for last in "iloué%'\\😀"), "ord_" + "0" * 1_000_000]
    forged = [good[:-1] + last for last in "0123456789abcdefghjkmnpqrstvwxyz" if last != good[-1]]

    def revealed(function, texts):
        return value(session, f"SELECT count({function}(t, 'ord', %s)) FROM unnest(%s::text[]) t", KEY, texts)

    assert [revealed(function, [good, *malformed]) for function in REVEALS] == [1, 1]
    assert [revealed(function, forged) for function in REVEALS] == [0, 31]
    assert value(session, "SELECT idgen.idgen_reveal_bigint(%s, 'ord', %s)", good, KEY + b"!") is None


CALLS = [
    "idgen.idgen_conceal(42, %s, %s)",
    "idgen.idgen_conceal(gen_random_uuid(), %s, %s)",
    *(f"{function}('{text}', %s, %s)" for function in REVEALS for text in [PUBLIC_ID, "junk"]),
]


@pytest.mark.parametrize("call", CALLS)
def test_a_faulty_set_up_is_refused_without_showing_the_key(session, call):
    short = refusal(session, f"SELECT {call}", "ord", KEY[:15])
    assert (short.sqlstate, "16 bytes" in short.message_primary) == ("22023", True)
    for prefix in ["Ord", "ord_", "_ord", "_", "or1", "z" * 64, KEY.decode()]:
        bad = refusal(session, f"SELECT {call}", prefix, KEY)
        assert (bad.sqlstate, "prefix" in bad.message_primary) == ("22023", True)
    session.execute("DROP EXTENSION pgcrypto")
    absent = refusal(session, f"SELECT {call}", "ord", KEY)
    assert (absent.sqlstate, "CREATE EXTENSION pgcrypto" in absent.message_hint) == ("55000", True)


def test_pgcrypto_is_followed_to_another_schema_and_namesakes_are_not_called(session):
    conceal = "SELECT idgen.idgen_conceal(42, 'ord', %s)"
    before = value(session, conceal, KEY)
    for function in ["hmac(bytea, bytea, text)", "encrypt(bytea, bytea, text)", "uuid_send(uuid)", "int8send(bigint)"]:
        session.execute(f"CREATE FUNCTION public.{function} RETURNS bytea RETURN bytea 'a namesake'")
    session.execute("SET search_path = public, pg_catalog")
    assert value(session, conceal, KEY) == before
    session.execute("""ALTER SCHEMA "Odd ""%s"" name" RENAME TO extensions""")
    assert value(session, conceal, KEY) == before


def test_a_column_with_a_case_insensitive_collation_can_be_revealed(session):
    if not value(session, """SELECT to_regcollation('"und-x-icu"')"""):
        pytest.skip("this PostgreSQL was built without ICU")
    session.execute("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
    public_id = value(session, "SELECT idgen.idgen_conceal(42, 'ord', %s)", KEY)
    reveal = "SELECT idgen.idgen_reveal_bigint(%s::text COLLATE loose, 'ord', %s)"
    assert [value(session, reveal, text, KEY) for text in (public_id, public_id.upper())] == [42, None]


@pytest.mark.parametrize("plan", ["force_custom_plan", "force_generic_plan"])
@pytest.mark.parametrize(("type", "generator"), [("bigint", "snowflake_nextval"), ("uuid", "uuid_v7")])
def test_a_lookup_uses_the_primary_key(session, type, generator, plan):
    session.execute(f"""
        CREATE TABLE orders (id {type} PRIMARY KEY DEFAULT idgen.{generator}(), n integer);
        INSERT INTO orders (n) SELECT generate_series(1, 2000);
        ANALYZE orders;
        SET plan_cache_mode = {plan};
        PREPARE find (text, bytea) AS SELECT n FROM orders WHERE id = idgen.idgen_reveal_{type}($1, 'ord', $2)""")
    public_id = value(session, "SELECT idgen.idgen_conceal(id, 'ord', %s) FROM orders WHERE n = 77", KEY)
    find = f"EXECUTE find('{public_id}', '{KEY.decode()}')"
    assert session.execute(find).fetchall() == [(77,)]
    assert "Index Cond: (id =" in str(session.execute(f"EXPLAIN {find}").fetchall())


def test_parallel_workers_can_conceal(session):
    session.execute("""
        CREATE TABLE numbers AS SELECT generate_series(1, 500) AS n;
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0""")
    key = f"'{KEY.decode()}'"
    query = f"""SELECT count(*) FROM numbers
                WHERE idgen.idgen_reveal_bigint(idgen.idgen_conceal(n, 'ord', {key}), 'ord', {key}) = n"""
    assert "Gather" in str(session.execute(f"EXPLAIN {query}").fetchall())
    assert value(session, query) == 500
