// Feeds and untyped parameters, through node-postgres and Postgres.js. The example has PGlite.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { conceal, feed } from "idgen-pg";
import postgres from "postgres";
import { newPool } from "./support.js";

const pool = newPool();
const sql = postgres({ transform: postgres.camel, onnotice() {} });
after(() => sql.end());

const DRIVERS = {
  pg: (text, values) => pool.query(text, values),
  postgres: (text, values) => sql.unsafe(text, values),
};

async function notesOf(options) {
  const notes = [];
  for await (const row of feed({ query: DRIVERS.pg, follow: false, ...options })) notes.push(row.note);
  return notes;
}

async function createFeed(table, columns = "id bigint PRIMARY KEY DEFAULT idgen.idgen_snowflake()", key = null) {
  await pool.query(`CREATE TABLE ${table} (${columns}, note integer)`);
  await pool.query("SELECT idgen.idgen_create_feed($1, $2)", [table, key]);
}

const insert = (table, note, client = pool) => client.query(`INSERT INTO ${table} (note) VALUES (${note})`);

const KEYS = {
  snowflake: ["id bigint PRIMARY KEY DEFAULT idgen.idgen_snowflake()"],
  serial: ["id bigserial PRIMARY KEY"],
  uuid: ["id uuid PRIMARY KEY DEFAULT idgen.uuid_v7()"],
  ulid: ["id idgen.ulid PRIMARY KEY DEFAULT idgen.ulid()"],
  typeid: [`id text COLLATE "C" PRIMARY KEY DEFAULT idgen.typeid('event')`],
  "second column": [`uid uuid PRIMARY KEY DEFAULT gen_random_uuid(), "Place" bigint UNIQUE DEFAULT idgen.idgen_js53()`, "Place"],
};

for (const [driver, query] of Object.entries(DRIVERS)) {
  test(`${driver}: idgen_conceal takes parameters without casts`, async () => {
    const key = Buffer.from("only an example key");
    for (const id of ["1748722046063489066", 42, "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"]) {
      const result = await query("SELECT idgen.idgen_conceal($1, $2, $3) AS id", [id, "ord", key]);
      assert.equal((result.rows ?? result)[0].id, conceal(id, "ord", key));
    }
  });

  for (const [name, [columns, key]] of Object.entries(KEYS)) {
    test(`${driver}: a feed on a ${name} reads in batches, and resumes`, async () => {
      const table = `"Feed of ${driver} ${name}"`;
      await createFeed(table, columns, key);
      assert.deepEqual(await notesOf({ query, table }), []);
      await insert(table, Array.from({ length: 12 }, (_, n) => n).join("), ("));
      const { rows } = await pool.query(`SELECT * FROM ${table} ORDER BY "${key ?? "id"}"`);
      const found = [];
      for await (const row of feed({ query, table, follow: false, batchSize: 4 })) found.push(row);
      assert.deepEqual([found.length, found], [12, rows]);
      assert.deepEqual(await notesOf({ query, table, after: rows[9][key ?? "id"] }), [rows[10].note, rows[11].note]);
    });
  }
}

test("a feed waits for a row that commits late, and ends at its signal", async () => {
  await createFeed("late");
  const slow = await pool.connect();
  await slow.query("BEGIN");
  await insert("late", 1, slow);
  await insert("late", 2);
  assert.deepEqual(await notesOf({ table: "late" }), []);

  const stop = new AbortController();
  const rows = feed({ query: DRIVERS.pg, table: "late", intervalMs: 5, signal: stop.signal });
  const first = rows.next();
  await slow.query("SELECT pg_sleep(0.05); COMMIT");
  slow.release();
  assert.deepEqual([(await first).value.note, (await rows.next()).value.note], [1, 2]);
  await insert("late", 3);
  assert.equal((await rows.next()).value.note, 3);

  const waiting = notesOf({ table: "late", follow: true, intervalMs: 2 ** 30, signal: stop.signal });
  setTimeout(() => stop.abort(), 50);
  assert.deepEqual(await rows.next(), { done: true, value: undefined });
  await waiting;
});

test("a reader that cannot write advances through the primary", async () => {
  await createFeed("replicated");
  await insert("replicated", 1);
  const readOnly = newPool({ options: "-c default_transaction_read_only=on" });
  const query = (text, values) => readOnly.query(text, values);
  await assert.rejects(notesOf({ query, table: "replicated" }), { code: "25006" });
  assert.deepEqual(await notesOf({ query, table: "replicated", primary: DRIVERS.pg }), [1]);
});

test("a feed refuses what it cannot follow", async () => {
  await createFeed("fed");
  await pool.query("CREATE TABLE unfed (id bigint PRIMARY KEY DEFAULT idgen.idgen_snowflake())");
  const asArrays = (text, values) => pool.query({ text, values, rowMode: "array" });
  for (const [options, code] of [
    [{ table: "unfed" }, "55000"],
    [{ table: "missing" }, "42P01"],
    [{ table: "fed r WHERE true" }, "42602"],
    [{ after: 2 ** 60 }, "22003"],
    [{ after: "junk" }, "22P02"],
    [{ batchSize: 0 }, "22023"],
    [{ intervalMs: NaN }, "22023"],
    [{ query: asArrays }, "22023"],
    [{ query: async () => {} }, "22023"],
  ]) {
    await assert.rejects(notesOf({ table: "fed", ...options }), { code }, JSON.stringify(options));
  }
});
