import { defineConfig } from "prisma/config";
import { Adapter } from "./adapter";

const recipe = {
  // IGNORE_IDGEN
};

// The engine never cancels its timeouts, which would keep each command waiting for a minute after its work is done.
const { setTimeout } = globalThis;
globalThis.setTimeout = (callback, ms, ...rest) => setTimeout(callback, ms, ...rest)[ms >= 10_000 ? "unref" : "ref"]();

// The schema engine in WebAssembly, since the native one is not on npm.
export default defineConfig({
  ...recipe,
  experimental: { ...recipe.experimental, adapter: true },
  engine: "js",
  adapter: async () => new Adapter(),
  schema: "prisma",
});
