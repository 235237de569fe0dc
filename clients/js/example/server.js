// A small API on Drizzle and PGlite, whose database is in memory. Start it in clients/js: npm ci && npm run example
//
//   curl localhost:3000/orders -d '{"customer": "Ada", "products": ["tea"]}'
//   curl localhost:3000/orders              the newest orders, and the address of the next page
//   curl localhost:3000/orders?minutes=5    only the last five minutes'
//   curl localhost:3000/orders/ord_…        one order
import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { PGlite } from "@electric-sql/pglite";
import { and, desc, eq, lt } from "drizzle-orm";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { conceal, feed, installSql, js53, revealBigint } from "idgen-pg";
import { createdSince } from "idgen-pg/drizzle";
import * as schema from "./schema.js";

const { orders, items } = schema;
const PAGE_SIZE = 3;
// A real application keeps its key among its secrets, since public IDs change with it.
const KEY = randomBytes(32);

const client = new PGlite();
const db = drizzle(client, { schema });
await client.exec(installSql());
await migrate(db, { migrationsFolder: fileURLToPath(new URL("migrations", import.meta.url)) });
await client.exec("SELECT idgen.idgen_create_feed('orders')");

function refuse(status, message) {
  throw Object.assign(new Error(message), { status });
}

const publicId = (id) => conceal(id, "ord", KEY);
const keyOf = (text) => revealBigint(text, "ord", KEY) ?? refuse(404, "no such order");

// The table has no created_at. The key holds the time.
const present = (order) => ({
  id: publicId(order.id),
  createdAt: js53.timestamp(order.id),
  customer: order.customer,
  products: order.items.map((item) => item.product),
});

async function createOrder(body) {
  const { customer, products } = body ?? {};
  if (!Array.isArray(products) || products.length === 0 || [customer, ...products].some((value) => typeof value !== "string")) {
    refuse(400, 'expected JSON such as {"customer": "Ada", "products": ["tea"]}');
  }
  return db.transaction(async (tx) => {
    const [order] = await tx.insert(orders).values({ customer }).returning();
    const rows = products.map((product) => ({ orderId: order.id, product }));
    return present({ ...order, items: await tx.insert(items).values(rows).returning() });
  });
}

async function findOrder(id) {
  const order = await db.query.orders.findFirst({ where: eq(orders.id, keyOf(id)), with: { items: true } });
  return order ? present(order) : refuse(404, "no such order");
}

// A page starts below the last key of the one before it, so new orders do not shift it.
async function listOrders(parameters) {
  const { before, minutes } = Object.fromEntries(parameters);
  if (minutes && !/^\d{1,9}$/.test(minutes)) {
    refuse(400, "minutes must be a whole number");
  }
  const rows = await db.query.orders.findMany({
    where: and(
      before ? lt(orders.id, keyOf(before)) : undefined,
      minutes ? createdSince(orders.id, new Date(Date.now() - minutes * 60_000)) : undefined,
    ),
    orderBy: desc(orders.id),
    limit: PAGE_SIZE + 1,
    with: { items: true },
  });
  const page = rows.slice(0, PAGE_SIZE).map(present);
  parameters.set("before", page.at(-1)?.id);
  return { orders: page, next: rows.length > PAGE_SIZE ? `/orders?${parameters}` : null };
}

async function route(request) {
  const { pathname, searchParams } = new URL(request.url, "http://localhost");
  const [, id] = /^\/orders(?:\/(.+))?$/.exec(pathname) ?? refuse(404, "try /orders");
  if (request.method === "POST" && !id) {
    return createOrder(await json(request).catch(() => null));
  }
  if (request.method !== "GET") {
    refuse(405, "try GET");
  }
  return id ? findOrder(id) : listOrders(searchParams);
}

const server = createServer(async (request, response) => {
  const body = await route(request).catch((error) => {
    response.statusCode = error.status ?? 500;
    if (!error.status) console.error(error);
    return { error: error.status ? error.message : "internal error" };
  });
  response.setHeader("content-type", "application/json").end(`${JSON.stringify(body)}\n`);
});
server.listen(process.env.PORT ?? 3000, "127.0.0.1", () => console.log(`Listening on http://127.0.0.1:${server.address().port}`));

// The feed gives each order once, in order. To resume after a restart, store the last ID and pass it as `after`.
for await (const order of feed({ query: (text, values) => client.query(text, values), table: "orders", intervalMs: 200 })) {
  console.log(`Receipt to ${order.customer} for ${publicId(order.id)}`);
}
