"""The plain-SQL edition gives the extension's answers."""

import collections
import os
import random
import re
import subprocess
import uuid
from pathlib import Path

import pytest
from plain_edition import OWNER, ROOT

VECTORS = Path(os.environ.get("IDGEN_VECTORS", ROOT.parent / "shared" / "vectors"))
PRESETS = ["twitter", "instagram", "discord", "sonyflake", "mastodon", "pgedge", "js53", "tsid"]
PRESETS += ["linkedin", "tiktok", "frostflake", "yitter"]
BASE32 = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
ANSWER = """
    CREATE FUNCTION answer(expression text) RETURNS text LANGUAGE plpgsql AS $$
    DECLARE result text;
    BEGIN
        EXECUTE format('SELECT (%s)::text', expression) INTO result;
        RETURN result;
    EXCEPTION WHEN OTHERS THEN
        RETURN 'ERROR ' || SQLSTATE;
    END $$"""


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


class Inputs(random.Random):
    """SQL literals: mostly valid, often at an edge, and sometimes damaged."""

    def damaged(self, text):
        while self.random() < 0.25:
            at = self.randrange(len(text) + 1)
            text = text[:at] + self.choice(["", *"089aiIlLoOuUzZ_-=,:.+ \t\n\v\\é"]) + text[at + self.randrange(2) :]
        return text

    def number(self):
        bits = self.choice([0, 4, 8, 10, 12, 13, 16, 53, 63, self.randrange(64)])
        number = self.choice([self.getrandbits(bits + 1) >> 1] * 4 + [2**bits - 1, 2**bits, -1])
        return f"({min(number, 2**63 - 1)})::bigint"

    def time(self):
        ends = [0, 2**48, 1288834974657, 1288834974657 + 2**41, 1314220021721 + 2**40, 1409529600000 + 10 * 2**39]
        us = self.choice(
            [self.randrange(12 * 10**14, 4 * 10**15)] * 3
            + [self.randrange(-(10**17), 4 * 10**18), 1000 * self.choice(ends) + self.randint(-1, 1)]
        )
        hours, rest = divmod(us, 3600 * 10**6)
        exact = f"(timestamp 'epoch' + interval '{hours} hours {rest // 1000} ms {rest % 1000} us')"
        edges = ["'infinity'", "'-infinity'", "'294276-12-31 23:59:59+00'"]
        return self.choice([f"{exact} AT TIME ZONE 'UTC'"] * 30 + [f"{edge}::timestamptz" for edge in edges])

    def layout(self):
        if self.random() < 0.3:
            return quoted(self.damaged(self.choice([str, str.upper, " {}\n".format])(self.choice(PRESETS))))
        epochs = ["2025-01-01", "2024-02-29 23:59", "2023-02-29", "2020-01-01T01:02:03.4Z", "1970-01-01+00:00"]
        epochs += ["9999-12-31t23:59:59.990+00", "1969-12-31", "1288834974657", "20250101", "1735689600", "-0", "5"]
        epochs += ["2020-01-01", "253402300800000", "9" * 19, "2025-01-01 00:00:30", "2025-01-01T24:00", "2025-01-01z"]
        terms = {
            "epoch": self.choice(epochs),
            "tick": self.choice(["1ms", "10MS", "10ms", "5ms", "1s", "1S", "1000ms", "2s"]),
            "time": self.choice([0, 1, 28, 31, 32, 39, 41, 41, 42, 43, 48, 49, 52, 53]),
            **self.choice([{"node": self.choice([0, 4, 10, "010", 30, 31])}, {"datacenter": self.randrange(6)}]),
            **self.choice([{}, {}, {"worker": self.randrange(6)}]),
            "sequence": self.choice([0, 1, 2, 8, 12, 12, 17, 22, 23]),
        }
        pairs = [f"{key}{self.choice(['=', '=', ' = '])}{n}" for key, n in terms.items() if self.random() < 0.7]
        if pairs and self.random() < 0.4:
            pairs.insert(self.randrange(len(pairs)), self.choice([pairs.pop] * 5 + [lambda: pairs[-1]])())
        return quoted(self.damaged(self.choice([" ", ", ", ","]).join(pairs)))

    def uuid(self):
        digits = f"{self.getrandbits(128):032x}"
        v7 = digits[:12] + "7" + digits[13:16] + self.choice("89ab7c") + digits[17:]
        return quoted(self.choice([digits, v7, v7, v7, "0" * 32, "f" * 32])) + "::uuid"

    def base32(self):
        return self.choice("012345678") + "".join(self.choices(BASE32, k=25))

    def ulid(self):
        other = uuid.UUID(int=self.getrandbits(128))
        return quoted(self.damaged(self.choice([self.base32(), self.base32().lower(), other.hex, str(other)])))

    def tsid(self):
        text = self.choice("0178FG") + "".join(self.choices(BASE32, k=12))
        return quoted(self.damaged(self.choice([text, text.lower()])))

    def bare_prefix(self):
        return self.damaged(self.choice(["", "a", "user", "api_key", "a__b", "a" * 63, "a" * 64]))

    def prefix(self):
        return quoted(self.bare_prefix())

    def typeid(self):
        suffix = self.choice([self.base32().lower(), "01h455vb4pex5vsknk084sn02q"])
        return quoted(self.damaged((self.bare_prefix() + "_").lstrip("_") + suffix))

    def __getitem__(self, kind):
        return getattr(self, kind)()


CALLS = """
    snowflake_timestamp({number}); snowflake_timestamp({number}, {layout}); snowflake_from_timestamp({time})
    snowflake_from_timestamp({time}, {layout}); snowflake_from_timestamp({time}, {layout}::snowflake_layout)
    snowflake_parse({number}); snowflake_parse({number}, {layout}); snowflake_make({time}, {number}, {number})
    snowflake_make({time}, {number} % 16, {number} % 4, {layout}); {layout}::snowflake_layout IS NULL
    SELECT f FROM idgen_describe_format({layout}) f; SELECT layout FROM idgen_describe_format({layout})
    js53_timestamp({number}); js53_from_timestamp({time}); js53_parse({number}); js53_make({time}, {number}, {number})
    js53_make({time}, {number} % 16, {number} % 256); tsid_to_text({number}); tsid_from_text({tsid})
    SELECT t FROM idgen_internal.format_traits({layout}) t
    instagram_timestamp({number}); instagram_from_timestamp({time}); instagram_parse({number})
    instagram_make({time}, {number}, {number}); instagram_shard({number}); instagram_shard(instagram_id({number}))
    uuid_v7_timestamp({uuid}); uuid_v7_from_timestamp({time}); uuid_v7_parse({uuid}); left(uuid_v7_at({time})::text, 15)
    ulid_timestamp({ulid}); ulid_timestamp({uuid}); ulid_from_timestamp({time}); ulid_parse({ulid}); ulid_parse({uuid})
    left(ulid_at({time})::text, 10); ulid_to_uuid({ulid}); ulid_from_uuid({uuid})
    typeid_make({prefix}, {uuid}); typeid_parse({typeid}); typeid_timestamp({typeid}); typeid_is_valid({typeid})
    typeid_is_valid({typeid}, {prefix}); typeid_from_timestamp({time}, {prefix}); left(typeid({prefix}), -26)
    left(typeid_at({time}, {prefix}), -16)"""
EDGES = """
    SELECT count(*) FROM snowflake_batch(0); SELECT count(*) FROM snowflake_batch(-1); snowflake_nextval(NULL)
    SELECT count(DISTINCT id) FROM snowflake_batch(600, 'js53') id; instagram_id(NULL); instagram_shard(instagram_id())
    snowflake_nextval('time=31'); snowflake_nextval('epoch=9000-01-01'); snowflake_nextval('nonsense')
    snowflake_nextval('tiktok'); snowflake_nextval('yitter'); idgen_snowflake('tick=1s epoch=0 time=32')
    SELECT count(*) FROM snowflake_batch(1, 'frostflake'); snowflake_at(now() - interval '1 day', 'yitter')
    SELECT count(DISTINCT id) FROM js53_batch(600) id; SELECT count(*) FROM js53_batch(-1); idgen_js53() < 2 ^ 53
    typeid_is_valid(NULL); typeid_is_valid(NULL, 'a'); typeid_is_valid('', NULL); typeid(NULL); NULL::ulid
    snowflake_from_timestamp(NULL); uuid_v7_from_timestamp(NULL); ulid_from_timestamp(NULL)
    uuid_v7_at(NULL); ulid_at(NULL)
    ulid_timestamp(NULL); ulid_to_uuid(NULL); instagram_shard_for('10.1.255.3'); instagram_shard_for('::ffff:1.2.3.4')
    '81ARZ3NDEKTSV4RRFFQ69G5FAV'::ulid; '7ZZZZZZZZZZZZZZZZZZZZZZZZZ'::ulid; ''::ulid; NULL::snowflake_layout"""


def split(calls):
    return re.split(r"; |\n +", calls.strip())


@pytest.mark.parametrize(
    ("seed", "zone", "style"),
    [(1, "UTC", "ISO"), (2, "Pacific/Chatham", "SQL, DMY"), (3, "America/St_Johns", "German")],
)
def test_random_and_edge_input_gives_the_extensions_results_and_errors(plain, connection, seed, zone, style):
    inputs = Inputs(int(os.environ.get("IDGEN_SEED", 0)) + seed)
    expressions = split(EDGES) + [call.format_map(inputs) for call in split(CALLS) for _ in range(100)]
    answers = []
    for edition in (plain, connection):
        edition.execute(f"{ANSWER}; SET TimeZone = '{zone}'; SET DateStyle = '{style}'")
        answers.append(edition.execute("SELECT answer(e) FROM unnest(%s::text[]) e", [expressions]).fetchall())
    assert [(e, ours, theirs) for e, ours, theirs in zip(expressions, *answers, strict=True) if ours != theirs][
        :5
    ] == []
    failures = collections.Counter(answer for (answer,) in answers[0] if str(answer).startswith("ERROR"))
    assert set(failures) == {"ERROR 0A000", "ERROR 22003", "ERROR 22008", "ERROR 22023", "ERROR 22P02"}
    assert failures.total() < len(expressions) / 2


def test_functions_are_declared_as_in_the_extension(plain, connection):
    query = """
        SELECT oid::regprocedure::text, pg_get_function_identity_arguments(oid), pg_get_function_result(oid),
               pronargdefaults, provolatile, proparallel, proisstrict OR pronargs = 0
        FROM pg_proc WHERE pronamespace = 'public'::regnamespace"""
    own = set(plain.execute(query)) - set(connection.execute(query))
    assert sorted(row[0] for row in own) == [
        "idgen_set_clock_policy(text,interval)",
        "idgen_set_node(bigint)",
        # These stand in for the extension's implicit casts.
        "idgen_snowflake(text)",
        "snowflake_from_timestamp(timestamp with time zone,text)",
        "snowflake_nextval(text)",
        "snowflake_timestamp(bigint,text)",
        "ulid_parse(text)",
        "ulid_parse(uuid)",
        "ulid_timestamp(text)",
        "ulid_timestamp(uuid)",
    ]


def test_the_table_of_formats_is_the_extensions(shared_server, database):
    printed = shared_server.run_client("psql", "-XAtf", ROOT / "sql/plain/format_table.psql", database=database)
    assert printed == (ROOT / "sql/plain/09-format_table.sql").read_text()


def test_every_generator_is_known_with_its_format(plain, connection):
    query = "SELECT function_id::text, format FROM idgen_internal.generators()"
    for edition in (plain, connection):
        known = dict(edition.execute(query))
        assert known["idgen_snowflake()"] == known["snowflake_nextval(snowflake_layout)"] == "snowflake"
        assert (known["idgen_js53()"], known["gen_random_uuid()"]) == ("js53", "uuid_v4")
    signatures = "SELECT s FROM idgen_internal.format_traits(NULL), string_to_table(generators, ';') s"
    assert connection.execute(f"{signatures} WHERE to_regprocedure(s) IS NULL AND s !~ '^pg_'").fetchall() == []
    plain.execute("CREATE FUNCTION ksuid() RETURNS text RETURN 'not ours'")
    assert "ksuid()" not in dict(plain.execute(query))


@pytest.mark.skipif(not (VECTORS / "check").exists(), reason="no test vectors; IDGEN_VECTORS names their directory")
def test_vectors_of_other_implementations(shared_server, plain, tmp_path):
    families = ["snowflake", "instagram", "uuid_v7", "ulid", "typeid", "1.1/tsid", "1.1/conceal"]
    cases = "\n".join((VECTORS / f"{family}.tsv").read_text() for family in families)
    # Functions take the place of the casts.
    cases = re.sub(r"^('.*')::uuid::ulid", r"ulid_from_uuid(\1)", cases, flags=re.M)
    cases = re.sub(r"^('.*')::ulid::uuid", r"ulid_to_uuid(\1)", cases, flags=re.M)
    cases = re.sub(r"^('.*')::ulid\t(?!ERROR)", r"ulid_from_uuid(ulid_to_uuid(\1))\t", cases, flags=re.M)
    (tmp_path / "offered.tsv").write_text(cases)
    plain.execute("CREATE EXTENSION pgcrypto")
    done = subprocess.run(
        [os.environ["PYTHON"], VECTORS / "check", tmp_path / "offered.tsv"],
        env=shared_server.client_environment(plain.info.dbname, OWNER),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("format", "key", "boundary"),
    [
        ("snowflake", "bigint DEFAULT snowflake_nextval()", "snowflake_from_timestamp({})"),
        ("discord", "bigint DEFAULT snowflake_nextval('discord')", "snowflake_from_timestamp({}, 'discord')"),
        ("uuid_v7", "uuid DEFAULT uuid_v7()", "uuid_v7_from_timestamp({})"),
        ("ulid", "ulid DEFAULT ulid()", "ulid_from_timestamp({})"),
    ],
)
def test_a_boundary_uses_the_key_and_prunes(plain, format, key, boundary):
    plain.execute(f"""
        CREATE TABLE t (id {key} PRIMARY KEY) PARTITION BY RANGE (id);
        SELECT idgen_create_partitions('t', '{format}', now() - interval '9 days', now() + interval '1 hour', 'day');
        INSERT INTO t DEFAULT VALUES;
        SET enable_seqscan = off""")
    query = "SELECT count(*) FROM t WHERE id >= " + boundary.format("now() - interval '1 hour'")
    plan = "\n".join(line for (line,) in plain.execute(f"EXPLAIN {query}"))
    assert "Index Cond" in plan and re.search(r"Subplans Removed: [89]", plan), plan
    assert plain.execute(query).fetchone() == (1,)
    assert plain.execute("SELECT count(from_time) >= 10 FROM idgen_partitions('t')").fetchone() == (True,)
