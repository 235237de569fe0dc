import { relations } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { js53 } from "idgen-pg";
import { items, orders, since } from "./schema";

const ofOrders = relations(orders, ({ many }) => ({ items: many(items) }));
const ofItems = relations(items, ({ one }) => ({
  order: one(orders, { fields: [items.order_id], references: [orders.id] }),
}));

async function main() {
  const db = drizzle({ connection: {}, schema: { orders, items, ofOrders, ofItems } });
  await db.insert(orders).values({ id: Number(js53.fromTimestamp(new Date(Date.now() - 7200_000))), note: "overdue" });

  const notes = Array.from({ length: 1000 }, (_, n) => ({ note: String(n) }));
  const inserted = await db.insert(orders).values(notes).returning();
  await db.insert(items).values(inserted.map(({ id, note }) => ({ order_id: id, note })));

  const recent = await db.query.orders.findMany({ ...since(new Date(Date.now() - 3600_000)), with: { items: true } });
  console.log(JSON.stringify(recent));
  await db.$client.end();
}

main();
