import { PrismaPg } from "@prisma/adapter-pg";
import { PrismaClient } from "./client/index.js";
import { ordersSince } from "./orders.mjs";

const prisma = new PrismaClient({ adapter: new PrismaPg({}) });
const orders = await prisma.order.createManyAndReturn({
  data: Array.from({ length: 999 }, (_, n) => ({ note: String(n) })),
});
await prisma.item.createMany({ data: orders.map(({ id, note }) => ({ order_id: id, note })) });
await prisma.order.create({ data: { note: "999", items: { create: { note: "999" } } } });

const recent = await ordersSince(prisma, new Date(Date.now() - 3600_000));
const items = await prisma.item.findMany({ include: { order: true } });
const parents = new Map(items.map((item) => [item.note, item.order.id]));
console.log(JSON.stringify(recent.map((order) => [String(order.id), String(parents.get(order.note))])));
await prisma.$disconnect();
