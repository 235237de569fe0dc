import assert from "node:assert/strict";
import { test } from "node:test";
import { eq, inArray, relations } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { alias, bigint, getTableConfig, PgDialect, pgTable, text } from "drizzle-orm/pg-core";
import { instagram, js53, layout, parseJson, snowflake, typeid, ulid, uuidV7 } from "idgen-pg";
import { createdBefore, createdBetween, createdSince, idColumn, idKey, idReference } from "idgen-pg/drizzle";
import pg from "pg";
import { newPool } from "./support.js";

const pool = newPool();
const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000);
const DESCRIBED = "epoch=2024-01-01 tick=10ms time=39 node=8 sequence=12";

// The format, its options, the type of its values, and the SQL for a key of the time $1.
const KINDS = {
  snowflake: [snowflake, {}, "bigint", "idgen.snowflake_from_timestamp($1)"],
  snowflake_as_text: [snowflake, { mode: "string" }, "string", "idgen.snowflake_from_timestamp($1)"],
  described: [layout(DESCRIBED), {}, "bigint", `idgen.snowflake_from_timestamp($1, '${DESCRIBED}')`],
  js53: [js53, {}, "number", "idgen.js53_from_timestamp($1)"],
  instagram: [instagram, {}, "bigint", "idgen.instagram_from_timestamp($1)"],
  uuid: [uuidV7, {}, "string", "idgen.uuid_v7_at($1)"],
  typeid: [typeid, { prefix: "team" }, "string", "idgen.uuid_v7_at($1)"],
};

async function createTables(name, format, options) {
  const parents = pgTable(`${name}_parents`, { id: idKey(format, options), note: text() });
  const children = pgTable(`${name}_children`, { parentId: idReference(parents.id, { name: "parent_id" }), note: text() });
  const type = parents.id.getSQLType();
  await pool.query(`
    CREATE TABLE ${name}_parents (id ${type} PRIMARY KEY DEFAULT ${new PgDialect().sqlToQuery(parents.id.default).sql}, note text);
    CREATE TABLE ${name}_children (parent_id ${type} REFERENCES ${name}_parents, note text)`);
  const schema = {
    parents,
    children,
    ofParents: relations(parents, ({ many }) => ({ children: many(children) })),
    ofChildren: relations(children, ({ one }) => ({ parent: one(parents, { fields: [children.parentId], references: [parents.id] }) })),
  };
  return { db: drizzle(pool, { schema }), parents, children };
}

for (const [name, [format, options, type, keyAt]] of Object.entries(KINDS)) {
  test(`${name}: nested IDs are exact, or the fetch throws`, async (t) => {
    const { db, parents, children } = await createTables(`nested_${name}`, format, options);
    const rows = await db.insert(parents).values(Array.from({ length: 200 }, (_, n) => ({ note: String(n) }))).returning();
    await db.insert(children).values(rows.map(({ id, note }) => ({ parentId: id, note })));
    assert.equal(typeof rows[0].id, type);
    assert.ok(Math.abs(format.timestamp(rows[0].id) - Date.now()) < 60_000);
    assert.deepEqual(await db.select().from(parents).where(inArray(parents.id, [rows[7].id])), [rows[7]]);

    const fetchNested = () => db.query.children.findMany({ with: { parent: { with: { children: true } } } });
    if (format === snowflake || format === instagram) {
      await assert.rejects(fetchNested, { code: "22003", message: /parseJson/ });
    }
    if (type === "bigint" || options.mode) {
      pg.types.setTypeParser(pg.types.builtins.JSON, parseJson);
      t.after(() => pg.types.setTypeParser(pg.types.builtins.JSON, JSON.parse));
    }
    const found = (await fetchNested()).map(({ parentId, parent }) => [parentId, parent.id, parent.children[0].parentId]);
    assert.deepEqual(found.sort(), rows.map(({ id }) => [id, id, id]).sort());
  });

  test(`${name}: time filters use the key, and match no key without a time`, async () => {
    const { db, parents, children } = await createTables(`timed_${name}`, format, options);
    const insert = (key, note, ...values) => pool.query(`INSERT INTO timed_${name}_parents VALUES (${key}, '${note}')`, values);
    const [old, edge] = [hoursAgo(48), hoursAgo(2)];
    await insert(keyAt, "old", old);
    await insert(keyAt, "edge", edge);
    await insert("DEFAULT", "new");
    const untimed = ["'00000000-0000-4000-8000-000000000000'", "'ffffffff-0000-4000-8000-000000000000'"];
    for (const key of keyAt.includes("uuid") ? untimed : [1, 2 ** 31]) await insert(key, "untimed");
    await pool.query(`INSERT INTO timed_${name}_children SELECT * FROM timed_${name}_parents`);

    const notes = async (table, filter) => (await db.select().from(table).where(filter)).map(({ note }) => note).sort().join();
    const other = alias(parents, "other");
    for (const [table, column] of [[parents, parents.id], [children, children.parentId], [other, other.id]]) {
      assert.equal(await notes(table, createdSince(column, edge)), "edge,new");
      assert.equal(await notes(table, createdSince(column, new Date(0))), "edge,new,old");
      assert.equal(await notes(table, createdBefore(column, edge)), "old");
      assert.equal(await notes(table, createdBetween(column, old, hoursAgo(1))), "edge,old");
    }
    const nested = await db.query.parents.findMany({
      where: (row) => createdBefore(row.id, hoursAgo(1)),
      with: { children: { columns: { note: true }, where: createdSince(children.parentId, edge) } },
      orderBy: parents.id,
    });
    assert.deepEqual(nested.map((row) => row.children), [[], [{ note: "edge" }]]);

    const { sql, params } = db.select().from(parents).where(createdSince(parents.id, edge)).toSQL();
    const plan = await newPool({ options: "-c enable_seqscan=off" }).query(`EXPLAIN ${sql}`, params);
    assert.match(JSON.stringify(plan.rows), /Index Cond: \(+id >=/);
  });
}

test("a value of another kind is refused before it is sent", async () => {
  const table = pgTable("t", { team: idColumn(typeid, { prefix: "team" }), id: idColumn(snowflake), small: idColumn(js53) });
  const toSql = (column, value) => () => new PgDialect().sqlToQuery(eq(column, value));
  assert.throws(toSql(table.team, "user_01h455vb4pex5vsknk084sn02q"), { code: "22P02", message: /prefix "team"/ });
  assert.throws(toSql(table.id, 2 ** 60), { code: "22003" });
  assert.throws(() => table.small.mapFromDriverValue("1748722046063489066"), { code: "22003" });
});

test("a column must know its format", () => {
  const table = pgTable("t", { id: bigint({ mode: "bigint" }) });
  for (const misuse of [() => createdSince(table.id, new Date()), () => idReference(table.id), () => idKey(typeid), () => idKey(ulid)]) {
    assert.throws(misuse, { code: "22023" });
  }
});

test("a reference is a foreign key", () => {
  const parents = pgTable("parents", { id: idKey(js53) });
  const [key] = getTableConfig(pgTable("children", { parent: idReference(parents.id, { onDelete: "cascade" }) })).foreignKeys;
  assert.deepEqual([key.reference().foreignColumns, key.onDelete], [[parents.id], "cascade"]);
});

test("a narrow layout's small IDs do hold a time", () => {
  const table = pgTable("t", { id: idKey(layout("epoch=2025-01-01 time=36 node=0 sequence=2")) });
  assert.match(new PgDialect().sqlToQuery(createdBefore(table.id, new Date())).sql, />= 0\)$/);
});
