"""Real drivers insert and find native IDs with prepared statements and typed parameters.

Every driver runs the same statements. A statement is its SQL, with ? for the one parameter that it may have, then
that parameter's type and its value; commas separate an array's items. The result is the first column, as words.
"""

import os
import subprocess
import uuid
from pathlib import Path

import psycopg.types.string
import pytest
from throwaway import Server

HERE = Path(__file__).parent
# Three values in increasing order, each as its text and, if it has 16 bytes, as a UUID.
UUIDS = ["00000000-0000-0000-0000-000000000001", "01563e3a-b5d3-d676-4c61-efb99302bd5b", "ffffffff-ffff-ffff-ffff-ffffffffffff"]
TEXTS = {
    "ulid": ["00000000000000000000000001", "01ARZ3NDEKTSV4RRFFQ69G5FAV", "7ZZZZZZZZZZZZZZZZZZZZZZZZZ"],
    "timeid": ["AAAAAAAAAAAAAAAAAAAAAQ", "AVY-OrXT1nZMYe-5kwK9Ww", "_____________________w"],
    "objectid": ["000000000000000000000001", "507f1f77bcf86cd799439011", "ffffffffffffffffffffffff"],
    "snowcrystal": ["0000000000000000000z", "0000000000000000000-", "____________________"],
}


@pytest.fixture(scope="module")
def server():
    with Server(tcp=True) as server:  # JDBC cannot use a Unix socket.
        yield server.create().start().install()


def run(command, environment, lines=()):
    done = subprocess.run(command, env=environment, input="".join(f"{line}\n" for line in lines), capture_output=True,
                          text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return [line.strip() for line in done.stdout.splitlines()]


def through_jdbc(server, statements):
    url = f"jdbc:postgresql://127.0.0.1:{server.port}/postgres?user=postgres&prepareThreshold=-1"
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", "/usr/share/java/postgresql.jar"]
    return run([*java, HERE / "RunStatements.java", url], os.environ, map("\t".join, statements))


def through_node(server, statements):
    return run(["node", HERE / "run_statements.js"], server.client_environment(), map("\t".join, statements))


class Varchar(str):
    pass


class Text(str):
    pass


def through_psycopg(server, statements, placeholder):
    classes = {"unknown": str, "text": Text, "varchar": Varchar, "uuid": uuid.UUID}
    results = []
    with server.connect() as connection:
        strings = psycopg.types.string
        for kind, dumper in [(Text, strings.StrDumper), (Text, strings.StrBinaryDumper),
                             (Varchar, strings.StrDumperVarchar), (Varchar, strings.StrBinaryDumperVarchar)]:
            connection.adapters.register_dumper(kind, dumper)
        for sql, *parameter in statements:
            values = None
            if parameter:
                type_name, value = parameter
                items = list(map(classes[type_name.removesuffix("[]")], value.split(",")))
                values = [items] if type_name.endswith("[]") else items
            cursor = connection.execute(sql.replace("?", placeholder), values, prepare=True)
            results.append(" ".join(str(row[0]) for row in cursor) if cursor.description else "")
    return results


def statements_and_results(name, type_name):
    texts = TEXTS[name]
    a, b, c = UUIDS if type_name == "uuid" else texts
    array = f"{type_name}[]"
    scans = "SELECT pg_stat_get_xact_numscans('ids'::regclass)"  # of the table itself, and not through its index
    yield ("BEGIN",), ""
    yield (f"CREATE TABLE ids (id {name}, list {name}[], padding integer)",), ""
    yield ("CREATE UNIQUE INDEX ON ids (id)",), ""
    yield (scans,), "1"
    for value, text in zip([a, b, c], texts):
        yield ("INSERT INTO ids (id) VALUES (?) RETURNING id", type_name, value), text
    yield ("INSERT INTO ids (list) VALUES (?) RETURNING list[2]", array, f"{a},{b}"), texts[1]
    for mode in ["force_custom_plan", "force_generic_plan"]:
        yield (f"SET plan_cache_mode = {mode}",), ""
        # Reading the padding rules out a scan of the whole index.
        for condition, parameter, found in [("id = ?", (type_name, b), [1]), ("? = id", (type_name, c), [2]),
                                            ("id > ?", (type_name, a), [1, 2]), ("id = ANY (?)", (array, f"{c},{a}"), [0, 2])]:
            sql = f"SELECT id FROM (SELECT id, padding FROM ids WHERE {condition} AND padding IS NULL OFFSET 0) s ORDER BY id"
            yield (sql, *parameter), " ".join(texts[i] for i in found)
    yield (scans,), "1"
    if type_name != "unknown":
        for sent in [type_name, array]:
            yield ("SELECT pg_typeof(?)::text", sent, a), sent.replace("varchar", "character varying")
    yield ("ROLLBACK",), ""


@pytest.mark.parametrize(("driver", "types"), [
    pytest.param(lambda *given: through_psycopg(*given, "%t"), ["unknown", "text", "varchar", "uuid"], id="psycopg-text"),
    pytest.param(lambda *given: through_psycopg(*given, "%b"), ["text", "varchar", "uuid"], id="psycopg-binary"),
    pytest.param(through_jdbc, ["text", "varchar", "uuid"], id="jdbc"),
    pytest.param(through_node, ["unknown", "text", "varchar", "uuid"], id="node")])
def test_typed_parameters_are_inserted_and_found_through_the_index(server, driver, types):
    expected = [(("SET enable_seqscan = off",), ""), (("SET jit = off",), "")]
    for name in TEXTS:
        for type_name in types:
            if type_name != "uuid" or name in ("ulid", "timeid"):
                expected += statements_and_results(name, type_name)
    statements = [statement for statement, _ in expected]
    assert list(zip(statements, driver(server, statements))) == expected


def test_a_binary_result_is_the_raw_bytes(server):
    with server.connect() as connection:
        query = "SELECT id, id::text, id::uuid FROM (SELECT %s::ulid) s (id)"
        row = connection.execute(query, [TEXTS["ulid"][1]], binary=True).fetchone()
    assert row == (uuid.UUID(UUIDS[1]).bytes, TEXTS["ulid"][1], uuid.UUID(UUIDS[1]))


@pytest.mark.parametrize("column", ["uuid", "text", "char(26)"])
def test_another_columns_index_needs_the_native_value_cast(server, column):
    with server.connect() as connection:
        connection.execute(f"CREATE TEMP TABLE ids (id {column} PRIMARY KEY); SET enable_seqscan = off")
        query = "EXPLAIN SELECT FROM ids WHERE id >= ulid_from_timestamp(now())"
        assert "Index Cond" not in str(connection.execute(query).fetchall())
        assert "Index Cond" in str(connection.execute(f"{query}::{column}").fetchall())
