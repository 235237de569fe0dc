// After a change: npx drizzle-kit generate --dialect postgresql --schema example/schema.js --out example/migrations
import { relations } from "drizzle-orm";
import { index, pgTable, text } from "drizzle-orm/pg-core";
import { js53 } from "idgen-pg";
import { idKey, idReference } from "idgen-pg/drizzle";

export const orders = pgTable("orders", {
  id: idKey(js53),
  customer: text().notNull(),
});

export const items = pgTable(
  "items",
  {
    id: idKey(js53),
    orderId: idReference(orders.id, { name: "order_id", onDelete: "cascade" }).notNull(),
    product: text().notNull(),
  },
  (table) => [index().on(table.orderId)],
);

export const ofOrders = relations(orders, ({ many }) => ({ items: many(items) }));
export const ofItems = relations(items, ({ one }) => ({
  order: one(orders, { fields: [items.orderId], references: [orders.id] }),
}));
