import { drizzle } from "drizzle-orm/node-postgres";
import * as children from "./items";
import { orders, since } from "./schema";

async function main() {
  const db = drizzle({ connection: {}, schema: { orders, ...children } });
  const notes = Array.from({ length: 1000 }, (_, n) => ({ note: String(n) }));
  const inserted = await db.insert(orders).values(notes).returning();
  await db.insert(children.items).values(inserted.map(({ id, note }) => ({ order_id: id, note })));

  const recent = await db.query.orders.findMany({ ...since(new Date(Date.now() - 3600_000)), with: { items: true } });
  console.log(JSON.stringify(recent.map((order) => [String(order.id), String(order.items[0].order_id)])));
  await db.$client.end();
}

main();
