import { relations } from "drizzle-orm";
import { bigint, pgTable, text } from "drizzle-orm/pg-core";
import { orders } from "./schema";

export const items = pgTable("items", {
  order_id: bigint({ mode: "number" }).references(() => orders.id),
  note: text(),
});

export const ofOrders = relations(orders, ({ many }) => ({ items: many(items) }));
export const ofItems = relations(items, ({ one }) => ({
  order: one(orders, { fields: [items.order_id], references: [orders.id] }),
}));
