// What only JavaScript can get wrong.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { buildSync } from "esbuild";
import { conceal, IdgenError, installSql, js53, layout, parseJson, revealBigint, revealUuid, snowflake, typeid, ulid, uuidV7 } from "idgen-pg";

const KEY = "only an example key";

test("a number that has lost digits is refused", () => {
  for (const read of [snowflake.timestamp, snowflake.parse, js53.timestamp, (id) => conceal(id, "ord", KEY)]) {
    for (const id of [Number("1748722046063489066"), 2 ** 53, -(2 ** 53)]) {
      assert.throws(() => read(id), { name: "IdgenError", code: "22003", message: /lost digits/ });
    }
    assert.deepEqual(read(2 ** 53 - 1), read("9007199254740991"));
  }
});

test("what is no ID or no time is refused", () => {
  for (const junk of ["", " ", "0x10", "1e3", "9".repeat(1e6), 1.5, NaN, undefined, null, true, {}, [1]]) {
    for (const format of [snowflake, uuidV7, ulid, typeid]) {
      assert.throws(() => format.timestamp(junk), IdgenError);
      assert.throws(() => format.fromTimestamp(junk, "ord"), { code: "22008" });
    }
    assert.throws(() => layout(junk), { code: "22P02" });
    assert.equal(revealBigint(junk, "ord", KEY), null);
  }
  assert.throws(() => snowflake.fromTimestamp(new Date("no date")), { code: "22008" });
  assert.throws(() => snowflake.timestamp(2n ** 63n), { code: "22003" });
});

test("null stays null, and a bad key is an error that does not show it", () => {
  for (const transform of [conceal, revealBigint, revealUuid]) {
    assert.equal(transform(null, "ord", KEY), null);
    for (const [prefix, key] of [["ord", undefined], ["ord", "secret"], ["ord", "secret\\with a backslash"], ["secret key 0123456", "ord"]]) {
      assert.throws(() => transform(null, prefix, key), (error) => error.code === "22023" && !error.message.includes("secret"));
    }
  }
  assert.equal(conceal(1n, "ord", Buffer.from(KEY)), conceal(1, "ord", KEY));
});

test("parseJson changes only the integers that would be rounded", () => {
  const text = String.raw`[9007199254740991, 9007199254740993, {"a\\": -1748722046063489066}, "\" 1748722046063489066", 0.1748722046063489066, 1e18]`;
  const expected = JSON.parse(text);
  expected[1] = "9007199254740993";
  expected[2]["a\\"] = "-1748722046063489066";
  assert.deepEqual(parseJson(text), expected);
  assert.throws(() => parseJson("[01748722046063489066]"), SyntaxError);
});

test("a schema's name cannot become SQL", () => {
  for (const schema of ["", "a'b", "a$idgen$b", "a\\", null]) {
    assert.throws(() => installSql({ schema }), { code: "22023" });
  }
});

test("a bundle for browsers runs without anything of Node's, and leaves the SQL out", () => {
  const contents = `
    import { snowflake, typeid, ulid } from "idgen-pg";
    result = [snowflake.timestamp("1212092628029698048").toISOString(), ulid.fromTimestamp(new Date(1469918176385)),
              typeid.parse("prefix_01h455vb4pex5vsknk084sn02q").uuid].join(" ");`;
  const stdin = { contents, resolveDir: process.cwd() };
  const [{ text }] = buildSync({ stdin, bundle: true, platform: "browser", tsconfigRaw: {}, write: false }).outputFiles;
  const page = { result: "" };
  runInNewContext(text, page);
  assert.equal(page.result, "2019-12-31T19:26:16.771Z 01ARYZ6S410000000000000000 01890a5d-ac96-774b-bcce-b302099a8057");
  assert.ok(text.length < 20_000);
});
