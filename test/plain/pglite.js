// Installs the file on standard input in PGlite, uses it, and prints what came out as JSON.
const { readFileSync } = require("node:fs");
const { PGlite } = require("@electric-sql/pglite");

// Counts the IDs that are not larger than the one before, over statements of which some are rolled back or read-only.
async function unordered(db) {
  const three = "SELECT uuid_v7() AS u, ulid() AS l, typeid('a') AS t FROM generate_series(1, 3)";
  const results = await db.exec(`BEGIN READ ONLY; ${three}; COMMIT; BEGIN; ${three}; ROLLBACK;`.repeat(30));
  const rows = results.flatMap((result) => result.rows);
  const wrong = rows.filter((row, n) => n > 0 && ["u", "l", "t"].some((key) => row[key] <= rows[n - 1][key]));
  return `${wrong.length} of ${rows.length}`;
}

async function main() {
  const script = readFileSync(0, "utf8");
  const db = new PGlite();
  const row = async (sql) => (await db.query(sql)).rows[0];
  await db.exec(script);
  await db.exec(`
    SELECT idgen_set_node(3);
    CREATE TABLE orders (
      id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
      tiny bigint UNIQUE DEFAULT snowflake_nextval('time=41 node=10 sequence=4'),
      u uuid UNIQUE DEFAULT uuid_v7(), l ulid UNIQUE DEFAULT ulid(), t text UNIQUE DEFAULT typeid('order'),
      before timestamptz DEFAULT now());
    INSERT INTO orders SELECT FROM generate_series(1, 1000);
    CREATE TABLE events (id bigint DEFAULT js53_nextval()) PARTITION BY RANGE (id);
    SELECT idgen_create_partitions('events', 'js53', now(), now() + interval '90 days', 'month');
    INSERT INTO events DEFAULT VALUES`);
  await db.exec(script);

  const results = {
    orders: await row(`
      SELECT count(*)::int AS timely, min((snowflake_parse(id)).node_id) AS node FROM orders
      WHERE id >= snowflake_from_timestamp(before) AND u >= uuid_v7_from_timestamp(before)
        AND l >= ulid_from_timestamp(before)
        AND greatest(snowflake_timestamp(id), uuid_v7_timestamp(u), ulid_timestamp(l), typeid_timestamp(t)) <= now()`),
    known: await row(`SELECT (snowflake_parse(1748722046063489066)).unix_ms::text AS snowflake,
                             (ulid_parse('01ARZ3NDEKTSV4RRFFQ69G5FAV')).unix_ms::text AS ulid`),
    health: await row("SELECT status FROM idgen_health()"),
    badShard: await row("SELECT instagram_id(8192)").catch((error) => error.code),
  };
  await db.exec("SELECT idgen_advance_clock(now() + interval '1 hour')");
  results.behind = await row("SELECT snowflake_nextval()").catch((error) => error.code);
  await db.exec("SELECT idgen_reset_clock(); INSERT INTO orders DEFAULT VALUES");
  results.order = await unordered(db);

  // Fake timers: the clock stands still, and then stands an hour earlier.
  const frozen = Date.now() + 5000;
  await db.exec("SELECT idgen_set_node(NULL)");
  results.frozen = [];
  for (const time of [frozen, frozen - 3_600_000]) {
    Date.now = () => time;
    await db.exec("SELECT idgen_reset_clock()");
    results.frozen.push({
      ...(await row(`
        SELECT count(DISTINCT id)::int AS ids, min(js53_timestamp(id)) = now() AS timely, bool_and(id > last) AS rising
        FROM (SELECT id, lag(id) OVER () AS last FROM (SELECT js53_nextval() FROM generate_series(1, 2000)) drawn (id)) ids`)),
      ...(await row("SELECT uuid_v7_timestamp(uuid_v7()) = now() AS follows")),
      unordered: await unordered(db),
    });
  }
  await db.close();
  console.log(JSON.stringify(results));
}

main().catch((error) => {
  console.error(error.message, error.where);
  process.exit(1);
});
