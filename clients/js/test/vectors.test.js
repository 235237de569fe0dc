// IDs from other implementations. Each line of a file is an SQL expression and its value.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { conceal, instagram, layout, revealBigint, revealUuid, snowflake, typeid, ulid, uuidV7 } from "idgen-pg";
import { outcome } from "./support.js";

const INFINITIES = { infinity: 8.64e15, "-infinity": -8.64e15 };
const date = (text) => new Date(INFINITIES[text] ?? text.replace(" ", "T").replace(/\+00$/, "Z"));
const fields = (parts, ...names) => names.map((name) => parts[name]);

// By the expression's shape, in which _ is a literal: what computes it here.
const READERS = {
  "(SELECT (unix_ms, datacenter_id, worker_id, sequence) FROM snowflake_parse(_))": (id) =>
    fields(snowflake.parse(id), "unixMs", "datacenterId", "workerId", "sequence"),
  "(SELECT (unix_ms, shard_id, sequence) FROM instagram_parse(_))": (id) =>
    fields(instagram.parse(id), "unixMs", "shardId", "sequence"),
  "snowflake_timestamp(_)": snowflake.timestamp,
  "snowflake_timestamp(_, _)": (id, name) => layout(name).timestamp(id),
  "snowflake_from_timestamp(_)": (time) => snowflake.fromTimestamp(date(time)),
  "_::snowflake_layout": layout,
  "instagram_timestamp(_)": instagram.timestamp,
  "uuid_v7_timestamp(_)": uuidV7.timestamp,
  "uuid_v7_from_timestamp(_) <= _ AND uuid_v7_from_timestamp(_) > _": (from, id, until) =>
    uuidV7.fromTimestamp(date(from)) <= id && uuidV7.fromTimestamp(date(until)) > id,
  "ulid_timestamp(_)": ulid.timestamp,
  "ulid_from_timestamp(_)": (time) => ulid.fromTimestamp(date(time)),
  "typeid_make(_, _)": typeid.make,
  "typeid_parse(_)": typeid.parse,
  "(typeid_parse(_)).uuid": (id) => typeid.parse(id).uuid,
  "typeid_timestamp(_)": typeid.timestamp,
  "idgen_conceal(_, _, _)": conceal,
  "idgen_conceal(_::uuid, _, _)": conceal,
  "idgen_reveal_bigint(_, _, _)": revealBigint,
  "idgen_reveal_uuid(_, _, _)": revealUuid,
};

const LITERAL = /'([^']*)'|-?\b\d+\b/g;
const vectors = ["snowflake", "instagram", "uuid_v7", "ulid", "typeid", "1.1/conceal", "1.1/tsid"]
  .flatMap((name) => readFileSync(`${process.env.IDGEN_VECTORS}/${name}.tsv`, "utf8").split("\n"))
  .filter((line) => line !== "" && !line.startsWith("#"))
  .map((line) => {
    const [sql, value] = line.split("\t");
    const literals = [...sql.matchAll(LITERAL)].map((match) => match[1] ?? match[0]);
    return { sql, value, literals, shape: sql.replace(LITERAL, "_") };
  });

for (const [shape, read] of Object.entries(READERS)) {
  test(shape, () => {
    const cases = vectors.filter((vector) => vector.shape === shape);
    assert.ok(cases.length > 0);
    for (const { sql, value, literals } of cases) {
      const expected = value.endsWith("+00") ? outcome(() => date(value)) : value;
      assert.deepEqual([sql, outcome(() => read(...literals))], [sql, expected]);
    }
  });
}

test("an ID that was made of fields gives them back", () => {
  const cases = vectors.filter(({ sql, value }) => sql.startsWith("snowflake_make(") && !value.startsWith("ERROR"));
  assert.ok(cases.length > 0);
  for (const { value, literals } of cases) {
    const [time, nodeId, sequence, name = "twitter"] = literals;
    const format = layout(name);
    const parts = format.parse(value);
    assert.deepEqual(fields(parts, "nodeId", "sequence"), [Number(nodeId), Number(sequence)]);
    assert.deepEqual(parts.createdAt, format.timestamp(format.fromTimestamp(date(time))));
  }
});
