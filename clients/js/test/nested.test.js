// Each driver rounds nested Snowflake IDs, until it has the manual's setting.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { PGlite } from "@electric-sql/pglite";
import { relations } from "drizzle-orm";
import { json, pgTable } from "drizzle-orm/pg-core";
import { drizzle as onPGlite } from "drizzle-orm/pglite";
import { drizzle as onPostgres } from "drizzle-orm/postgres-js";
import { parseJson, snowflake } from "idgen-pg";
import { idKey, idReference } from "idgen-pg/drizzle";
import postgres from "postgres";

const orders = pgTable("orders", { id: idKey(snowflake), details: json() });
const items = pgTable("items", { order_id: idReference(orders.id) });
const ofItems = relations(items, ({ one }) => ({ order: one(orders, { fields: [items.order_id], references: [orders.id] }) }));
const ORDER = { id: 1748722046063489066n, details: { count: 2 } };

function manualsClient(driver) {
  const [, code] = new RegExp(`^\\| ${driver} \\| \`(.*)\` \\|$`, "m").exec(readFileSync("../../docs/javascript.md", "utf8"));
  return new Function("postgres", "url", "PGlite", "parseJson", `return ${code}`)(postgres, "postgres://", PGlite, parseJson);
}

async function fetchOrder(drizzle, client) {
  const db = drizzle(client, { schema: { orders, items, ofItems } });
  try {
    await db.execute("CREATE TEMP TABLE orders (id bigint, details json)");
    await db.execute("CREATE TEMP TABLE items (order_id bigint)");
    await db.insert(orders).values(ORDER);
    await db.insert(items).values({ order_id: ORDER.id });
    return (await db.query.items.findFirst({ with: { order: true } })).order;
  } finally {
    await (client instanceof PGlite ? client.close() : client.end());
  }
}

for (const [driver, drizzle, stockClient] of [
  ["Postgres.js", onPostgres, () => postgres()],
  ["PGlite", onPGlite, () => new PGlite()],
]) {
  test(driver, async () => {
    await assert.rejects(fetchOrder(drizzle, stockClient()), { code: "22003" });
    assert.deepEqual(await fetchOrder(drizzle, manualsClient(driver)), ORDER);
  });
}
