// test/javascript runs these tests, with a database in the PG* variables that has idgen in the schema idgen.
import { after } from "node:test";
import pg from "pg";

export function newPool(options) {
  const pool = new pg.Pool(options);
  after(() => pool.end());
  return pool;
}

/** A function's result as text, in the form of the test vectors: a value, NULL, or ERROR and an SQLSTATE. */
export function outcome(compute) {
  const text = (value) => {
    if (Array.isArray(value)) return `(${value.map((field) => (field === null ? "" : text(field)))})`;
    return value instanceof Date ? String(value.getTime()) : String(value ?? "NULL");
  };
  try {
    return text(compute());
  } catch (error) {
    if (error.name !== "IdgenError") throw error;
    return `ERROR ${error.code}`;
  }
}

/** Seeded random values, from a 64-bit linear congruential generator. */
export function randomness(seed = process.env.IDGEN_SEED ?? 1) {
  let state = BigInt(seed);
  const word = () => (state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n)) >> 32n;
  const bits = (count) => BigInt.asUintN(count, [1, 2, 3, 4].reduce((all) => (all << 32n) | word(), 0n));
  const below = (limit) => Number(bits(64) % BigInt(limit));
  return { bits, below, pick: (items) => items[below(items.length)] };
}
