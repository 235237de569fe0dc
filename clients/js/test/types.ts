// The type checker runs this.
import { bigint, pgTable } from "drizzle-orm/pg-core";
import { js53, layout, snowflake, typeid, ulid, uuidV7 } from "../src/index.js";
import { createdSince, idColumn, idKey, idReference } from "../src/drizzle.js";

const keys = pgTable("keys", { id: idKey(js53), text: idColumn(snowflake, { mode: "string" }).notNull() });
export const rows = pgTable("rows", {
  id: idKey(layout("discord"), { name: "row_id" }),
  key: idReference(keys.id).notNull(),
  text: idReference(keys.text),
  uuid: idColumn(uuidV7),
  team: idColumn(typeid, { prefix: "team" }),
  other: bigint({ mode: "number" }),
});

type Same<A, B> = [A, B] extends [B, A] ? true : false;
type Row = typeof rows.$inferSelect;
export const selected: Same<
  [Row["id"], Row["key"], Row["text"], Row["uuid"], Row["team"]],
  [bigint, number, string | null, string | null, string | null]
> = true;
export const inserted: typeof rows.$inferInsert = { key: 1 };

createdSince(rows.key, new Date());
// @ts-expect-error The column has no format.
createdSince(rows.other, new Date());
// @ts-expect-error There is no column for ULIDs.
idKey(ulid);
