import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { test } from "node:test";

test("the example takes orders, pages through them and sends their receipts", async (t) => {
  // Without this flag, optimizing PGlite's WebAssembly takes longer than the test.
  const options = { env: { ...process.env, PORT: "0" }, stdio: ["ignore", "pipe", "inherit"] };
  const server = spawn(process.execPath, ["--liftoff-only", "example/server.js"], options);
  t.after(() => server.kill());
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  const address = (await lines.next()).value.split(" ").at(-1);
  const get = async (path, init) => (await fetch(address + path, init)).json();

  const orders = [];
  for (const customer of "abcdefg") {
    const order = await get("/orders", { method: "POST", body: JSON.stringify({ customer, products: ["tea", customer] }) });
    assert.match(order.id, /^ord_\w{26}$/);
    assert.ok(Math.abs(new Date(order.createdAt) - Date.now()) < 60_000);
    assert.deepEqual(await get(`/orders/${order.id}`), { ...order, customer, products: ["tea", customer] });
    orders.push(order);
  }
  for (const { id, customer } of orders) {
    assert.equal((await lines.next()).value, `Receipt to ${customer} for ${id}`);
  }

  const pages = [await get("/orders?minutes=5")];
  while (pages.at(-1).next) pages.push(await get(pages.at(-1).next));
  assert.deepEqual([pages.length, pages.flatMap((page) => page.orders)], [3, orders.toReversed()]);
  assert.deepEqual(await get("/orders?minutes=0"), { orders: [], next: null });

  assert.equal((await fetch(`${address}/orders/ord_${"0".repeat(26)}`)).status, 404);
  assert.equal((await fetch(`${address}/orders`, { method: "POST", body: "{" })).status, 400);
});
