// On seeded random input, good and bad, the package gives the database's value or its SQLSTATE.
import assert from "node:assert/strict";
import { test } from "node:test";
import { conceal, instagram, js53, layout, revealBigint, revealUuid, snowflake, typeid, ulid, uuidV7 } from "idgen-pg";
import { newPool, outcome, randomness } from "./support.js";

const ROUNDS = Number(process.env.IDGEN_JS_ROUNDS ?? 100);
const { bits, below, pick } = randomness();
const pool = newPool({ max: 1, idleTimeoutMillis: 0, options: "-c search_path=idgen,public" });

await pool.query(`
  CREATE FUNCTION pg_temp.value_of(expression text) RETURNS text LANGUAGE plpgsql AS $$
  DECLARE result text;
  BEGIN
    EXECUTE format('SELECT (%s)::text', expression) INTO result;
    RETURN coalesce(result, 'NULL');
  EXCEPTION WHEN OTHERS THEN
    RETURN 'ERROR ' || SQLSTATE;
  END $$;
  CREATE FUNCTION pg_temp.ms(t timestamptz) RETURNS bigint RETURN extract(epoch FROM t) * 1000`);

/** Each case is an SQL expression, and a function that should give its value. */
async function agree(cases) {
  const query = "SELECT pg_temp.value_of(e) AS value FROM unnest($1::text[]) e";
  const { rows } = await pool.query(query, [cases.map(([sql]) => sql)]);
  cases.forEach(([sql, compute], i) => assert.deepEqual([sql, outcome(compute)], [sql, rows[i].value]));
  assert.ok(rows.filter(({ value }) => !/^(ERROR|NULL)/.test(value)).length > cases.length / 5, "most cases are errors");
}

const repeat = (count, make) => Array.from({ length: count }, make).flat();
const at = (date) => `timestamptz 'epoch' + interval '${date.getTime()} milliseconds'`;
const randomId = () => pick([bits(63), bits(below(64)), -bits(63), (2n << BigInt(below(63))) - 1n, 1n << BigInt(below(63))]);
const randomDate = () => new Date(pick([Number(bits(42)), Number(bits(below(53))), -Number(bits(40)), 2 ** 48 - below(2)]));
const hex = (value) => value.toString(16).padStart(32, "0");
const randomUuid = () => hex(bits(128)).replace(/(.{8})(.{4}).(.{3}).(.{3})/, `$1-$2-${pick("7774")}$3-${pick("89ab0c")}$4-`);
const randomPrefix = () => pick(["", "ord", "api_key", "a", "a__b", "z".repeat(63), "z".repeat(64), "_a", "Ord"]);
const base32 = () => pick("01234567") + repeat(25, () => pick("0123456789abcdefghjkmnpqrstvwxyz")).join("");

function sometimesDamaged(text) {
  const place = below(text.length + 1);
  const damaged = text.slice(0, place) + pick(["", ..."0178ilouzIU_- ,={\té"]) + text.slice(place + below(2));
  return pick([text, text, text, damaged, damaged, text.toUpperCase(), ` ${text}\n`]);
}

function layoutCases(make, family, argument = "") {
  const id = randomId();
  const date = randomDate();
  const fields = family === "instagram" ? ["shard_id"] : ["datacenter_id", "worker_id", "node_id"];
  const names = ["unix_ms", ...fields, "sequence"];
  const parse = () => names.map((name) => make().parse(id)[name.replace(/_(.)/, (_, letter) => letter.toUpperCase())]);
  return [
    [`pg_temp.ms(${family}_timestamp('${id}'::bigint${argument}))`, () => make().timestamp(String(id))],
    [`SELECT (${names}) FROM ${family}_parse('${id}'::bigint${argument})`, parse],
    [`${family}_from_timestamp(${at(date)}${argument})`, () => make().fromTimestamp(date)],
  ];
}

test("the formats with functions of their own", async () => {
  for (const format of [snowflake, js53, instagram]) {
    await agree(repeat(ROUNDS / 2, () => layoutCases(() => format, format.family)));
  }
});

test("every preset that the database has", async () => {
  const { rows } = await pool.query("SELECT name FROM idgen_internal.presets()");
  assert.ok(rows.length >= 12);
  for (const { name } of rows) {
    await agree(repeat(ROUNDS / 5, () => layoutCases(() => layout(name), "snowflake", `, '${name}'`)));
  }
});

function randomDescription() {
  const epochs = ["0", "2025-01-01", "2024-02-29T12:30:15Z", "2020-05-06 07:08:09.12", "1420070400000", String(bits(41))];
  const badEpochs = ["2023-02-29", "1969-12-31", "20250101", "1700000000", "-5", "2025-01-01T24:00", "2025-01-01+00"];
  const node = pick([[`node=${below(14)}`], [`datacenter=${below(6)}`, `worker=${below(6)}`], [`worker = ${below(8)}`]]);
  const sequence = `sequence=${pick([below(12), below(24)])}`;
  const terms = [
    `epoch=${pick(below(5) ? epochs : badEpochs)}`,
    `tick=${pick(["1ms", "1ms", "10ms", "1s", "1000ms"])}`,
    `time=${pick([below(42), 31, 39 + below(16)])}`,
    ...pick([[...node, sequence], [sequence, ...node]]),
  ].filter(() => below(8) > 0);
  if (below(5) === 0) terms.splice(below(terms.length + 1), 0, ...terms.splice(below(terms.length + 1), 1));
  return sometimesDamaged(terms.join(pick([" ", ", ", ","])));
}

test("described layouts", async () => {
  await agree(
    repeat(ROUNDS * 3, () => {
      const text = randomDescription();
      return layoutCases(() => layout(text), "snowflake", `, '${text}'`);
    }),
  );
});

test("UUIDs, ULIDs and TypeIDs", async () => {
  await agree(
    repeat(ROUNDS, () => {
      const [date, prefix] = [randomDate(), randomPrefix()];
      const uuid = sometimesDamaged(pick([randomUuid(), `{${randomUuid()}}`, randomUuid().replaceAll("-", "")]));
      const text = sometimesDamaged(pick([base32(), base32(), randomUuid()]));
      const typed = sometimesDamaged(pick([typeid.make(pick(["", "a_b"]), randomUuid()), `${prefix}_${base32()}`]));
      const fields = (parts, ...names) => names.map((name) => parts[name]);
      return [
        [`pg_temp.ms(uuid_v7_timestamp('${uuid}'))`, () => uuidV7.timestamp(uuid)],
        [
          `SELECT (unix_ms, version, rand_a, rand_b) FROM uuid_v7_parse('${uuid}')`,
          () => fields(uuidV7.parse(uuid), "unixMs", "version", "randA", "randB"),
        ],
        [`uuid_v7_from_timestamp(${at(date)})`, () => uuidV7.fromTimestamp(date)],
        [`pg_temp.ms(ulid_timestamp('${text}'))`, () => ulid.timestamp(text)],
        [`encode((ulid_parse('${text}')).randomness, 'hex')`, () => Buffer.from(ulid.parse(text).randomness).toString("hex")],
        [`ulid_from_timestamp(${at(date)})`, () => ulid.fromTimestamp(date)],
        [`pg_temp.ms(typeid_timestamp('${typed}'))`, () => typeid.timestamp(typed)],
        [
          `SELECT (unix_ms, 'p' || prefix, uuid) FROM typeid_parse('${typed}')`,
          () => [typeid.parse(typed).unixMs, `p${typeid.parse(typed).prefix}`, typeid.parse(typed).uuid],
        ],
        [`typeid_from_timestamp(${at(date)}, '${prefix}')`, () => typeid.fromTimestamp(date, prefix)],
        [`typeid_make('${prefix}', '${uuid}')`, () => typeid.make(prefix, uuid)],
      ];
    }),
  );
});

test("public IDs", async () => {
  await agree(
    repeat(ROUNDS, () => {
      const [id, uuid, prefix] = [BigInt.asIntN(64, bits(pick([64, 63, 20]))), randomUuid(), randomPrefix()];
      const key = pick(["sixteen bytes, é", `\\x${hex(bits(128))}`, hex(bits(128)).repeat(3), "too short"]);
      const publicId = sometimesDamaged(outcome(() => conceal(id, prefix, key)));
      const rest = `'${prefix}', '${key}'`;
      return [
        [`idgen_conceal('${id}'::bigint, ${rest})`, () => conceal(id, prefix, key)],
        [`idgen_conceal('${uuid}'::uuid, ${rest})`, () => conceal(uuid, prefix, key)],
        [`idgen_reveal_bigint('${publicId}', ${rest})`, () => revealBigint(publicId, prefix, key)],
        [`idgen_reveal_uuid('${publicId}', ${rest})`, () => revealUuid(publicId, prefix, key)],
      ];
    }),
  );
});
