import assert from "node:assert/strict";
import { PrismaPg } from "@prisma/adapter-pg";
import { snowflake } from "idgen-pg";
import { PrismaClient } from "./client/index.js";
import { ordersSince } from "./orders.mjs";

const prisma = new PrismaClient({ adapter: new PrismaPg({}) });
await prisma.order.create({ data: { id: snowflake.fromTimestamp(new Date(Date.now() - 7200_000)), note: "overdue" } });

const orders = await prisma.order.createManyAndReturn({
  data: Array.from({ length: 999 }, (_, n) => ({ note: String(n) })),
});
await prisma.item.createMany({ data: orders.map(({ id, note }) => ({ order_id: id, note })) });
await prisma.order.create({ data: { note: "999", items: { create: { note: "999" } } } });

const hourAgo = new Date(Date.now() - 3600_000);
const [{ ms }] = await prisma.$queryRaw`SELECT extract(epoch FROM ${hourAgo.toISOString()}::timestamptz) * 1000 AS ms`;
assert.equal(Number(ms), hourAgo.getTime());

const recent = await ordersSince(prisma, hourAgo);
const items = await prisma.item.findMany({ include: { order: true } });
const parents = new Map(items.map((item) => [item.note, item.order.id]));
console.log(JSON.stringify(recent.map(({ id, note }) => ({ id: String(id), items: [{ order_id: String(parents.get(note)) }] }))));
await prisma.$disconnect();
