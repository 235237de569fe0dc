"""The script that widens keys online, compared with a rewrite."""

import pytest
from migration_queries import notices_of, run_script, value
from psycopg import errors


def run_online(connection, arguments):
    run_script(connection, f"SELECT idgen_adopt({arguments}, dry_run => true, online => true)")


DETAILED = """
CREATE TABLE "T" ("Id" int {key}, code text, touched int DEFAULT 0,
    CONSTRAINT "T key" PRIMARY KEY ("Id"), UNIQUE (code, "Id"));
CREATE TABLE u (t int DEFAULT 1 CHECK (t > 0), code text, note text, other smallint REFERENCES "T" DEFERRABLE,
    CONSTRAINT pair FOREIGN KEY (code, t) REFERENCES "T" (code, "Id") ON UPDATE CASCADE);
CREATE TABLE wide (t bigint REFERENCES "T");
CREATE INDEX odd ON u (abs(t), t DESC, lower(note)) INCLUDE (other) WITH (fillfactor = 50)
    WHERE note <> 't' AND t IS NOT NULL;
CREATE STATISTICS pairs ON note, other FROM u;
COMMENT ON INDEX odd IS 'i'; COMMENT ON CONSTRAINT pair ON u IS 'c'; COMMENT ON COLUMN u.t IS 't';
GRANT SELECT (t) ON u TO PUBLIC;
ALTER TABLE u ALTER t SET STATISTICS 7;
ALTER TABLE "T" CLUSTER ON "T key", REPLICA IDENTITY USING INDEX "T key";
INSERT INTO "T" (code) VALUES ('a'), ('b'); INSERT INTO u VALUES (2, 'b', 'n', 1), (NULL, NULL, 't', NULL);
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.touched := 1; RETURN NEW; END';
CREATE TRIGGER touch BEFORE UPDATE ON "T" FOR EACH ROW EXECUTE FUNCTION touch();
CREATE VIEW v AS SELECT "Id", touched, note, other FROM "T" LEFT JOIN u ON t = "Id";
"""


@pytest.mark.parametrize("key", ["GENERATED ALWAYS AS IDENTITY", "DEFAULT nextval('s')"])
def test_the_online_script_ends_where_a_rewrite_does(shared_server, database, connection, key):
    def outcome(adopt):
        connection.execute(
            "CREATE SCHEMA x; SET search_path = x, public; CREATE SEQUENCE s;" + DETAILED.format(key=key)
        )
        connection.execute('ALTER SEQUENCE s OWNED BY "T"."Id"' if "nextval" in key else "DROP SEQUENCE s")
        adopt()
        rows = connection.execute("TABLE v ORDER BY 1").fetchall()
        lines = shared_server.run_client("pg_dump", "--schema-only", "-n", "x", database=database).splitlines()
        connection.execute("DROP SCHEMA x CASCADE")
        return rows, sorted(line.rstrip(",") for line in lines if not line.startswith("\\"))

    rewritten = outcome(lambda: connection.execute("""SELECT idgen_adopt('"T"', 'Id', allow_rewrite => true)"""))
    assert outcome(lambda: run_online(connection, """'"T"', 'Id'""")) == rewritten


def test_online_says_what_it_cannot_do(connection):
    connection.execute("CREATE TABLE t (id serial PRIMARY KEY)")
    with pytest.raises(errors.InvalidParameterValue, match="only prints"):
        connection.execute("SELECT idgen_adopt('t', 'id', online => true)")
    assert "becomes the last" in notices_of(
        connection, "SELECT idgen_adopt('t', 'id', dry_run => true, online => true)"
    )
    connection.execute("""CREATE TABLE u (t int REFERENCES t, n int) PARTITION BY LIST (n);
        CREATE TABLE v (t int REFERENCES t UNIQUE DEFERRABLE)""")
    with pytest.raises(
        errors.FeatureNotSupported, match="v_t_key .* cannot be built concurrently; table public.u has partitions"
    ):
        run_online(connection, "'t', 'id'")


@pytest.mark.parametrize(
    "names", [("zone", "year"), ("time", "text"), ("found", "page"), ("btree", "lower"), ('"$fill$"', '"a WHERE %s"')]
)
def test_columns_may_be_named_like_anything_in_an_index(connection, names):
    connection.execute(
        """CREATE TABLE zones (id serial PRIMARY KEY); INSERT INTO zones DEFAULT VALUES;
        CREATE TABLE trips ({0} int REFERENCES zones, {1} int REFERENCES zones, at timestamptz, day date, note text);
        INSERT INTO trips VALUES (1, 1);
        CREATE INDEX recent ON trips ({0}) WHERE at > '2024-01-01';
        CREATE UNIQUE INDEX yearly ON trips ({1} DESC, extract(year FROM day), (at AT TIME ZONE 'UTC'),
            lower(note::text));
        CREATE INDEX mixed ON trips (({0}::text) COLLATE "C" text_pattern_ops) INCLUDE ({1}) WHERE note <> 'zone, year'
        """.format(*names)
    )
    indexes = "SELECT array_agg(indexdef ORDER BY indexname) FROM pg_indexes WHERE tablename = 'trips'"
    before = value(connection, indexes)
    run_online(connection, "'zones', 'id'")
    assert value(connection, indexes) == before
    assert connection.execute("SELECT {}, pg_typeof({})::text FROM trips".format(*names)).fetchall() == [(1, "bigint")]


@pytest.mark.parametrize(
    "obstacle, message",
    [
        ("ALTER TABLE t ADD id_bigint text", "the name of column id_bigint of table public.t, which is taken"),
        ("CREATE SEQUENCE t_pkey_bigint", "the name of index public.t_pkey_bigint"),
        ("CREATE FUNCTION t_bigint() RETURNS int RETURN 1", "the name of function public.t_bigint"),
        (f"CREATE INDEX {'i' * 60}1 ON t (id); CREATE INDEX {'i' * 60}2 ON t (id)", "the name of index public.iii"),
        ("CREATE INDEX odd ON t USING brin (id int4_bloom_ops)", "odd cannot be built"),
        ("ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", "forced row-level security"),
        ("SET default_transaction_read_only = on", "read-only transaction"),
    ],
)
def test_what_would_stop_the_script_halfway_stops_it_from_being_written(connection, obstacle, message):
    connection.execute(f"CREATE TABLE t (id serial PRIMARY KEY); {obstacle}")
    with pytest.raises((errors.FeatureNotSupported, errors.ReadOnlySqlTransaction), match=message):
        connection.execute("SELECT idgen_adopt('t', 'id', dry_run => true, online => true)")


@pytest.mark.parametrize(
    "role, state, blocks", [("admin", "", False), ("admin", "ALWAYS", True), ("connection", "", True)]
)
def test_the_batches_fire_no_trigger_and_leave_it_as_it_was(request, database, role, state, blocks):
    connection = request.getfixturevalue(role)
    connection.execute(f"""CREATE TABLE t (id serial, n int DEFAULT 0);
        INSERT INTO t SELECT FROM generate_series(1, 5000);
        CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n := NEW.n + 1; RETURN NEW; END';
        CREATE TRIGGER touch BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION touch();
        ALTER TABLE t ENABLE {state} TRIGGER touch""")
    said = notices_of(connection, "SELECT idgen_adopt('t', 'id', dry_run => true, online => true)")
    assert ("each batch blocks the writers" in said) == blocks
    run_online(connection, "'t', 'id'")
    assert connection.execute("SELECT sum(id), max(n) FROM t").fetchone() == (5000 * 5001 // 2, 0)
    assert value(connection, "SELECT tgenabled FROM pg_trigger WHERE tgname = 'touch'") == (state or "O")[0]
